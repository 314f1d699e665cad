"""What the window needs from an open source, whether live or recorded."""

import queue
import time
from collections import deque
from collections.abc import Callable
from typing import TYPE_CHECKING, Any, NamedTuple

from qtpy.QtCore import Signal

from cotrack.box import Box
from cotrack.project.project import Project
from cotrack.tracker.insight import Insight
from cotrack.video.frames import Picture, Source
from cotrack_gui.common.background import Background, kernels_ready

if TYPE_CHECKING:
    from cotrack_gui.sessions.player import Player
    from cotrack_gui.sessions.rewind import LivePlayer

MAX_UNDO_STEPS = 50


class Shown(NamedTuple):
    picture: Picture
    insight: Insight | None = None


class Session(Background):
    """Only the session's own thread changes `project`; the window sends it commands, and reads."""

    changed = Signal()
    said = Signal(str)
    player: Player | LivePlayer

    def __init__(self, source: Source, project: Project) -> None:
        super().__init__()
        self.source, self.project = source, project
        self.shown: Shown | None = None
        self.promised: dict[int, Box] = {}  # boxes that were drawn, and that `project` does not have yet
        self.selected: int | None = None
        self.inspecting = False
        self.unsaved = False
        self.closed = False
        self.undoable: deque[Any] = deque(maxlen=MAX_UNDO_STEPS)
        self.redoable: deque[Any] = deque()
        self.label = ""  # the class last given, which new targets take
        self._commands: queue.Queue[Callable[[], object]] = queue.Queue()
        self._moments: deque[float] = deque(maxlen=30)
        self._announced = False

    @property
    def rate(self) -> float:
        """Frames shown a second, lately."""
        moments = list(self._moments)
        moving = len(moments) > 2 and time.monotonic() - moments[-1] < 0.5
        return (len(moments) - 1) / (moments[-1] - moments[0]) if moving else 0.0

    @property
    def activity(self) -> str:
        return "" if kernels_ready().is_set() else "Preparing the tracker; the first time, this compiles it…"

    @property
    def ids(self) -> list[int]:
        return self.project.ids

    @property
    def editable(self) -> bool:
        return True

    def copy_project(self) -> Project:
        """Return a copy to save."""
        return self.project.copy()

    def undo(self) -> None:
        self._queue_undo_step(self.undoable, self.redoable)

    def redo(self) -> None:
        self._queue_undo_step(self.redoable, self.undoable)

    def begin(self) -> None:
        raise NotImplementedError

    def hold(self, held: bool) -> None:
        """The user has begun or ended a drag on the picture."""
        raise NotImplementedError

    def place(self, target: int, picture: Picture, box: Box) -> None:
        raise NotImplementedError

    def delete(self, target: int) -> None:
        raise NotImplementedError

    def set_preset(self, preset: str) -> None:
        raise NotImplementedError

    def describe(self, target: int, changes: dict[str, Any]) -> None:
        """As `Editor.describe`."""
        raise NotImplementedError

    def add_target(self, picture: Picture, box: Box) -> None:
        self.selected = max([0, *list(self.promised), *self.project.ids, *self.project.tracks.ids]) + 1
        self.place(self.selected, picture, box)

    def close(self) -> None:
        self.closed = True
        self._commands.put(lambda: None)

    def _queue_undo_step(self, source: deque[Any], destination: deque[Any]) -> None:
        def apply() -> None:
            if source:
                self._move_between_undo_stacks(source, destination)
                self.selected = self.selected if self.selected in self.ids else None

        self._commands.put(apply)

    def _move_between_undo_stacks(self, source: deque[Any], destination: deque[Any]) -> None:
        """Apply the last entry of `source`, and append its inverse to `destination`."""
        raise NotImplementedError

    def _show(self, shown: Shown) -> None:
        if self._moments and time.monotonic() - self._moments[-1] > 0.5:
            self._moments.clear()
        self._moments.append(time.monotonic())
        self.shown = shown
        self._announce()

    def _announce(self) -> None:
        """At most one announcement waits, so a busy window skips frames and never lags."""
        if not self._announced:
            self._announced = True
            self.later(self._deliver)

    def _deliver(self) -> None:
        self._announced = False
        self.changed.emit()
