"""The viewer's first screen: the sources that can be opened."""

import html
from collections.abc import Callable
from functools import partial
from pathlib import Path

from qtpy.QtCore import QSize, Qt, QTimer, Signal
from qtpy.QtWidgets import QGridLayout, QLabel, QPushButton, QVBoxLayout, QWidget

from cotrack.project.workfile import SUFFIX
from cotrack.video.cameras import list_cameras
from cotrack_gui.common.recent_files import list_recent_files
from cotrack_gui.common.theme import ACCENT, BACKGROUND, ERROR, FAINT, PANEL, RAISED, icon

_COLUMN_WIDTH = 300
_REFRESH_INTERVAL_MS = 2000
_STYLE_SHEET = f"""
StartScreen {{ background: {BACKGROUND.name()}; }}
QPushButton {{ background: {PANEL.name()}; border: 1px solid {PANEL.name()}; border-radius: 6px;
    padding: 10px 12px; text-align: left; outline: none; }}
QPushButton:hover {{ background: {RAISED.name()}; }}
QPushButton:focus {{ border-color: {ACCENT.name()}; }}
#title {{ font-size: 24pt; font-weight: 600; }}
#heading {{ font-weight: 600; padding-top: 14px; }}
#note {{ color: {FAINT.lighter(120).name()}; }}
"""


def _create_label(text: str, style: str) -> QLabel:
    label = QLabel(text)
    label.setObjectName(style)
    label.setTextFormat(Qt.TextFormat.PlainText)
    label.setIndent(0)
    label.setWordWrap(True)
    return label


class _Column(QWidget):
    def __init__(self, heading: str) -> None:
        super().__init__()
        self.setMaximumWidth(_COLUMN_WIDTH)
        self._layout = QVBoxLayout(self)
        self._layout.setContentsMargins(0, 0, 0, 0)
        self._layout.setAlignment(Qt.AlignmentFlag.AlignTop)
        self._layout.addWidget(_create_label(heading, "heading"))

    def add_note(self, text: str) -> None:
        self._layout.addWidget(_create_label(text, "note"))

    def add_button(self, text: str, icon_name: str, callback: Callable[[], object], tooltip: str = "") -> None:
        text = self.fontMetrics().elidedText(text, Qt.TextElideMode.ElideMiddle, _COLUMN_WIDTH - 64)
        button = QPushButton(icon(icon_name), "  " + text.replace("&", "&&"))
        button.setIconSize(QSize(20, 20))
        button.setMinimumWidth(160)
        button.setAutoDefault(True)  # Enter activates it
        button.setToolTip(f"<nobr>{html.escape(tooltip)}</nobr>" if tooltip else "")
        button.clicked.connect(lambda: callback())
        self._layout.addWidget(button)


class StartScreen(QWidget):
    """While visible, it polls for cameras that are plugged in or removed."""

    camera_selected, path_selected = Signal(str), Signal(str)
    file_requested, directory_requested, stream_requested, sample_requested = Signal(), Signal(), Signal(), Signal()

    def __init__(self) -> None:
        super().__init__()
        self.setAttribute(Qt.WidgetAttribute.WA_StyledBackground)
        self.setStyleSheet(_STYLE_SHEET)
        self.status = _create_label("", "status")
        self.status.setMinimumHeight(2 * self.fontMetrics().height())
        self._columns: list[_Column] = []
        self._sources: object = None
        self._grid = QGridLayout(self)
        self._grid.setHorizontalSpacing(24)
        self._grid.setVerticalSpacing(10)
        subtitle = "Open a source or drop one here, then drag a box around anything to follow it."
        self._grid.addWidget(_create_label("cotrack", "title"), 1, 1, 1, 3)
        self._grid.addWidget(_create_label(subtitle, "note"), 2, 1, 1, 3)
        self._grid.addWidget(self.status, 4, 1, 1, 3)
        self._grid.setRowStretch(0, 2)
        self._grid.setRowStretch(5, 3)
        for column_index, stretch in enumerate((1, 100, 100, 100, 1)):
            self._grid.setColumnStretch(column_index, stretch)
        timer = QTimer(self)
        timer.timeout.connect(lambda: self.refresh() if self.isVisible() else None)
        timer.start(_REFRESH_INTERVAL_MS)
        self.refresh()

    def show_status(self, text: str, is_error: bool = False) -> None:
        self.status.setText(text)
        self.status.setStyleSheet(f"color: {ERROR.lighter(130).name()};" if is_error else "")

    def refresh(self) -> None:
        cameras, paths = list_cameras(), list_recent_files()
        if (cameras, paths) == self._sources:
            return
        self._sources = cameras, paths
        for column in self._columns:
            column.hide()
            column.deleteLater()
        self._columns = [
            self._create_live_column(cameras),
            self._create_file_column(),
            self._create_recent_column(paths),
        ]
        for column_index, column in enumerate(self._columns, 1):
            self._grid.addWidget(column, 3, column_index)

    def _create_live_column(self, cameras: dict[str, str]) -> _Column:
        column = _Column("Live")
        for device, name in cameras.items():
            column.add_button(name, "webcam", partial(self.camera_selected.emit, device), f"Camera {device}")
        column.add_button("Network stream…", "access-point-network", self.stream_requested.emit)
        if not cameras:
            column.add_note("No camera is connected.")
        return column

    def _create_file_column(self) -> _Column:
        column = _Column("Files")
        column.add_button("Video or saved work…", "movie-open-outline", self.file_requested.emit)
        column.add_button("Image folder or sequence…", "folder-multiple-image", self.directory_requested.emit)
        column.add_button("Try the sample", "ladybug", self.sample_requested.emit)
        return column

    def _create_recent_column(self, paths: list[Path]) -> _Column:
        column = _Column("Recent")
        for path in paths:
            icon_name = "vector-square" if path.suffix == SUFFIX else "filmstrip"
            column.add_button(path.name, icon_name, partial(self.path_selected.emit, str(path)), str(path))
        if not paths:
            column.add_note("Files that you open or save appear here.")
        return column
