"""Keeping a live run: its video, and a work file that replays it with its tracks. Both outlive a crash."""

import queue
import threading
from collections import deque
from collections.abc import Mapping
from contextlib import ExitStack
from pathlib import Path

from cotrack.exposure import displayable
from cotrack.project.log import Log
from cotrack.project.project import Project
from cotrack.project.saving import Saver
from cotrack.project.workfile import SUFFIX
from cotrack.tracks import About, Row
from cotrack.utils.outputs import check_suffix, lock_outputs
from cotrack.utils.paths import VIDEO_SUFFIXES
from cotrack.video.files import VideoFile
from cotrack.video.frames import Picture, Source
from cotrack.video.recorder import FRAGMENT, Recorder

_WAITING_FRAMES = 30  # for the encoder; beyond them, frames are left out so that tracking keeps up
_ON_DISK_AFTER = 2.5 * FRAGMENT  # seconds: a checkpoint must not hold rows for frames that a crash would lose


class Recording:
    """`descriptions` holds the names and classes by target id. The caller may change it until `close`."""

    def __init__(self, path: Path, source: Source, preset: str, descriptions: Mapping[int, About]) -> None:
        check_suffix(path, VIDEO_SUFFIXES)
        self.work_file = path.with_suffix(SUFFIX)
        with ExitStack() as stack:
            stack.enter_context(lock_outputs([path, self.work_file]))
            self._recorder = Recorder.like(source, path)
            self._reservation = stack.pop_all()
        self._project = Project(str(path.absolute()), self._recorder.size, preset)
        self._waiting: queue.Queue[tuple[Picture, list[Row]] | None] = queue.Queue()
        self._unnoted: deque[tuple[float, list[Row]]] = deque()
        self._fault: Exception | None = None
        self._start, self._descriptions = 0.0, descriptions
        self.duration = 0.0  # seconds written so far
        self._log = Log(self._project, to_the_end=True)
        self._encoder = threading.Thread(target=self._encode)
        self._encoder.start()

    def add(self, picture: Picture, rows: list[Row]) -> None:
        """Raises what stopped the encoder, if anything has; `close` then keeps what there is."""
        if self._fault:
            raise self._fault
        if self._waiting.qsize() < _WAITING_FRAMES:
            self._waiting.put((picture, rows))

    def close(self) -> None:
        self._waiting.put(None)
        self._encoder.join()
        with self._reservation:
            while self._unnoted and not self._fault:
                self._note(*self._unnoted.popleft())
            self._copy_descriptions()
            if self._project.tracks.stop:
                Saver(None if self._fault else VideoFile(self._project.source)).save(self._project, self.work_file)
        if self._fault:
            raise self._fault

    def _encode(self) -> None:
        saver = Saver(None)
        try:
            with self._recorder:
                while waiting := self._waiting.get():
                    picture, rows = waiting
                    self._recorder.write(displayable(picture.image), picture.time)
                    self._unnoted.append((picture.time, rows))
                    self.duration = picture.time - (self._start if self._project.tracks.stop else self._unnoted[0][0])
                    while len(self._unnoted) > 3 and self._unnoted[0][0] < picture.time - _ON_DISK_AFTER:
                        self._note(*self._unnoted.popleft())
                    self._copy_descriptions()
                    saver.checkpoint(self._project, self.work_file)
        except Exception as error:
            self._fault = error

    def _copy_descriptions(self) -> None:
        for target in self._project.tracks.ids:
            self._project.tracks.describe(target, self._descriptions.get(target, About()))

    def _note(self, time: float, rows: list[Row]) -> None:
        frame = self._project.tracks.stop
        self._start = self._start if frame else time
        self._log.add(frame, time - self._start, {row.id: (row.box, row.confidence) for row in rows})
