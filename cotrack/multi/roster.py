"""Identities: which detection is which target, who is new, who has returned, and who has gone.

Each pairing gets log-odds against "this is someone new", from where the tracker has the target, where its own course
would have taken it, and its colours. The Hungarian method then takes the best set of them.
"""

import math
from collections.abc import Hashable, Mapping, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from cotrack.box import Box, overlaps
from cotrack.compiled.lanes import Floats
from cotrack.multi.appearance import likenesses
from cotrack.multi.detections import Detection
from cotrack.scaling import unit
from cotrack.tracks import Table

START_SCORE = 0.5  # a detection with less starts a track only if the last round had one there too
SEEN_AGAIN = 0.3  # the overlap that counts as there
MISSES, MISSED_FRAMES = 2, 15  # rounds and frames without a detection, after both of which a track is retired
REMEMBERED, REMEMBERED_FRAMES = 256, 1800  # retired tracks, and for how long
TRACKED = -4.0, 9.0  # the log-odds for a detection that just touches the tracker's box, and what a full overlap adds
COURSE = 3.0  # for one where its course led, a moment after it was last confirmed
SPREAD, STRAY = 0.25, 0.02  # how far from there it may be, in its sides: at once, and more for each frame
SIZE_SPREAD, SIZE_STRAY = 0.15, 0.003  # likewise for the logarithm of its size
WIDTH_WEIGHT = 0.25  # beside the height's: limbs change a width
ANYWHERE = -4.0  # for one at any other place
ALIKE, LIKENESS = 0.62, 14.0  # the likeness that says nothing, and the log-odds for each unit beyond it
COMMON = 1.5  # the most log-odds from a likeness that another object, seen at the same time, had too
APPEARANCE_RATE = 0.3
COURSE_FRAMES = 20  # over which a course is measured
COAST = 40  # frames, after which a target is no longer expected to go on


@dataclass(slots=True)
class Record:
    """What is known of a target from the boxes that confirmed it."""

    label: Hashable
    appearance: Floats
    box: Box
    frame: int
    kept: bool = False  # never to be retired
    course: complex = 0  # pixels a frame
    span: int = 0  # frames over which that was measured
    rival: float = 0.0  # the most likeness that another has had to it
    misses: int = 0
    retired: bool = False

    def confirm(self, box: Box, appearance: Floats, frame: int) -> None:
        if (gap := frame - self.frame) > 0:
            step = (complex(*box.centre) - complex(*self.box.centre)) / gap
            self.span = min(self.span, COURSE_FRAMES) + gap
            self.course += (step - self.course) * gap / self.span
        self.appearance = unit(self.appearance + APPEARANCE_RATE * (appearance - self.appearance))
        self.box, self.frame, self.misses, self.retired = box, frame, 0, False


class Verdict(NamedTuple):
    boxes: dict[int, Box]  # for known targets and new ones
    retired: list[int]


class Roster:
    def __init__(self) -> None:
        self.records: dict[int, Record] = {}
        self._last_id = 0
        self._unclaimed: list[Box] = []

    def enrol(self, record: Record, id_: int | None = None) -> int:
        id_ = self._last_id + 1 if id_ is None else id_
        self.records[id_], self._last_id = record, max(self._last_id, id_)
        return id_

    def judge(
        self, detections: Sequence[Detection], appearances: Floats, tracked: Mapping[int, Box], frame: int, room: int
    ) -> Verdict:
        """`tracked` are the boxes in the detections' frame. At most `room` tracks are started or revived."""
        pairs, boxes, unclaimed = self._pairs(detections, appearances, tracked, frame), {}, []
        rivals = (likenesses(appearances, appearances) - np.eye(len(detections))).max(1, initial=0).tolist()
        for index in sorted(range(len(detections)), key=lambda index: -detections[index].score):
            (box, score, label), id_ = detections[index], pairs.get(index)
            starts = id_ is None or self.records[id_].retired
            if starts and room <= 0:
                continue
            if id_ is not None:
                record = self.records[id_]
                record.confirm(box, appearances[index], frame)
                record.label = label if record.label is None else record.label
            elif score >= START_SCORE or any(box.overlap(other) > SEEN_AGAIN for other in self._unclaimed):
                id_ = self.enrol(Record(label, appearances[index].copy(), box, frame))
            else:
                unclaimed.append(box)
                continue
            self.records[id_].rival = max(self.records[id_].rival, rivals[index])
            boxes[id_], room = box, room - starts
        self._unclaimed = unclaimed
        return Verdict(boxes, self._retired(boxes, frame))

    def _retired(self, confirmed: Mapping[int, Box], frame: int) -> list[int]:
        retired = []
        for id_, record in self.records.items():
            if not (record.kept or record.retired or id_ in confirmed):
                record.misses += 1
                # One that was detected only once was probably never there.
                if (not record.span) or (record.misses >= MISSES and frame - record.frame >= MISSED_FRAMES):
                    record.retired = True
                    retired.append(id_)
        gone = sorted((record.frame, id_) for id_, record in self.records.items() if record.retired)
        for index, (last, id_) in enumerate(gone):
            if index < len(gone) - REMEMBERED or frame - last > REMEMBERED_FRAMES:
                del self.records[id_]
        return retired

    def _pairs(
        self, detections: Sequence[Detection], appearances: Floats, tracked: Mapping[int, Box], frame: int
    ) -> dict[int, int]:
        """Ids by the index of their detection."""
        from scipy.optimize import linear_sum_assignment  # it takes a while to load

        if not (detections and self.records):
            return {}
        ids, records = list(self.records), list(self.records.values())
        boxes = np.array([detection.box for detection in detections])
        own = np.array([tracked.get(id_, (math.nan,) * 4) for id_ in ids])
        overlap = overlaps(own[:, None], boxes)
        place = np.maximum(
            np.where(overlap > 0.1, TRACKED[0] + TRACKED[1] * overlap, ANYWHERE), _on_course(records, boxes, frame)
        )
        likeness = likenesses(np.array([record.appearance for record in records]), appearances)
        rivals = np.array([record.rival for record in records])[:, None]
        odds = place + np.minimum(LIKENESS * (likeness - ALIKE), COMMON + LIKENESS * (1 - rivals))
        classes = {None: -1} | {label: at for at, label in enumerate({one.label for one in detections} - {None})}
        theirs = np.array([classes[detection.label] for detection in detections])
        # The user's own names for targets need not be the detector's.
        mine = np.array([classes.get(record.label, -1 if record.kept else -2) for record in records])[:, None]
        odds[(mine != theirs) & (mine != -1) & (theirs != -1)] = 0
        rows, columns = linear_sum_assignment(odds.clip(0), maximize=True)
        return {
            column: ids[row]
            for row, column in zip(rows.tolist(), columns.tolist(), strict=True)
            if odds[row, column] > 0
        }


def _on_course(records: Sequence[Record], boxes: Table, frame: int) -> Table:
    """The log-odds of each box for each record, by its last box and course alone."""
    last, gaps = (
        np.array([record.box for record in records]),
        np.array([max(frame - record.frame, 0) for record in records]),
    )
    ahead = _centres(last) + np.array([record.course for record in records]) * COAST * np.tanh(gaps / COAST)
    sides = np.sqrt(last[:, 2] * last[:, 3])
    spread = (SPREAD + STRAY * gaps * np.array([1 if record.span else 2 for record in records]))[:, None]
    distance = np.abs(_centres(boxes) - ahead[:, None]) / sides[:, None] / spread
    growth = np.log(boxes[:, 3] / last[:, 3:]) ** 2 + WIDTH_WEIGHT * np.log(boxes[:, 2] / last[:, 2:3]) ** 2
    odds = (
        COURSE
        - distance**2 / 2
        - 2 * np.log(spread / SPREAD)
        - growth / (SIZE_SPREAD + SIZE_STRAY * gaps[:, None]) ** 2 / 2
    )
    return np.asarray(np.maximum(odds, ANYWHERE))


def _centres(boxes: Table) -> np.ndarray:
    return np.asarray((boxes[:, :2] + boxes[:, 2:] / 2) @ (1, 1j))
