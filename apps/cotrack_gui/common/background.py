"""Work off the window's thread."""

import functools
import os
import sys
import threading
import traceback
from collections.abc import Callable
from typing import Any

from qtpy.QtCore import QObject, Signal

from cotrack.errors import InputError
from cotrack.tracker.warm_up import compile_elsewhere
from cotrack_gui.common.messages import describe

_NICENESS = 5  # with every core busy, the window goes first


class Background(QObject):
    """Runs functions on threads of their own. Their results and errors arrive on the window's thread."""

    failed = Signal(str)
    _called = Signal(object)

    def __init__(self) -> None:
        super().__init__()
        self._called.connect(self._call)
        self._threads: list[threading.Thread] = []

    def start(
        self, work: Callable[[], Any], done: Callable[[Any], object] | None = None, essential: bool = False
    ) -> None:
        """The program does not exit before `essential` work has ended."""

        def guarded() -> None:
            if sys.platform == "linux":  # only there is it the thread's own
                os.nice(_NICENESS)
            try:
                result = work()
                if done:
                    self.later(lambda: done(result))
            except Exception as error:
                self.report(error)

        thread = threading.Thread(target=guarded, daemon=not essential)
        self._threads = [*filter(threading.Thread.is_alive, self._threads), thread]
        thread.start()

    def later(self, call: Callable[[], object]) -> None:
        self._called.emit(call)

    def report(self, error: Exception) -> None:
        if not isinstance(error, InputError | OSError):
            traceback.print_exception(error)
        self.failed.emit(describe(error))

    def wait(self, seconds: float) -> None:
        for thread in self._threads:
            thread.join(seconds)

    def _call(self, call: Callable[[], object]) -> None:
        call()


@functools.cache
def kernels_ready() -> threading.Event:
    """The first call starts compiling or loading them."""
    ready = threading.Event()

    def prepare() -> None:
        try:
            compile_elsewhere()
        finally:
            ready.set()

    threading.Thread(target=prepare, daemon=True).start()
    return ready
