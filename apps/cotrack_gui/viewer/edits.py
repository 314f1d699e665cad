"""The viewer's commands on the selected target, at the frame on screen."""

import math

from cotrack.box import Box
from cotrack.project.doubts import Doubt, next_doubt
from cotrack.project.editor import Editor
from cotrack.project.occlusion import get_occluded_ranges, is_occluded
from cotrack.tracks import Keyframe
from cotrack.video.frames import ENDLESS
from cotrack_gui.picture.painting import title_of
from cotrack_gui.sessions.replay import ReplaySession

_MOST_OFFERED = 15


class Edits:
    """For one command: the selection and the frame are read now, and the work is changed later, on its own thread."""

    def __init__(self, session: ReplaySession) -> None:
        self._session, self._target, self._frame = session, session.selected or 0, session.player.position

    @property
    def keyframe(self) -> Keyframe | None:
        return self._session.project.keyframes.get((self._target, self._frame))

    @property
    def checked(self) -> bool:
        return self._session.project.is_checked(self._target, self._marked_or(range(self._frame, self._frame + 1)))

    def others(self) -> list[tuple[int, str]]:
        """The nearest first, with their titles."""
        project = self._session.project
        boxes = {row.id: row.box for row in project.shown(self._frame) if row.box}
        own = boxes.get(self._target, Box(0, 0, 0, 0)).centre
        ids = sorted(
            set(project.ids) - {self._target},
            key=lambda id_: math.dist(boxes[id_].centre, own) if id_ in boxes else math.inf,
        )
        return [(id_, title_of(id_, project.about(id_))) for id_ in ids[:_MOST_OFFERED]]

    def mark_gone(self) -> None:
        self._session.edit(lambda editor: editor.place(self._target, self._frame, None))

    def toggle_occluded(self) -> None:
        """Between the in and out points or, without them, from this frame up to the next change of the mark."""
        marked = self._session.player.marked

        def toggle(editor: Editor) -> None:
            about, first = editor.project.about(self._target), marked.start if marked else self._frame
            occluded = is_occluded(about, first)
            edges = (span.stop if occluded else span.start for span in get_occluded_ranges(about))
            changes = (edge for edge in edges if edge > first and is_occluded(about, edge) != occluded)
            stop = marked.stop if marked else next(changes, ENDLESS)
            editor.set_occluded(self._target, first, stop - 1, not occluded)

        self._session.edit(toggle)

    def remove_keyframe(self) -> None:
        self._session.edit(lambda editor: editor.remove_keyframe(self._target, self._frame))

    def interpolate(self) -> None:
        self._session.edit(lambda editor: editor.interpolate(self._target, self._frame))

    def refine(self) -> None:
        """Between the in and out points or, without them, between the keyframes around this frame."""
        marked = self._session.player.marked

        def refine(editor: Editor) -> None:
            stretch = editor.around(self._target, self._frame) or editor.around(self._target, self._frame + 1)
            frames = marked or (range(max(stretch.inside.start - 1, 0), stretch.inside.stop + 1) if stretch else None)
            ends = (frames.start, frames.stop - 1) if frames else (self._frame, self._frame)
            editor.refine(self._target, *ends[:: 1 if marked or not stretch or stretch.first else -1])

        self._session.edit(refine)

    def check(self) -> None:
        """Between the in and out points or, without them, from the start up to this frame."""
        frames = self._marked_or(range(self._frame + 1))
        self._session.edit(lambda editor: editor.check(self._target, frames.start, frames.stop - 1))

    def uncheck(self) -> None:
        frames = self._marked_or(range(self._frame, self._frame + 1))
        self._session.edit(lambda editor: editor.uncheck(self._target, frames.start, frames.stop - 1))

    def split(self) -> None:
        def split(editor: Editor) -> None:
            self._session.selected = editor.split(self._target, self._frame)

        self._session.edit(split)

    def swap(self, other: int) -> None:
        self._session.edit(lambda editor: editor.swap(self._target, other, self._frame))

    def merge(self, other: int) -> None:
        self._session.edit(lambda editor: editor.merge(self._target, other))

    def jump_to_doubt(self) -> None:
        session = self._session

        def go(doubt: Doubt | None) -> None:
            if doubt is None:
                session.said.emit("There is no doubtful frame after this one.")
                return
            session.selected = doubt.id
            session.player.seek(doubt.frame)
            session.said.emit(f"Target {doubt.id} {doubt.cause} in frame {doubt.frame}.")

        session.player.pause()
        session.start(lambda: next_doubt(session.project, self._frame), go)

    def _marked_or(self, frames: range) -> range:
        return self._session.player.marked or frames
