"""The field's measures of a track against its truth. docs/evaluation.md states the conventions."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from cotrack.box import Box, overlaps
from cotrack.tracks import Frames, Table

Flags = NDArray[np.bool_]

PIXELS = np.arange(101)
OVERLAPS = np.linspace(0, 1, 21)
SHARES = np.linspace(0, 0.5, 51)
HEADLINE_PIXELS = 20
HEADLINE_SHARE = 0.2


class Truth(NamedTuple):
    """The frames that are labelled, in order. A track to be scored has the same form."""

    frames: Frames
    boxes: Table  # x, y, w, h; NaN where the target is not visible

    @property
    def visible(self) -> Flags:
        return np.isfinite(self.boxes[:, 0])

    def box_at(self, frame: int) -> Box | None:
        row = int(self.frames.searchsorted(frame))
        shown = row < len(self.frames) and self.frames[row] == frame and np.isfinite(self.boxes[row, 0])
        return Box(*self.boxes[row].tolist()) if shown else None

    def rows(self, which: slice | Flags) -> Truth:
        return Truth(self.frames[which], self.boxes[which])


class Comparison(NamedTuple):
    """A track beside its truth, by labelled frame. Errors are NaN where the target is not visible."""

    frames: Frames
    boxes: Table  # those that were scored
    errors: Table
    relative_errors: Table  # in units of the true width and height
    overlaps: Table
    claimed: Flags  # whether the tracker says that it has the target


class Curves(NamedTuple):
    precision: Table  # at PIXELS
    success: Table  # at OVERLAPS
    normalised: Table  # at SHARES


def compare(truth: Truth, frames: Frames, boxes: Table) -> Comparison:
    """The target is lost where the track has no row, or a NaN box. A lost frame is scored by the last box."""
    found, wanted = np.isfinite(boxes[:, 0]), truth.boxes
    frames, boxes = np.r_[-1, frames[found]], np.vstack([wanted[truth.visible.argmax()], boxes[found]])
    latest = frames.searchsorted(truth.frames, "right") - 1
    shown, claimed = boxes[latest], frames[latest] == truth.frames
    offsets = centre_offsets(shown, wanted)
    errors = np.hypot(*offsets.T), np.hypot(*(offsets / wanted[:, 2:]).T)
    return Comparison(truth.frames, shown, *errors, overlaps(shown, wanted), claimed)


def centre_offsets(boxes: Table, truth: Table) -> Table:
    gaps = boxes - truth
    return np.asarray(gaps[:, :2] + gaps[:, 2:] / 2)


def carried_on(boxes: Table) -> Table:
    """With the box before in place of each that is NaN or has no area."""
    given = (boxes[:, 2] > 0) & (boxes[:, 3] > 0) & np.isfinite(boxes[:, 0] + boxes[:, 1])
    return boxes if given.all() else boxes[np.maximum.accumulate(np.arange(len(boxes)) * given)]


def at_most(values: Table, thresholds: Table) -> NDArray[np.intp]:
    """How many values are, for each threshold. NaN never is."""
    return np.searchsorted(np.sort(values), thresholds, "right")


def curves(comparison: Comparison) -> Curves:
    count = (visible := ~np.isnan(comparison.errors)).sum()
    return Curves(
        at_most(comparison.errors, PIXELS.astype(float)) / count,
        1 - at_most(comparison.overlaps[visible], OVERLAPS) / count,
        at_most(comparison.relative_errors, SHARES) / count,
    )


def scores(comparison: Comparison, known: Curves | None = None) -> dict[str, float]:
    precision, success, normalised = known or curves(comparison)
    visible, claimed = ~np.isnan(comparison.errors), comparison.claimed
    earned = comparison.overlaps[claimed].sum()
    return {
        "error": float(comparison.errors[visible].mean()),
        "precision": float(precision[HEADLINE_PIXELS]),
        "auc": float(success.mean()),
        "success": float(success[len(OVERLAPS) // 2]),
        "normalised_precision": float(normalised[np.abs(SHARES - HEADLINE_SHARE).argmin()]),
        "long_term_precision": float(earned / max(int(claimed.sum()), 1)),
        "long_term_recall": float(earned / visible.sum()),
        "f": float(2 * earned / (claimed.sum() + visible.sum())),
    }


def unbroken(frames: NDArray[np.int64]) -> list[NDArray[np.int64]]:
    """Positions in `frames`, in runs that break where the target is out of sight, so that plots leave a gap."""
    steps = np.diff(frames)
    return np.split(np.arange(len(frames)), np.flatnonzero(steps > 4 * np.median(steps)) + 1 if len(steps) else [])
