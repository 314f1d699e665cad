"""Playing and seeking a recording, on a thread of its own."""

import threading
import time
from collections.abc import Callable
from contextlib import closing

from cotrack.tracker.insight import Insight, Onlooker
from cotrack.video.frames import Picture
from cotrack.video.scrubbing import Scrubber
from cotrack_gui.common.background import kernels_ready
from cotrack_gui.sessions.session import Session, Shown
from cotrack_gui.sessions.time_axis import TimeAxis

_CATCH_UP = 0.1  # seconds: when decoding falls further behind than this, playback slows and does not rush


class Player:
    """`position` is the frame asked for, which is on screen a moment later. Playing stops at the out point."""

    def __init__(self, session: Session, show: Callable[[Shown], None], awaits_rows: Callable[[int], bool]) -> None:
        self._session, self._show, self._awaits_rows = session, show, awaits_rows
        self.frames = session.project.frames[: session.source.count_hint or 1]
        self.position = max(session.project.view_state.playhead, self.frames.start)
        self.time_axis = TimeAxis(session.source.rate)
        self.marked = session.project.view_state.marked_frames  # from the in point to the out point
        self.playing = False
        self.speed = 1.0
        self._asked = threading.Event()
        self._asked.set()
        self._onlooker = Onlooker()

    def count(self) -> None:
        frames, source = self._session.project.frames, self._session.source
        self.frames = range(frames.start, min(frames.stop, source.count()), frames.step)
        if self.position >= self.frames.stop:  # a saved playhead can lie beyond the end of a shortened source
            self.seek(self.position)
        self.time_axis = TimeAxis(source.rate, frame_times=source.read_frame_times())

    def seek(self, frame: int) -> None:
        self.position = max(min(frame, self.frames.stop - 1), self.frames.start)
        self._asked.set()

    def step(self, frames: int) -> None:
        self.playing, step = False, self.frames.step
        self.seek(self.position - (self.position - self.frames.start) % step + frames * step)

    def play(self, frame: int | None = None) -> None:
        frames = self.marked if self.marked and self.position in self.marked else self.frames
        at_end = self.position + self.frames.step >= frames.stop
        self.playing = True
        self.seek(frame if frame is not None else frames.start if at_end else self.position)

    def compute_marked_frames(self, start: bool) -> range:
        """Return `marked` with the in point, or else the out point, moved to this frame."""
        old, here = self.marked or self.frames, self.position
        first = here if start else old.start if old.start <= here else self.frames.start
        return range(first, (old.stop if old.stop > here else self.frames.stop) if start else here + 1)

    def pause(self) -> None:
        self.playing = False
        self._asked.set()

    def serve(self) -> None:
        with closing(Scrubber(self._session.source)) as scrubber:
            while self._asked.wait() and not self._session.closed:
                self._asked.clear()
                if picture := scrubber.get(self.position):
                    self._show(Shown(picture, self._insight(picture)))
                    self._play_from(picture, scrubber)
                if scrubber.damage:
                    self._session.failed.emit(scrubber.damage)
                    scrubber.damage = None

    def _play_from(self, picture: Picture, scrubber: Scrubber) -> None:
        due, frames = time.monotonic(), self._session.project.frames
        while self.playing and not self._session.closed:
            number = picture.number - (picture.number - frames.start) % frames.step + frames.step
            out = self.marked and picture.number < self.marked.stop <= number
            if out or number not in frames or (following := scrubber.get(number)) is None:
                self.pause()
                return
            due = max(
                due + (following.time - picture.time) * self._session.source.slowed / self.speed,
                time.monotonic() - _CATCH_UP,
            )
            while self._awaits_rows(number) and not self._asked.wait(0.005):
                due = time.monotonic()
            if self._asked.wait(due - time.monotonic()):
                return
            picture, self.position = following, following.number
            self._show(Shown(picture, self._insight(picture)))

    def _insight(self, picture: Picture) -> Insight | None:
        session, project = self._session, self._session.project
        rows = project.tracks.at(picture.number) if session.inspecting and kernels_ready().is_set() else []
        if (row := next((row for row in rows if row.id == session.selected), rows[0] if rows else None)) is None:
            return None
        return self._onlooker.look(picture.image, row, project.frames.step, project.preset, project.seed)
