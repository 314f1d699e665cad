"""Histograms of gradient orientation, in cells of 4x4 fine pixels."""

import numpy as np
from numpy.typing import NDArray

from cotrack.compiled.jit import kernel, step
from cotrack.compiled.lanes import (
    WIDTH,
    Floats,
    absolute,
    aligned,
    if_less,
    load,
    load_one,
    padded,
    splat,
    sqrt,
    store,
    swap_halves,
    total,
    zeros,
)
from cotrack.features.window import MARGIN, Window

_DIRECTIONS = 128


def _orientation_table() -> Floats:
    """Each direction's share in sixteen orientations. Directions are even steps round a diamond."""
    quadrant, along = np.divmod((np.arange(_DIRECTIONS + 1) + 0.5) * 4 / _DIRECTIONS, 1)
    position = (quadrant / 4 + np.arctan2(along, 1 - along) / (2 * np.pi)) * WIDTH
    distance = np.abs((position[:, None] - np.arange(WIDTH) + WIDTH / 2) % WIDTH - WIDTH / 2)
    return aligned(np.maximum(1 - distance, 0))


@step
def _gradients(fine: Floats, strengths: Floats, directions: NDArray[np.int32]) -> None:
    """The gradient of whichever of blue, green and red changes most."""
    side, plane = fine.shape[2], fine.size // 4
    for pixel in range(0, side * side, WIDTH):
        across = down = energy = splat(0)
        for channel in range(3):
            at = channel * plane + MARGIN * side + pixel
            x, y = load(fine, at + 1) - load(fine, at - 1), load(fine, at + side) - load(fine, at - side)
            own = x * x + y * y
            across, down = if_less(energy, own, x, across), if_less(energy, own, y, down)
            energy = if_less(energy, own, own, energy)
        turn = down / (absolute(across) + absolute(down) + 1e-9)
        turn = if_less(across, 0, 2 - turn, if_less(down, 0, 4 + turn, turn))
        store(strengths, pixel, sqrt(energy))
        store(directions, pixel, turn * (_DIRECTIONS / 4))


@step
def _pool(strengths: Floats, directions: NDArray[np.int32], table: Floats, histograms: Floats) -> None:
    """Share each pixel's gradient among the four nearest cells."""
    count, side = len(histograms), len(strengths)
    for at in range(0, count * WIDTH, WIDTH):
        store(histograms, at, splat(0))
    for row in range(count - 1):
        upper_carry = lower_carry = splat(0)
        for column in range(count - 1):
            upper = lower = upper_right = lower_right = splat(0)
            for y in range(4):
                both = right = splat(0)
                for x in range(4):
                    pixel = (4 * row + 2 + y) * side + 4 * column + 2 + x
                    share = load(table, load_one(directions, pixel) * WIDTH) * load_one(strengths, pixel)
                    both += share
                    right += share * ((x + 0.5) / 4)
                below = (y + 0.5) / 4
                upper, lower = upper + both * (1 - below), lower + both * below
                upper_right, lower_right = upper_right + right * (1 - below), lower_right + right * below
            at = (row * count + column) * WIDTH
            store(histograms, at, load(histograms, at) + upper_carry + upper - upper_right)
            store(histograms, at + count * WIDTH, lower_carry + lower - lower_right)
            upper_carry, lower_carry = upper_right, lower_right
        at = (row * count + count - 1) * WIDTH
        store(histograms, at, load(histograms, at) + upper_carry)
        store(histograms, at + count * WIDTH, lower_carry)


@step
def _block_gains(histograms: Floats, energy_floor: float, energies: Floats, gains: Floats) -> None:
    """`gains[y, x]` is one over the length of the 2x2 cells that meet at the top left of cell (y, x)."""
    count, stride = len(histograms), gains.shape[1]
    for row in range(count):
        for column in range(count):
            signed = load(histograms, (row * count + column) * WIDTH)
            unsigned = signed + swap_halves(signed)
            energies[row + 1, column + 1] = total(unsigned * unsigned) * 0.5
    for at in range(0, (count + 1) * stride, WIDTH):
        upper = load(energies, at) + load(energies, at + 1)
        lower = load(energies, at + stride) + load(energies, at + stride + 1)
        store(gains, at, 1 / sqrt(upper + lower + energy_floor))


@kernel
def _histograms(
    fine: Floats,
    strengths: Floats,
    directions: NDArray[np.int32],
    table: Floats,
    histograms: Floats,
    energy_floor: float,
    energies: Floats,
    gains: Floats,
) -> None:
    _gradients(fine, strengths, directions)
    _pool(strengths, directions, table, histograms)
    _block_gains(histograms, energy_floor, energies, gains)


class Gradients:
    """For the window last seen: sixteen signed orientations for each cell, and the gains that normalise them."""

    def __init__(self, side: int, energy_floor: float) -> None:
        """`energy_floor` keeps the noise of a flat cell from being stretched into edges."""
        self._energy_floor = energy_floor
        count = side // 2
        self.histograms, self.gains = zeros(count, count, WIDTH), zeros(count + 1, padded(count + 2))
        self._strengths, self._directions = zeros(2 * side, 2 * side), zeros(2 * side, 2 * side, dtype=np.int32)
        self._energies, self._orientations = zeros(count + 3, padded(count + 2)), _orientation_table()

    def see(self, window: Window) -> None:
        pooling = self._strengths, self._directions, self._orientations, self.histograms
        _histograms(window.fine, *pooling, self._energy_floor, self._energies, self.gains)
