"""The light on the target. When it changes, gains restore the look that the other views know."""

import math

from cotrack.compiled.jit import kernel, step
from cotrack.compiled.lanes import LANE_NUMBERS, WIDTH, Floats, absolute, copied, if_less, load, splat, total, zeros
from cotrack.exposure import NO_GAINS, Gains
from cotrack.features.patch import Patch
from cotrack.features.window import MARGIN
from cotrack.views.view import Lesson, Start, View

RATE = 0.15  # at which the known light follows the target's: about as fast as the other views learn
LEAST_CHANGE = 0.12  # in log gain: the other views bear a smaller one
MOST_GAIN = 8.0  # more would show only noise
RELAXING = 0.05  # the share given up in a frame of a gain that is no longer needed
AHEAD = 1.5  # times the change around the target that is allowed on it: a shadow's edge may reach it first
_CORE, _RIM, _AROUND = 0.8, 1.2, 2.0  # in sizes of the target
_BLACK = 0.01
_TARGET, _RING = range(2)


@step
def _sum(fine: Floats, channel: int, x: float, y: float, half_w: float, half_h: float) -> tuple[float, float]:
    """Over every other row of a box; and how many pixels that is."""
    side, sums, counts = fine.shape[2], splat(0), splat(0)
    for row in range(max(int(y - half_h), 0) // 2 * 2, min(int(y + half_h), side), 2):
        for column in range(max(int(x - half_w), 0) // WIDTH * WIDTH, min(int(x + half_w), side), WIDTH):
            inside = if_less(absolute(load(LANE_NUMBERS, 0) + (column + 0.5 - x)), half_w, 1, 0)
            sums += inside * load(fine, (channel * fine.shape[1] + MARGIN + row) * side + column)
            counts += inside
    return total(sums), total(counts)


@kernel
def _mix_in(fine: Floats, x: float, y: float, half_w: int, half_h: int, rate: float, means: Floats) -> None:
    for channel in range(3):
        core, count = _sum(fine, channel, x, y, _CORE * half_w, _CORE * half_h)
        inner, fewer = _sum(fine, channel, x, y, _RIM * half_w, _RIM * half_h)
        outer, more = _sum(fine, channel, x, y, _AROUND * half_w, _AROUND * half_h)
        for part, mean in enumerate((core / max(count, 1), (outer - inner) / max(more - fewer, 1))):
            means[part, channel] += rate * (mean + _BLACK - means[part, channel])


@step
def _shared(first: float, second: float) -> float:
    """The smaller, or 0 if their signs differ."""
    return min(max(first, min(second, 0)), max(second, 0))


@kernel
def _relit(known: Floats, seen: Floats, gains: Gains) -> tuple[float, float, float, float]:
    """The largest change of a log gain, and the new gains."""
    largest = 0.0
    for channel in range(3):
        own, around = (
            math.log(known[_TARGET, channel] / seen[_TARGET, channel]),
            math.log(known[_RING, channel] / seen[_RING, channel]),
        )
        change = _shared(own, AHEAD * around)
        largest, seen[0, channel] = (
            max(largest, abs(change)),
            min(max(gains[channel] * math.exp(change), 1 / MOST_GAIN), MOST_GAIN),
        )
    return largest, float(seen[0, 0]), float(seen[0, 1]), float(seen[0, 2])


@kernel
def _relaxed(known: Floats, first: Floats, gains: Gains, channel: int) -> float:
    needless = _shared(math.log(gains[channel]), math.log(known[_TARGET, channel] / first[_TARGET, channel]))
    return gains[channel] * math.exp(-RELAXING * needless)


class Light(View):
    learned = ("_known",)

    def __init__(self, start: Start) -> None:
        self._first, self._seen, middle = zeros(2, 3), zeros(2, 3), start.patch.layout.grid / 2
        _mix(start.patch, middle, middle, 1.0, self._first)
        self._known = copied(self._first)

    def relight(self, patch: Patch, gains: Gains) -> Gains | None:
        """A change counts only as far as the target's surroundings share it. Else it has moved, or is covered."""
        self._seen.fill(0)
        _mix(patch, patch.layout.grid / 2, patch.layout.grid / 2, 1.0, self._seen)
        found = _relit(self._known, self._seen, gains)
        return found[1:] if found[0] > LEAST_CHANGE else None

    def learn(self, patch: Patch, lesson: Lesson) -> None:
        _mix(patch, lesson.peak.x, lesson.peak.y, RATE, self._known)
        if lesson.gains != NO_GAINS:
            lesson.gains = tuple(_relaxed(self._known, self._first, lesson.gains, channel) for channel in range(3))


def _mix(patch: Patch, column: float, row: float, rate: float, means: Floats) -> None:
    side, grid, width, height = patch.layout
    _mix_in(patch.window.fine, side - grid + 2.0 * column, side - grid + 2.0 * row, width, height, rate, means)
