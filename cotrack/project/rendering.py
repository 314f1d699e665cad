"""The video with the tracks drawn on it, or with an effect."""

from collections.abc import Generator
from concurrent.futures import CancelledError
from contextlib import ExitStack, closing, suppress
from pathlib import Path
from typing import NamedTuple

import numpy as np

from cotrack.project.project import Project
from cotrack.rendering.effect import Effect
from cotrack.rendering.overlay import drawn
from cotrack.utils.outputs import write_atomically
from cotrack.video.frames import Picture, Source, ahead
from cotrack.video.recorder import Recorder


class EffectRequest(NamedTuple):
    effect: Effect
    frames: range
    crf: int


class Rendering:
    """The overlay video, or with `request` an effect's.

    It replaces `path` when closed, if it has a frame; that of a live source does so at once.
    """

    def __init__(self, project: Project, source: Source, path: Path, request: EffectRequest | None = None) -> None:
        self._project, self._source, self._path, self._request = project, source, path, request
        self._stack = ExitStack()
        self._recorder: Recorder | None = None

    def add(self, picture: Picture) -> None:
        if self._request:
            image = self._request.effect.apply(picture.image, picture.number)
        else:
            image = drawn(picture.image, self._project.tracks, picture.number)
        with ExitStack() as discard_on_error:
            discard_on_error.push(self._stack)
            if self._recorder is None:
                path = self._path if self._source.live else self._stack.enter_context(write_atomically(self._path))
                self._recorder = self._stack.enter_context(self._create_recorder(path))
            self._recorder.write(image, picture.time * self._source.slowed)
            discard_on_error.pop_all()

    def add_all(self) -> Generator[Picture]:
        """Read the requested frames, or else the tracked ones, and add them, yielding after each."""
        tracked = np.isfinite(self._project.tracks.times)
        if self._request or tracked.any():
            frames = self._request.frames if self._request else range(int(tracked.argmax()), len(tracked))
            with closing(ahead(self._source.read(frames))) as pictures:
                for picture in pictures:
                    if self._request or tracked[picture.number]:
                        self.add(picture)
                        yield picture

    def close(self) -> None:
        self._stack.close()

    def discard(self) -> None:
        """Delete what has been written and leave `path` unchanged. It does nothing after `close`."""
        with suppress(CancelledError), self._stack:
            raise CancelledError

    def _create_recorder(self, path: Path) -> Recorder:
        if self._request:
            return Recorder.like(self._source, path, size=self._request.effect.size, quality=self._request.crf)
        return Recorder.like(self._source, path, self._project.frames.step)
