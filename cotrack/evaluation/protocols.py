"""The benchmarks' own ways of scoring, as their toolkits have them, quirks included.

Each turns a sequence into a tally. Tallies add up over sequences, so any choice or resampling of those can be scored.
"""

from collections.abc import Iterable
from typing import ClassVar, NamedTuple

import numpy as np

from cotrack.box import overlaps
from cotrack.evaluation.metrics import OVERLAPS, SHARES, at_most, carried_on, centre_offsets
from cotrack.evaluation.sequences import Sequence
from cotrack.tracks import Table

_PIXELS = np.arange(51.0)
_FINE_OVERLAPS = np.linspace(0, 1, 101)
_THRESHOLDS = 100  # of confidence


class Answers(NamedTuple):
    """A row for each frame from `first` on, in the truth file's pixels, as a result file would have it."""

    boxes: Table
    confidences: Table
    first: int = 0
    failed: bool = False  # then not even the first box is taken to be the true one


class Curve(NamedTuple):
    title: str
    across: str
    up: str
    measure: str  # that ranks the trackers in it
    x: Table
    y: Table


def one_pass_curves(precision: Table, success: Table) -> dict[str, Curve]:
    """From the shares of frames at each whole pixel from 0, and at `OVERLAPS`."""
    up, pixels = "share of frames", np.arange(len(precision), dtype=float)
    return {
        "precision": Curve("Precision", "centre error threshold (px)", up, "precision", pixels, precision),
        "success": Curve("Success", "overlap threshold", up, "auc", OVERLAPS, success),
    }


class Protocol:
    """OTB's, unless a subclass says otherwise. `headings` name the measures, of which the first ranks trackers."""

    note = (
        "One pass. The first box is the true one, and every frame counts. AUC is the mean, over 21 thresholds, of the "
        "share of frames whose overlap exceeds the threshold. Precision is the share within 20 px. "
        "Sequences weigh the same."
    )
    headings: ClassVar[dict[str, str]] = {"auc": "AUC", "precision": "precision", "success": "success at 0.5"}
    needs_size = False

    def measured(self, sequence: Sequence, answers: Answers) -> Table:
        truth, boxes = _paired(sequence, answers)
        return self._shares(overlaps(boxes, truth), np.hypot(*centre_offsets(boxes, truth).T), len(truth))

    def tallies(self, measured: list[Table]) -> list[Table]:
        """For all of one tracker's runs."""
        return measured

    def scores(self, tally: Table) -> dict[str, Table]:
        """Tallies may be stacked."""
        success, precision = tally[..., 1:22] / tally[..., :1], tally[..., 22:73] / tally[..., :1]
        return {"auc": success.mean(-1), "precision": precision[..., 20], "success": success[..., 10]}

    def curves(self, tally: Table) -> dict[str, Curve]:
        shares = tally[1:] / tally[0]
        return one_pass_curves(shares[21:72], shares[:21])

    @staticmethod
    def _shares(shared: Table, errors: Table, count: int) -> Table:
        return np.asarray(np.r_[count, len(shared) - at_most(shared, OVERLAPS), at_most(errors, _PIXELS)] / count)


class _Uav(Protocol):
    note = Protocol.note.replace(
        "every frame counts", "frames without a true box are left out, as in the got10k toolkit"
    )

    def measured(self, sequence: Sequence, answers: Answers) -> Table:
        truth, boxes = _paired(sequence, answers)
        truth, boxes = (rows[~np.isnan(truth).any(1)] for rows in (truth, boxes))
        return self._shares(overlaps(boxes, truth), np.hypot(*centre_offsets(boxes, truth).T), len(truth))


class _Lasot(Protocol):
    note = (
        "One pass. A frame whose target is absent counts as a miss, so even a perfect track then scores less. "
        "A missing box is replaced by the one before. Normalised precision is the share of frames within 0.2 of the "
        "true size, and its AUC the mean of that share from 0 to 0.5. A true box with a number that is not "
        "above zero counts as a miss for overlap and as a hit for precision. Sequences weigh the same."
    )
    headings: ClassVar[dict[str, str]] = {
        "auc": "AUC",
        "precision": "precision",
        "normalised_precision": "norm. prec.",
        "normalised_auc": "norm. prec. AUC",
    }

    def measured(self, sequence: Sequence, answers: Answers) -> Table:
        (truth, boxes), absent = _paired(sequence, answers), sequence.labels.absent
        assert absent is not None
        count, truth, boxes = len(truth), truth[~absent], carried_on(boxes)[~absent]
        valid = truth.min(1) > 0
        offsets, sizes = centre_offsets(boxes, truth) * valid[:, None], np.where(valid[:, None], truth[:, 2:], 1)
        shares = self._shares(overlaps(boxes, truth) * valid, np.hypot(*offsets.T), count)
        return np.asarray(np.r_[shares, at_most(np.hypot(*(offsets / sizes).T), SHARES) / count])

    def scores(self, tally: Table) -> dict[str, Table]:
        usual, normalised = super().scores(tally), tally[..., 73:] / tally[..., :1]
        own = {"normalised_precision": normalised[..., 20], "normalised_auc": normalised.mean(-1)}
        return {name: (usual | own)[name] for name in self.headings}

    def curves(self, tally: Table) -> dict[str, Curve]:
        labels = "Normalised precision", "centre error threshold, in true sizes", "share of frames"
        return super().curves(tally) | {
            "normalised": Curve(*labels, "normalised_precision", SHARES, tally[73:] / tally[0])
        }


class _Got(Protocol):
    note = (
        "The first frame, and those whose target is wholly covered, are left out. Boxes are clipped to the frame. "
        "AO is the mean overlap, and SR the share of frames whose overlap exceeds 0.5 or 0.75. "
        "All frames of all sequences weigh the same."
    )
    headings: ClassVar[dict[str, str]] = {"ao": "AO", "sr_50": "SR 0.5", "sr_75": "SR 0.75"}
    needs_size = True

    def measured(self, sequence: Sequence, answers: Answers) -> Table:
        clipped, size = [], np.array(sequence.size or (np.inf, np.inf))
        assert sequence.labels.absent is not None
        for rows in _paired(sequence, answers):  # the toolkit moves a corner in, and keeps the size
            corners = rows[:, :2].clip(0, size)
            clipped.append(np.c_[corners, rows[:, 2:].clip(0, size - corners)][1:][~sequence.labels.absent[1:]])
        shared = overlaps(*clipped)
        return np.asarray(np.r_[len(shared), shared.sum(), len(shared) - at_most(shared, _FINE_OVERLAPS)])

    def scores(self, tally: Table) -> dict[str, Table]:
        return {name: tally[..., at] / tally[..., 0] for name, at in zip(self.headings, (1, 52, 77), strict=True)}

    def curves(self, tally: Table) -> dict[str, Curve]:
        return {
            "success": Curve(
                "Success", "overlap threshold", "share of frames", "ao", _FINE_OVERLAPS, tally[2:] / tally[0]
            )
        }


class _LongTerm(Protocol):
    note = (
        "At each of 100 thresholds of confidence, precision is the mean overlap over the frames that reach it, and "
        "recall their summed overlap over the number that show the target. Both are averaged over sequences, and "
        "given where F is highest. Overlap counts whole pixels inside the frame. The first frame scores nothing."
    )
    headings: ClassVar[dict[str, str]] = {"f": "F", "long_term_precision": "precision", "long_term_recall": "recall"}
    needs_size = True

    def measured(self, sequence: Sequence, answers: Answers) -> Table:
        """Each frame's overlap, its confidence, and whether it shows the target."""
        (truth, boxes), clipped, size = _paired(sequence, answers), [], sequence.size
        for rows in (truth.astype(np.float32).round(), boxes.astype(np.float32).round()):
            low, high = rows[:, :2].astype(float), rows[:, :2].astype(float) + rows[:, 2:]
            low, high = (low.clip(0, size), high.clip(0, size)) if size else (low, high)
            clipped.append(np.c_[low, high - low])
        shown = ~np.isnan(truth).any(1)
        shared = np.where(shown | (boxes[:, 2:] > 1).all(1), overlaps(*clipped), 1)  # nothing matches nothing
        return np.array([np.r_[0, shared[1:]], answers.confidences, shown])

    def tallies(self, measured: list[Table]) -> list[Table]:
        thresholds, tallies = _thresholds(own[1] for own in measured), []
        for shared, confidences, shown in measured:
            order = np.argsort(-confidences)
            counts = np.searchsorted(-confidences[order], -thresholds, "right")
            earned = np.r_[0, shared[order].cumsum()][counts]
            tallies.append(np.r_[1, np.where(counts, earned / counts.clip(1), 1), earned / shown.sum()])
        return tallies

    def scores(self, tally: Table) -> dict[str, Table]:
        precision, recall = np.split(tally[..., 1:] / tally[..., :1], 2, -1)
        f = 2 * precision * recall / np.maximum(precision + recall, 1e-12)
        own = (np.take_along_axis(one, f.argmax(-1, keepdims=True), -1)[..., 0] for one in (f, precision, recall))
        return dict(zip(self.headings, own, strict=True))

    def curves(self, tally: Table) -> dict[str, Curve]:
        precision, recall = np.split(tally[1:] / tally[0], 2)
        return {"precision-recall": Curve("Precision and recall", "recall", "precision", "f", recall, precision)}


def _thresholds(confidences: Iterable[Table]) -> Table:
    """Evenly spread over the tracker's own."""
    own = np.concatenate(list(confidences))
    own, inner = np.sort(own[~np.isnan(own)])[::-1], _THRESHOLDS - 2
    if step := len(own) // inner * (len(own) > inner):
        own = own[np.linspace(step, len(own) - step, inner).round().astype(int)]
    return np.asarray(np.r_[np.inf, own, -np.inf])


def _paired(sequence: Sequence, answers: Answers) -> tuple[Table, Table]:
    assert sequence.labels.rows is not None
    truth = sequence.labels.rows[answers.first :]
    return truth, answers.boxes if answers.failed else np.vstack([truth[0], answers.boxes[1:]])


PROTOCOLS = {
    **dict.fromkeys(("OTB", "NfS"), Protocol()),
    **dict.fromkeys(("UAV123", "UAV123_10fps", "UAV20L"), _Uav()),
    "LaSOT": _Lasot(),
    "GOT-10k": _Got(),
    "VOT long-term": _LongTerm(),
}
