"""A recording in the viewer: edits with undo, and tracking in the background."""

from collections import deque
from collections.abc import Callable
from contextlib import closing
from typing import Any, NamedTuple

from cotrack.box import Box
from cotrack.errors import InputError
from cotrack.project.editor import Editor
from cotrack.project.passes import expected_steps, has_pending_work, run
from cotrack.project.progress import copy_progress, find_changed_targets
from cotrack.project.project import Project, ViewState
from cotrack.project.repairs import REACH
from cotrack.tracks import EVERY_FRAME
from cotrack.video.frames import Picture, Source
from cotrack_gui.common.background import kernels_ready
from cotrack_gui.sessions.player import Player
from cotrack_gui.sessions.session import Session


class _UndoEntry(NamedTuple):
    project: Project
    changed_ids: set[int]  # the other targets keep their current tracking progress


class ReplaySession(Session):
    """`progress` is the share of the current tracking that is done, or None when there is none."""

    player: Player
    undoable: deque[_UndoEntry]
    redoable: deque[_UndoEntry]

    def __init__(self, source: Source, project: Project) -> None:
        super().__init__(source, project)
        self.player = Player(self, self._show, self._awaits_rows)
        self.progress: float | None = None
        self.alone = False  # whether a correction changes only its own frame
        self._descriptions: deque[tuple[int, dict[str, Any]]] = deque()
        self._stopped = False
        self._frontier: int | None = None  # of the forward sweep
        self._awaited: deque[tuple[range, Callable[[], object]]] = deque()  # frames to finish, each with its callback
        self.selected = project.view_state.selected_id if project.view_state.selected_id in project.ids else None

    @property
    def activity(self) -> str:
        if self.progress is not None:
            return super().activity or f"Tracking… {self.progress:.0%} (Esc stops)"
        if self._stopped:
            return "Tracking is stopped (T goes on)" if self.project.unfinished else ""
        is_limited = self.player.marked and self.project.unfinished
        return "Tracking is limited to the in and out points (X clears them)" if is_limited else ""

    @property
    def tracking_limit(self) -> range:
        if self._awaited:
            return self._awaited[0][0]
        return self.get_open_ended_range(self.player.marked or EVERY_FRAME)

    def get_open_ended_range(self, frames: range) -> range:
        """Extend `frames` without bound if they include the last frame, so that a pass can finish its stretch."""
        return range(frames.start, EVERY_FRAME.stop) if frames.stop >= self.player.frames.stop else frames

    def copy_project(self) -> Project:
        project = self.project.copy()
        project.view_state = ViewState(self.player.position, self.selected, self.player.marked)
        return project

    def set_marked_frames(self, frames: range | None) -> None:
        """Set the in and out points, and restart tracking within them."""
        self.player.marked = frames
        self._commands.put(lambda: None)

    def finish_tracking(self, frames: range, callback: Callable[[], object]) -> None:
        """Track `frames` regardless of the in and out points. Unless stopped, then run `callback` on the UI thread."""

        def start() -> None:
            self._awaited.append((frames, callback))
            self._stopped = False

        self._commands.put(start)

    @property
    def idle(self) -> bool:
        return not (self._commands.unfinished_tasks or self._descriptions)

    def begin(self) -> None:
        self.start(self._serve, essential=True)
        self.start(self.player.serve, essential=True)
        self.start(self.player.count)
        self.track()

    def close(self) -> None:
        super().close()
        self.player.pause()

    def hold(self, held: bool) -> None:
        if held:
            self.player.pause()

    def place(self, target: int, picture: Picture, box: Box) -> None:
        alone, label = self.alone, self.label

        def add(editor: Editor) -> None:
            new = target not in editor.project.ids
            editor.project.tracks.set_time(picture.number, picture.time)
            editor.place(target, picture.number, box, alone and not new)
            if new:
                editor.describe(target, label=label)

        self.promised[target] = box
        self.player.seek(picture.number)
        self.edit(add, lambda: self.promised.pop(target, None))

    def delete(self, target: int) -> None:
        self.edit(lambda editor: editor.delete(target))

    def describe(self, target: int, changes: dict[str, Any]) -> None:
        """Between two frames, so that tracking goes on undisturbed."""
        self._descriptions.append((target, changes))
        if self.progress is None:
            self._commands.put(lambda: None)

    def set_preset(self, preset: str) -> None:
        self.edit(lambda editor: editor.project.retrack(preset, editor.project.seed))

    def track(self, wanted: bool = True) -> None:
        self._commands.put(lambda: setattr(self, "_stopped", not wanted))

    def edit(self, change: Callable[[Editor], object], then: Callable[[], object] = lambda: None) -> None:
        def apply() -> None:
            edited = self.project.copy()  # the window goes on reading the old one meanwhile
            try:
                change(Editor(edited))
                self._remember(self.project, find_changed_targets(self.project, edited))
                self.project, self._stopped = edited, False
            except InputError as error:
                self.failed.emit(f"Nothing was changed: {error}.")
            then()

        self._commands.put(apply)

    def _remember(self, project: Project, changed_ids: set[int]) -> None:
        self.undoable.append(_UndoEntry(project, changed_ids))
        self.redoable.clear()
        self.unsaved = True

    def _describe(self) -> None:
        while self._descriptions:
            target, changes = self._descriptions.popleft()
            about = self.project.about(target)
            if target in self.project.ids and about != about._replace(**changes):
                self._remember(self.project.copy(), set())
                Editor(self.project).describe(target, **changes)

    def _move_between_undo_stacks(self, source: deque[_UndoEntry], destination: deque[_UndoEntry]) -> None:
        restored, changed_ids = source.pop()
        copy_progress(self.project, restored, set(restored.ids) - changed_ids)
        destination.append(_UndoEntry(self.project, changed_ids))
        self.project, self.unsaved = restored, True

    def _awaits_rows(self, frame: int) -> bool:
        """Whether playing this frame would overtake the tracker."""
        frontier = self._frontier
        return bool(self.promised) or (
            frontier is not None and frame > frontier and len(self.project.tracks.at(frame)) < len(self.project.ids)
        )

    def _serve(self) -> None:
        while not self.closed:
            command = self._commands.get()
            try:
                command()
                self._describe()
                if not self._stopped and self._commands.empty() and not self.closed:
                    self._track_pending()
            except Exception as error:
                self._stopped = True
                self.promised.clear()
                self.report(error)
            self.progress = self._frontier = None
            self._describe()
            self._notify_awaited()
            self._commands.task_done()
            self._announce()

    def _notify_awaited(self) -> None:
        if self._awaited and self._stopped:
            self._awaited.clear()
            self.said.emit("Tracking was stopped, so nothing was exported.")
        elif self._awaited and self._commands.empty() and not self.closed:  # the pass was not interrupted
            self.later(self._awaited.popleft()[1])
            self._commands.put(lambda: None)

    def _track_pending(self) -> None:
        if not has_pending_work(self.project, limit := self.tracking_limit):
            return
        self.progress, self._frontier = 0.0, 0
        self._announce()
        while not kernels_ready().wait(0.05):
            if not self._commands.empty():
                return
        was_forward = True
        total = expected_steps(self.project, self.source, limit) or 1
        with closing(run(self.project, self.source, limit, interleave=True)) as steps:
            for done, step in enumerate(steps):
                if done >= total:  # a repair does not know how far it will go
                    total = done + (expected_steps(self.project, self.source, limit) or REACH)
                if step.forward or not was_forward:  # two backward steps in a row: the forward sweep has ended
                    self._frontier = step.picture.number if step.forward else None
                self.progress, was_forward = min(done / total, 0.99), step.forward
                self.unsaved |= bool(self.undoable)
                if not self._commands.empty():
                    return
                self._describe()
