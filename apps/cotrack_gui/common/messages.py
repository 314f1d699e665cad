"""Telling the user what went wrong, and asking."""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager

import av
from qtpy.QtCore import Qt
from qtpy.QtWidgets import QDialog, QDialogButtonBox, QFormLayout, QMessageBox, QWidget

from cotrack.errors import InputError, out_of_memory
from cotrack.evaluation.contestants import Crash
from cotrack.passwords import without_secrets


def describe(error: BaseException) -> str:
    return without_secrets(_cause(error))


def _cause(error: BaseException) -> str:
    if out_of_memory(error):
        return "There is not enough memory to go on. Your work can still be saved."
    if isinstance(error, InputError | Crash):
        return str(error)
    if isinstance(error, OSError):
        return f"{error.filename or 'A file'}: {error.strerror or error}"
    if isinstance(error, av.FFmpegError):
        return f"{error.filename or 'The video'} could not be read or written: {error.strerror}."
    detail = f" ({error})" if str(error) else ""
    return f"cotrack met an internal error{detail}. Your work can still be saved. The terminal has the traceback."


def tell(parent: QWidget, text: str) -> None:
    """A message box that does not stop the program. A repeating fault does not stack up boxes."""
    if any(box.isVisible() and box.text() == text for box in parent.findChildren(QMessageBox)):
        return
    box = QMessageBox(QMessageBox.Icon.Warning, "cotrack", text, QMessageBox.StandardButton.Ok, parent)
    box.setTextFormat(Qt.TextFormat.PlainText)
    box.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
    box.open()


@contextmanager
def form(parent: QWidget, title: str, rows: Iterable[tuple[str, QWidget]]) -> Iterator[bool]:
    """Asks, and gives whether the user has accepted. The widgets can be read until the block ends."""
    dialog, buttons = (
        QDialog(parent),
        QDialogButtonBox(QDialogButtonBox.StandardButton.Ok | QDialogButtonBox.StandardButton.Cancel),
    )
    dialog.setWindowTitle(f"cotrack: {title}")
    buttons.accepted.connect(dialog.accept)
    buttons.rejected.connect(dialog.reject)
    layout = QFormLayout(dialog)
    for label, widget in (*rows, ("", buttons)):
        layout.addRow(label, widget)
    yield bool(dialog.exec())
