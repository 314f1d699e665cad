"""Writing files without losing any."""

import mimetypes
import os
import shutil
from collections.abc import Iterable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from itertools import count
from pathlib import Path

import cv2
import filelock

from cotrack.errors import InputError
from cotrack.pixels import Image
from cotrack.utils.paths import IMAGE_SUFFIXES

# Names that promise a format. Any other, such as NAME.dat, promises none.
_FORMAT_SUFFIXES = {
    suffix
    for suffix, kind in mimetypes.MimeTypes().types_map[True].items()
    if kind not in ("text/plain", "application/octet-stream")
}
_FORMAT_SUFFIXES |= {".cotrack", ".db", ".feather", ".gz", ".jsonl", ".m4v", ".mat", ".mkv", ".ndjson", ".npy", ".npz"}
_FORMAT_SUFFIXES |= {
    ".ods",
    ".parquet",
    ".pickle",
    ".pkl",
    ".sqlite",
    ".tar",
    ".toml",
    ".tsv",
    ".xlsx",
    ".yaml",
    ".yml",
}
ARCHIVE = "a NumPy archive", ".cotrack", ".npz", ".zip"
PICTURE_SUFFIXES = ".png", ".jpg", ".jpeg", ".bmp", ".tif", ".tiff"


def check_name(path: Path | None, content: str, *suffixes: str) -> None:
    """Refuse a name that says another format than `content`, which these suffixes stand for."""
    if path and path.suffix.lower() in (_FORMAT_SUFFIXES | IMAGE_SUFFIXES) - set(suffixes):
        raise InputError(
            f"cannot write {path}: it would hold {content}, not {path.suffix}; end its name in {suffixes[0]}"
        )


def check_suffix(path: Path | None, suffixes: tuple[str, ...]) -> None:
    """For outputs whose format follows from their name."""
    if path and path.suffix.lower() not in suffixes:
        raise InputError(f"cannot write {path}: its name must end in {', '.join(suffixes)}")


@contextmanager
def lock_outputs(outputs: Iterable[Path | None], inputs: Iterable[Path | None] = ()) -> Iterator[None]:
    """`check_outputs`, and keep other runs from writing to them meanwhile."""
    check_outputs(outputs := list(outputs), inputs)
    with ExitStack() as stack:
        for path in filter(None, outputs):
            if path.is_file() or not path.exists():
                stack.enter_context(_locked(path))
        yield


@contextmanager
def _locked(path: Path) -> Iterator[None]:
    """The system frees the lock when the process ends, however it ends."""
    marker = path.resolve().with_name(f".{path.resolve().name[-60:]}.lock")
    lock = filelock.FileLock(marker, blocking=False, thread_local=False)
    try:
        lock.acquire()
    except filelock.Timeout:
        raise InputError(f"cannot write {path}: another run of cotrack is writing it") from None
    try:
        yield
    finally:
        with suppress(OSError):
            marker.unlink()
        lock.release()


def _same(first: Path, second: Path) -> bool:
    return first.resolve() == second.resolve() or (first.exists() and second.exists() and first.samefile(second))


def check_outputs(outputs: Iterable[Path | None], inputs: Iterable[Path | None] = ()) -> None:
    """Refuse, before any work, outputs that cannot be written or that would replace an input or each other."""
    read, written = [path for path in inputs if path], list[Path]()
    for path in filter(None, outputs):
        try:
            fault = _fault(path, read, written)
        except OSError as error:
            fault = str(error.strerror)
        if fault:
            raise InputError(f"cannot write {path}: {fault}")
        written.append(path)


def _fault(path: Path, read: list[Path], written: list[Path]) -> str | None:
    folder = path.resolve().parent
    if path.is_dir():
        return "it is a folder"
    if not folder.is_dir():
        return f"the folder {path.parent} does not exist"
    if any(_same(path, other) for other in read):
        return "it is also an input"
    if path.suffix.lower() in IMAGE_SUFFIXES and any(_same(folder, other) for other in read):
        return "it would become one of the input folder's frames"
    if path.exists() and not path.is_file():
        return None
    if any(_same(path, other) for other in written):
        return "it is named for two outputs"
    if path.exists() and not os.access(path, os.W_OK):
        return "it is read-only"
    probe = _beside(path.resolve())
    probe.touch()
    probe.unlink()
    return None


def _beside(path: Path) -> Path:
    return path.with_name(f".{path.stem[:40]}.{os.getpid()}.part{path.suffix}")


@contextmanager
def write_atomically(path: Path) -> Iterator[Path]:
    """A path to write to, which takes the place of `path` only once it is complete."""
    if path.exists() and not path.is_file():  # a pipe or a device cannot be replaced
        yield path
        return
    path = path.resolve()
    partial = _beside(path)
    try:
        yield partial
        with partial.open("rb+") as file:
            os.fsync(file.fileno())
        if path.exists():
            shutil.copymode(path, partial)
        _replace_file(partial, path)
    except OSError as error:
        raise OSError(error.errno, error.strerror, str(path)) from None
    finally:
        partial.unlink(missing_ok=True)


def _replace_file(finished_path: Path, path: Path) -> None:
    """On Windows, a file that another program has open cannot be replaced. The new one then gets another name."""
    try:
        finished_path.replace(path)
    except OSError as error:
        candidates = (path.with_stem(f"{path.stem}-new{number}") for number in count(1))
        finished_path.rename(kept_path := next(one for one in candidates if not one.exists()))
        raise OSError(error.errno, f"{error.strerror}; the finished output is kept as {kept_path}") from None


def write_image(path: Path, image: Image) -> None:
    check_suffix(path, PICTURE_SUFFIXES)
    with write_atomically(path) as partial:
        partial.write_bytes(cv2.imencode(path.suffix, image)[1].tobytes())
