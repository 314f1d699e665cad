"""One tracker on one sequence, and the files that its result depends on."""

import functools
import os
import sys
import sysconfig
import traceback
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from itertools import islice
from pathlib import Path
from typing import NamedTuple

import numpy as np

from cotrack.errors import InputError
from cotrack.evaluation.contestants import Crash, contest, load_class, parsed
from cotrack.evaluation.protocols import Answers
from cotrack.evaluation.sequences import Sequence
from cotrack.tracker.presets import PRESETS
from cotrack.tracks import NO_BOX, Table

Stamps = dict[str, tuple[int, int, int] | None]
_NOT_SETTINGS = (".pyc", ".nbi", ".nbc")


class Trial(NamedTuple):
    tracker: str
    seed: int
    sequence: Sequence

    @property
    def key(self) -> tuple[str, str, int]:
        return self.tracker, self.sequence.name, self.seed


class Run(NamedTuple):
    rows: Table  # as `Tracks` gives them
    seconds: float  # inside the tracker's update
    files: Stamps
    answers: Answers | None = None  # as they stood in a result file


class Failure(NamedTuple):
    cause: str
    of_the_data: bool = False
    traceback: str = ""


def stamp(path: str) -> tuple[int, int, int] | None:
    """Changes whenever the file does."""
    try:
        status = os.stat(path)  # noqa: PTH116 - three times as quick, over a million images
    except OSError:
        return None
    return status.st_size, status.st_mtime_ns, status.st_ctime_ns


class Witness:
    """Notes the code that this process has loaded and the files that Python has read, as first seen."""

    def __init__(self) -> None:
        self._stamps: Stamps = {}
        self._listening = False
        sys.addaudithook(self._heard)

    @contextmanager
    def listening(self) -> Iterator[None]:
        self._listening = True
        try:
            yield
        finally:
            self._listening = False

    def _heard(self, event: str, arguments: tuple[object, ...]) -> None:
        if event == "open" and self._listening:
            path, _, flags = arguments
            reads = isinstance(flags, int) and not flags & (os.O_WRONLY | os.O_RDWR)
            if reads and isinstance(path, str | os.PathLike) and os.path.isfile(path):  # noqa: PTH113
                self._note(os.path.abspath(path))  # noqa: PTH100

    def _note(self, path: str) -> None:
        if path not in self._stamps and not path.endswith(_NOT_SETTINGS) and not path.startswith(("/proc", "/sys")):
            self._stamps[path] = stamp(path)

    def files(self) -> Stamps:
        standard = sysconfig.get_path("stdlib")
        for module in list(sys.modules.values()):
            path = getattr(module, "__dict__", {}).get("__file__")
            if isinstance(path, str) and ("site-packages" in path or not path.startswith(standard)):
                self._note(path)
        return dict(self._stamps)


@functools.cache
def _warm(tracker: str) -> None:
    if tracker in PRESETS:
        from cotrack.tracker.warm_up import warm_up

        warm_up(tracker)


def _trace(error: BaseException) -> str:
    """From where the tracker's own code begins, if that is at fault."""
    report, here = traceback.TracebackException.from_exception(error), str(Path(__file__).parent)
    report.stack[:] = [frame for frame in report.stack if not frame.filename.startswith(here)]
    return "".join(report.format()) if report.stack else ""


def perform(trial: Trial, witness: Witness, alive: Callable[[], None]) -> Run | Failure:
    """`alive` is called after every frame."""
    sequence, rows, total = trial.sequence, [], 0.0
    _warm(trial.tracker)
    try:
        with witness.listening():
            if ":" in parsed(trial.tracker)[0]:
                load_class(trial.tracker)
    except InputError as error:
        return Failure(str(error))
    alive()
    try:
        pictures = islice(sequence.open(threads=1).read(), sequence.start, None)
        for row, seconds in contest(trial.tracker, trial.seed, pictures, sequence.first_box, witness.listening):
            rows.append((*row[:3], *(row.box or NO_BOX), row.confidence))
            total += seconds
            alive()
        sequence.check_length(int(rows[-1][0]) + 1 if rows else 0)
    except Crash as crash:
        return Failure(str(crash), traceback=_trace(crash.__cause__ or crash))
    except InputError as error:
        return Failure(str(error), of_the_data=True)
    return Run(np.array(rows), total, witness.files())
