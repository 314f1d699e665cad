"""Random rectangles inside the target, which both boosted views draw their features from."""

import numpy as np
from numpy.typing import NDArray

from cotrack.features.window import Layout

Integers = NDArray[np.int64]
PARTS = 5  # along each side. Each selector draws from its own part, so their choices cover the target


def random_rectangles(
    random: np.random.Generator, layout: Layout, columns: Integers, rows: Integers, least: int, most: float
) -> tuple[Integers, Integers, Integers, Integers]:
    """Left, top, and the width and height of one cell, for rectangles of `columns` x `rows` cells.

    A rectangle's sides are at least `least` pixels, and at most the share `most` of the target's.
    """

    part = np.arange(len(columns)) * PARTS**2 // len(columns)

    def along(size: int, cells: Integers, part: Integers) -> tuple[Integers, Integers]:
        smallest = np.minimum(-(-least // cells), size // cells)
        cell = random.integers(smallest, np.maximum(int(size * most) // cells, smallest) + 1)
        return ((part + random.random(len(part))) / PARTS * (size - cell * cells + 1)).astype(np.int64), cell

    (left, cell_w), (top, cell_h) = (
        along(layout.target_w, columns, part % PARTS),
        along(layout.target_h, rows, part // PARTS),
    )
    return left, top, cell_w, cell_h
