"""Local binary patterns: histograms, over a rectangle, of which four neighbours outshine a pixel.

A feature is described by the offsets of its four corners in the integral histogram, and one over
its area. The sixteen bins of a histogram are the sixteen lanes of a vector.
"""

import numpy as np
from numpy.typing import NDArray

from cotrack.boosting.selectors import Committee
from cotrack.compiled.jit import kernel
from cotrack.compiled.lanes import (
    WIDTH,
    Floats,
    aligned,
    if_less,
    load,
    load_one,
    maximum,
    minimum,
    row_totals,
    splat,
    store,
    zeros,
)
from cotrack.features.rectangles import random_rectangles
from cotrack.features.window import MARGIN, Layout, Window

BINS = WIDTH
LEAST_SIDE = 3
LARGEST_SHARE = 0.2  # of the target's side: larger histograms are steadier, but blur the position
TOLERANCE = 0.025  # a neighbour must be this much brighter, so that noise does not set the bits
RADIUS = 1  # pixels to the neighbours


@kernel
def encode(grey: Floats, radius: int, tolerance: float, codes: NDArray[np.int32]) -> None:
    """Each pixel's pattern. `grey` has MARGIN rows above and below, and its rows wrap round."""
    side = codes.shape[1]
    for pixel in range(0, codes.size, WIDTH):
        at = MARGIN * side + pixel
        centre = load(grey, at) + tolerance
        code = if_less(centre, load(grey, at - radius * side), 1, 0) + if_less(centre, load(grey, at + radius), 2, 0)
        code += if_less(centre, load(grey, at + radius * side), 4, 0) + if_less(centre, load(grey, at - radius), 8, 0)
        store(codes, pixel, code)


@kernel
def _integrate(codes: NDArray[np.int32], one_hot: Floats, integral: Floats) -> None:
    side = len(codes)
    for y in range(side):
        counts = splat(0)
        for x in range(side):
            counts += load(one_hot, load_one(codes, y * side + x) * BINS)
            above = (y * (side + 1) + x + 1) * BINS
            store(integral, above + (side + 1) * BINS, counts + load(integral, above))


@kernel
def _measure(integral: Floats, origin: int, features: Floats, places: NDArray[np.int64], values: Floats) -> None:
    selectors, description, lanes = features.shape
    for patch in range(len(places)):
        corner = origin + (places[patch, 1] * integral.shape[1] + places[patch, 0]) * BINS
        for selector in range(selectors):
            for lane in range(lanes):
                at = selector * description * lanes + lane
                counts = load(integral, corner + int(load_one(features, at)))
                counts -= load(integral, corner + int(load_one(features, at + lanes)))
                counts -= load(integral, corner + int(load_one(features, at + 2 * lanes)))
                counts += load(integral, corner + int(load_one(features, at + 3 * lanes)))
                shares = counts * load_one(features, at + 4 * lanes)
                store(values, ((patch * selectors + selector) * lanes + lane) * BINS, shares)


@kernel
def _score(integral: Floats, origin: int, committee: Committee, products: Floats, scores: Floats) -> None:
    features, grid = committee.features, len(scores)
    for row in range(grid):
        for column in range(0, grid, WIDTH):
            corner = origin + (row * integral.shape[1] + column) * BINS
            score = splat(0)
            for learner in range(len(committee.says)):
                a, b = corner + int(features[0, 0, learner]), corner + int(features[0, 1, learner])
                c, d = corner + int(features[0, 2, learner]), corner + int(features[0, 3, learner])
                slopes = load(committee.slopes, learner * BINS) * features[0, 4, learner]
                for at in range(0, WIDTH * BINS, BINS):
                    upper = load(integral, a + at) - load(integral, b + at)
                    store(products, at, (upper - load(integral, c + at) + load(integral, d + at)) * slopes)
                votes = maximum(minimum(row_totals(products, 0) + committee.biases[learner], 1), -1)
                score += votes * committee.says[learner]
            store(scores, row * grid + column, score)


class Lbp:
    """Histograms of four-neighbour binary patterns of the grey window."""

    name = "LBP"
    dimensions = BINS

    def __init__(self, layout: Layout) -> None:
        self._layout = layout
        self._codes = zeros(layout.side, layout.side, dtype=np.int32)
        self._integral = zeros(layout.side + 1, layout.side + 1, BINS)
        self._one_hot, self._products = aligned(np.eye(BINS)), zeros(WIDTH, BINS)
        self._origin = (layout.top * (layout.side + 1) + layout.left) * BINS

    def draw(self, random: np.random.Generator, count: int) -> Floats:
        """`count` random features, one to a row."""
        one = np.ones(count, np.int64)
        left, top, w, h = random_rectangles(random, self._layout, one, one, LEAST_SIDE, LARGEST_SHARE)
        corners = [(y * (self._layout.side + 1) + x) * BINS for y in (top, top + h) for x in (left, left + w)]
        return np.stack([*corners, 1 / (w * h)], 1).astype(np.float32)

    def see(self, window: Window) -> None:
        encode(window.planes[0], RADIUS, TOLERANCE, self._codes)
        _integrate(self._codes, self._one_hot, self._integral)

    def measure(self, features: Floats, places: NDArray[np.int64], values: Floats) -> None:
        _measure(self._integral, self._origin, features, places, values)

    def score(self, committee: Committee, scores: Floats) -> None:
        _score(self._integral, self._origin, committee, self._products, scores)

    def outlines(self, features: Floats) -> NDArray[np.int64]:
        """Left, top, right and bottom of each feature in the target."""
        rows, columns = np.divmod(features[:, :4].astype(np.int64) // BINS, self._layout.side + 1)
        return np.stack([columns[:, 0], rows[:, 0], columns[:, 3], rows[:, 3]], 1)
