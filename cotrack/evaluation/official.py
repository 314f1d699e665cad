"""One tracker on one benchmark, by that benchmark's own protocol."""

import math
from functools import cached_property, lru_cache
from typing import Any

import numpy as np

from cotrack.evaluation.protocols import Curve, Protocol
from cotrack.evaluation.sequences import Sequence
from cotrack.tracks import Table

Scores = dict[str, float]
Interval = tuple[float, float, float]  # a difference, and its 95% interval
_RESAMPLES = 5000


@lru_cache(4)
def resampled(count: int) -> Table:
    """How often each sequence is drawn in each resampling. It is the same for all trackers, so they are paired."""
    return np.random.default_rng(0).multinomial(count, np.full(count, 1 / count), _RESAMPLES).astype(float)


def interval(difference: float, resamplings: Table | None) -> Interval:
    low, high = (math.nan, math.nan) if resamplings is None else np.percentile(resamplings, (2.5, 97.5)).tolist()
    return difference, low, high


def spread_of(by_seed: list[Scores]) -> Scores:
    """The standard deviation of each score over seeds; NaN with one seed."""
    with np.errstate(invalid="ignore"):
        return {
            name: float(np.std([seed[name] for seed in by_seed], ddof=1)) if by_seed[1:] else math.nan
            for name in (by_seed[0] if by_seed else ())
        }


class Official:
    """`measured` has, for each sequence, what the protocol made of each seed."""

    def __init__(self, protocol: Protocol, sequences: list[Sequence], measured: list[list[Table]]) -> None:
        self.protocol, self._sequences = protocol, sequences
        tallies = iter(protocol.tallies([one for seeds in measured for one in seeds]))
        self._by_seed = [[next(tallies) for _ in seeds] for seeds in measured]
        self._tallies = np.array([np.mean(seeds, 0) for seeds in self._by_seed])

    def _scores(self, tally: Table) -> Scores:
        with np.errstate(invalid="ignore"):
            return {name: float(value) for name, value in self.protocol.scores(tally).items()}

    @cached_property
    def mean(self) -> Scores:
        return self._scores(self._tallies.sum(0))

    @cached_property
    def spread(self) -> Scores:
        return spread_of([self._scores(np.sum(tallies, 0)) for tallies in zip(*self._by_seed, strict=False)])

    @cached_property
    def sequences(self) -> dict[str, Scores]:
        return {one.name: self._scores(tally) for one, tally in zip(self._sequences, self._tallies, strict=True)}

    @cached_property
    def attributes(self) -> dict[str, Scores]:
        """Over the sequences that have each, with their `count`."""
        names = sorted({name for one in self._sequences for name in one.attributes})
        having = {name: [name in one.attributes for one in self._sequences] for name in names}
        return {name: self._scores(self._tallies[own].sum(0)) | {"count": sum(own)} for name, own in having.items()}

    def curves(self) -> dict[str, Curve]:
        return self.protocol.curves(self._tallies.sum(0))

    @cached_property
    def _resampled(self) -> dict[str, Table]:
        return self.protocol.scores(resampled(len(self._tallies)) @ self._tallies)

    def ahead_of(self, other: Official, measure: str) -> Interval:
        several = len(self._tallies) > 1
        resamplings = self._resampled[measure] - other._resampled[measure] if several else None
        return interval(self.mean[measure] - other.mean[measure], resamplings)

    def to_dict(self) -> dict[str, Any]:
        return {"mean": self.mean, "spread": self.spread, "sequences": self.sequences, "attributes": self.attributes}
