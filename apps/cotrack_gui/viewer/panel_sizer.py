"""Sizes the viewer's panels by their content."""

from qtpy.QtCore import Qt
from qtpy.QtWidgets import QDockWidget, QMainWindow, QSplitter

from cotrack_gui.panels.target_list import TargetList
from cotrack_gui.timeline.timeline import ROW, RULER

_MIN_ROWS, _MAX_ROWS = 2, 6
_PANEL_WIDTH_FRACTION = 0.37


class PanelSizer:
    """Resizes only when the content changes, so a size that the user dragged is kept until then."""

    def __init__(self, window: QMainWindow, splitter: QSplitter, list_dock: QDockWidget, targets: TargetList) -> None:
        self._window, self._splitter, self._list_dock, self._targets = window, splitter, list_dock, targets
        self._lane_area_height = self._list_height = 0
        self._panels: list[QDockWidget] = []

    def fit_lane_area(self, strip_height: int) -> None:
        if (height := strip_height + RULER + self._get_row_count() * ROW + 4) != self._lane_area_height:
            self._lane_area_height = height
            self._splitter.setSizes([self._splitter.height() - self._splitter.handleWidth() - height, height])

    def fit_side_panels(self, panels: list[QDockWidget]) -> None:
        """Give the target list the height of its rows, and the other visible `panels` the rest of the column."""
        docks, targets = [self._list_dock, *panels], self._targets
        row_height = targets.verticalHeader().defaultSectionSize()
        list_height = targets.horizontalHeader().height() + self._get_row_count() * row_height + 4
        if bool(panels) != bool(self._panels):
            width = round(self._window.width() * _PANEL_WIDTH_FRACTION) if panels else targets.minimumWidth()
            self._window.resizeDocks(docks, [width] * len(docks), Qt.Orientation.Horizontal)
        if panels and (list_height, panels) != (self._list_height, self._panels):
            dock_height = list_height + self._list_dock.height() - targets.height()
            panel_height = (self._splitter.height() - dock_height) // len(panels)
            self._window.resizeDocks(docks, [dock_height, *[panel_height] * len(panels)], Qt.Orientation.Vertical)
        self._list_height, self._panels = list_height, panels

    def _get_row_count(self) -> int:
        return min(max(self._targets.rowCount(), _MIN_ROWS), _MAX_ROWS)
