"""Worker processes, which are spoken to in pickles.

`multiprocessing` would run the user's script again in each, unless that guards its main part.
"""

import os
import pickle
import subprocess
import sys
from collections.abc import Callable, Iterable, Mapping, Sequence
from contextlib import suppress
from pathlib import Path
from typing import IO, Any, NamedTuple


class Pipes(NamedTuple):
    incoming: IO[bytes]
    outgoing: IO[bytes]

    @classmethod
    def to_parent(cls) -> Pipes:
        """For the worker to call. What it prints from then on goes to standard error."""
        replies = os.fdopen(os.dup(1), "wb")
        os.dup2(2, 1)
        # On Windows, loading a DLL blocks while another thread is reading the standard input handle.
        requests = os.fdopen(os.dup(0), "rb")
        with Path(os.devnull).open("rb") as null_device:
            os.dup2(null_device.fileno(), 0)
        return cls(requests, replies)

    def send(self, message: object) -> None:
        """To an end that has gone, nothing is sent. `receive` says so."""
        buffers: list[pickle.PickleBuffer] = []
        pickled = pickle.dumps(message, 5, buffer_callback=buffers.append)
        with suppress(OSError):
            pickle.dump((pickled, [buffer.raw().tobytes() for buffer in buffers]), self.outgoing)
            self.outgoing.flush()

    def receive(self, place: Callable[[bytes], Any] = bytearray) -> Any:
        """`place` copies each array's bytes to where they are to live. Raises EOFError if the other end has gone."""
        try:
            pickled, contents = pickle.load(self.incoming)
        except pickle.UnpicklingError, ValueError:
            raise EOFError from None
        return pickle.loads(pickled, buffers=map(place, contents))


class Process:
    """Runs a module as a program, which finds the modules that this one does, and those in `folders`."""

    def __init__(
        self,
        module: str,
        arguments: Iterable[object] = (),
        *,
        folders: Iterable[str] = (),
        defaults: Mapping[str, str] | None = None,
        shared_files: Sequence[int] = (),
    ) -> None:
        """`defaults` are environment variables, for where the user has not set them."""
        self._process = subprocess.Popen(
            [sys.executable, "-P", "-m", module, *map(str, arguments)],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            env={**(defaults or {}), **os.environ, "PYTHONPATH": os.pathsep.join([*filter(None, sys.path), *folders])},
            pass_fds=shared_files,
            start_new_session=True,  # the parent decides what Ctrl-C means
        )
        assert self._process.stdin and self._process.stdout
        self.pipes = Pipes(self._process.stdout, self._process.stdin)

    def wait(self) -> int:
        return self._process.wait()

    def close(self) -> None:
        self._process.kill()
        with suppress(OSError), self._process:
            pass
