"""Remembered looks of the target, compared with a candidate by normalised correlation."""

import math

import numpy as np

from cotrack.compiled.jit import kernel
from cotrack.compiled.lanes import WIDTH, Floats, aligned, load, load_one, splat, store, total, zeros
from cotrack.compiled.maps import blend
from cotrack.features.cells import Cells
from cotrack.features.patch import Patch
from cotrack.views.view import KEEP_ABOVE, Features, Lesson, Peak, Start, View

TRUSTED = 14  # looks kept beside the first frame's and the recent one
RECENT_RATE = 0.12  # faster forgives change, and slow occlusion too
KEPT = 0.95  # what an older look counts for, beside the recent one
KEEP_EVERY = 5  # lessons
NOVELTY = 0.8  # a look more like a kept one than this adds nothing
_RECENT, _FIRST = 0, 1


@kernel
def _compare(cells: Floats, x: float, y: float, weights: Floats, look: Floats, looks: Floats, likeness: Floats) -> None:
    """Cut the cells from (x, y) on into `look`, weighted and of unit length, and compare it with `looks`."""
    rows, columns, channels = look.shape
    size = len(cells)
    left, top = math.floor(x), math.floor(y)
    right_share, lower_share = x - left, y - top
    energy = splat(0)
    for row in range(rows):
        upper, lower = min(max(top + row, 0), size - 1) * size, min(max(top + row + 1, 0), size - 1) * size
        for column in range(columns):
            near, far = min(max(left + column, 0), size - 1), min(max(left + column + 1, 0), size - 1)
            for lane in range(0, channels, WIDTH):
                a, b = load(cells, (upper + near) * channels + lane), load(cells, (upper + far) * channels + lane)
                c, d = load(cells, (lower + near) * channels + lane), load(cells, (lower + far) * channels + lane)
                a, c = a + (b - a) * right_share, c + (d - c) * right_share
                value = (a + (c - a) * lower_share) * load_one(weights, row * columns + column)
                store(look, (row * columns + column) * channels + lane, value)
                energy += value * value
    gain = 1 / math.sqrt(total(energy) + 1e-3)
    for at in range(0, look.size, WIDTH):
        store(look, at, load(look, at) * gain)
    for index in range(len(looks)):
        product = splat(0)
        for at in range(0, look.size, WIDTH):
            product += load(look, at) * load(looks, index * look.size + at)
        likeness[index] = total(product)


class Templates(View):
    learned = "_looks", "_last_use"
    relative = ("likeness",)

    def __init__(self, start: Start, channels: int) -> None:
        layout, self._cells = start.patch.layout, start.patch.shared(Cells, channels)
        rows, columns = layout.target_h // 2, layout.target_w // 2
        self._left, self._top = layout.left / 2, layout.top / 2
        self._weights = aligned(np.sqrt(np.outer(np.hanning(rows + 2)[1:-1], np.hanning(columns + 2)[1:-1])))
        self._look, self._looks = zeros(rows, columns, channels), zeros(TRUSTED + 2, rows, columns, channels)
        self._likeness, self._last_use = zeros(TRUSTED + 2), np.zeros(TRUSTED + 2)
        self._lessons = 1
        self.compare(start.patch.seen_by(self._cells).values, layout.grid / 2, layout.grid / 2)
        self._looks[_RECENT] = self._looks[_FIRST] = self._look

    def describe(self, patch: Patch, peak: Peak, features: Features) -> None:
        features["likeness"] = self.compare(patch.seen_by(self._cells).values, peak.x, peak.y)
        features["first likeness"] = self._likeness.item(_FIRST)

    def compare(self, cells: Floats, column: float, row: float) -> float:
        """The likeness, in -1..1, to the recent look or the best of those kept."""
        x, y = self._left + column / 2, self._top + row / 2
        _compare(cells, x, y, self._weights, self._look, self._looks, self._likeness)
        recent, *kept = self._likeness.tolist()
        return float(max(recent, KEPT * max(kept)))

    def learn(self, patch: Patch, lesson: Lesson) -> None:
        self._lessons += 1
        recent, rate, likeness = self._looks[_RECENT], RECENT_RATE * lesson.trust, self._likeness.tolist()
        length = math.sqrt(1 - 2 * rate * (1 - rate) * (1 - likeness[_RECENT]))  # of the mix of two unit vectors
        blend(recent, (1 - rate) / length, self._look, rate / length)
        nearest = likeness.index(max(likeness[_FIRST:]), _FIRST)
        self._last_use[nearest] = self._lessons
        if lesson.chance > KEEP_ABOVE and likeness[nearest] < NOVELTY and self._lessons % KEEP_EVERY == 0:
            stalest = _FIRST + 1 + int(self._last_use[_FIRST + 1 :].argmin())
            self._looks[stalest], self._last_use[stalest] = recent, self._lessons
