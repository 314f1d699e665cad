"""Saving a work as it goes, and when something has gone wrong."""

import tempfile
import time
from contextlib import suppress
from pathlib import Path

from cotrack.errors import InputError
from cotrack.project.project import Project
from cotrack.project.workfile import SUFFIX, save_project
from cotrack.video.fingerprint import Fingerprinter
from cotrack.video.frames import Source

CHECKPOINT_SECONDS = 5.0
_SHARE_OF_THE_TIME = 0.05  # the most that checkpoints may take, so those of a huge work come less often


class Saver:
    """Saves work together with the fingerprint of its `source`."""

    def __init__(self, source: Source | None, origin: str | None = None) -> None:
        self._origin = origin
        self._fingerprinter = Fingerprinter(source) if source and not source.live else None
        self._due = time.monotonic() + CHECKPOINT_SECONDS

    def save(self, project: Project, path: Path) -> None:
        if self._fingerprinter:
            with suppress(InputError):  # the rows are worth keeping even if the source has gone
                known = self._fingerprinter.covering(project.extent)
                project.fingerprint = max(known, project.fingerprint or known)
        started = time.monotonic()
        save_project(project, path, self._origin)
        self._due = time.monotonic() + max(CHECKPOINT_SECONDS, (time.monotonic() - started) / _SHARE_OF_THE_TIME)

    def checkpoint(self, project: Project, path: Path) -> None:
        """Save if it is time to, so that even a power cut costs little."""
        if time.monotonic() >= self._due and project.tracks:
            self.save(project, path)

    def rescue(self, project: Project, beside: Path | None = None) -> Path | None:
        """Save under a new name: beside that file if possible, or else in the temporary folder."""
        for place in (*([beside] if beside else []), Path(tempfile.gettempdir()) / "cotrack"):
            with suppress(OSError):
                self.save(project, path := unused_name(place, SUFFIX))
                return path
        return None


def unused_name(beside: Path, suffix: str) -> Path:
    """A new, empty file."""
    prefix = f"{beside.stem[:40]}-rescued-"
    with tempfile.NamedTemporaryFile(dir=beside.parent, prefix=prefix, suffix=suffix, delete=False) as file:
        return Path(file.name)
