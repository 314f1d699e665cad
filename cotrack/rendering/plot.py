"""Position, speed and confidence over time as a picture, and what all plots of targets share."""

from pathlib import Path
from typing import Any

import numpy as np
from matplotlib.figure import Figure

from cotrack.rendering.overlay import colour_of
from cotrack.tracks import About, Table, Tracks
from cotrack.utils.outputs import check_suffix, write_atomically
from cotrack.utils.paths import PLOT_SUFFIXES

_ON_WHITE = 0.8  # the overlay's colours are made for video, and too pale for paper
_MOST_NAMED = 14
_COLUMNS = 1000  # of pixels, more than any panel has


def plain(text: str) -> str:
    """So that Matplotlib does not read it as a formula."""
    return text.replace("$", r"\$")


def line_style(target: int, about: About | None) -> dict[str, Any]:
    label = (about and plain(about.name).lstrip("_")) or f"target {target}"
    return {"color": np.array(colour_of(target, about)) / 255 * _ON_WHITE, "linewidth": 1.3, "label": label}


def thinned(times: Table, values: Table) -> tuple[Table, Table]:
    """A long series as the least and the greatest value in each column of pixels, which looks the same."""
    if len(times) < 4 * _COLUMNS:
        return times, values
    starts = np.linspace(0, len(times), _COLUMNS, endpoint=False, dtype=int)
    return times[starts].repeat(2), np.c_[np.fmin.reduceat(values, starts), np.fmax.reduceat(values, starts)].ravel()


def save_figure(path: Path, figure: Figure, targets: int) -> None:
    """With a legend from its first panel."""
    check_suffix(path, PLOT_SUFFIXES)
    if targets <= _MOST_NAMED:
        place: Any = "outside upper center" if figure.get_layout_engine() else "upper center"
        figure.legend(handles=figure.axes[0].lines[:targets], loc=place, ncols=7, frameon=False)
    with write_atomically(path) as partial:
        figure.savefig(partial, dpi=120)


def write_plot(path: Path, tracks: Tracks, pixel_aspect: float = 1.0) -> None:
    figure = Figure(figsize=(9, 8), layout="constrained")
    across, down, speed, confidence = axes = figure.subplots(4, sharex=True)
    for target in tracks.ids:
        track, style = tracks.of(target), line_style(target, tracks.about.get(target))
        times, centres = tracks.times[track.frames], track.centres
        across.plot(*thinned(times, centres[:, 0]), **style)
        down.plot(*thinned(times, centres[:, 1]), **style)
        speeds = np.hypot(*(np.diff(centres, axis=0) * (pixel_aspect, 1)).T) / np.diff(times)
        speed.plot(*thinned((times[1:] + times[:-1]) / 2, speeds), **style)
        confidence.plot(*thinned(times, track.confidences), **style)
        for start, stop in np.flatnonzero(np.diff(np.r_[False, track.lost, False])).reshape(-1, 2):
            confidence.axvspan(times[start], times[min(stop, len(times) - 1)], alpha=0.15, color=style["color"], lw=0)
    labels = "centre x (px)", "centre y (px, downward)", "speed (px/s)", "confidence (shaded: lost)"
    for axis, label in zip(axes, labels, strict=True):
        axis.set_ylabel(label)
        axis.grid(alpha=0.3)
        axis.margins(x=0)
    down.invert_yaxis()
    speed.set_ylim(bottom=0)
    confidence.set(ylim=(-0.03, 1.03), xlabel="time (s)")
    save_figure(path, figure, len(tracks.ids))
