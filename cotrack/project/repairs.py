"""Carrying a new keyframe into a finished track: away from it, and only until the old track agrees."""

from collections.abc import Generator, Sequence
from contextlib import closing

import numpy as np

from cotrack.box import Box, overlaps
from cotrack.multi.tracker import MultiTracker
from cotrack.outline import outline_of
from cotrack.project.join import join
from cotrack.project.project import Project, Repair, Stretch
from cotrack.project.reading import Step, others_in, pictures_of
from cotrack.tracker.presets import settings_of
from cotrack.tracks import NO_BOX, Keyframe, Table, Track, Tracks
from cotrack.video.frames import Picture, Source

REACH = 300  # rows: if the old track has not been met by then, the whole stretch is tracked again
AGREED, AGREED_FOR = 0.7, 4  # the overlap, and the frames running, from which the two are one track
SAME_OBJECT = 0.2, 0.35  # the overlaps below which they are on two things, and above which on one
SURER = 0.3  # by which the old track must be the more confident, to win where the two part
NUDGE = 0.65  # the overlap from which a keyframe only adjusts the old box
FADE = 5  # frames in which most of the keyframe's gap from the old track dies away
NEW_SHARE = 0.65  # of the new pass, beside the old track so shifted: they err differently


def repair(project: Project, source: Source, side: Repair) -> Generator[Step]:
    """Nothing is written before the end, so a repair that is stopped is simply done again."""
    keyframe, forward = side
    stretch = next((one for one in project.stretches(keyframe.id) if one[not forward] == keyframe), None)
    if (
        stretch
        and stretch in project.finished
        and not project.is_checked(keyframe.id, stretch.inside)
        and (stretch.first or keyframe).box
    ):
        old = project.tracks.of(keyframe.id, stretch.inside).rows(np.s_[:: 1 if forward else -1])
        untracked = forward and not len(old.frames) and len(stretch.inside) >= project.frames.step
        fresh = Tracks()
        new = (yield from _redone(project, source, side, stretch, old, fresh)) if len(old.frames) else np.zeros((0, 5))
        if new is None or untracked:
            project.redo(keyframe.id, stretch.inside, project.keyframes.values())
        else:
            track = Track(old.frames[: len(new)], new[:, :4], new[:, 4]).rows(np.s_[:: 1 if forward else -1])
            sources = fresh.of(keyframe.id), project.tracks.of(keyframe.id, stretch.inside)
            project.tracks.put(keyframe.id, track.outlined_from(*sources))
    project.repairs = [one for one in project.repairs if one != side]


def _redone(
    project: Project, source: Source, side: Repair, stretch: Stretch, old: Track, fresh: Tracks
) -> Generator[Step, None, Table | None]:
    """The rows that take the place of the first old ones, counted from the keyframe. None if it is out of reach.

    The new pass's own rows go into `fresh`.
    """
    (keyframe, forward), far = side, stretch[side.forward]
    assert keyframe.box
    if outline_of(keyframe.box) and settings_of(project.preset).taught:
        return None  # boxes that agree would not show that the outlines do
    rows, before = np.c_[old.boxes, old.confidences][:REACH], _overlap(keyframe.box, old.boxes[0])
    if before > NUDGE and any(
        keyframe.box.overlap(box) for box in others_in(project, keyframe.frame, {keyframe.id}).values()
    ):
        return _shifted(rows, keyframe.box)  # a tracker that started here would learn the neighbour too
    numbers, new, agreeing, enough = old.frames[:REACH].tolist(), [], 0, max(AGREED, (1 + before) / 2)
    together = 0 if before > SAME_OBJECT[1] else None  # the rows up to which both were last on one thing
    low, high = sorted((keyframe.frame, numbers[-1]))
    with (
        MultiTracker(project.preset, project.seed, history=0) as tracker,
        closing(pictures_of(source, range(0), [keyframe.frame, *numbers], low, high, forward)) as pictures,
    ):
        _start(tracker, project, source, keyframe, next(pictures))
        if outline := tracker.results[keyframe.id].outline:
            project.tracks.set_outline(keyframe.frame, keyframe.id, outline)
        for picture, row in zip(pictures, rows, strict=False):
            beside = others_in(project, picture.number, {keyframe.id})
            result = tracker.update(picture.image, time=picture.time, beside=beside)[keyframe.id]
            box, confidence, lost = result
            fresh.set(picture.number, keyframe.id, result.seen, confidence)
            yield Step(picture, forward)
            new.append((*(NO_BOX if lost else box), confidence))
            overlap = 0.0 if lost else _overlap(box, row)
            # Going back, the old track is vouched for at both ends. Going on, it may be the one that strays.
            vouched = (far and not forward) or row[4] > confidence + SURER
            if together is not None and overlap < SAME_OBJECT[0] and np.isfinite(row[0]) and vouched:
                return _joined(_table(new[:together]), rows, keyframe.box)
            together = len(new) if overlap > SAME_OBJECT[1] else together
            if (agreeing := agreeing + 1 if overlap > enough else 0) == AGREED_FOR:
                return _joined(_table(new), rows, keyframe.box)
    if len(new) < len(old.frames):
        return None
    if not (far and far.box):
        return _table(new)
    # The old rows came from the far keyframe, so they stand for the pass in the other direction.
    own, other = np.vstack([(*keyframe.box, 1), *new, new[-1]]), np.vstack([rows[0], *rows, (*far.box, 1)])
    return join(own, other, keyframe.box, far.box)[1:-1]


def _start(tracker: MultiTracker, project: Project, source: Source, keyframe: Keyframe, picture: Picture) -> None:
    """From the look that the track was made with, which is that of the keyframe before, or else of the one after."""
    assert keyframe.box
    others = [one for one in project.keyframes.values() if one.id == keyframe.id and one.box and one != keyframe]
    known = min(others, key=lambda one: (one.frame > keyframe.frame, abs(one.frame - keyframe.frame)), default=None)
    if known and known.box and (then := next(source.read(range(known.frame, known.frame + 1)), None)):
        tracker.add(then.image, known.box, id=keyframe.id)
        tracker.jump(picture.image, {keyframe.id: keyframe.box}, picture.time)
    else:
        tracker.add(picture.image, keyframe.box, id=keyframe.id, time=picture.time)


def _joined(new: Table, old: Table, box: Box) -> Table:
    """A new pass that has come back to the old track, handing over to it all along the way."""
    if len(shifted := _shifted(old, box)) < len(new):
        shifted = np.vstack([shifted, old[len(shifted) : len(new)]])
    own, share = shifted[: len(new)], NEW_SHARE * np.linspace(1, 0, len(new) + 1)[:-1, None] ** 0.5
    both = overlaps(new[:, :4], own[:, :4])[:, None] > SAME_OBJECT[0]
    own[:] = np.where(both, own + share * (new - own), new)
    return shifted


def _shifted(old: Table, box: Box) -> Table:
    """The first old rows, moved by a fading share of their gap from the keyframe, if they are on its object."""
    rows = old[: 2 * FADE].copy()
    if _overlap(box, rows[0]) > SAME_OBJECT[0]:
        step = np.nan_to_num(rows[1, :2] - rows[0, :2]) if len(rows) > 1 else 0
        share = np.exp(-((np.arange(1, len(rows) + 1)[:, None] / FADE) ** 2))
        rows[:, :2] += share * (box[:2] - rows[0, :2] + step)
        rows[:, 2:4] *= (box[2:] / rows[0, 2:4]) ** share
    return rows


def _overlap(box: Box, row: Table) -> float:
    return box.overlap(Box(*row[:4].tolist())) if np.isfinite(row[0]) else 0.0


def _table(rows: Sequence[tuple[float, ...]]) -> Table:
    return np.array(rows, float).reshape(-1, 5)
