"""The benchmark panel's plot: precision, success or centre error, with a line for each tracker."""

import html
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pyqtgraph as pg
from qtpy.QtCore import Qt
from qtpy.QtGui import QColor
lazy from matplotlib.figure import Figure

from cotrack.evaluation.metrics import HEADLINE_PIXELS, Comparison, curves, scores, unbroken
from cotrack.evaluation.protocols import Curve, one_pass_curves
from cotrack.utils.outputs import check_suffix, write_atomically
from cotrack.utils.paths import PLOT_SUFFIXES
from cotrack_gui.common.theme import BACKGROUND, FAINT, PANEL, TEXT
lazy from cotrack.evaluation.plots import TrackerCurves, draw_curves

_SCORE_FORMATS = {"precision": f"{{:.1%}} within {HEADLINE_PIXELS} px", "auc": "AUC {:.3f}", "error": "mean {:.1f} px"}
_MAX_POINTS = 600
_MAX_PRINT_LIGHTNESS = 0.4  # screen colors are too pale on white


class TrackerLine(NamedTuple):
    name: str
    color: QColor
    comparison: Comparison


def compute_curves(comparison: Comparison) -> dict[str, Curve]:
    rows = np.flatnonzero(np.isfinite(comparison.errors))
    rows = rows[:: -(-len(rows) // _MAX_POINTS)]
    frames, errors = comparison.frames[rows], comparison.errors[rows]
    gaps = np.array([run[0] for run in unbroken(frames)[1:]], int)  # where the target is not visible
    x, y = (np.insert(values.astype(float), gaps, np.nan) for values in (frames, errors))
    error_curve = Curve("Centre error", "frame", "centre error (px)", "error", x, y)
    return one_pass_curves(*curves(comparison)[:2]) | {"error": error_curve}


def write_score_plots(lines: list[TrackerLine], path: Path) -> None:
    """Write the precision and success plots side by side, in the style of the evaluation report."""
    check_suffix(path, PLOT_SUFFIXES)
    trackers = []
    for name, color, comparison in lines:
        print_color = QColor.fromHslF(
            color.hslHueF(), color.hslSaturationF(), min(color.lightnessF(), _MAX_PRINT_LIGHTNESS)
        )
        trackers.append(TrackerCurves(name, print_color.name(), compute_curves(comparison), scores(comparison)))
    figure = Figure(figsize=(11, 4.2), layout="constrained")
    figure.suptitle("Frames {} to {}".format(*lines[0].comparison.frames[[0, -1]]))
    for axes, kind in zip(figure.subplots(1, 2), ("precision", "success"), strict=True):
        draw_curves(axes, trackers, kind)
    with write_atomically(path) as temporary_path:
        figure.savefig(temporary_path, dpi=140)


class ScorePlot(pg.PlotWidget):  # type: ignore[misc]
    def __init__(self) -> None:
        super().__init__(background=BACKGROUND, enableMenu=False)
        self._legend = self.addLegend(labelTextColor=TEXT, brush=(*PANEL.getRgb()[:3], 215), verticalSpacing=-4)
        self._line_keys: list[tuple[str, str]] = []
        self.showGrid(True, True, 0.15)
        self.setMouseEnabled(False, False)
        self.hideButtons()
        self.getPlotItem().setContentsMargins(4, 10, 14, 4)
        self.setMinimumSize(380, 240)
        self.setFocusPolicy(Qt.FocusPolicy.NoFocus)
        for side in ("left", "bottom"):
            self.getAxis(side).enableAutoSIPrefix(False)
            self.getAxis(side).setTextPen(FAINT.lighter(130))

    def show_lines(self, lines: list[TrackerLine], kind: str, last_frame: int) -> None:
        if (line_keys := [(line.name, line.color.name()) for line in lines]) != self._line_keys:
            self._line_keys = line_keys
            self.clear()
            for name, color, _ in lines:
                self.plot(name=name, pen=pg.mkPen(color, width=1.5), connect="finite", antialias=True)
        if not lines:
            return
        max_error = 0.0
        for item, (name, _, comparison) in zip(self.listDataItems(), lines, strict=True):
            curve, max_error = compute_curves(comparison)[kind], max(max_error, float(np.nanmax(comparison.errors)))
            item.setData(curve.x, curve.y)
            score = _SCORE_FORMATS[curve.measure].format(scores(comparison)[curve.measure])
            self._legend.getLabel(item).setText(html.escape(f"{name}: {score}"))
        x_max, y_max = (last_frame, max(max_error, HEADLINE_PIXELS)) if kind == "error" else (curve.x[-1], 1)
        self.setRange(xRange=(0, x_max), yRange=(0, 1.03 * y_max), padding=0)
        self.setLabels(bottom=curve.across, left=curve.up)
        self._legend.setOffset({"precision": (-10, -10), "success": (10, -10), "error": (10, 10)}[kind])
