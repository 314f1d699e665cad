"""Ownership of the files in a directory whose file names cotrack chooses.

The digest of each generated file is recorded in a hidden subdirectory. Only a file that still has a recorded digest
may be replaced, so a command can be repeated without harming a user's own or edited file.
"""

import hashlib
import os
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path

from cotrack.errors import InputError
from cotrack.utils.outputs import write_atomically

_RECORD_DIRECTORY = ".cotrack-generated"


def check_replaceable(root: Path, paths: Iterable[Path]) -> None:
    """Raise if one of `paths`, which lie under `root`, exists and is not an unmodified generated file."""
    for path in paths:
        if path.exists() and not _is_generated(root, path):
            raise InputError(
                f"cannot write {path}: cotrack did not generate the existing file, or it was edited since; "
                "move it, or choose another output directory"
            )


def record_generated(root: Path, path: Path, content_path: Path | None = None) -> None:
    """Record that `path` is generated. `content_path` holds its content if it has not been renamed yet."""
    record_path = _get_record_path(root, path)
    record_path.parent.mkdir(exist_ok=True)
    with record_path.open("a") as file:  # appending keeps the old file replaceable if the rename fails
        file.write(_compute_digest(content_path or path) + "\n")


@contextmanager
def write_generated(root: Path, path: Path) -> Iterator[Path]:
    """`write_atomically` for a generated file under `root`."""
    check_replaceable(root, [path])
    path.parent.mkdir(parents=True, exist_ok=True)
    with write_atomically(path) as temporary_path:
        yield temporary_path
        record_generated(root, path, temporary_path)


def remove_generated(root: Path, path: Path) -> None:
    if _is_generated(root, path):
        path.unlink()


def _is_generated(root: Path, path: Path) -> bool:
    record_path = _get_record_path(root, path)
    return path.is_file() and record_path.is_file() and _compute_digest(path) in record_path.read_text().split()


def _get_record_path(root: Path, path: Path) -> Path:
    return root / _RECORD_DIRECTORY / hashlib.sha256(os.fsencode(path.relative_to(root).as_posix())).hexdigest()[:32]


def _compute_digest(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()
