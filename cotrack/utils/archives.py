"""Files that cotrack saves for itself: NumPy archives with a JSON header. Nothing in them is code."""

import json
import zipfile
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import numpy as np

from cotrack.errors import InputError
from cotrack.utils.outputs import write_atomically

LARGEST_CONTENT = 2 << 30
_DAMAGE = zipfile.BadZipFile, zlib.error, LookupError, ValueError, TypeError, EOFError, RecursionError, MemoryError


def save_archive(path: Path, kind: str, version: int, header: dict[str, Any], arrays: dict[str, Any]) -> None:
    """The old file stays whole until the new one is."""
    text = json.dumps({"format": f"cotrack {kind}", "version": version} | header)
    with write_atomically(path) as partial, partial.open("wb") as file:
        np.savez_compressed(file, header=np.frombuffer(text.encode(), np.uint8), **arrays)


@contextmanager
def opened_archive(path: Path, kind: str, version: int) -> Iterator[tuple[dict[str, Any], dict[str, np.ndarray]]]:
    """The header and the arrays. What goes wrong in making sense of them is reported as damage."""
    try:
        with zipfile.ZipFile(path) as archive:
            if sum(entry.file_size for entry in archive.infolist()) > LARGEST_CONTENT:
                raise InputError(f"{path} holds more than the limit of {LARGEST_CONTENT >> 30} GB")
        with np.load(path, allow_pickle=False) as content:
            header = json.loads(bytes(content["header"]))
            if header["format"] != f"cotrack {kind}":
                raise ValueError
            if header["version"] > version:
                raise InputError(f"{path} has format version {header['version']}, which needs a newer cotrack")
            yield header, {name: np.asarray(content[name]) for name in content if name != "header"}
    except InputError:
        raise
    except OSError as error:
        raise InputError(f"cannot read {path}: {error.strerror or error}") from None
    except _DAMAGE:
        raise InputError(f"{path} is not a cotrack {kind} file, or is damaged") from None
