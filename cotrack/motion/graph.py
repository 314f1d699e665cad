"""A nearest-neighbour graph of the library, along which relevance spreads."""

import numpy as np
from numpy.typing import NDArray

from cotrack.compiled.jit import kernel
from cotrack.compiled.lanes import WIDTH, Floats, load, load_one, padded, splat, store
from cotrack.motion.space import Space

NEIGHBOURS = 7
SHORTLIST = 40  # nearest by summary, among which DTW picks the neighbours
REACH = 0.9  # the share of relevance that passes on at each step
RANK_POWER = 0.5  # how quickly a neighbour's weight falls with its rank
_STEPS = 24
_CHUNK = 512


@kernel
def _diffuse(
    sources: NDArray[np.int64],
    sinks: NDArray[np.int64],
    weights: Floats,
    seeds: Floats,
    steps: int,
    before: Floats,
    values: Floats,
) -> None:
    """Repeat `values = seeds + W @ values`, where edge e carries `weights[e]` from its source to its sink."""
    lanes = seeds.shape[1]
    for _ in range(steps):
        for at in range(0, seeds.size, WIDTH):
            store(before, at, load(values, at))
            store(values, at, load(seeds, at))
        for edge in range(len(weights)):
            weight = splat(load_one(weights, edge))
            for lane in range(0, lanes, WIDTH):
                at = sinks[edge] * lanes + lane
                store(values, at, load(values, at) + load(before, sources[edge] * lanes + lane) * weight)


class Graph:
    def __init__(self, space: Space) -> None:
        count, summaries = space.count, space.summaries
        self._count, self._neighbours = (
            count,
            min(NEIGHBOURS, round(count**0.5 / 1.5), count - 1),
        )  # few, where a kind has few
        lengths, listed = (summaries**2).sum(1), min(SHORTLIST, count - 1)
        nearest = np.empty((count, self._neighbours), np.int64)
        for start in range(0, count, _CHUNK):
            apart = lengths - 2 * summaries[start : start + _CHUNK] @ summaries.T
            np.fill_diagonal(apart[:, start:], np.inf)
            for item, shortlist in enumerate(np.argpartition(apart, listed)[:, :listed], start):
                distances = (
                    space.distances(space.series[item : item + 1], shortlist.copy())[:, 0] if listed else shortlist
                )
                nearest[item] = shortlist[np.argsort(distances, kind="stable")[: self._neighbours]]
        # Each edge goes both ways, so mutual neighbours count twice; nearer ones count more.
        own, weights = np.repeat(np.arange(count), self._neighbours), np.tile(self._by_rank(), count)
        self._sources, self._sinks = np.r_[own, nearest.ravel()], np.r_[nearest.ravel(), own]
        degrees = np.bincount(self._sources, np.tile(weights, 2), count)
        self._weights = (REACH * np.tile(weights, 2) / np.sqrt(degrees[self._sources] * degrees[self._sinks])).astype(
            np.float32
        )

    def _by_rank(self) -> np.ndarray:
        return np.asarray(1 / np.arange(1, self._neighbours + 1) ** RANK_POWER)

    def spread_from(self, items: list[int | None], distances: Floats) -> Floats:
        """(count, marks): how much of each mark reaches each item. One outside the library starts at its neighbours."""
        seeds = np.zeros((self._count, padded(len(items))), np.float32)
        for column, item in enumerate(items):
            if item is None:
                seeds[np.argsort(distances[:, column])[: self._neighbours], column] = self._by_rank() / max(
                    self._by_rank().sum(), 1
                )
            else:
                seeds[item, column] = 1
        values = seeds.copy()
        _diffuse(self._sources, self._sinks, self._weights, seeds, _STEPS, np.empty_like(seeds), values)
        return values[:, : len(items)]
