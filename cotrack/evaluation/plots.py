"""Precision, success and similar plots of several trackers, for the report and the viewer."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

from matplotlib.axes import Axes

from cotrack.evaluation.protocols import Curve
from cotrack.rendering.plot import plain

_SCORE_TITLES = {"precision": "at 20 px", "normalised_precision": "at 0.2", "auc": "AUC", "ao": "AO", "f": "F"}


class TrackerCurves(NamedTuple):
    name: str
    color: str
    curves: Mapping[str, Curve]  # by kind
    scores: Mapping[str, float]  # by measure


def draw_curves(axes: Axes, trackers: Sequence[TrackerCurves], kind: str, benchmark: str = "") -> None:
    """Draw the curve `kind` of each tracker, with a legend in order of score."""
    title, x_label, y_label, measure, thresholds, _ = trackers[0].curves[kind]
    for name, color, curves, scores in sorted(trackers, key=lambda tracker: tracker.scores[measure], reverse=True):
        axes.plot(curves[kind].x, curves[kind].y, color=color, label=f"[{scores[measure]:.3f}] {plain(name)}")
    limits = {"xlim": (0, 1 if x_label == "recall" else thresholds[-1]), "ylim": (0, 1.01)}
    axes.set(title=f"{title} on {benchmark}" if benchmark else title, xlabel=x_label, ylabel=y_label, **limits)
    axes.grid(alpha=0.3)
    axes.legend(
        title=_SCORE_TITLES[measure], loc="lower right" if "error" in x_label else "lower left", fontsize="small"
    )
