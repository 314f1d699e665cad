"""Trials in processes of their own, so that a tracker's crash or hang ends only that trial."""

import os
import queue
import signal
import threading
import time
import traceback
from contextlib import suppress
from pathlib import Path

import cv2

from cotrack.evaluation.contestants import parsed
from cotrack.evaluation.trial import Failure, Run, Trial, Witness, perform
from cotrack.processes import Pipes, Process

_START_SECONDS = 120  # allowed on top of the timeout, for imports and compiling
_ONE_THREAD = dict.fromkeys(("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS"), "1")
_ALIVE, _ENDED = "alive", "ended"


class _Worker:
    def __init__(self, folder: str) -> None:
        self._process = Process(__name__, folders=[folder], defaults=_ONE_THREAD)
        self._messages: queue.Queue[Run | Failure | str] = queue.Queue()
        threading.Thread(target=self._listen, daemon=True).start()

    def _listen(self) -> None:
        with suppress(EOFError):
            while True:
                self._messages.put(self._process.pipes.receive())
        self._messages.put(_ENDED)

    def perform(self, trial: Trial, timeout: float) -> Run | Failure:
        self._process.pipes.send(trial)
        try:
            message = self._messages.get(timeout=timeout + _START_SECONDS)
            while message == _ALIVE:
                message = self._messages.get(timeout=timeout)
        except queue.Empty:
            return Failure(f"it gave no answer for {timeout:g} s")
        if isinstance(message, str):
            code = self._process.wait()
            return Failure(f"its process ended: {signal.strsignal(-code) if code < 0 else f'exit code {code}'}")
        return message

    def end(self) -> None:
        self._process.close()


class Workers:
    """Call it from any thread. A copy sent to a cluster starts a process for each trial."""

    def __init__(self, timeout: float, reuse: bool) -> None:
        self._timeout, self._reuse = timeout, reuse
        self._folder = str(Path.cwd())
        self._idle: list[_Worker] = []
        self._busy: set[_Worker] = set()

    def __call__(self, trial: Trial) -> Run | Failure:
        try:
            worker = self._idle.pop()
        except IndexError:
            worker = _Worker(self._folder)
        self._busy.add(worker)
        outcome = worker.perform(trial, self._timeout)
        self._busy.discard(worker)
        # OpenCV's MIL draws from the C library's generator, which only a new process resets.
        if self._reuse and isinstance(outcome, Run) and parsed(trial.tracker)[0] != "mil":
            self._idle.append(worker)
        else:
            worker.end()
        return outcome

    def close(self) -> None:
        for worker in (*self._idle, *self._busy):
            worker.end()


def _receive_trials(pipes: Pipes, trials: queue.SimpleQueue[Trial]) -> None:
    """Exit when the parent's end of the pipe closes, even if a tracker hangs. `getppid` cannot tell on Windows."""
    try:
        while True:
            trials.put(pipes.receive())
    except EOFError:
        pass
    except Exception:
        traceback.print_exc()
    os._exit(1)


def _serve() -> None:
    pipes, witness, last = Pipes.to_parent(), Witness(), 0.0
    trials = queue.SimpleQueue[Trial]()
    threading.Thread(target=_receive_trials, args=(pipes, trials), daemon=True).start()
    cv2.setNumThreads(1)

    def alive() -> None:
        nonlocal last
        if time.monotonic() - last > 0.1:
            last = time.monotonic()
            pipes.send(_ALIVE)

    while True:
        trial, last = trials.get(), 0.0
        pipes.send(perform(trial, witness, alive))


if __name__ == "__main__":
    _serve()
