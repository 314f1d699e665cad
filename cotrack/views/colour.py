"""Colour histograms of the target and its surroundings, which no change of shape disturbs (as in Staple)."""

import math

import numpy as np
from numpy.typing import NDArray

from cotrack.compiled.jit import kernel, step
from cotrack.compiled.lanes import WIDTH, Floats, copied, gather, if_less, load, splat, sqrt, store, total, zeros
from cotrack.compiled.maps import blend
from cotrack.exposure import Exposure
from cotrack.features.integral import box_means, empty_integrals, integrate
from cotrack.features.patch import Patch
from cotrack.features.window import COLOUR_BINS, OUTSIDE, Window
from cotrack.views.view import Features, Lesson, Map, Peak, Start, View

RATE = 0.081  # higher follows the lighting, and sooner takes an occluder for the target
SURROUNDINGS = 1.1  # how far they reach beyond each edge, in sides of the target
BEYOND_FRAME = 0.41  # the chance given to pixels that the frame does not show
DOUBT = 4.1  # how much more a colour's share counts around the target than on it, since a box holds some background
UNSEEN = 1e-4  # a colour rarer than this in both histograms says little
CONTRAST_POWER = 0.34  # how much the view's weight follows its usual contrast
FAIR_CONTRAST = 0.25  # the contrast at which that weight is as set
SURROUND_SHARE = 0.55  # of the surroundings' score that counts against a place
SCAN_WEIGHT = 0.3  # in a search, beside the Haar view's 1
_AROUND, _OWN = 0, 1
_STRIDE = COLOUR_BINS + WIDTH
_GONE = 1e-12


@kernel
def _look_up(bins: NDArray[np.int32], odds: Floats, pixels: Floats) -> None:
    for pixel in range(0, bins.size, WIDTH):
        store(pixels, pixel, gather(odds, 0, load(bins, pixel)))


@step
def _count(bins: NDArray[np.int32], x: float, y: float, half_w: float, half_h: float, counts: Floats) -> float:
    """Add the colours of a target centred at (x, y), counting its middle most. Returns their weight."""
    weight = 1e-9
    for row in range(max(int(y - half_h), 0), min(int(y + half_h) + 1, len(bins))):
        v = (row + 0.5 - y) / half_h
        for column in range(max(int(x - half_w), 0), min(int(x + half_w) + 1, len(bins))):
            u = (column + 0.5 - x) / half_w
            share = max(1 - u * u - v * v, 0.0)
            counts[_OWN, np.uint32(bins[row, column])] += share
            weight += share
    weight -= counts[_OWN, OUTSIDE]
    counts[_OWN, OUTSIDE] = 0
    return max(weight, 1e-3)


@step
def _take(taught: Floats, counts: Floats) -> float:
    weight = splat(0)
    for at in range(0, COLOUR_BINS, WIDTH):
        store(counts, _OWN * _STRIDE + at, load(taught, at))
        weight += load(taught, at)
    return max(float(total(weight)), 1e-3)


@kernel
def _compare(
    bins: NDArray[np.int32],
    x: float,
    y: float,
    half_w: float,
    half_h: float,
    counts: Floats,
    shares: Floats,
    first: Floats,
) -> tuple[float, float]:
    weight = _count(bins, x, y, half_w, half_h, counts)
    common = with_first = splat(0)
    for at in range(_OWN * _STRIDE, _OWN * _STRIDE + COLOUR_BINS, WIDTH):
        common += sqrt(load(counts, at) * load(shares, at))
        with_first += sqrt(load(counts, at) * load(first, at))
        store(counts, at, splat(0))
    return float(total(common) / math.sqrt(weight)), float(total(with_first) / math.sqrt(weight))


@kernel
def _learn(
    bins: NDArray[np.int32],
    x: float,
    y: float,
    half_w: float,
    half_h: float,
    reach: int,
    rate: float,
    doubt: float,
    unseen: float,
    taught: Floats,
    counts: Floats,
    shares: Floats,
    odds: Floats,
) -> None:
    """Mix in the colours of a target centred at (x, y), or those `taught` if there are any; and of its surroundings."""
    inside, outside = _take(taught, counts) if len(taught) else _count(bins, x, y, half_w, half_h, counts), 0
    for row in range(max(int(y - half_h) - reach, 0), min(int(y + half_h) + reach + 1, len(bins))):
        beside = half_w if abs(row + 0.5 - y) <= half_h else -1.0
        for column in range(max(int(x - half_w) - reach, 0), min(int(x + half_w) + reach + 1, len(bins))):
            if abs(column + 0.5 - x) > beside and bins[row, column] != OUTSIDE:
                counts[_AROUND, np.uint32(bins[row, column])] += 1
                outside += 1
    for at in range(0, COLOUR_BINS, WIDTH):
        around = load(shares, at) * (1 - rate) + load(counts, at) * (rate / max(outside, 1))
        own = load(shares, _STRIDE + at) * (1 - rate) + load(counts, _STRIDE + at) * (rate / inside)
        # Colours long gone are dropped before they become denormal numbers, which are slow.
        store(shares, at, if_less(around, _GONE, 0, around))
        store(shares, _STRIDE + at, if_less(own, _GONE, 0, own))
        store(odds, at, own / (own + around * doubt + unseen))
        store(counts, at, splat(0))
        store(counts, _STRIDE + at, splat(0))


class Colour(View):
    """For the window last seen, at every place: the mean chance that a pixel is the target's.

    Attributes:
        inside: under the target.
        around: under the target and its nearest surroundings.
    """

    learned = "_shares", "_odds"
    relative = "contrast", "colours"

    def __init__(self, start: Start, weight: float) -> None:
        self._layout = layout = start.patch.layout
        self._weight = weight
        self._counts, self._shares, self._odds = zeros(2, _STRIDE), zeros(2, _STRIDE), zeros(OUTSIDE + 1)
        self._odds[OUTSIDE] = BEYOND_FRAME
        self.pixels = zeros(1, layout.side, layout.side)
        self._integral = empty_integrals(1, layout.side)
        self.inside, self.around = zeros(layout.grid, layout.grid), zeros(layout.grid, layout.grid)
        most = layout.side - layout.grid
        self._surround = min(layout.target_w + most // 2, most), min(layout.target_h + most // 2, most)
        self._mix_in(start.patch.window, layout.grid / 2, layout.grid / 2, 1.0, self._counts[0, :0])
        self._first = copied(self._shares)

    def score(self, patch: Patch, usual: Features, scores: Floats) -> None:
        weight = self._weight * (usual["contrast"] / FAIR_CONTRAST) ** CONTRAST_POWER
        self._vote(patch.window, weight, SURROUND_SHARE * weight, scores)

    def scan(self, patch: Patch, usual: Features, scores: Floats) -> None:
        self._vote(patch.window, SCAN_WEIGHT / usual["contrast"], SCAN_WEIGHT / usual["contrast"], scores)

    def describe(self, patch: Patch, peak: Peak, features: Features) -> None:
        """`colours` is Bhattacharyya's coefficient with the target's histogram; `first colours`, with its first one."""
        features["contrast"] = self.inside.item(peak.row, peak.column) - self.around.item(peak.row, peak.column)
        features["colours"], features["first colours"] = _compare(
            patch.window.bins, *self._ellipse(peak.x, peak.y), self._counts, self._shares, self._first
        )

    def learn(self, patch: Patch, lesson: Lesson) -> None:
        taught = self._counts[0, :0] if lesson.colours is None else lesson.colours
        self._mix_in(patch.window, *lesson.place(patch), RATE * lesson.trust, taught)
        lesson.chances = self.pixels[0] if patch.window.expected else None

    def maps(self, patch: Patch, exposure: Exposure) -> list[Map]:
        return [Map("Colour", self.inside)]

    def _vote(self, window: Window, inside: float, around: float, scores: Floats) -> None:
        _look_up(window.bins, self._odds, self.pixels)
        integrate(self.pixels, self._integral)
        box_means(self._integral, 0, self._layout.target_w, self._layout.target_h, self.inside)
        box_means(self._integral, 0, *self._surround, self.around)
        blend(scores, 1.0, self.inside, inside)
        blend(scores, 1.0, self.around, -around)

    def _mix_in(self, window: Window, column: float, row: float, rate: float, taught: Floats) -> None:
        reach, arrays = int(SURROUNDINGS * self._layout.target_side), (self._counts, self._shares, self._odds)
        _learn(window.bins, *self._ellipse(column, row), reach, rate, DOUBT, UNSEEN, taught, *arrays)

    def _ellipse(self, column: float, row: float) -> tuple[float, float, float, float]:
        side, grid, width, height = self._layout
        return (side - grid) / 2 + column, (side - grid) / 2 + row, width / 2, height / 2
