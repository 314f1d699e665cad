"""A target's measured rows."""

import math
from typing import Any

from qtpy.QtCore import QAbstractTableModel, QModelIndex, Qt, Signal
from qtpy.QtWidgets import QHeaderView, QTableView

from cotrack.measuring.motion import Motion
from cotrack.tracks import Table

_ROOT = QModelIndex()


class _Rows(QAbstractTableModel):
    def __init__(self) -> None:
        super().__init__()
        self.columns: list[tuple[str, Table]] = []

    def rowCount(self, parent: QModelIndex = _ROOT) -> int:
        return len(self.columns[0][1]) if self.columns else 0

    def columnCount(self, parent: QModelIndex = _ROOT) -> int:
        return len(self.columns)

    def headerData(self, section: int, orientation: Qt.Orientation, role: int = 0) -> Any:
        shown = role == Qt.ItemDataRole.DisplayRole and orientation == Qt.Orientation.Horizontal
        return self.columns[section][0] if shown else None

    def data(self, index: QModelIndex, role: int = 0) -> Any:
        if role == Qt.ItemDataRole.TextAlignmentRole:
            return int(Qt.AlignmentFlag.AlignRight | Qt.AlignmentFlag.AlignVCenter)
        title, values = self.columns[index.column()]
        if role != Qt.ItemDataRole.DisplayRole or math.isnan(value := values[index.row()]):
            return None
        return f"{value:.0f}" if title == "frame" or title.startswith("in_") else f"{round(value, 3) + 0.0:.3f}"


class MotionTable(QTableView):
    sought = Signal(int)

    def __init__(self) -> None:
        super().__init__()
        self._rows = _Rows()
        self.setModel(self._rows)
        self.setSelectionBehavior(QTableView.SelectionBehavior.SelectRows)
        self.setSelectionMode(QTableView.SelectionMode.SingleSelection)
        self.setFocusPolicy(Qt.FocusPolicy.NoFocus)
        self.setShowGrid(False)
        self.verticalHeader().hide()
        self.verticalHeader().setSectionResizeMode(QHeaderView.ResizeMode.Fixed)
        self.verticalHeader().setDefaultSectionSize(self.fontMetrics().height() + 4)
        self.pressed.connect(lambda index: self.sought.emit(int(self._rows.columns[0][1][index.row()])))

    def present(self, motion: Motion | None) -> None:
        self._rows.beginResetModel()
        columns = motion.of(motion.ids[0]) if motion else {}
        self._rows.columns = [(motion.label_of(name), own) for name, own in columns.items()] if motion else []
        self._rows.endResetModel()
        for column, (title, _) in enumerate(self._rows.columns):
            self.setColumnWidth(
                column, max(self.fontMetrics().horizontalAdvance(text) for text in (title, "-000.000")) + 12
            )

    def present_row(self, row: int) -> None:
        if row != self.currentIndex().row():
            self.setCurrentIndex(self._rows.index(row, max(self.columnAt(0), 0)))
