"""One quantity over time. A click moves the playhead, a drag chooses a range to fit, and the wheel zooms."""

from typing import Any

import numpy as np
import pyqtgraph as pg
from qtpy.QtCore import Qt, Signal
from qtpy.QtGui import QColor

from cotrack.measuring.motion import Fit
from cotrack.tracks import Table
from cotrack_gui.common.theme import ACCENT, BACKGROUND, FAINT, TEXT

_MOST_DOTS = 400


class _Area(pg.ViewBox):  # type: ignore[misc]
    clicked, swept = Signal(float), Signal(float, float, bool)

    def mouseClickEvent(self, event: Any) -> None:
        event.accept()
        if event.button() == Qt.MouseButton.LeftButton and not event.double():
            self.clicked.emit(self.mapToView(event.pos()).x())
        else:
            self.enableAutoRange()

    def mouseDragEvent(self, event: Any, axis: int | None = None) -> None:
        if event.button() != Qt.MouseButton.LeftButton or axis is not None:
            super().mouseDragEvent(event, axis)
            return
        event.accept()
        self.swept.emit(*(self.mapToView(at).x() for at in (event.buttonDownPos(), event.pos())), event.isFinish())


class Graph(pg.PlotWidget):  # type: ignore[misc]
    sought, ranged = Signal(float), Signal()

    def __init__(self) -> None:
        super().__init__(background=BACKGROUND, viewBox=(area := _Area(enableMenu=False)))
        self._line = self.plot(connect="finite", symbolSize=5, symbolPen=None)
        self._fit = self.plot(pen=pg.mkPen(TEXT, style=Qt.PenStyle.DashLine), antialias=True)
        self._playhead = pg.InfiniteLine(pen=pg.mkPen(TEXT), movable=True)
        self._range = pg.LinearRegionItem(brush=(*ACCENT.getRgb()[:3], 45), pen=pg.mkPen(ACCENT))
        for item in (self._range, self._playhead):
            self.addItem(item, ignoreBounds=True)
        # So that a drag inside the range draws a new one. Its two edges can still be moved.
        self._range.movable = False
        self._range.hide()
        self.setDownsampling(auto=True, mode="peak")
        self.showGrid(True, True, 0.15)
        self.setMouseEnabled(y=False)
        area.setAutoVisible(y=True)
        self.setMinimumHeight(180)
        self.setFocusPolicy(Qt.FocusPolicy.NoFocus)
        for side in ("left", "bottom"):
            self.getAxis(side).enableAutoSIPrefix(False)
            self.getAxis(side).setTextPen(FAINT.lighter(130))
        self.setLabel("bottom", "time (s)")
        area.clicked.connect(self.sought)
        area.swept.connect(self._sweep)
        self._playhead.sigDragged.connect(lambda line: self.sought.emit(line.value()))
        self._range.sigRegionChangeFinished.connect(lambda: self.ranged.emit())

    @property
    def chosen(self) -> tuple[float, float] | None:
        return self._range.getRegion() if self._range.isVisible() else None

    def forget_range(self) -> None:
        self._range.hide()

    def present(self, times: Table, values: Table, label: str, colour: QColor, least_span: float = 0) -> None:
        """`label` is rich text."""
        few = len(times) <= _MOST_DOTS
        self._line.setData(times, values, pen=colour, symbol="o" if few else None, symbolBrush=colour, antialias=few)
        self.setLimits(minYRange=least_span or None)
        self.setLabel("left", label)

    def present_fit(self, fit: Fit | None) -> None:
        self._fit.setData(*((times := np.linspace(fit.start, fit.end, 1000), fit.curve(times)) if fit else ()))

    def present_time(self, time: float) -> None:
        if not self._playhead.moving:
            self._playhead.setValue(time)

    def _sweep(self, start: float, end: float, finished: bool) -> None:
        self._range.show()
        self._range.blockSignals(True)
        self._range.setRegion(sorted((start, end)))
        self._range.blockSignals(False)
        if finished:
            self.ranged.emit()
