"""Haar features: differences between the means of neighbouring rectangles.

A feature is described by TAPS offsets into the integral images, their TAPS factors, and 1 if it is
divided by the patch's contrast (else 0).
"""

import numpy as np
from numpy.typing import NDArray

from cotrack.boosting.selectors import Committee
from cotrack.compiled.jit import kernel
from cotrack.compiled.lanes import (
    WIDTH,
    Floats,
    absolute,
    gather,
    load,
    load_one,
    maximum,
    minimum,
    splat,
    sqrt,
    store,
    zeros,
)
from cotrack.features.integral import box_means, empty_integrals, integrate
from cotrack.features.rectangles import random_rectangles
from cotrack.features.window import BLUE_YELLOW, GREY, MARGIN, RED_GREEN, Layout, Window

TAPS = 9
_SQUARES, _GREY, _ACROSS, _DOWN, _RED_GREEN, _BLUE_YELLOW = range(6)
_SHAPES: tuple[list[list[float]], ...] = (
    [[1, -1]],
    [[1], [-1]],
    [[0.5, -1, 0.5]],
    [[0.5], [-1], [0.5]],
    [[0.5, -0.5], [-0.5, 0.5]],
    [[1]],  # a plain mean, which says something only about colour and edge strength
)
LEAST_SIDE = 4
LARGEST_SHARE = 0.3  # of the target's side: larger features are steadier, smaller ones survive occlusion
CONTRAST_FLOOR = 0.012  # keeps the noise of a flat patch from being stretched into texture
COLOUR_GAIN = 4.0  # brings colour differences to the scale of contrast-normalised grey


@kernel
def _fill_planes(source: Floats, planes: Floats) -> None:
    count, side, _ = planes.shape
    size, source_size = side * side, source.size // 3
    for pixel in range(0, size, WIDTH):
        at = MARGIN * side + pixel
        grey = load(source, GREY * source_size + at) - 0.5  # centred, to keep float32 sums exact enough
        store(planes, _SQUARES * size + pixel, grey * grey)
        store(planes, _GREY * size + pixel, grey)
        if count > _ACROSS:
            store(planes, _ACROSS * size + pixel, absolute(load(source, at + 1) - load(source, at - 1)))
            store(planes, _DOWN * size + pixel, absolute(load(source, at + side) - load(source, at - side)))
            store(planes, _RED_GREEN * size + pixel, load(source, RED_GREEN * source_size + at) * COLOUR_GAIN)
            store(planes, _BLUE_YELLOW * size + pixel, load(source, BLUE_YELLOW * source_size + at) * COLOUR_GAIN)


@kernel
def _contrast_gains(means: Floats, gains: Floats, contrast_floor: float) -> None:
    """Turn the mean squares in `gains` into one over each patch's standard deviation."""
    for at in range(0, gains.size, WIDTH):
        mean = load(means, at)
        store(gains, at, 1 / (sqrt(maximum(load(gains, at) - mean * mean, 0)) + contrast_floor))


@kernel
def _measure(
    integrals: Floats, origin: int, gains: Floats, features: Floats, places: NDArray[np.int64], values: Floats
) -> None:
    selectors, description, lanes = features.shape
    for patch in range(len(places)):
        column, row = places[patch, 0], places[patch, 1]
        corner, gain = origin + row * integrals.shape[2] + column, gains[row, column]
        for selector in range(selectors):
            for lane in range(0, lanes, WIDTH):
                at = selector * description * lanes + lane
                value = splat(0)
                for tap in range(TAPS):
                    offsets, factors = load(features, at + tap * lanes), load(features, at + (TAPS + tap) * lanes)
                    value += gather(integrals, corner, offsets) * factors
                value *= 1 + load(features, at + 2 * TAPS * lanes) * (gain - 1)
                store(values, (patch * selectors + selector) * lanes + lane, value)


@kernel
def _score(integrals: Floats, origin: int, gains: Floats, committee: Committee, scores: Floats) -> None:
    features, grid, stride = committee.features, len(scores), integrals.shape[2]
    for at in range(0, scores.size, WIDTH):
        store(scores, at, splat(0))
    lanes = features.shape[2]
    for learner in range(len(committee.says)):
        slope, bias, say = committee.slopes[learner, 0], committee.biases[learner], committee.says[learner]
        normalised = load_one(features, learner + 2 * TAPS * lanes)
        for row in range(0, grid, 2):  # two rows at once hide the latency of the sum
            for column in range(0, grid, WIDTH):
                corner, upper, lower = origin + row * stride + column, splat(0), splat(0)
                for tap in range(TAPS):
                    at = corner + int(load_one(features, learner + tap * lanes))
                    factor = load_one(features, learner + (TAPS + tap) * lanes)
                    upper, lower = upper + load(integrals, at) * factor, lower + load(integrals, at + stride) * factor
                for below, value in enumerate((upper, lower)):
                    at = (row + below) * grid + column
                    lean = value * (1 + (load(gains, at) - 1) * normalised) * slope + bias
                    store(scores, at, load(scores, at) + maximum(minimum(lean, 1), -1) * say)


class Haar:
    """Haar features on grey, or with `colour` also on two opponent colours and two edge strengths."""

    name = "Haar"
    dimensions = 1

    def __init__(self, layout: Layout, colour: bool) -> None:
        self._layout = layout
        self._planes = zeros(_BLUE_YELLOW + 1 if colour else _GREY + 1, layout.side, layout.side)
        self._integrals = empty_integrals(len(self._planes), layout.side)
        self._means, self._gains = zeros(layout.grid, layout.grid), zeros(layout.grid, layout.grid)
        self._origin = layout.top * self._integrals.shape[2] + layout.left

    def draw(self, random: np.random.Generator, count: int) -> Floats:
        """`count` random features, one to a row."""
        _, height, stride = self._integrals.shape
        planes = random.integers(_GREY, len(self._planes), count)
        shapes = random.integers(0, np.where(planes == _GREY, len(_SHAPES) - 1, len(_SHAPES) + 2))
        shapes = np.minimum(shapes, len(_SHAPES) - 1)
        rows, columns = np.array([np.shape(shape) for shape in _SHAPES])[shapes].T
        left, top, cell_w, cell_h = random_rectangles(random, self._layout, columns, rows, LEAST_SIDE, LARGEST_SHARE)
        features = np.zeros((count, 2 * TAPS + 1), np.float32)
        for number, shape in enumerate(_SHAPES):
            these = shapes == number
            corners = np.diff(np.diff(np.pad(shape, 1), axis=0), axis=1)
            for tap, ((row, column), factor) in enumerate(np.ndenumerate(corners)):
                features[these, tap] = ((planes * height + top + row * cell_h) * stride + left + column * cell_w)[these]
                features[these, TAPS + tap] = factor / (cell_w * cell_h)[these]
        features[:, 2 * TAPS] = planes < _RED_GREEN
        return features

    def see(self, window: Window) -> None:
        _fill_planes(window.planes, self._planes)
        integrate(self._planes, self._integrals)
        size = self._layout.target_w, self._layout.target_h
        box_means(self._integrals, _GREY, *size, self._means)
        box_means(self._integrals, _SQUARES, *size, self._gains)
        _contrast_gains(self._means, self._gains, CONTRAST_FLOOR)

    def measure(self, features: Floats, places: NDArray[np.int64], values: Floats) -> None:
        _measure(self._integrals, self._origin, self._gains, features, places, values)

    def score(self, committee: Committee, scores: Floats) -> None:
        _score(self._integrals, self._origin, self._gains, committee, scores)

    def outlines(self, features: Floats) -> NDArray[np.int64]:
        """Left, top, right and bottom of each feature in the target. A shape has at least four taps."""
        _, height, stride = self._integrals.shape
        rows, columns = np.divmod(features[:, :TAPS].astype(np.int64) % (height * stride), stride)
        return np.stack([columns[:, 0], rows[:, 0], columns.max(1), rows.max(1)], 1)
