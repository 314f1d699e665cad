"""How strong the edges on the target are. What comes in front is seldom as smooth or as busy as it was."""

import math

import numpy as np

from cotrack.compiled.jit import kernel
from cotrack.compiled.lanes import WIDTH, Floats, absolute, aligned, load, padded, splat, total
from cotrack.features.patch import Patch
from cotrack.features.window import MARGIN, Window
from cotrack.views.view import Features, Lesson, Peak, Start, View

FLOOR = 0.01  # keeps the noise of a flat target from counting
RATE = 0.1  # at which the usual strength follows the target's


@kernel
def _strength(planes: Floats, left: int, top: int, weights: Floats) -> float:
    """The weighted mean of the grey plane's steps across and down."""
    side, (rows, columns) = planes.shape[2], weights.shape
    strength = splat(0)
    for row in range(rows):
        for column in range(0, columns, WIDTH):
            at = (MARGIN + top + row) * side + left + column
            steps = absolute(load(planes, at + 1) - load(planes, at)) + absolute(
                load(planes, at + side) - load(planes, at)
            )
            strength += steps * load(weights, row * columns + column)
    return float(total(strength))


class Edges(View):
    relative = ("edges",)

    def __init__(self, start: Start) -> None:
        layout = self._layout = start.patch.layout
        across, down = ((2 * np.arange(count) + 1) / count - 1 for count in (layout.target_w, layout.target_h))
        weights = np.maximum(1 - across**2 - down[:, None] ** 2, 0)
        self._weights = aligned(np.pad(weights / weights.sum(), ((0, 0), (0, padded(len(across)) - len(across)))))
        self._usual = self._log_strength(start.patch.window, layout.grid // 2, layout.grid // 2)

    def describe(self, patch: Patch, peak: Peak, features: Features) -> None:
        """`edges` is the strength over the usual one, or the reverse if that is less."""
        features["edge strength"] = strength = self._log_strength(patch.window, peak.column, peak.row)
        features["edges"] = math.exp(-abs(strength - self._usual))

    def learn(self, patch: Patch, lesson: Lesson) -> None:
        self._usual += RATE * (lesson.features["edge strength"] - self._usual)

    def _log_strength(self, window: Window, column: int, row: int) -> float:
        left, top = self._layout.left + column, self._layout.top + row
        return math.log(_strength(window.planes, left, top, self._weights) + FLOOR)
