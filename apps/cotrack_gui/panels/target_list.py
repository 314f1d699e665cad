"""The table of targets: colour, name, class, and whether each is shown and locked."""

from qtpy.QtCore import QAbstractItemModel, QModelIndex, QPoint, Qt, Signal
from qtpy.QtGui import QColor, QIcon
from qtpy.QtWidgets import (
    QColorDialog,
    QCompleter,
    QHeaderView,
    QLineEdit,
    QStyledItemDelegate,
    QStyleOptionViewItem,
    QTableWidget,
    QTableWidgetItem,
    QWidget,
)

from cotrack.tracks import About
from cotrack_gui.common.theme import ERROR, FAINT, TEXT, icon
from cotrack_gui.picture.painting import target_colour

COLOUR, NAME, LABEL, STATE, HIDDEN, LOCKED = range(6)
_FIELDS = {NAME: "name", LABEL: "label", HIDDEN: "hidden", LOCKED: "locked"}
_TIPS = (
    "Click to choose a colour",
    "Double-click to name it",
    "Double-click to give it a class",
    "Whether it is lost or gone in this frame",
    "Show or hide",
    "Lock against changes",
)


class TargetList(QTableWidget):
    chosen = Signal(int)
    described = Signal(int, object)
    menu_wanted = Signal(QPoint)

    def __init__(self) -> None:
        super().__init__(0, len(_TIPS))
        self.abouts: dict[int, About] = {}
        self.setHorizontalHeaderLabels(["", "Name", "Class", "", "", ""])
        header = self.horizontalHeader()
        header.setMinimumSectionSize(10)
        header.setDefaultAlignment(Qt.AlignmentFlag.AlignLeft)
        header.setHighlightSections(False)
        for column, width in enumerate((52, 0, 0, 56, 26, 26)):
            header.setSectionResizeMode(
                column, QHeaderView.ResizeMode.Fixed if width else QHeaderView.ResizeMode.Stretch
            )
            self.setColumnWidth(column, width)
        self.verticalHeader().hide()
        self.verticalHeader().setDefaultSectionSize(24)
        self.setShowGrid(False)
        self.setWordWrap(False)
        self.setMinimumWidth(300)
        self.setFocusPolicy(Qt.FocusPolicy.NoFocus)  # the arrow keys step through the video
        self.setSelectionBehavior(self.SelectionBehavior.SelectRows)
        self.setSelectionMode(self.SelectionMode.SingleSelection)
        self.setItemDelegate(_Typing(self))
        self.setContextMenuPolicy(Qt.ContextMenuPolicy.CustomContextMenu)
        self.customContextMenuRequested.connect(lambda point: self.menu_wanted.emit(self.viewport().mapToGlobal(point)))
        self.cellPressed.connect(lambda row, _: self.chosen.emit(list(self.abouts)[row]))
        self.cellClicked.connect(self._clicked)

    def present(self, abouts: dict[int, About], selected: int | None, absence_states: dict[int, str]) -> None:
        if self.state() == self.State.EditingState:
            return
        if abouts != self.abouts:
            old, self.abouts = list(self.abouts.items()), abouts
            self.setRowCount(len(abouts))
            for row, entry in enumerate(abouts.items()):
                if old[row : row + 1] != [entry]:
                    self._fill(row, *entry)
        for row, target in enumerate(abouts):
            if (item := self.item(row, STATE)) and item.text() != (state := absence_states.get(target, "")):
                item.setText(state)
                item.setIcon(icon("alert-circle", ERROR.name()) if state == "lost" else QIcon())
        row = list(abouts).index(selected) if selected in abouts else -1
        if [index.row() for index in self.selectionModel().selectedRows()] != [row] * (row >= 0):
            self.selectRow(row) if row >= 0 else self.clearSelection()

    def type_in(self, target: int, column: int) -> None:
        if target in self.abouts:
            self.editItem(self.item(list(self.abouts).index(target), column))

    def _fill(self, row: int, target: int, about: About) -> None:
        items = (
            QTableWidgetItem(icon("square-rounded", target_colour(target, about).name()), str(target)),
            QTableWidgetItem(about.name or "unnamed"),
            QTableWidgetItem(about.label or "no class"),
            QTableWidgetItem(),
            QTableWidgetItem(icon("eye-off") if about.hidden else icon("eye-outline", FAINT.name()), ""),
            QTableWidgetItem(icon("lock") if about.locked else icon("lock-open-variant-outline", FAINT.name()), ""),
        )
        for column, (item, tip) in enumerate(zip(items, _TIPS, strict=True)):
            item.setToolTip(tip)
            if column in (NAME, LABEL):
                item.setForeground(TEXT if getattr(about, _FIELDS[column]) else FAINT)
            else:
                item.setFlags(item.flags() & ~Qt.ItemFlag.ItemIsEditable)
            self.setItem(row, column, item)

    def _clicked(self, row: int, column: int) -> None:
        target, about = list(self.abouts.items())[row]
        if column in (HIDDEN, LOCKED):
            self.described.emit(target, {_FIELDS[column]: not getattr(about, _FIELDS[column])})
        elif column == COLOUR and self.viewport().mapFromGlobal(self.cursor().pos()).x() < self.iconSize().width() + 24:
            colour: QColor = QColorDialog.getColor(target_colour(target, about), self, "cotrack: colour")
            if colour.isValid():
                self.described.emit(target, {"colour": colour.name()})


class _Typing(QStyledItemDelegate):
    """What is typed goes to the work, and comes back from there. A class is completed from those in use."""

    def __init__(self, table: TargetList) -> None:
        super().__init__(table)
        self._table = table

    def createEditor(self, parent: QWidget, option: QStyleOptionViewItem, index: QModelIndex) -> QWidget:
        editor = QLineEdit(parent)
        if index.column() == LABEL:
            completer = QCompleter(sorted({about.label for about in self._table.abouts.values()} - {""}), editor)
            completer.setCaseSensitivity(Qt.CaseSensitivity.CaseInsensitive)
            completer.setCompletionMode(QCompleter.CompletionMode.InlineCompletion)
            editor.setCompleter(completer)
        return editor

    def setEditorData(self, editor: QWidget, index: QModelIndex) -> None:
        assert isinstance(editor, QLineEdit)
        editor.setText(getattr(list(self._table.abouts.values())[index.row()], _FIELDS[index.column()]))

    def setModelData(self, editor: QWidget, model: QAbstractItemModel, index: QModelIndex) -> None:
        assert isinstance(editor, QLineEdit)
        self._table.described.emit(list(self._table.abouts)[index.row()], {_FIELDS[index.column()]: editor.text()})
