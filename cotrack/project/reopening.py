"""Finding the source of a saved work again."""

from pathlib import Path

from cotrack.errors import InputError
from cotrack.passwords import HIDDEN
from cotrack.project.project import Project
from cotrack.video.fingerprint import Fingerprinter
from cotrack.video.frames import Source
from cotrack.video.sources import SourceName, open_source


def reopen(project: Project, name: SourceName | None = None) -> Source:
    """The source of a saved work, or `name` if it has moved."""
    name = project.source if name is None else name
    if name == project.source and (
        HIDDEN in project.source if "://" in project.source else not _exists(project.source)
    ):
        gone = "is a URL whose login, path and query are not saved" if "://" in project.source else "does not exist"
        raise InputError(
            f"{project.source} {gone}. Name the source again: cotrack track SOURCE --resume WORK --save WORK"
        )
    source = open_source(name, fps=project.fps)
    if fault := _mismatch(project, source):
        source.close()
        raise InputError(f"{source.name} {fault}")
    project.source = source.name
    project.calibration = project.calibration._replace(pixel_aspect=float(source.pixel_aspect))
    return source


def _exists(name: str) -> bool:
    return name.isdecimal() or Path(name).exists()


def _mismatch(project: Project, source: Source) -> str | None:
    if source.live:
        return "is live, so its frames are gone"
    if source.size != project.size:
        return "is {}x{}, but the work was done on {}x{}".format(*source.size, *project.size)
    if project.fingerprint and Fingerprinter(source).matches(project.fingerprint):
        return None
    if (count := source.count()) < project.tracks.stop:
        return f"has {count} frames, but the work was done on {project.tracks.stop} or more"
    return "is not the recording that the work was done on: its frames differ" if project.fingerprint else None
