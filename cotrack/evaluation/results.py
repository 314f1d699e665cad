"""Scores by tracker and sequence, their spread over seeds, and differences between trackers."""

import math
from collections.abc import Iterable
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from cotrack.evaluation.metrics import Comparison, Curves, compare, curves, scores
from cotrack.evaluation.official import Interval, Official, Scores, interval, resampled, spread_of
from cotrack.evaluation.protocols import PROTOCOLS, Answers, Curve, one_pass_curves
from cotrack.evaluation.result_folders import answers_of
from cotrack.evaluation.sequences import Broken, Sequence
from cotrack.evaluation.trial import Failure, Run
from cotrack.tracks import Table

COMPARED = ("auc", "precision")


class Attempt(NamedTuple):
    """One seed of one tracker on one sequence. A failure scores zero, and has no centre error."""

    comparison: Comparison  # its boxes are kept only where there are frames to draw them on
    confidences: Table | None  # by labelled frame, if they say more than whether it is lost
    scores: Scores
    curves: Curves
    official: Table | None  # what its benchmark's protocol makes of it
    updates: int
    seconds: float
    failure: str | None

    @classmethod
    def of(cls, sequence: Sequence, outcome: Run | Failure) -> Attempt:
        truth, protocol, confidences = sequence.truth, PROTOCOLS.get(sequence.labels.benchmark), None
        if isinstance(outcome, Failure):
            endless, nothing = np.where(truth.visible, np.inf, np.nan), np.zeros(len(truth.frames))
            comparison = Comparison(truth.frames, truth.boxes * np.nan, endless, endless, nothing, nothing > 0)
            answers = Answers(np.tile([-1e6, -1e6, 9, 9], (sequence.length, 1)), np.ones(sequence.length), failed=True)
            rest: tuple[int, float, str | None] = 0, 0.0, outcome.cause
        else:
            answers, rows = answers_of(sequence, outcome), outcome.rows
            truth = truth.rows(truth.frames >= answers.first) if answers.first else truth
            comparison = compare(truth, rows[:, 0].astype(np.int64), rows[:, 3:7])
            if (rows[:, 7] != np.isfinite(rows[:, 3])).any():
                confidences = np.interp(truth.frames, rows[:, 0], rows[:, 7])
            rest = (len(rows) - 1) * bool(outcome.seconds), outcome.seconds, None
        own, official = curves(comparison), protocol.measured(sequence, answers) if protocol else None
        figures, nothing = scores(comparison, own), np.zeros(0)
        if not (sequence.frames and isinstance(outcome, Run) and not outcome.answers):
            comparison = comparison._replace(boxes=nothing, overlaps=nothing)
        return cls(comparison._replace(relative_errors=nothing), confidences, figures, own, official, *rest)


def mean_of(entries: Iterable[Scores]) -> Scores:
    entries = list(entries)
    return {
        name: math.fsum(entry[name] for entry in entries) / len(entries) for name in (entries[0] if entries else ())
    }


def _speed(attempts: list[Attempt]) -> Scores:
    seconds = sum(attempt.seconds for attempt in attempts)
    return {"fps": sum(attempt.updates for attempt in attempts) / seconds if seconds else math.nan}


def finite(value: Any) -> Any:
    """`value` with None for each number that JSON cannot hold."""
    if isinstance(value, dict):
        return {key: finite(inner) for key, inner in value.items()}
    if isinstance(value, list):
        return [finite(inner) for inner in value]
    return None if isinstance(value, float) and not math.isfinite(value) else value


@dataclass
class Standing:
    """One tracker's attempts, by sequence name and then seed, why any failed, and its scores by each protocol."""

    attempts: dict[str, list[Attempt]]
    failures: dict[str, str]
    official: dict[str, Official] = field(default_factory=dict)
    traceback: str = ""  # of its first crash

    @classmethod
    def of(
        cls, sequences: list[Sequence], attempts: dict[str, list[Attempt]], failures: dict[str, Failure]
    ) -> Standing:
        standing = cls(attempts, {name: failure.cause for name, failure in failures.items()})
        standing.traceback = next((failure.traceback for failure in failures.values() if failure.traceback), "")
        for benchmark, protocol in PROTOCOLS.items():
            if own := [one for one in sequences if one.labels.benchmark == benchmark]:
                measured = [[seed.official for seed in attempts[one.name] if seed.official is not None] for one in own]
                standing.official[benchmark] = Official(protocol, own, measured)
        return standing

    @cached_property
    def sequences(self) -> dict[str, Scores]:
        return {name: mean_of(one.scores for one in own) | _speed(own) for name, own in self.attempts.items()}

    @cached_property
    def mean(self) -> Scores:
        everything = [attempt for attempts in self.attempts.values() for attempt in attempts]
        return mean_of(self.sequences.values()) | _speed(everything) if everything else {}

    @cached_property
    def spread(self) -> Scores:
        seeds = zip(*self.attempts.values(), strict=False)
        return spread_of([mean_of(attempt.scores for attempt in seed) for seed in seeds])

    def curves(self) -> dict[str, Curve]:
        precision, success = (
            np.mean([np.mean([one.curves[kind] for one in own], 0) for own in self.attempts.values()], 0)
            for kind in (0, 1)
        )
        return one_pass_curves(precision, success)

    def ahead_of(self, other: Standing, measure: str) -> Interval:
        """By resampling the sequences in pairs."""
        differences = np.array([own[measure] - other.sequences[name][measure] for name, own in self.sequences.items()])
        count = len(differences)
        return interval(float(differences.mean()), resampled(count) @ differences / count if count > 1 else None)


@dataclass
class Evaluation:
    """`trackers` holds a `Standing` by name. `broken` lists the sequences that could not be used.

    Those in `unscored` have a true box only where the tracker starts.
    """

    sequences: list[Sequence]
    trackers: dict[str, Standing] = field(default_factory=dict)
    broken: list[Broken] = field(default_factory=list)
    unscored: list[str] = field(default_factory=list)
    submissions: list[Path] = field(default_factory=list)

    @property
    def seeds(self) -> int:
        return max((len(own) for one in self.trackers.values() for own in one.attempts.values()), default=1)

    @property
    def benchmarks(self) -> list[str]:
        """Those that have a protocol."""
        return list(next(iter(self.trackers.values())).official)

    def differences(self, benchmark: str | None = None) -> list[tuple[str, str, str, Interval]]:
        """The first tracker, each other one, a measure, and by how much the first is ahead."""
        (first, standing), *others = self.trackers.items()
        if benchmark:
            own = standing.official[benchmark]
            measures = list(own.protocol.headings)[:2]
            return [
                (first, name, at, own.ahead_of(one.official[benchmark], at)) for name, one in others for at in measures
            ]
        measures = list(COMPARED) if self.sequences else []
        return [(first, name, at, standing.ahead_of(one, at)) for name, one in others for at in measures]

    def to_dict(self) -> dict[str, Any]:
        """What `--json` prints."""
        report: dict[str, Any] = {
            name: {
                "sequences": one.sequences,
                "mean": one.mean,
                "spread": one.spread,
                "official": {benchmark: own.to_dict() for benchmark, own in one.official.items()},
                "failed": one.failures,
                "broken": dict(self.broken),
                "unscored": self.unscored,
            }
            for name, one in self.trackers.items()
        }
        for benchmark in (None, *self.benchmarks):
            for first, other, measure, figures in self.differences(benchmark):
                entry = report[first]["official"][benchmark] if benchmark else report[first]
                ahead = entry.setdefault("ahead_of", {}).setdefault(other, {})
                ahead[measure] = dict(zip(("mean", "low", "high"), figures, strict=True))
        return dict(finite(report))
