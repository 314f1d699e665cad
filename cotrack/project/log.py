"""A work that is written as it happens, frame by frame."""

from collections.abc import Mapping

from cotrack.box import Box
from cotrack.project.project import Project, Stretch
from cotrack.tracks import Keyframe


class Log:
    """A target's first box becomes its keyframe, and so does its going, so that the work can be corrected later.

    With `to_the_end`, a stretch counts as finished while its target is still being followed.
    """

    def __init__(self, project: Project, to_the_end: bool) -> None:
        self._project, self._to_the_end = project, to_the_end
        self._latest: dict[int, Keyframe] = {}
        self._followed: set[int] = set()

    def add(self, frame: int, time: float, rows: Mapping[int, tuple[Box | None, float]]) -> None:
        """`rows` are each target's box and confidence."""
        self._project.tracks.set_time(frame, time)
        for target in self._followed - rows.keys():
            self._followed.remove(target)
            self._mark(Keyframe(frame, target, None))
        for target, (box, confidence) in rows.items():
            self._project.tracks.set(frame, target, box, confidence)
            if box and target not in self._followed:
                self._followed.add(target)
                self._mark(Keyframe(frame, target, box))

    def end(self) -> None:
        self._project.finished |= {Stretch(keyframe, None) for keyframe in self._latest.values()}

    def _mark(self, keyframe: Keyframe) -> None:
        project, earlier = self._project, self._latest.get(keyframe.id)
        project.keyframes[keyframe.id, keyframe.frame] = self._latest[keyframe.id] = keyframe
        project.finished -= {Stretch(earlier, None)}
        project.finished |= {Stretch(earlier, keyframe)}
        if self._to_the_end or not keyframe.box:
            project.finished.add(Stretch(keyframe, None))
