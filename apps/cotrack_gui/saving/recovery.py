"""Unsaved work that outlives a crash: it is kept in the user's state folder until its window closes in good order."""

import threading
import time
import uuid
from contextlib import suppress
from pathlib import Path

import filelock
from platformdirs import user_state_path
from qtpy.QtWidgets import QMessageBox, QWidget

from cotrack.project.saving import Saver
from cotrack.project.workfile import SUFFIX
from cotrack_gui.sessions.session import Session

LOOK_EVERY = 1.0  # seconds
_SHARE_OF_THE_TIME = 0.1  # the most that saving may take


def _folder() -> Path:
    return user_state_path("cotrack") / "unsaved"


def _lock(file: Path) -> filelock.BaseFileLock:
    """The system frees it when the process ends, however it ends."""
    return filelock.FileLock(file.with_suffix(".lock"), blocking=False, thread_local=False)


def _remove(file: Path) -> None:
    for path in (file, file.with_suffix(".lock")):
        with suppress(OSError):
            path.unlink()


def abandoned() -> list[Path]:
    """The newest first."""
    found = []
    for file in _folder().glob(f"[!.]*{SUFFIX}"):
        with suppress(filelock.Timeout, OSError), _lock(file):
            found.append((file.stat().st_mtime, file))
    return [file for _, file in sorted(found, reverse=True)]


def is_abandoned(file: Path | None) -> bool:
    return bool(file and file.parent == _folder())


def offer(parent: QWidget) -> Path | None:
    """The work that the user wants back, if any."""
    buttons = QMessageBox.StandardButton
    for file in abandoned():
        when = time.strftime("%d %B at %H:%M", time.localtime(file.stat().st_mtime))
        text = f"cotrack ended on {when} with unsaved work on “{file.stem.rpartition('-')[0]}”. Open it?"
        answer = QMessageBox.question(
            parent, "cotrack", text, buttons.Open | buttons.Discard | buttons.Ignore, buttons.Open
        )
        if answer == buttons.Open:
            return file
        if answer == buttons.Discard:
            _remove(file)
    return None


class Keeper:
    """Saves a session's work whenever it has changed. `file` is where it was recovered from, if it was."""

    def __init__(self, session: Session, file: Path | None) -> None:
        name = "".join(filter(lambda letter: letter.isalnum() or letter in " ._", Path(session.source.name).name))
        self._file = file or _folder() / f"{name[:60].lstrip('.')}-{uuid.uuid4().hex[:8]}{SUFFIX}"
        self._session, self._lock, self._ended, self._saving = (
            session,
            _lock(self._file),
            threading.Event(),
            threading.Lock(),
        )
        session.start(self._keep)

    def discard(self) -> None:
        """The work has been saved, or given up."""

        def remove() -> None:
            with self._saving:
                self._lock.release(force=True)
                _remove(self._file)

        self._ended.set()
        self._session.start(remove, essential=True)

    def _keep(self) -> None:
        session, saver, pause = self._session, Saver(self._session.source), 0.0
        kept: object = None
        while not self._ended.wait(pause):
            started, project = time.monotonic(), session.project
            state = project, dict(project.tracks.versions), dict(project.tracks.about)
            with self._saving:
                if not session.unsaved:
                    self._file.unlink(missing_ok=True)
                    kept = None
                elif not self._ended.is_set() and not _same(state, kept):
                    _folder().mkdir(parents=True, exist_ok=True)
                    self._lock.acquire()
                    saver.save(session.copy_project(), self._file)
                    kept = state
            pause = max(LOOK_EVERY, (time.monotonic() - started) / _SHARE_OF_THE_TIME)


def _same(state: tuple[object, ...], kept: object) -> bool:
    return isinstance(kept, tuple) and state[0] is kept[0] and state[1:] == kept[1:]
