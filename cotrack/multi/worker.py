"""A shard in another process. Threads would not do: Python runs between the kernels, which are short."""

import functools
import mmap
import os
import sys
import tempfile
import threading
from contextlib import suppress
from typing import IO, Any, NamedTuple

import numpy as np

from cotrack.compiled.lanes import copied
from cotrack.errors import InputError
from cotrack.multi.shard import Shard
from cotrack.pixels import Frame
from cotrack.processes import Pipes, Process
from cotrack.tracker.presets import settings_of
from cotrack.tracker.warm_up import warm_up


class FrameHandle(NamedTuple):
    """Stands, among a call's arguments, for the shared frame."""

    shape: tuple[int, ...]
    dtype: str


class SharedFrame:
    """A nameless file through which all workers see each frame."""

    @functools.cached_property
    def file(self) -> IO[bytes]:
        """In memory where the system can: a robot's disk may be slow, or read-only."""
        return os.fdopen(os.memfd_create("frame"), "w+b") if hasattr(os, "memfd_create") else tempfile.TemporaryFile()

    def close(self) -> None:
        if file := vars(self).pop("file", None):
            file.close()

    def put(self, frame: Frame) -> FrameHandle:
        self.file.seek(0)
        self.file.write(np.ascontiguousarray(frame).data)
        self.file.flush()
        return FrameHandle(frame.shape, frame.dtype.str)


class Worker:
    """`send` calls a method of its shard, and `receive` waits for the answer. `ready` is set once it has started."""

    def __init__(self, preset: str, seed: int, shared_frame: SharedFrame) -> None:
        file = shared_frame.file.fileno()
        self._process, self.ready = Process(__name__, (preset, seed, file), shared_files=[file]), threading.Event()
        threading.Thread(target=self._await_start, daemon=True).start()

    def send(self, method: str, *arguments: object) -> None:
        self._process.pipes.send((method, arguments))

    def receive(self) -> Any:
        try:
            return self._process.pipes.receive(_on_cache_lines)
        except EOFError:
            raise InputError("a process that held some of the targets has ended; is memory short?") from None

    def close(self) -> None:
        self._process.close()

    def _await_start(self) -> None:
        with suppress(InputError):  # without this worker, the targets stay where they are
            self.receive()
            self.ready.set()


def _on_cache_lines(content: bytes) -> np.ndarray:
    """As kernels like their arrays."""
    return copied(np.frombuffer(content, np.uint8))


def _serve(preset: str, seed: int, shared_frame: int) -> None:
    pipes, shard, memory = Pipes.to_parent(), Shard(settings_of(preset), seed), None
    warm_up(preset)

    def resolved(argument: object) -> object:
        nonlocal memory
        if not isinstance(argument, FrameHandle):
            return argument
        if memory is None or len(memory) < memory.size():
            memory = mmap.mmap(shared_frame, 0, access=mmap.ACCESS_READ)
        return np.ndarray(argument.shape, argument.dtype, memory)

    with suppress(EOFError):
        pipes.send(None)
        while True:
            method, arguments = pipes.receive(_on_cache_lines)
            pipes.send(getattr(shard, method)(*map(resolved, arguments)))


if __name__ == "__main__":
    from cotrack.multi import worker  # under this name, its classes are the ones that arrive pickled

    worker._serve(sys.argv[1], *map(int, sys.argv[2:]))
