"""Gradient and colour features of the window, in cells of 4x4 fine pixels.

A cell is one or two vectors. The first holds eight unsigned orientations, lightness, and the share
of each of seven colours; the second holds sixteen signed orientations.
"""

import numpy as np
from numpy.typing import NDArray

from cotrack.compiled.jit import kernel
from cotrack.compiled.lanes import (
    LANE_NUMBERS,
    WIDTH,
    Floats,
    aligned,
    if_less,
    load,
    load_one,
    minimum,
    splat,
    sqrt,
    store,
    swap_halves,
    zeros,
)
from cotrack.features.gradients import Gradients
from cotrack.features.palette import colour_table
from cotrack.features.window import OUTSIDE, Window

CLIP = 0.21  # bounds one orientation's share of a cell, so that a single strong edge does not rule
ENERGY_FLOOR = 0.003
LIGHTNESS_WEIGHT = 0.35  # beside the other groups' 1: it is the first to change with the light
VARIANCE_FLOOR = 0.11  # keeps a nearly uniform group of channels from being stretched


@kernel
def _describe(
    histograms: Floats, gains: Floats, clip: float, bins: NDArray[np.int32], colours: Floats, cells: Floats
) -> None:
    count, channels, stride = len(cells), cells.shape[2], gains.shape[1]
    for row in range(count):
        for column in range(count):
            histogram = load(histograms, (row * count + column) * WIDTH)
            folded = histogram + swap_halves(histogram)
            signed = unsigned = colour = splat(0)
            for y in range(2):
                for x in range(2):
                    gain = load_one(gains, (row + y) * stride + column + x)
                    signed += minimum(histogram * gain, clip)
                    unsigned += minimum(folded * gain, clip)
                    colour += load(colours, load_one(bins, (2 * row + y) * 2 * count + 2 * column + x) * WIDTH)
            at = (row * count + column) * channels
            store(cells, at, if_less(load(LANE_NUMBERS, 0), WIDTH // 2, unsigned * 0.5, colour * 0.25))
            if channels > WIDTH:
                store(cells, at + WIDTH, signed * 0.5)


@kernel
def _standardise(cells: Floats, groups: Floats, weights: Floats, variance_floor: float, scratch: Floats) -> None:
    """Centre each channel, and bring each group of channels to the variance `weights ** 2`."""
    channels = cells.shape[2]
    count = cells.size // channels
    for first in range(0, channels, WIDTH):
        mean = square = splat(0)
        for at in range(first, cells.size, channels):
            value = load(cells, at)
            mean, square = mean + value, square + value * value
        mean /= count
        store(scratch, 0, square / count - mean * mean)
        variance = splat(variance_floor)
        for lane in range(WIDTH):
            variance += load(groups, (first + lane) * WIDTH) * scratch[lane]
        gain = load(weights, first) / sqrt(variance)
        for at in range(first, cells.size, channels):
            store(cells, at, (load(cells, at) - mean) * gain)


@kernel
def _blank_outside(bins: NDArray[np.int32], cells: Floats) -> None:
    """Beyond the frame, the window's repeated pixels make streaks that are no part of the scene."""
    count, _, channels = cells.shape
    for row in range(count):
        for column in range(count):
            if load_one(bins, 4 * row * count + 2 * column) == OUTSIDE:
                for lane in range(0, channels, WIDTH):
                    store(cells, (row * count + column) * channels + lane, splat(0))


class Cells:
    """`values` is (rows, columns, channels) for the window last seen."""

    def __init__(self, window: Window, channels: int) -> None:
        side = window.layout.side
        count = side // 2
        self.values = zeros(count, count, channels)
        self._gradients, self._colours = Gradients(side, ENERGY_FLOOR), colour_table(window)
        sizes = [8, 1, 7, WIDTH]
        group = np.repeat(np.arange(len(sizes)), sizes)[:channels].reshape(-1, WIDTH)
        self._groups = aligned(group[:, :, None] == group[:, None, :])
        self._weights = aligned(np.repeat([1, LIGHTNESS_WEIGHT, 1, 1], sizes))
        self._scratch = zeros(WIDTH)

    def see(self, window: Window) -> None:
        self._gradients.see(window)
        _describe(self._gradients.histograms, self._gradients.gains, CLIP, window.bins, self._colours, self.values)
        _standardise(self.values, self._groups, self._weights, VARIANCE_FLOOR, self._scratch)
        _blank_outside(window.bins, self.values)
