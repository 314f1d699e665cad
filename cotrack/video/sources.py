"""One way to open anything that has frames."""

import math
from collections.abc import Iterable
from numbers import Integral
from os import PathLike
from pathlib import Path

from cotrack.errors import InputError
from cotrack.passwords import public_name
from cotrack.pixels import Frame
from cotrack.utils.paths import FileName
from cotrack.video.arrays import Arrays
from cotrack.video.cameras import open_camera
from cotrack.video.files import VideoFile
from cotrack.video.frames import Retimed, Source
from cotrack.video.images import Images
from cotrack.video.live import RECONNECT
from cotrack.video.stacks import is_tiff
from cotrack.video.streams import connect, is_live, open_stream

SourceName = FileName | int | Iterable[Frame]
# For telling videos from other files in a folder. A file that is named outright may have any suffix.
VIDEO_FILE_SUFFIXES = {
    ".3gp",
    ".avi",
    ".flv",
    ".gif",
    ".m2ts",
    ".m4v",
    ".mkv",
    ".mov",
    ".mp4",
    ".mpeg",
    ".mpg",
    ".mts",
    ".ogv",
    ".ts",
    ".webm",
    ".wmv",
}


def may_be_live(name: SourceName) -> bool:
    if not isinstance(name, str | PathLike):
        return isinstance(name, Integral)
    path = Path(str(name))
    return not (path.is_file() or path.is_dir()) and (path.exists() or "://" in str(name) or str(name).isdecimal())


def open_source(
    name: SourceName, size: tuple[int, int] | None = None, fps: float | None = None, reconnect: float = RECONNECT
) -> Source:
    """Open a video file, a TIFF stack, a folder of images, a camera (`0`, `/dev/video2`), a stream's URL, or arrays.

    Args:
        size: the width and height to ask of a camera.
        fps: the rate to ask of a camera, or the rate at which any other source's frames were really taken.
        reconnect: for how many seconds a camera or a stream that has broken off is tried again.
    """
    if fps is not None and not 0 < fps < math.inf:
        raise InputError(f"fps must be a positive number, not {fps!r}")
    if not reconnect >= 0:
        raise InputError(f"reconnect must be a number of seconds from 0 up, not {reconnect!r}")
    given = Arrays(name) if isinstance(name, Iterable) and not isinstance(name, str) else None
    text = given.name if given else str(name)
    numbered = isinstance(name, int) or (text.isdecimal() and not Path(text).exists())
    if numbered or text.startswith(("/dev/video", "/dev/v4l/")):
        return open_camera(text, size, fps, reconnect)
    if size:
        raise InputError(f"a size can be set only for a camera, not for {public_name(text)}")
    source = given or _opened(text, Path(text).absolute(), reconnect)
    return Retimed(source, fps) if fps else source


def rate_notice(source: Source) -> str | None:
    """What the user should be told, if the times rest on a guess."""
    guess = f"{source.name} stores no frame rate, so its times assume {source.rate:g} frames a second"
    return guess if source.rate_assumed else None


def _opened(text: str, path: Path, reconnect: float) -> Source:
    if "://" not in text:
        if not path.exists():
            raise InputError(f"{text} does not exist")
        if path.is_dir() or (path.is_file() and is_tiff(path)):
            return Images(path)
        if not path.is_file():
            return open_stream(text, connect(str(path)), reconnect)
        return VideoFile(str(path))
    connection = connect(text)
    if is_live(connection.container):
        return open_stream(text, connection, reconnect)
    connection.close()
    return VideoFile(text)  # a recording behind a URL must not lose frames
