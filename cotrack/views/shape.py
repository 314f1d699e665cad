"""Size and turn, each from a one-dimensional correlation filter (as in DSST).

The target is sampled under sixteen steps of one such change, a step to a lane, and the filter finds
the shift along the lanes that best lines the samples up with those it has learned.
"""

import math
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from cotrack.box import Pose
from cotrack.compiled.jit import kernel
from cotrack.compiled.lanes import (
    LANE_NUMBERS,
    WIDTH,
    Floats,
    absolute,
    aligned,
    floor,
    gather_pairs,
    if_less,
    load,
    load_one,
    maximum,
    minimum,
    splat,
    sqrt,
    store,
    zeros,
)
from cotrack.compiled.maps import blend
from cotrack.features.patch import Patch
from cotrack.features.window import Layout, Window
from cotrack.views.peaks import between_samples
from cotrack.views.view import Lesson, Start, View

_CELL = 4
_CHANNELS = 9
CELLS = 7  # along each side of the sample
CONTEXT = 1.0  # the sample's size in targets: more shows the edges, and lets the background set the size
ENERGY_FLOOR = 0.077  # keeps the noise of a flat cell from being stretched into edges
PEAK_WIDTH = 1.4  # in steps
DAMPING = 0.086  # less sharpens the peak, and amplifies noise
GREY_WEIGHT = 0.8  # beside the gradients' 1
RATE = 0.028  # of learning: faster follows changes of appearance, and lets the size drift
FIRST_SHARE = 0.083  # of each lesson that the first frame takes back
UPRIGHT = 0.12  # of the turn, undone each frame: most targets stay upright
SPINNING = 0.03  # radians a frame, at which that pull fades
_STEPS = np.arange(WIDTH) - (WIDTH - 1) / 2
_SHIFT_SPACING = 0.125
_SHIFTS = np.arange(-32, 33) * _SHIFT_SPACING


class Change(NamedTuple):
    """One step: logarithms of the factors on width and height, and a turn in radians."""

    width: float
    height: float
    turn: float
    gain: float  # the share of an estimate that is believed
    dead_zone: float = 0.0  # in steps: a target that bends seems to turn and stretch a little all the time


# Larger steps reach further in one frame; smaller ones are more exact.
_CHANGES = {
    "size": Change(0.055, 0.055, 0, gain=0.9),
    "turn": Change(0, 0, 0.06, gain=0.5, dead_zone=0.4),
}


@kernel
def _sample(
    plane: Floats,
    x: float,
    y: float,
    axes: Floats,
    stretch: float,
    offsets: NDArray[np.int32],
    shares: Floats,
    samples: Floats,
) -> None:
    """Bilinear samples of a square plane on a grid around (x, y), along each lane's own `axes`.

    `stretch` turns a rotation in the frame into the shear that it is in a window of another aspect.
    """
    side, count = len(plane), len(samples)
    xx, xy, yx, yy = load(axes, 0), load(axes, WIDTH) / stretch, load(axes, 2 * WIDTH) * stretch, load(axes, 3 * WIDTH)
    for row in range(count):
        # Two loops, so that the loads of the second read their offsets from memory, which is quicker.
        for column in range(count):
            u, v = column - (count - 1) / 2, row - (count - 1) / 2
            across = minimum(maximum(xx * u + xy * v + x, 0), side - 1.001)
            down = minimum(maximum(yx * u + yy * v + y, 0), side - 1.001)
            left, top = floor(across), floor(down)
            store(offsets, column * WIDTH, top * side + left)
            store(shares, 2 * column * WIDTH, across - left)
            store(shares, (2 * column + 1) * WIDTH, down - top)
        for column in range(count):
            upper, upper_right = gather_pairs(plane, 0, offsets, column * WIDTH)
            lower, lower_right = gather_pairs(plane, side, offsets, column * WIDTH)
            right_share, lower_share = load(shares, 2 * column * WIDTH), load(shares, (2 * column + 1) * WIDTH)
            upper += (upper_right - upper) * right_share
            lower += (lower_right - lower) * right_share
            store(samples, (row * count + column) * WIDTH, upper + (lower - upper) * lower_share)


@kernel
def _describe(samples: Floats, energy_floor: float, grey_weight: float, features: Floats) -> None:
    """For each cell: gradient in four directions and four orientations, over its strength; and grey."""
    count, cells = len(samples), len(samples) // _CELL
    stride = count * WIDTH
    for row in range(cells):
        for column in range(cells):
            strength = grey = xs = ys = sizes_x = sizes_y = cosines = sines = sizes_cos = sizes_sin = splat(0)
            for y in range(_CELL):
                for x in range(_CELL):
                    at = (row * _CELL + y + 1) * stride + (column * _CELL + x + 1) * WIDTH
                    across = load(samples, at + WIDTH) - load(samples, at - WIDTH)
                    down = load(samples, at + stride) - load(samples, at - stride)
                    length = sqrt(across * across + down * down) + 1e-6
                    inverse = 1 / length
                    cosine, sine = (across * across - down * down) * inverse, 2 * across * down * inverse
                    strength, grey = strength + length, grey + load(samples, at)
                    xs, sizes_x = xs + across, sizes_x + absolute(across)
                    ys, sizes_y = ys + down, sizes_y + absolute(down)
                    cosines, sizes_cos = cosines + cosine, sizes_cos + absolute(cosine)
                    sines, sizes_sin = sines + sine, sizes_sin + absolute(sine)
            gain = 1 / (strength + energy_floor * _CELL * _CELL)
            at = (row * cells + column) * _CHANNELS * WIDTH
            for channel, value in enumerate((xs, sizes_x, ys, sizes_y, cosines, sizes_cos, sines, sizes_sin)):
                store(features, at + channel * WIDTH, value * gain)
            store(features, at + 8 * WIDTH, grey * (grey_weight / (_CELL * _CELL)))


@kernel
def _lagged_products(first: Floats, second: Floats, taper: Floats, table: Floats, lags: Floats) -> None:
    """`lags[k]` sums the products of `first` at lane i and `second` at lane i + k, round the circle."""
    for at in range(0, WIDTH * WIDTH, 4 * WIDTH):
        a = b = c = d = splat(0)
        for row in range(0, first.size, WIDTH):
            value, lane = load(second, row), row + at // WIDTH
            a, b = a + value * load_one(first, lane), b + value * load_one(first, lane + 1)
            c, d = c + value * load_one(first, lane + 2), d + value * load_one(first, lane + 3)
        for offset, value in enumerate((a, b, c, d)):
            store(table, at + offset * WIDTH, value)
    for lag in range(WIDTH):
        lags[lag] = 0
        for lane in range(WIDTH):
            other = (lane + lag) % WIDTH
            lags[lag] += table[lane, other] * taper[lane] * taper[other]


@kernel
def _estimate(lags: Floats, energy: Floats, damping: float, waves: Floats, peaks: Floats, responses: Floats) -> float:
    """The shift at which the filter's response peaks. `waves` and `peaks` go to and from the spectrum."""
    best = 1
    for shift in range(len(responses)):
        responses[shift] = 0
    for frequency in range(len(waves)):
        cross = power = np.float32(0)
        for lag in range(WIDTH):
            cross += waves[frequency, lag] * lags[lag]
            power += waves[frequency & ~1, lag] * energy[lag]
        for shift in range(len(responses)):
            responses[shift] += peaks[frequency, shift] * cross / (power + damping)
    for shift in range(2, len(responses) - 1):
        if responses[shift] > responses[best]:
            best = shift
    between = between_samples(responses[best - 1], responses[best], responses[best + 1])
    return float((best + between - (len(responses) - 1) / 2) * _SHIFT_SPACING)


@kernel
def _blend_shifted(features: Floats, shift: float, rate: float, template: Floats) -> None:
    """Move `template` towards `features` as they would be `shift` lanes along."""
    whole = math.floor(shift)
    inside = if_less(absolute(load(LANE_NUMBERS, 0) + (shift - (WIDTH - 1) / 2)), (WIDTH - 1) / 2 + 1e-3, rate, 0)
    for at in range(0, template.size, WIDTH):
        # `features` has a spare row at each end for these loads to reach into.
        before, after = load(features, WIDTH + at + whole), load(features, WIDTH + at + whole + 1)
        known = load(template, at)
        store(template, at, known + (before + (after - before) * (shift - whole) - known) * inside)


class ShapeFilter(View):
    learned = "_template", "_energy"

    def __init__(self, layout: Layout, change: Change) -> None:
        self.change = change
        self._layout = layout
        count = CELLS * _CELL
        w = np.exp(change.width * _STEPS) * 2 * layout.target_w * CONTEXT / count
        h = np.exp(change.height * _STEPS) * 2 * layout.target_h * CONTEXT / count
        cos, sin = np.cos(change.turn * _STEPS), np.sin(change.turn * _STEPS)
        self._axes = np.array([cos * w, -sin * h, sin * w, cos * h], np.float32)
        self._samples = zeros(count + 2, count + 2, WIDTH)
        self._scratch = zeros(count + 2, WIDTH, dtype=np.int32), zeros(count + 2, 2, WIDTH)
        self._responses = zeros(len(_SHIFTS))
        self._features, self._template = (
            zeros(CELLS**2 * _CHANNELS + 2, WIDTH),
            zeros(CELLS**2 * _CHANNELS, WIDTH),
        )
        self._first: Floats | None = None
        self._taper = aligned(np.cos(np.pi * _STEPS / (WIDTH + 1)) ** 2)
        self._table, self._lags, self._energy = zeros(WIDTH, WIDTH), zeros(WIDTH), zeros(WIDTH)
        frequencies = 2 * np.pi * np.fft.rfftfreq(WIDTH)[:, None]
        self._waves = _cosines_and_sines(frequencies * np.arange(WIDTH), 1.0)
        self._peaks = _cosines_and_sines(frequencies * _SHIFTS, np.exp(-((PEAK_WIDTH * frequencies) ** 2) / 2))

    def estimate(self, window: Window, column: float, row: float) -> float:
        """By how many steps the target at this place differs from the window's pose."""
        layout, features = self._layout, self._features[1:-1]
        stretch = window.pose.w / window.pose.h * layout.target_h / layout.target_w
        corner = layout.side - layout.grid - 0.5
        _sample(window.grey, corner + 2 * column, corner + 2 * row, self._axes, stretch, *self._scratch, self._samples)
        _describe(self._samples, ENERGY_FLOOR, GREY_WEIGHT, features)
        _lagged_products(self._template, features, self._taper, self._table, self._lags)
        return _estimate(self._lags, self._energy, DAMPING * CELLS**2, self._waves, self._peaks, self._responses)

    def adapt(self, steps: float, rate: float) -> None:
        """From the target last estimated, given that it really differed by `steps`."""
        _lagged_products(self._features[1:-1], self._features[1:-1], self._taper, self._table, self._lags)
        blend(self._energy, 1 - rate, self._lags, rate)
        _blend_shifted(self._features, steps, rate, self._template)
        if self._first is None:
            self._first = self._template.copy()
        blend(self._template, 1 - rate * FIRST_SHARE, self._first, rate * FIRST_SHARE)


def _cosines_and_sines(phases: np.ndarray, gains: np.ndarray | float) -> Floats:
    return aligned(np.stack([np.cos(phases) * gains, np.sin(phases) * gains], 1).reshape(2 * len(phases), -1))


class Shape(View):
    """The filters named in `turns`, which take turns frame by frame."""

    learned = ("_filters",)
    anchored = True

    def __init__(self, start: Start, turns: tuple[tuple[str, ...], ...]) -> None:
        names, layout = list(dict.fromkeys(name for turn in turns for name in turn)), start.patch.layout
        self._filters = [ShapeFilter(layout, _CHANGES[name]) for name in names]
        self._turns, self._fits = [list(map(names.index, turn)) for turn in turns], 0
        for one in self._filters:
            one.estimate(start.patch.window, layout.grid / 2, layout.grid / 2)
            one.adapt(0.0, 1.0)

    def learn(self, patch: Patch, lesson: Lesson) -> None:
        """Refits the lesson's size and turn, as far as they are not settled."""
        (x, y, w, h, angle), free = lesson.pose, 1 - lesson.settled
        if not free:
            return
        for number in self._turns[self._fits % len(self._turns)]:
            one = self._filters[number]
            steps = one.estimate(patch.window, *lesson.place(patch)) * lesson.trust
            steps = math.copysign(max(abs(steps) - one.change.dead_zone, 0), steps) * one.change.gain
            one.adapt(steps, RATE * lesson.trust)
            grown = steps * free * lesson.resizing
            w, h = w * math.exp(one.change.width * grown), h * math.exp(one.change.height * grown)
            angle += one.change.turn * steps * free
        self._fits += 1
        lesson.pose = Pose(
            x, y, w, h, angle - free * UPRIGHT * math.sin(angle) * math.exp(-abs(lesson.spin) / SPINNING)
        )
