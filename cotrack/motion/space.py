"""A library's motions in common units, and the distances between them. No table of all pairs is kept."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from cotrack.compiled.lanes import WIDTH, Floats, padded, zeros
from cotrack.motion.dtw import BAND, dtw
from cotrack.motion.features import FRAMES
from cotrack.parallel import spread, usable_cores

Indices = NDArray[np.int64]
_CALIBRATION_ITEMS = 64
_LARGEST_SCORE = 5.0  # in standard deviations: one glitch must not rule a distance
_WORTH_THREADS = 20_000  # vector DTWs
_CHUNK = 1024


class Probes(NamedTuple):
    series: Floats  # (count, blocks, frames, 16)
    summaries: Floats  # (count, length), about 1 apart


class Space:
    """Features are scaled so that each one's mean distance between two motions is 1."""

    def __init__(self, described: list[Floats]) -> None:
        self.count, self.features = len(described), described[0].shape[1]
        sample = np.array(described[:: -(-self.count // _CHUNK)], np.float64)
        self._centre = np.vstack([np.tile(sample[:, :FRAMES].mean((0, 1)), (FRAMES, 1)), sample[:, FRAMES:].mean(0)])
        spreads = np.vstack([np.tile(sample[:, :FRAMES].std((0, 1)), (FRAMES, 1)), sample[:, FRAMES:].std(0)])
        varies = spreads > 1e-6 * np.abs(self._centre) + 1e-12
        self._gain = np.divide(1, spreads, out=np.zeros_like(spreads), where=varies)
        self._scale = np.ones(self.features)
        self.series = self.probes(described[:: -(-self.count // _CALIBRATION_ITEMS)]).series
        means = self.by_feature(self.series, np.arange(len(self.series))).mean((0, 1))
        self._scale = 1 / np.maximum(means, 0.2 * means.mean() + 1e-9)
        self._live = max(int(varies[0].sum()), 1)
        self.series, self.summaries = self.probes(described)

    def probes(self, described: list[Floats]) -> Probes:
        series = zeros(len(described), padded(self.features) // WIDTH, FRAMES, WIDTH)
        summaries = np.empty((len(described), (len(self._centre) - FRAMES) * self.features), np.float32)
        for index, rows in enumerate(described):
            scores = np.clip((rows - self._centre) * self._gain, -_LARGEST_SCORE, _LARGEST_SCORE)
            lanes = np.zeros((FRAMES, padded(self.features)))
            lanes[:, : self.features] = scores[:FRAMES] * self._scale
            series[index] = lanes.reshape(FRAMES, -1, WIDTH).transpose(1, 0, 2)
            summaries[index] = scores[FRAMES:].ravel() / np.sqrt(2 * summaries.shape[1])
        return Probes(series, summaries)

    def by_feature(self, queries: Floats, items: Indices) -> Floats:
        """(items, queries, features)."""
        return between(queries, self.series, items)[..., : self.features]

    def distances(self, queries: Floats, items: Indices | None = None) -> Floats:
        """(items, queries): the mean over features."""
        chosen = np.arange(self.count) if items is None else items
        return np.asarray(between(queries, self.series, chosen, summed=True).sum(2) / np.float32(self._live))


def between(queries: Floats, series: Floats, items: Indices | None = None, summed: bool = False) -> Floats:
    """(items, queries, lanes) of DTW distances. With `summed`, the blocks of sixteen lanes are added up."""
    chosen = np.arange(len(series)) if items is None else items
    distances = np.empty((len(chosen), len(queries), 1 if summed else queries.shape[1], WIDTH), np.float32)

    def fill(part: slice) -> None:
        dtw(queries, series, chosen[part], BAND, distances[part])

    if len(chosen) * len(queries) * queries.shape[1] < _WORTH_THREADS:
        fill(slice(None))
    else:
        size = -(-len(chosen) // usable_cores())
        list(spread(fill, [slice(start, start + size) for start in range(0, len(chosen), size)]))
    return distances.reshape(len(chosen), len(queries), -1)


def only(series: Floats, features: Indices) -> Floats:
    """The series of just these features."""
    picked = zeros(len(series), padded(len(features)) // WIDTH, FRAMES, WIDTH)
    for lane, feature in enumerate(features):
        picked[:, lane // WIDTH, :, lane % WIDTH] = series[:, feature // WIDTH, :, feature % WIDTH]
    return picked
