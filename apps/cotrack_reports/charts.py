"""Trackers over the frames of one sequence, as SVG paths in a box that is 1000 wide."""

from typing import NamedTuple

import numpy as np

from cotrack.evaluation.metrics import unbroken
from cotrack.evaluation.results import Attempt
from cotrack.tracks import Frames, Table

TOP = 100  # pixels of error


class Line(NamedTuple):
    tracker: str
    label: str
    dashed: bool
    errors: str  # 100 high
    confidences: str  # 10 high, or empty
    lost: str


def lines_of(tracker: str, attempts: list[Attempt], length: int, points: int) -> list[Line]:
    """The first seed's and, if another is the worst, that one's."""
    worst = int(np.argmin([attempt.scores["auc"] for attempt in attempts]))
    lines = []
    for seed in dict.fromkeys((0, worst)):
        attempt, note = attempts[seed], f", seed {seed}" + ", its worst" * (seed == worst) if attempts[1:] else ""
        (frames, _, errors, *_, claimed), scale = attempt.comparison, 1000 / max(length - 1, 1)
        visible, confidences = ~np.isnan(errors), ""
        if (own := attempt.confidences) is not None:
            low, high = min(own.min(), 0), max(own.max(), 1)
            confidences = _path(frames, 10 - 10 * (own - low) / (high - low), scale, points)
        lost = np.zeros(1002, bool)
        lost[1 + (frames[~claimed] * scale).astype(int)] = not attempt.failure
        spans = np.flatnonzero(np.diff(np.r_[lost, False])).reshape(-1, 2).tolist()
        marks = "".join(f"M{start},0h{stop - start - 1 + max(scale, 1):.0f}v10H{start}z" for start, stop in spans)
        path = _path(frames[visible], -errors[visible].clip(0, TOP), scale, points, flip=TOP)
        lines.append(
            Line(tracker, f"{tracker}{note}: AUC {attempt.scores['auc']:.3f}", seed > 0, path, confidences, marks)
        )
    return lines


def _path(frames: Frames, values: Table, scale: float, points: int, flip: int = 0) -> str:
    """A long sequence keeps the worst of each short run: the lowest on screen or, with `flip`, the highest."""
    starts = np.arange(0, len(frames), -(-len(frames) // points))
    worst = (np.minimum if flip else np.maximum).reduceat(values, starts) + flip
    pairs = np.c_[frames[starts] * scale, worst].round().astype(int)
    return "".join("M" + "%d,%d " * len(run) % tuple(pairs[run].ravel().tolist()) for run in unbroken(frames[starts]))
