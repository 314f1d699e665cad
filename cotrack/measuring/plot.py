"""Measured motion as a picture."""

import math
from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np
from matplotlib.figure import Figure

from cotrack.rendering.plot import line_style, plain, save_figure, thinned

if TYPE_CHECKING:
    from cotrack.measuring.motion import Fit, Motion

_MOST_DOTS = 400  # rows that are shown one by one


def write_plot(path: Path, motion: Motion, fits: Sequence[Fit]) -> None:
    """The path, and a panel for each quantity that has values."""
    fitted = {fit.quantity for fit in fits}
    measured = {name for id_ in motion.ids for name, own in motion.of(id_).items() if np.isfinite(own).any()}
    shown = [name for name in motion.quantities if name in fitted | (measured - {"confidence"})]
    rows = math.ceil(len(shown) / 2)
    figure = Figure(figsize=(13, 1.2 + 1.7 * max(rows, 3)))
    grid = figure.add_gridspec(max(rows, 2), 3, left=0.06, right=0.985, bottom=0.07, top=0.94, wspace=0.27, hspace=0.22)
    above = figure.add_subplot(grid[: max(rows // 2, 1), 0], xlabel=plain(motion.label_of("x")))
    above.set(ylabel=plain(motion.label_of("y")))
    above.set_aspect("equal", "datalim")
    panels = {name: figure.add_subplot(grid[at // 2, 1 + at % 2]) for at, name in enumerate(shown)}
    for id_ in motion.ids:
        own, style = motion.of(id_), line_style(id_, motion.about.get(id_))
        style |= {"marker": ".", "markersize": 4} if len(own["time"]) <= _MOST_DOTS else {"linewidth": 0.7}
        above.plot(own["x"], own["y"], **style)
        for name in own.keys() & panels.keys():
            panels[name].plot(*thinned(own["time"], own[name]), **style)
    for fit in fits:
        times = np.linspace(fit.start, fit.end, 2000)
        panels[fit.quantity].plot(times, fit.curve(times), color="black", linewidth=0.9, linestyle="--")
    corner = grid[max(rows // 2, 1) :, 0].get_position(figure)
    notes = "\n\n".join([*(str(fit).replace(", from", ",\nfrom") for fit in fits), *map(str, motion.stays)])
    figure.text(corner.x0 - 0.04, corner.y1 - 0.04, plain(notes), va="top", family="monospace", size=9)
    for name, panel in panels.items():
        panel.set(ylabel=plain(motion.label_of(name)), xlabel="time (s)" * (name in shown[-2:]))
        low, high = panel.get_ylim()
        if (lack := motion.least_span(name) - (high - low)) > 0:
            panel.set_ylim(low - lack / 2, high + lack / 2)
    for panel in figure.axes:
        panel.grid(alpha=0.3)
    save_figure(path, figure, len(motion.ids))
