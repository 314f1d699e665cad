"""Scores as tables, for the terminal and for the page."""

import math
from collections.abc import Mapping, Sized
from typing import Any, NamedTuple

from tabulate import tabulate

from cotrack.evaluation import mot
from cotrack.evaluation.official import Interval, Scores
from cotrack.evaluation.protocols import PROTOCOLS
from cotrack.evaluation.results import Evaluation

_HEADINGS = {
    "error": "error (px)",
    "precision": "precision",
    "auc": "AUC",
    "normalised_precision": "norm. prec.",
    "long_term_precision": "LT prec.",
    "long_term_recall": "LT recall",
    "f": "F",
    "fps": "frames/s",
}
_DIGITS = {"error": 2, "fps": 0, "switches": 0}
_VARYING = "error", "precision", "auc", "ao"


class Listing(NamedTuple):
    title: str
    headings: list[str]
    rows: list[list[str]]
    note: str = ""

    def __str__(self) -> str:
        aligned = ["left"] + ["right"] * (len(self.headings) - 1)
        return f"{self.title}\n{tabulate(self.rows, self.headings, disable_numparse=True, colalign=aligned)}"


def cell(scores: Scores, measure: str, spread: Scores | None = None) -> str:
    value, digits = scores[measure], _DIGITS.get(measure, 3)
    if not math.isfinite(value):
        return "-"
    varies = spread and measure in _VARYING and math.isfinite(spread[measure])
    return f"{value:.{digits}f}" + (f" ±{spread[measure]:.{digits}f}" if spread and varies else "")


def score_table(scores: dict[str, Any]) -> str:
    measures = [measure for measure in _HEADINGS if measure in scores["mean"]]
    entries = [*scores["sequences"].items(), ("mean", scores["mean"])]
    rows = [[name, *(cell(entry, measure) for measure in measures)] for name, entry in entries]
    return str(Listing("Scores", ["result", *map(_HEADINGS.__getitem__, measures)], rows))


def evaluation_tables(evaluation: Evaluation) -> list[Listing]:
    """By cotrack's conventions: those by sequence first, and the overall ones last."""
    trackers, names = evaluation.trackers, [sequence.name for sequence in evaluation.sequences]
    if not names:
        return []
    measures = ["error", "precision", "auc", "fps"]
    if len(trackers) == 1:
        ((tracker, only),) = trackers.items()
        rows = [[name, *(cell(only.sequences[name], measure) for measure in _HEADINGS)] for name in names]
        listings = [Listing(f"By sequence: {tracker}", ["sequence", *_HEADINGS.values()], rows)]
    else:
        listings = [
            Listing(
                f"By sequence: {_HEADINGS[measure]}",
                ["sequence", *trackers],
                [[name, *(cell(one.sequences[name], measure) for one in trackers.values())] for name in names],
            )
            for measure in measures
        ]
    rows = [[name, *(cell(one.mean, measure, one.spread) for measure in _HEADINGS)] for name, one in trackers.items()]
    seeds = f" and {evaluation.seeds} seeds (± the standard deviation over seeds)" if evaluation.seeds > 1 else ""
    own = ", by cotrack's conventions" * bool(evaluation.benchmarks)
    listings.append(Listing(f"Mean of {_count(names)}{seeds}{own}", ["tracker", *_HEADINGS.values()], rows))
    return listings + _differences("Differences", evaluation.differences(), _HEADINGS)


def official_tables(evaluation: Evaluation, benchmark: str) -> list[Listing]:
    """By its protocol: by sequence, by attribute if it has any, overall, and the differences."""
    scored = {name: one.official[benchmark] for name, one in evaluation.trackers.items()}
    first = next(iter(scored.values()))
    headings, (main, main_heading) = first.protocol.headings, next(iter(first.protocol.headings.items()))
    rows = [[name, *(cell(one.sequences[name], main) for one in scored.values())] for name in first.sequences]
    listings = [Listing(f"{benchmark} by sequence: {main_heading}", ["sequence", *scored], rows)]
    if first.attributes:
        rows = [
            [f"{name} ({own['count']})", *(cell(one.attributes[name], main) for one in scored.values())]
            for name, own in first.attributes.items()
        ]
        listings.append(Listing(f"{benchmark} by attribute: {main_heading}", ["attribute (sequences)", *scored], rows))
    ranked = sorted(scored.items(), key=lambda entry: -entry[1].mean[main])
    rows = [[name, *(cell(one.mean, measure, one.spread) for measure in headings)] for name, one in ranked]
    title = f"{benchmark} protocol, on {_count(first.sequences)}"
    listings.append(Listing(title, ["tracker", *headings.values()], rows, first.protocol.note))
    return listings + _differences(f"Differences on {benchmark}", evaluation.differences(benchmark), headings)


def headline_tables(evaluation: Evaluation) -> list[Listing]:
    """Each benchmark's own. cotrack's are added if some sequence belongs to none."""
    official = [table for benchmark in evaluation.benchmarks for table in official_tables(evaluation, benchmark)]
    covered = all(one.labels.benchmark in evaluation.benchmarks for one in evaluation.sequences)
    return official if covered else evaluation_tables(evaluation) + official


def mot_tables(evaluation: mot.MotEvaluation) -> list[Listing]:
    def row(name: str, scores: Scores) -> list[str]:
        return [name, *(cell(scores, measure) for measure in mot.HEADINGS)]

    trackers, headings = evaluation.trackers, list(mot.HEADINGS.values())
    if not (names := next(iter(trackers.values()))["sequences"]):
        return []
    listings = [
        Listing(f"By sequence: {name}", ["sequence", *headings], [row(*entry) for entry in own["sequences"].items()])
        for name, own in trackers.items()
    ]
    rows, note = [row(name, own["mean"]) for name, own in trackers.items()], "By TrackEval, over all frames together."
    return [*listings, Listing(f"MOTChallenge protocol, on {_count(names)}", ["tracker", *headings], rows, note)]


def _count(sequences: Sized) -> str:
    return f"{len(sequences)} sequence{'s' * (len(sequences) != 1)}"


def _differences(title: str, found: list[tuple[str, str, str, Interval]], headings: Mapping[str, str]) -> list[Listing]:
    rows = [
        [
            f"{first} minus {other}",
            headings[at],
            f"{mean:+.3f}",
            "-" if math.isnan(low) else f"{low:+.3f} to {high:+.3f}",
        ]
        for first, other, at, (mean, low, high) in found
    ]
    return [Listing(title, ["trackers", "measure", "mean", "95% interval"], rows)] if rows else []


def remarks(evaluation: Evaluation | mot.MotEvaluation) -> list[str]:
    """On sequences that were not scored, through nobody's fault."""

    def listed(what: str, names: list[str]) -> list[str]:
        more = f" and {len(names) - 5} more" * (len(names) > 5)
        return [f"{what}: {', '.join(names[:5])}{more}"] if names else []

    lines = listed("Tracked but not scored, having no truth beyond where the tracker starts", evaluation.unscored)
    if isinstance(evaluation, Evaluation):
        sizeless = (
            one for one in evaluation.sequences if not one.size and one.labels.benchmark in evaluation.benchmarks
        )
        unclipped = [one.name for one in sizeless if PROTOCOLS[one.labels.benchmark].needs_size]
        lines += listed("Not clipped as the protocol asks, since the size of their frames is unknown", unclipped)
    return lines + [f"To upload: {path}" for path in evaluation.submissions]


def problems(evaluation: Evaluation | mot.MotEvaluation) -> list[str]:
    if isinstance(evaluation, mot.MotEvaluation):
        return [
            f"{tracker} failed on {name}, and scores zero there: {cause}"
            for tracker, scores in evaluation.trackers.items()
            for name, cause in scores["failed"].items()
        ]
    lines = [f"{name} is broken, and was left out: {cause}" for name, cause in evaluation.broken]
    for tracker, standing in evaluation.trackers.items():
        lines += [
            f"{tracker} failed on {name}, and scores zero there: {cause}" for name, cause in standing.failures.items()
        ]
    return lines
