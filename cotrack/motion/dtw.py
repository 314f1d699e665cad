"""Dynamic time warping of each feature on its own, sixteen features to a vector."""

import numpy as np
from numpy.typing import NDArray

from cotrack.compiled.jit import kernel
from cotrack.compiled.lanes import WIDTH, Floats, absolute, load, minimum, splat, store, zeros

BAND = 4  # frames by which one series may lead the other
_FAR = 1e30


def dtw(queries: Floats, items: Floats, chosen: NDArray[np.int64], band: int, distances: Floats) -> None:
    """`distances[i, q, block]`, from query q to item `chosen[i]`, summing absolute differences.

    Series are (count, blocks, frames, 16). `distances` has the blocks too, or a single one for their sum.
    """
    _dtw(queries, items, chosen, band, zeros(queries.shape[2] + 2, WIDTH), distances)


@kernel
def _dtw(
    queries: Floats, items: Floats, chosen: NDArray[np.int64], band: int, costs: Floats, distances: Floats
) -> None:
    """`costs` holds one row of the table, after a column for "before the start"."""
    _, blocks, frames, _ = queries.shape
    kept = distances.shape[2]
    for index in range(len(chosen)):
        for query in range(len(queries)):
            summed = splat(0)
            for block in range(blocks):
                own, other = (
                    (query * blocks + block) * frames * WIDTH,
                    (chosen[index] * blocks + block) * frames * WIDTH,
                )
                for at in range(WIDTH, costs.size, WIDTH):
                    store(costs, at, splat(_FAR))
                store(costs, 0, splat(0))
                left = splat(0)
                for row in range(frames):
                    first, value = max(row - band, 0), load(queries, own + row * WIDTH)
                    diagonal, left = load(costs, first * WIDTH), splat(_FAR)
                    store(costs, first * WIDTH, left)
                    for column in range(first, min(row + band + 1, frames)):
                        above = load(costs, (column + 1) * WIDTH)
                        left = minimum(minimum(above, diagonal), left) + absolute(
                            value - load(items, other + column * WIDTH)
                        )
                        store(costs, (column + 1) * WIDTH, left)
                        diagonal = above
                summed = left if kept > 1 else summed + left
                store(distances, ((index * len(queries) + query) * kept + min(block, kept - 1)) * WIDTH, summed)
