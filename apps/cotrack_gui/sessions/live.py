"""A camera or a stream in the viewer."""

import threading
from collections import deque
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple

from cotrack.box import Box
from cotrack.multi.tracker import MultiTracker
from cotrack.project.log import Log
from cotrack.project.onward import rows_of
from cotrack.project.project import Project
from cotrack.project.recording import Recording
from cotrack.tracks import About, Track
from cotrack.video.frames import Picture, Source
from cotrack_gui.common.background import kernels_ready
from cotrack_gui.sessions.rewind import LivePlayer, RewindBuffer
from cotrack_gui.sessions.session import Session, Shown

_MAX_CATCH_UP_FRAMES = 40  # tracked between a box on an earlier frame and the newest frame

type _Edit = Callable[[], _Edit]  # applies a change, and returns its inverse


class _Observation(NamedTuple):
    frame: Picture
    box: Box


class LiveSession(Session):
    player: LivePlayer
    undoable: deque[_Edit]
    redoable: deque[_Edit]

    def __init__(self, source: Source, project: Project) -> None:
        super().__init__(source, project)
        self.recording: Recording | None = None
        self.ended = False
        self._buffer = RewindBuffer()
        self.player = LivePlayer(self._buffer, self._show_buffered_frame)
        self._display_lock = threading.Lock()  # keeps a new frame from replacing the one that the user paused on
        self._tracker = MultiTracker(project.preset, project.seed, history=0)
        self._log = Log(project, to_the_end=True)
        self._placed: list[int] = []  # that have no row yet
        self._last_seen: dict[int, _Observation] = {}

    @property
    def activity(self) -> str:
        return "The source has ended." if self.ended else self.source.trouble or super().activity

    @property
    def ids(self) -> list[int]:
        return sorted(list(self._last_seen))  # noqa: C414 - another thread changes it

    @property
    def editable(self) -> bool:
        return not self.ended

    def describe(self, target: int, changes: dict[str, Any]) -> None:
        if (about := self.project.about(target)._replace(**changes)) != self.project.about(target):
            self._apply_edit(partial(self._set_description, target, about))

    def begin(self) -> None:
        self.start(self._follow, essential=True)

    def hold(self, held: bool) -> None:
        """The canvas keeps its frame during a drag, and `place` catches up from the rewind buffer."""

    def place(self, target: int, picture: Picture, box: Box) -> None:
        if self.ended:
            self.said.emit("The source has ended, so there are no frames to track in.")
            return

        def add() -> None:
            is_new = target not in self._last_seen
            inverse = self._set_target(target, _Observation(picture, box))
            self.project.tracks.set(picture.number, target, box, 1.0)
            self.project.describe(target, label=self.project.about(target).label or self.label)
            self._apply_edit(lambda: partial(self._discard_target, target) if is_new else inverse)
            self._placed.append(target)

        self.promised[target] = box
        self._commands.put(add)

    def delete(self, target: int) -> None:
        self._commands.put(lambda: self._apply_edit(partial(self._set_target, target, None)))

    def set_preset(self, preset: str) -> None:
        def restart() -> None:
            """A lost target starts again in the last picture that showed it, and is then looked for."""
            with self._tracker as old:
                self.project.preset, self._tracker = preset, MultiTracker(preset, self.project.seed, history=0)
                for id_ in old.results:
                    picture, box = self._last_seen[id_]
                    self._tracker.add(picture.image, box, id=id_, time=picture.time)

        self._commands.put(restart)

    def record(self, path: Path) -> None:
        def begin() -> None:
            self.recording = Recording(path, self.source, self.project.preset, self.project.tracks.about)
            if self.ended:
                self.end_recording()

        self.start(begin, essential=True)

    def end_recording(self, on_saved: Callable[[Path], object] = lambda _: None) -> None:
        """`on_saved` receives the path of the work file, on the window's thread."""
        recording, self.recording = self.recording, None
        if recording:
            self.start(recording.close, lambda _: on_saved(recording.work_file), essential=True)

    def close(self) -> None:
        super().close()
        self.start(self.source.close)

    def _apply_edit(self, edit: _Edit) -> None:
        self.undoable.append(edit())
        self.redoable.clear()

    def _move_between_undo_stacks(self, source: deque[_Edit], destination: deque[_Edit]) -> None:
        destination.append(source.pop()())

    def _set_description(self, target: int, about: About) -> _Edit:
        previous = self.project.about(target)
        self.project.tracks.describe(target, about)
        return partial(self._set_description, target, previous)

    def _set_target(self, target: int, observation: _Observation | None) -> _Edit:
        """Track `target` from `observation` up to the newest frame, or with None stop tracking it."""
        if previous := self._last_seen.pop(target, None):
            self._tracker.remove(target)
        if observation:
            frame, box = observation
            later_frames = self.player.get_frames_after(frame, _MAX_CATCH_UP_FRAMES)
            since = [(later.image, later.time) for later in later_frames]
            self._tracker.add(frame.image, box, id=target, time=frame.time, since=since)
            self._last_seen[target] = observation
        return partial(self._set_target, target, previous)

    def _discard_target(self, target: int) -> _Edit:
        """Undo the creation of `target`. Unlike a deletion, this also removes its rows."""
        restart, track = self._set_target(target, None), self.project.tracks.of(target)
        self.project.tracks.clear(target)
        return partial(self._restore_target, target, restart, track)

    def _restore_target(self, target: int, restart: _Edit, track: Track) -> _Edit:
        restart()
        self.project.tracks.put(target, track)
        return partial(self._discard_target, target)

    def _show_buffered_frame(self, frame: Picture) -> None:
        with self._display_lock:
            self._show(Shown(frame))

    def _follow(self) -> None:
        try:
            for picture in self.source.read():
                while kernels_ready().is_set() and not self._commands.empty():
                    self._commands.get()()
                self._step(picture)
            if not self.closed:
                self.failed.emit(f"{self.source.name} has ended. Its track can still be saved.")
        finally:
            self.ended = True
            self._tracker.close()
            self.end_recording()
            self._announce()

    def _step(self, picture: Picture) -> None:
        tracks, results = self.project.tracks, self._tracker.update(picture.image, time=picture.time)
        self._log.add(picture.number, picture.time, rows := rows_of(results))
        self._last_seen |= {target: _Observation(picture, box) for target, (box, _) in rows.items() if box}
        self._buffer.append(picture)
        while self._placed:
            self.promised.pop(self._placed.pop(), None)
        self.unsaved |= bool(results)
        watched = self.selected if self.selected in results else next(iter(results), None)
        insight = self._tracker.insight(watched, picture.image) if self.inspecting and watched else None
        with self._display_lock:
            if self.player.playing:
                self._show(Shown(picture, insight))
        if recording := self.recording:
            try:
                recording.add(picture, tracks.at(picture.number))
            except Exception:
                self.end_recording()  # which reports the fault
