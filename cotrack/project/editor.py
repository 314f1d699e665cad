"""Changes to a work. Each touches no more than it must, and none touches what is checked or locked."""

from collections.abc import Iterable
from typing import Any

import numpy as np

from cotrack.box import Box, checked_box
from cotrack.errors import InputError, checked_count
from cotrack.formats.imports import Imported
from cotrack.outline import outline_of
from cotrack.project.occlusion import compute_attributes
from cotrack.project.project import Project, Refinement, Repair, Spans, Stretch, common
from cotrack.tracker.presets import settings_of
from cotrack.tracks import EVERY_FRAME, Keyframe, Track
from cotrack.video.frames import ENDLESS


class Editor:
    """Frames count from 0, and a `last` one is included. After an error, the work is as it was."""

    def __init__(self, project: Project) -> None:
        self.project = project

    def add(self, box: Iterable[float], frame: int = 0, name: str = "", label: str = "") -> int:
        """Start a new target, and return its id."""
        self.place(target := max(self.project.ids, default=0) + 1, frame, box)
        self.describe(target, name=name, label=label)
        return target

    def place(self, target: int, frame: int, box: Iterable[float] | None, alone: bool = False) -> None:
        """Give a keyframe, or with None say that the target is gone from here. With `alone`, no other frame changes."""
        box = None if box is None else checked_box(box, *self.project.size)
        self.place_all([Keyframe(checked_count("frame", frame), checked_count("id", target, 1), box)], alone)

    def place_all(self, keyframes: Iterable[Keyframe], alone: bool = False) -> None:
        project = self.project
        keyframes = [
            one for one in keyframes if outline_of(one.box) or project.keyframes.get((one.id, one.frame)) != one
        ]
        for frame, target, _ in keyframes:
            project.check_frame(frame)
            self._check_free(target, range(frame, frame + 1))
        gaps = project.gaps() | {target: [EVERY_FRAME] for target in {one.id for one in keyframes} - set(project.ids)}
        project.rekey([*project.keyframes.values(), *keyframes], gaps)
        following = {stretch.first: stretch for stretch in project.stretches()}
        preceding = {stretch.last: stretch for stretch in following.values()}
        for keyframe in keyframes:
            before, after = preceding.get(keyframe), following[keyframe]
            if keyframe.frame < project.tracks.stop and np.isfinite(project.tracks.times[keyframe.frame]):
                project.pin(keyframe)
                row = project.tracks.of(keyframe.id, range(keyframe.frame, keyframe.frame + 1))
                project.tracks.put(keyframe.id, row._replace(confidences=(~row.lost).astype(float)))
            if not keyframe.box and after in project.finished:
                self._blank(keyframe.id, after.inside)
            elif keyframe.box and not alone and after.inside and after in project.finished:
                project.repairs.append(Repair(keyframe, True))
            if keyframe.box and not alone and before and before.inside and before in project.finished:
                project.repairs.append(Repair(keyframe, False))

    def take_in(self, imported: Imported) -> None:
        """A file's keyframes, names and classes. A whole track in it takes the place of that target's."""
        project, (keyframes, tracks, abouts) = self.project, imported
        for target in tracks:
            self._check_free(target, EVERY_FRAME)
        for keyframe in keyframes:
            project.check_frame(keyframe.frame)
        self.place_all([keyframe for keyframe in keyframes if keyframe.id not in tracks])
        if tracks:
            kept = [one for one in project.keyframes.values() if one.id not in tracks]
            project.rekey(kept, project.gaps())
            whole = [keyframe for keyframe in keyframes if keyframe.id in tracks]
            project.rekey([*kept, *whole], project.gaps() | {target: gaps for target, (_, gaps) in tracks.items()})
            for target, (track, _) in tracks.items():
                project.tracks.put(target, track)
        for target, about in abouts.items():
            project.describe(
                target,
                **{field: value for field in ("name", "label", "attributes") if (value := getattr(about, field))},
            )

    def remove_keyframe(self, target: int, frame: int) -> None:
        """The stretches on both sides are tracked again."""
        if not (keyframe := self.project.keyframes.get((self._known(target), frame))):
            raise InputError(f"target {target} has no keyframe in frame {frame}")
        self._check_free(target, here := range(frame, frame + 1))
        self.project.redo(target, here, [one for one in self.project.keyframes.values() if one != keyframe])

    def delete(self, target: int) -> None:
        self._check_free(self._known(target), EVERY_FRAME)
        self.project.rekey([one for one in self.project.keyframes.values() if one.id != target], self.project.gaps())
        self.project.calibration = self.project.calibration.among(self.project.ids)  # its id may be given again

    def describe(self, target: int, **changes: Any) -> None:
        """Set its `name`, its class as `label`, its `colour` as "#rrggbb", `hidden` or `locked`."""
        self.project.describe(self._known(target), **changes)

    def set_occluded(self, target: int, first: int, last: int, occluded: bool = True) -> None:
        """Set or remove CVAT's `occluded` flag in the frames from `first` to `last`. No box changes."""
        self._check_free(self._known(target), range(0))
        frames = range(checked_count("first", first), checked_count("last", last, first) + 1)
        self.describe(target, attributes=compute_attributes(self.project.about(target), frames, occluded))

    def calibrate(self, **changes: Any) -> None:
        """Set these fields of its `Calibration`."""
        self.project.calibration = self.project.calibration._replace(**changes).checked()

    def interpolate(self, target: int, frame: int) -> None:
        """Replace the track between the keyframes around this frame by a straight line."""
        project, stretch = self.project, self.around(target, frame)
        first, last = stretch or (None, None)
        if not (stretch and first and first.box and last and last.box):
            raise InputError(f"frame {frame} does not lie between two keyframes that show target {target}")
        self._check_free(target, stretch.inside)
        frames = np.arange(stretch.inside.start, stretch.inside.stop)
        frames = frames[(frames - project.frames.start) % project.frames.step == 0]
        share = (frames[:, None] - first.frame) / (last.frame - first.frame)
        project.tracks.put(target, Track(frames, first.box * (1 - share) + last.box * share, np.ones(len(frames))))
        project.backward.clear(target, stretch.inside)
        project.finished.add(stretch)
        project.repairs = [one for one in project.repairs if one not in (Repair(first, True), Repair(last, False))]

    def refine(self, target: int, first: int, last: int) -> None:
        """Redo these frames with the preset "precise", from the box in `first`. If `last` is lower, go backward."""
        frames = range(min(first, last), max(first, last) + 1)
        settings_of("precise")
        self._check_free(self._known(target), frames)
        self._check_tracked(target, frames)
        self.project.refinements.append(Refinement(target, frames, first <= last))

    def check(self, target: int, first: int, last: int) -> None:
        """Mark these frames as right. Their boxes get a confidence of 1, and nothing changes them any more."""
        project, frames = self.project, range(first, last + 1)
        track, bounded = project.tracks.of(self._known(target), frames), common(frames, project.frames)
        grid = bounded[(project.frames.start - bounded.start) % project.frames.step :: project.frames.step]
        # A pending stretch counts as tracked where it has every row, as after a run with a limit.
        self._check_tracked(target, range(0) if len(track.frames) >= len(grid) else frames)
        if not len((seen := track.rows(~track.lost)).frames):
            raise InputError(f"target {target} has no box in frames {first} to {last}")
        ends = [_keyframe_of(target, seen, end) for end in (0, -1)]
        span, gaps = range(ends[0].frame, ends[1].frame + 1), project.gaps()
        outside = range(span.start), range(span.stop, ENDLESS)
        gaps[target] = [common(gap, side) for gap in gaps.get(target, ()) for side in outside]
        project.rekey([*project.keyframes.values(), *ends], gaps)
        project.tracks.put(target, seen._replace(confidences=np.ones(len(seen.frames))))
        joined = [span, *(one for one in project.checked.get(target, ()) if common(one, span))]
        apart = [one for one in project.checked.get(target, ()) if one not in joined]
        project.checked[target] = [*apart, range(min(one.start for one in joined), max(one.stop for one in joined))]

    def uncheck(self, target: int, first: int, last: int) -> None:
        """Free every checked span that reaches into these frames."""
        spans = self.project.checked.get(self._known(target), [])
        self.project.checked[target] = [span for span in spans if not common(span, range(first, last + 1))]

    def swap(self, first: int, second: int, frame: int) -> None:
        """From this frame on, each of the two targets has the other's track."""
        if self._known(first) == self._known(second):
            raise InputError(f"target {first} cannot be swapped with itself")
        self._exchange(first, second, frame)

    def split(self, target: int, frame: int) -> int:
        """From this frame on, the track is that of a new target of the same class. Returns its id."""
        track = self.project.tracks.of(self._known(target))
        if not ((seen := track.frames[~track.lost]) < frame).any() or not (seen >= frame).any():
            raise InputError(f"target {target} must have boxes both before frame {frame} and from it on")
        self._exchange(target, new := max(self.project.ids) + 1, frame)
        self.describe(new, label=self.project.about(target).label, attributes=self.project.about(target).attributes)
        return new

    def merge(self, target: int, other: int) -> None:
        """Give `target` the boxes of `other`, which is removed. Where both have one, the surer counts."""
        project = self.project
        if self._known(target) == self._known(other):
            raise InputError(f"target {target} cannot be merged with itself")
        for one in (target, other):
            self._check_free(one, EVERY_FRAME)
            self._check_tracked(one, EVERY_FRAME)
        first, second = project.tracks.of(target), project.tracks.of(other)
        both = Track(
            np.r_[first.frames, second.frames],
            np.r_[first.boxes, second.boxes],
            np.r_[first.confidences, second.confidences],
        )
        both = both.rows(np.lexsort((-np.where(both.lost, -1, both.confidences), both.frames)))
        both = both.rows(np.unique(both.frames, return_index=True)[1])
        own = [one for one in project.keyframes.values() if one.id in (target, other)]
        seen = both.rows(~both.lost)
        keyed = np.isin(seen.frames, [one.frame + bool(not one.box) * step for one in own for step in (0, -1)])
        boxes = [_keyframe_of(target, seen, row) for row in np.flatnonzero(keyed).tolist()]
        # A target stays gone only where the other does not show it before its next keyframe.
        gone = [one._replace(id=target) for one in own if not one.box and self._stays_gone(one.frame, seen, boxes)]
        project.rekey([*(one for one in project.keyframes.values() if one not in own), *boxes, *gone], project.gaps())
        project.tracks.put(target, both.outlined_from(first, second))

    def around(self, target: int, frame: int) -> Stretch | None:
        return next((stretch for stretch in self.project.stretches(target) if frame in stretch.inside), None)

    @staticmethod
    def _stays_gone(frame: int, seen: Track, keyframes: list[Keyframe]) -> bool:
        later = seen.frames[seen.frames >= frame]
        return not len(later) or (later[0] > frame and any(one.frame == later[0] for one in keyframes))

    def _exchange(self, first: int, second: int, frame: int) -> None:
        """Keyframes on both sides of the cut keep a later correction from running through it."""
        project, tail, other = (
            self.project,
            range(checked_count("frame", frame), ENDLESS),
            {first: second, second: first},
        )
        for target in other:
            self._check_free(target, tail)
            self._check_tracked(target, range(frame - 1, frame + 1))
        keyframes, gaps, tracks = list(project.keyframes.values()), project.gaps(), {}
        for target in other:
            head, tracks[target] = project.tracks.of(target, range(frame)), project.tracks.of(target, tail)
            keyframes += _ends(
                target, head, tracks[target], frame, bool(project.tracks.of(other[target], range(frame)).frames.size)
            )
        moved: Spans = {target: spans for target, spans in gaps.items() if target not in other}
        for target in other:
            moved[target] = [common(span, range(frame)) for span in gaps.get(target, ())]
            moved[target] += [common(span, tail) for span in gaps.get(other[target], ())]
            project.tracks.clear(target, tail)
            project.tracks.put(target, tracks[other[target]])
        project.rekey(
            [one._replace(id=other[one.id]) if one.id in other and one.frame in tail else one for one in keyframes],
            moved,
        )

    def _blank(self, target: int, frames: range) -> None:
        track = self.project.tracks.of(target, frames)
        self.project.tracks.put(target, Track(track.frames, track.boxes * np.nan, track.confidences * 0))

    def _known(self, target: int) -> int:
        if target not in self.project.ids:
            raise InputError(f"there is no target {target!r}")
        return target

    def _check_free(self, target: int, frames: range) -> None:
        if self.project.about(target).locked:
            raise InputError(f"target {target} is locked; unlock it first")
        for span in self.project.checked.get(target, ()):
            if common(span, frames):
                raise InputError(
                    f"frames {span.start} to {span.stop - 1} of target {target} are checked; uncheck them first"
                )

    def _check_tracked(self, target: int, frames: range) -> None:
        project = self.project
        if any(common(gap, frames) for gap in project.gaps().get(target, ())) or any(
            one.keyframe.id == target for one in project.repairs
        ):
            raise InputError(f"target {target} is not yet tracked there; let the tracking finish first")


def _keyframe_of(target: int, track: Track, row: int) -> Keyframe:
    return Keyframe(int(track.frames[row]), target, Box(*track.boxes[row].tolist()))


def _ends(target: int, head: Track, tail: Track, frame: int, follows_something: bool) -> list[Keyframe]:
    """The keyframes that close a track's head, and open its tail, at a cut before `frame`."""
    ends = []
    for track, end in ((head, -1), (tail, 0)):
        if len((seen := track.rows(~track.lost)).frames):
            ends.append(_keyframe_of(target, seen, end))
    if follows_something and tail.lost[:1].all():
        ends.append(Keyframe(frame, target, None))
    return ends
