"""The files that were last opened or saved. Stream URLs are not stored, since they may contain credentials."""

from pathlib import Path

from platformdirs import user_state_path
from qtpy.QtCore import QSettings

MAX_RECENT_FILES = 8


def _open_settings() -> QSettings:
    return QSettings(str(user_state_path("cotrack") / "viewer.ini"), QSettings.Format.IniFormat)


def list_recent_files() -> list[Path]:
    """Return those that still exist, the newest first."""
    uris = str(_open_settings().value("recent_files", "")).split()
    return [path for path in map(Path.from_uri, uris) if path.exists()]


def add_recent_file(path: Path) -> None:
    uris = dict.fromkeys(recent.absolute().as_uri() for recent in (path, *list_recent_files()))
    _open_settings().setValue("recent_files", " ".join(list(uris)[:MAX_RECENT_FILES]))
