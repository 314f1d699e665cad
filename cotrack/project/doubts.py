"""Where a person should look."""

from typing import NamedTuple

import numpy as np

from cotrack.box import overlaps
from cotrack.project.project import Project

TOUCH = 0.1  # the overlap from which two targets could have swapped
JUMP = 0.6  # in its sides: a change of step that a target does not make by itself
_CHUNK = 256  # frames looked through at a time


class Doubt(NamedTuple):
    frame: int
    id: int
    cause: str


def next_doubt(project: Project, after: int) -> Doubt | None:
    """The next frame in which a target becomes lost or doubtful, jumps, or first touches another.

    Frames in which it is checked or gone do not count, nor do hidden targets.
    """
    ids, gone = [target for target in project.tracks.ids if not project.about(target).hidden], project.gone()
    lead = 3 * project.frames.step
    for start in range(after + 1, project.tracks.stop, _CHUNK):
        window = range(max(start - lead, 0), start + _CHUNK)
        tracks = {target: track for target in ids if len((track := project.tracks.of(target, window)).frames)}
        frames = np.unique(np.concatenate([np.zeros(0, int), *(track.frames for track in tracks.values())]))
        boxes, found = np.full((len(tracks), len(frames), 4), np.nan), []
        for own, track in zip(boxes, tracks.values(), strict=True):
            own[frames.searchsorted(track.frames)] = track.boxes
        low, high = (
            np.fmin.reduce(boxes[..., :2], 1, initial=np.inf),
            np.fmax.reduce(boxes[..., :2] + boxes[..., 2:], 1, initial=-np.inf),
        )
        near = ((low[:, None] < high) & (low < high[:, None])).all(2) & ~np.eye(len(boxes), dtype=bool)  # at any time
        for index, (target, track) in enumerate(tracks.items()):
            swerve = np.hypot(*np.diff(track.centres, 2, axis=0).T) / track.sides[2:]
            causes = {
                "is lost": _onsets(track.frames, track.lost),
                "is doubtful": _onsets(track.frames, track.doubtful),
                "jumps": _onsets(track.frames[2:], swerve > JUMP),
                "touches another": _onsets(frames, overlaps(boxes[index], boxes[near[index]]) > TOUCH),
            }
            settled = (*gone.get(target, ()), *project.checked.get(target, ()))
            for cause, onsets in causes.items():
                found += [
                    Doubt(frame, target, cause)
                    for frame in onsets
                    if frame >= start and not any(frame in span for span in settled)
                ]
        if found:
            return min(found, key=lambda doubt: doubt.frame)
    return None


def _onsets(frames: np.ndarray, flags: np.ndarray) -> list[int]:
    """The frames at which any row of flags comes on."""
    rising = np.atleast_2d(np.diff(flags.astype(np.int8), prepend=0) > 0)
    return list(frames[rising.any(0)].tolist())
