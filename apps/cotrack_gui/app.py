"""Starting Qt, without letting it abort the program."""

import os
import signal
import subprocess
import sys
import traceback
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from types import TracebackType
from typing import Any

from qtpy import QT5
from qtpy.QtCore import Qt, QTimer
from qtpy.QtWidgets import QApplication, QWidget

from cotrack.errors import InputError
from cotrack.signals import ending_signals
from cotrack_gui.common.messages import describe, tell
from cotrack_gui.common.theme import apply_theme

_PROBE = "from qtpy.QtGui import QGuiApplication; QGuiApplication([])"


def show_viewer(source: str | None, preset: str, size: tuple[int, int] | None = None, fps: float | None = None) -> None:
    from cotrack_gui.viewer.viewer import Viewer  # neither window waits for the other's imports

    def make() -> QWidget:
        viewer = Viewer(preset)
        QTimer.singleShot(0, lambda: viewer.start(source, size, fps))
        return viewer

    run(make)


def show_search(*arguments: Any) -> None:
    from cotrack_gui.search.window import SearchWindow

    run(lambda: SearchWindow(*arguments))


def start_qt() -> QApplication:
    # The opencv-python wheel points Qt at plugins of its own, which PyQt's Qt cannot load.
    for name in ("QT_QPA_PLATFORM_PLUGIN_PATH", "QT_QPA_FONTDIR"):
        if "cv2" in os.environ.get(name, ""):
            del os.environ[name]
    os.environ.setdefault("RESOURCE_NAME", "cotrack")  # spares Qt reading its arguments, which some PyQt5s free
    # Qt aborts when it cannot reach the display, so a spare process tries first.
    probe = subprocess.run([sys.executable, "-P", "-c", _PROBE], capture_output=True, text=True, errors="replace")
    if probe.returncode:
        raise InputError(f"cannot open a window ({probe.stderr.strip().partition(chr(10))[0]}); see docs/viewer.md")
    if QT5:  # always enabled in Qt 6
        QApplication.setAttribute(Qt.ApplicationAttribute.AA_EnableHighDpiScaling)
    QApplication.setHighDpiScaleFactorRoundingPolicy(Qt.HighDpiScaleFactorRoundingPolicy.PassThrough)
    sys.setswitchinterval(0.001)  # painting takes the GIL back many times a frame
    application = QApplication(["cotrack"])
    apply_theme(application)
    return application


def run(make_window: Callable[[], QWidget]) -> None:
    """The window must have `end`, which closes it without asking and says where it put unsaved work."""
    application = start_qt()
    window = make_window()
    report_errors_in(window)
    signal.signal(signal.SIGINT, lambda *_: window.close())

    def end(*_: object) -> None:
        for number in ending_signals():  # shells and supervisors repeat them
            signal.signal(number, signal.SIG_IGN)
        try:
            kept: Path | None = window.end()  # type: ignore[attr-defined]
            with suppress(OSError):  # the terminal may have been closed
                sys.stderr.write(f"Unsaved work is kept in {kept}\n" if kept else "")
        finally:
            application.exit()

    for number in ending_signals():
        signal.signal(number, end)
    pulse = QTimer(window)  # Python notices a signal only while it runs
    pulse.timeout.connect(lambda: None)
    pulse.start(200)
    window.show()
    application.exec()


def report_errors_in(window: QWidget) -> None:
    """By default, PyQt aborts on an exception in a slot, and the work with it."""

    def report(kind: type[BaseException], error: BaseException, trace: TracebackType | None) -> None:
        traceback.print_exception(kind, error, trace)
        tell(window, describe(error))

    sys.excepthook = report
