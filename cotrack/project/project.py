"""A piece of work: a source, the user's keyframes, and the tracks that follow from them."""

import copy
from bisect import bisect_right
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field, replace
from itertools import pairwise
from operator import attrgetter
from typing import Any, NamedTuple

import numpy as np

from cotrack.errors import InputError
from cotrack.outline import outline_of, outlined, refitted
from cotrack.project.calibration import Calibration
from cotrack.tracker.presets import settings_of
from cotrack.tracks import SAME_OUTLINE, About, Keyframe, Row, Tracks
from cotrack.video.fingerprint import Fingerprint
from cotrack.video.frames import ENDLESS

Spans = dict[int, list[range]]  # of frames, by id


class Stretch(NamedTuple):
    """One target's frames from a keyframe to its next. None stands for the start or the end of the work."""

    first: Keyframe | None
    last: Keyframe | None

    @property
    def id(self) -> int:
        return next(keyframe.id for keyframe in self if keyframe)

    @property
    def inside(self) -> range:
        """Its frames, without the keyframes."""
        return range(self.first.frame + 1 if self.first else 0, self.last.frame if self.last else ENDLESS)

    @property
    def goes_backward(self) -> bool:
        return bool(self.last and self.last.box and (self.first is None or self.first.box))


class Repair(NamedTuple):
    """One side of a keyframe that was put into a finished track."""

    keyframe: Keyframe
    forward: bool


class Refinement(NamedTuple):
    """Frames of a finished track that are to be redone with the preset "precise"."""

    id: int
    frames: range
    forward: bool


class ViewState(NamedTuple):
    """The viewer's state when the project was saved."""

    playhead: int = 0
    selected_id: int | None = None
    marked_frames: range | None = None  # from the in point to the out point


def common(first: range, second: range) -> range:
    return range(max(first.start, second.start), min(first.stop, second.stop))


def _merge_ranges(ranges: Iterable[range]) -> list[range]:
    """Return sorted, disjoint, non-empty ranges that cover the same frames."""
    merged: list[range] = []
    for frames in sorted(filter(None, ranges), key=attrgetter("start")):
        if merged and frames.start <= merged[-1].stop:
            merged[-1] = range(merged[-1].start, max(merged[-1].stop, frames.stop))
        else:
            merged.append(frames)
    return merged


def _intersects(frames: range, merged_ranges: list[range]) -> bool:
    index = bisect_right(merged_ranges, frames.start, key=attrgetter("stop"))
    return index < len(merged_ranges) and bool(common(frames, merged_ranges[index]))


@dataclass
class Project:
    """Everything that `--save` keeps. `cotrack.project.editor` changes it, and `passes.run` fills in what is pending.

    Attributes:
        source: a name for `open_source`.
        frames: those to track. Keyframes between them are tracked too.
        finished: the stretches whose rows are final, but for `repairs`.
        backward: the rows of backward passes that are yet to be joined to forward ones.
        fingerprint: of the source, as far as it had been used when the work was last saved.
        checked: frames that nothing may change. Each span begins and ends on a keyframe.
        outdated: rows that are being redone, to show until new ones replace them. They are not saved.
    """

    source: str
    size: tuple[int, int]
    preset: str = "default"
    seed: int = 0
    frames: range = range(ENDLESS)
    fps: float | None = None  # the capture rate, if the user stated it
    keyframes: dict[tuple[int, int], Keyframe] = field(default_factory=dict)  # by id and frame
    tracks: Tracks = field(default_factory=Tracks)
    finished: set[Stretch] = field(default_factory=set)
    backward: Tracks = field(default_factory=Tracks)
    fingerprint: Fingerprint | None = None
    checked: Spans = field(default_factory=dict)
    repairs: list[Repair] = field(default_factory=list)
    outdated: Tracks = field(default_factory=Tracks)
    refinements: list[Refinement] = field(default_factory=list)
    calibration: Calibration = field(default_factory=Calibration)
    view_state: ViewState = field(default_factory=ViewState)

    @property
    def ids(self) -> list[int]:
        return sorted({target for target, _ in list(self.keyframes)})

    @property
    def extent(self) -> int:
        """How many of the source's frames it reaches over."""
        return max([self.tracks.stop, *(frame + 1 for _, frame in self.keyframes)])

    @property
    def unfinished(self) -> bool:
        return bool(self.repairs or self.refinements or self.pending() or len(self.tracks.untimed))

    def about(self, target: int) -> About:
        return self.tracks.about.get(target, About())

    def describe(self, target: int, **changes: Any) -> None:
        self.tracks.describe(target, self.about(target)._replace(**changes))

    def stretches(self, target: int | None = None) -> list[Stretch]:
        chains: dict[int, list[Keyframe]] = {}
        for _, keyframe in sorted(item for item in list(self.keyframes.items()) if target in (None, item[0][0])):
            chains.setdefault(keyframe.id, []).append(keyframe)
        stretches = (Stretch(*pair) for chain in chains.values() for pair in pairwise([None, *chain, None]))
        return [stretch for stretch in stretches if stretch.inside.stop > self.frames.start]

    def pending(self) -> list[Stretch]:
        return [stretch for stretch in self.stretches() if stretch not in self.finished]

    def gaps(self) -> Spans:
        """The frames that are yet to be tracked."""
        gaps: Spans = {}
        for stretch in self.pending():
            gaps.setdefault(stretch.id, []).append(stretch.inside)
        return gaps

    def gone(self, target: int | None = None) -> Spans:
        """The frames in which the user has said that a target is not there."""
        gone: Spans = {}
        for stretch in self.stretches(target):
            if stretch.first and not stretch.first.box:
                gone.setdefault(stretch.id, []).append(range(stretch.first.frame, stretch.inside.stop))
        return gone

    def is_checked(self, target: int, frames: range) -> bool:
        """Whether any of these is."""
        return any(common(span, frames) for span in self.checked.get(target, ()))

    def shown(self, frame: int) -> list[Row]:
        """The frame's rows, with outdated ones where there are no others yet."""
        return sorted(
            ({row.id: row for row in self.outdated.at(frame)} | {row.id: row for row in self.tracks.at(frame)}).values()
        )

    def rekey(self, keyframes: Iterable[Keyframe], gaps: Mapping[int, list[range]]) -> None:
        """Have these keyframes. A stretch that reaches into `gaps` is pending, and if it was not, starts anew."""
        before = set(self.pending())
        self.keyframes = {(keyframe.id, keyframe.frame): keyframe for keyframe in keyframes}
        stretches = self.stretches()
        sorted_gaps = {target: _merge_ranges(ranges) for target, ranges in gaps.items()}
        pending = {one for one in stretches if _intersects(one.inside, sorted_gaps.get(one.id, []))}
        self.finished = set(stretches) - pending
        self.repairs = [
            repair for repair in self.repairs if self.keyframes.get(repair.keyframe[1::-1]) == repair.keyframe
        ]
        for stretch in pending - before:
            self.outdated.put(stretch.id, self.tracks.of(stretch.id, stretch.inside))
            self.tracks.clear(stretch.id, stretch.inside)
        for stretch in before - pending:
            self.backward.clear(stretch.id, stretch.inside)
        for target in {*self.tracks.ids, *self.outdated.ids, *self.tracks.about, *self.checked} - set(self.ids):
            self.tracks.clear(target)
            self.outdated.clear(target)
            self.tracks.about.pop(target, None)
            self.checked.pop(target, None)

    def redo(self, target: int, frames: range, keyframes: Iterable[Keyframe]) -> None:
        """`rekey`, with these frames of a target to be tracked again besides what is pending."""
        gaps = self.gaps()
        gaps.setdefault(target, []).append(frames)
        self.rekey(keyframes, gaps)

    def pin(self, keyframe: Keyframe) -> None:
        """Write a keyframe's own row. An imported one keeps the confidence that it came with."""
        frame, target, box = keyframe
        old = self.tracks.box(frame, target)
        if box and old and not outline_of(box) and (outline := outline_of(old)) and old.overlap(box) > SAME_OUTLINE:
            box = outlined(box, refitted(outline, old, box))
        if not (box and old == box):
            self.tracks.set(frame, target, box, float(box is not None))
        elif outline_of(keyframe.box):
            self.tracks.set_outline(frame, target, outline_of(box))

    def check_frame(self, frame: int) -> None:
        if not self.frames.start <= frame < self.frames.stop:
            end = "the end" if self.frames.stop == ENDLESS else self.frames.stop - 1
            raise InputError(f"the keyframe at frame {frame} lies outside {self.frames.start} to {end}")

    def retrack(self, preset: str, seed: int) -> None:
        """Change the tracker, which leaves only the keyframes, and what is checked or locked."""
        if (preset, seed) != (self.preset, self.seed):
            settings_of(preset)
            self.preset, self.seed, self.repairs, gaps = preset, seed, [], self.gaps()
            for stretch in self.stretches():
                # A target that was split off, detected or imported does not reach back before its first box.
                absent = not stretch.first and not len(self.tracks.of(stretch.id, stretch.inside).frames)
                if not (absent or self.about(stretch.id).locked or self.is_checked(stretch.id, stretch.inside)):
                    gaps.setdefault(stretch.id, []).append(stretch.inside)
            self.finished, self.backward = set(self.stretches()), Tracks()
            self.rekey(self.keyframes.values(), gaps)

    def retime(self, fps: float) -> None:
        """State the capture rate afterwards, which moves no box."""
        self.fps, times = fps, self.tracks.times
        times[:] = np.where(np.isnan(times), np.nan, np.arange(len(times)) / fps)

    def copy(self) -> Project:
        parts = "keyframes", "tracks", "finished", "backward", "repairs", "refinements", "outdated"
        own = {name: copy.copy(getattr(self, name)) for name in parts}
        return replace(self, checked=copy.deepcopy(self.checked), **own)
