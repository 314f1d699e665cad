"""The public tracker of several targets: it checks what it is given, and puts boxes from outside in their frames."""

from collections.abc import Hashable, Iterable, Mapping
from typing import Self

from cotrack.box import Box, checked_box
from cotrack.errors import InputError, checked_count
from cotrack.multi.appearance import appearances
from cotrack.multi.detections import Detection, Rows, checked_detections
from cotrack.multi.group import Group
from cotrack.multi.roster import Record, Roster
from cotrack.parallel import usable_cores
from cotrack.pixels import Frame, checked_frame
from cotrack.tracker.corrections import FRESH, can_mend, mended, weighed
from cotrack.tracker.history import BufferedFrame, FrameBuffer
from cotrack.tracker.insight import Insight, insight_into
from cotrack.tracker.result import Result
from cotrack.tracker.tracker import checked_time

MOST_TARGETS = 1000  # at one time
RENEWALS = 3  # targets that one round of detections reseats though a mend would do: more would hold that frame up


class MultiTracker:
    """Follows several targets, which you `add` or a detector finds. Frames and boxes are as for `Tracker`.

    Args:
        preset, seed, history: as for `Tracker`.
        cores: the most to use; by default, all. Many targets are spread over worker processes, which changes no
            track. They end with the tracker, at `close`, or at the end of a `with` block.
    """

    def __init__(
        self, preset: str = "default", seed: int = 0, history: int | None = None, cores: int | None = None
    ) -> None:
        cores = usable_cores() if cores is None else checked_count("cores", cores, 1)
        self._group, self._roster = Group(preset, checked_count("seed", seed), cores), Roster()
        self.preset, self._history = preset, FrameBuffer(history)
        self._size: tuple[int, int] | None = None
        self._number = 0  # of the latest frame

    @property
    def results(self) -> dict[int, Result]:
        """For the latest frame, by id, with whatever has been added or corrected since."""
        results = {id_: self._group.result(id_) for id_ in self._group}
        for id_, result in results.items():
            result.label = self._roster.records[id_].label
        return results

    def add(
        self,
        frame: Frame,
        box: Iterable[float],
        label: Hashable = None,
        *,
        id: int | None = None,
        time: float | None = None,
        since: Iterable[tuple[Frame, float | None]] = (),
    ) -> int:
        """Start on the target in `box`, and return its id. It is never retired.

        Args:
            frame: the latest, unless `since` gives frames and times that have come after it, to catch up through.
            id: one of your own, in place of the next from 1.
            time: the frame's; by default, the latest given.
        """
        frame = checked_frame(frame, self._size)
        size, time = (frame.shape[1], frame.shape[0]), checked_time(time)
        box, later = (
            checked_box(box, *size),
            [BufferedFrame(checked_frame(one, size), checked_time(when), {}) for one, when in since],
        )
        if id is not None and checked_count("id", id) in self._group:
            raise InputError(f"there is a target {id} already")
        if len(self._group) >= MOST_TARGETS:
            raise InputError(f"there are {MOST_TARGETS} targets, which is the limit")
        if not self._history:
            self._history.append(frame, time, {})
        (latest,), self._size = self._history.get_entries(0), size
        id = self._roster.enrol(Record(label, appearances(frame, [box])[0], box, self._number, kept=True), id)
        self._replay({id: box}, [BufferedFrame(frame, latest.time if time is None else time, {}), *later])
        if not (result := self._group.result(id)).lost:
            self._group.relations.share(id, result.box, latest.boxes)
            latest.boxes[id] = result.box
        return id

    def remove(self, id: int) -> None:
        self._group.remove([self._known(id)])
        del self._roster.records[id]
        self._history.remove_targets([id])

    def correct(self, id: int, box: Iterable[float], frames_ago: int = 0, *, exact: bool = False) -> None:
        """As `Tracker.correct`, for one target. It also settles any doubt about which target that is."""
        id, pasts = self._known(id), self._history.get_entries(frames_ago)
        box = checked_box(box, *pasts[0].frame.shape[1::-1])
        self._place({id: box}, pasts, exact)
        self._roster.records[id].confirm(box, appearances(pasts[0].frame, [box])[0], self._number - frames_ago)
        self._group.relations.mixed_up.discard(id)
        self._group.relations.share(
            id, box, {other: own for other, own in pasts[0].boxes.items() if other not in self._group}
        )

    def update(
        self,
        frame: Frame,
        detections: Rows | None = None,
        frames_ago: int = 0,
        time: float | None = None,
        *,
        beside: Mapping[int, Box] | None = None,
    ) -> dict[int, Result]:
        """Find all targets in the next frame. After an error in the arguments, the tracker is as it was.

        Args:
            detections: rows of x, y, w, h, with an optional score and class; None if the detector did not run.
                They correct the tracks that they match, start new ones, give a returning object its old id, and
                retire tracks that stay unconfirmed.
            frames_ago: how many frames before this one the detector's frame was.
            time: this frame's, in seconds.
            beside: the boxes of objects that are followed elsewhere, by ids that no target has. Targets keep off them.
        """
        frame, time = checked_frame(frame, self._size), checked_time(time)
        size = frame.shape[1], frame.shape[0]
        found = None if detections is None else checked_detections(detections, size)
        if found is not None:
            self._history.validate_age(frames_ago, pending_count=1)
        self._size, self._number = size, self._number + 1
        self._group.shards.balance(frame)
        beside = {id_: Box(*box) for id_, box in (beside or {}).items() if id_ not in self._group}
        self._history.append(frame, time, beside | _in_sight(self._group.step(frame, time, beside)))
        if found is not None:
            self._take(found, self._history.get_entries(frames_ago))
        return self.results

    def jump(self, frame: Frame, boxes: Mapping[int, Box], time: float | None = None) -> None:
        """Go on from a frame far from the latest, where these targets have these boxes. What was learned is kept."""
        self._history.clear()
        self._history.append(checked_frame(frame, self._size), checked_time(time), {})
        self._replay({self._known(id_): box for id_, box in boxes.items()}, self._history.get_entries(0))

    def confirm(self, detections: Rows, frames_ago: int = 0) -> None:
        """Take in detections, as `update` does, for a frame that it has already been given."""
        pasts = self._history.get_entries(frames_ago)
        self._take(checked_detections(detections, (pasts[0].frame.shape[1], pasts[0].frame.shape[0])), pasts)

    def insight(self, id: int, frame: Frame) -> Insight:
        """What each view of a target makes of a frame."""
        return insight_into(self._group.shards.fetch(self._known(id)), frame)

    def close(self) -> None:
        """End the worker processes, and with them all targets."""
        self._group.close()
        self._roster.records.clear()
        self._history.clear()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def _known(self, id_: int) -> int:
        if not isinstance(id_, Hashable) or id_ not in self._group:
            raise InputError(f"there is no target {id_!r}")
        return id_

    def _take(self, detections: list[Detection], pasts: list[BufferedFrame]) -> None:
        then, records = pasts[0], self._roster.records
        seen = appearances(then.frame, [detection.box for detection in detections])
        boxes, retired = self._roster.judge(
            detections, seen, then.boxes, self._number + 1 - len(pasts), MOST_TARGETS - len(self._group)
        )
        self._group.remove(retired)
        self._history.remove_targets(retired)
        new = [id_ for id_ in boxes if id_ not in self._group]
        self._place(boxes, pasts)
        for id_ in new:  # a rider and a bicycle are two classes in one place
            others = {
                other: box
                for other, box in then.boxes.items()
                if other in records and records[other].label != records[id_].label
            }
            self._group.relations.share(id_, boxes[id_], others)

    def _place(self, boxes: Mapping[int, Box], pasts: list[BufferedFrame], exact: bool = False) -> None:
        known, ages = pasts[0].boxes, {id_: self._group.age(id_) for id_ in boxes if can_mend(pasts, id_, boxes[id_])}
        # Where another target overlaps the box, a seating would learn that one too.
        clear = [id_ for id_ in ages if not any(boxes[id_].overlap(known[other]) for other in known.keys() - {id_})]
        stale = [id_ for id_ in clear if exact or ages[id_] >= FRESH + len(pasts) - 1]
        near = ages.keys() - sorted(stale, key=lambda id_: -ages[id_])[:RENEWALS]
        boxes = boxes if exact else {id_: weighed(known.get(id_), box) for id_, box in boxes.items()}
        self._group.mend({id_: mended(pasts, id_, box) for id_, box in boxes.items() if id_ in near})
        if far := {id_: box for id_, box in boxes.items() if id_ not in near}:
            self._replay(far, pasts)

    def _replay(self, boxes: dict[int, Box], pasts: list[BufferedFrame]) -> None:
        """Seat targets in the first of these frames, and follow them through the rest."""
        then, *later = pasts
        self._group.seat(boxes, then.frame, then.time)
        then.boxes |= boxes
        for past in later:
            others = {id_: box for id_, box in past.boxes.items() if id_ not in boxes}
            past.boxes = others | _in_sight(self._group.step(past.frame, past.time, others, boxes))


def _in_sight(results: Mapping[int, Result]) -> dict[int, Box]:
    return {id_: result.box for id_, result in results.items() if not result.lost}
