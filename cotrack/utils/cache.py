"""Features on disk, found by the content of the file that they describe."""

import hashlib
import os
import sqlite3
from collections.abc import Iterator
from contextlib import closing, contextmanager, suppress
from pathlib import Path

import numpy as np
from numpy.typing import NDArray
from platformdirs import user_cache_path

Array = NDArray[np.generic]
_TABLES = """
    PRAGMA journal_mode = WAL;
    PRAGMA synchronous = OFF;
    CREATE TABLE IF NOT EXISTS arrays (key TEXT PRIMARY KEY, type TEXT, shape TEXT, data BLOB);
    CREATE TABLE IF NOT EXISTS digests (path BLOB PRIMARY KEY, stamp TEXT, digest TEXT);
"""


class Cache:
    """A cache that cannot be read or written costs time, and nothing else."""

    def __init__(self, database: sqlite3.Connection) -> None:
        self._database = database

    def digest(self, path: Path) -> str:
        """Of the file's content. A file that has not changed is not read again."""
        status, name = path.stat(), os.fsencode(path.absolute())
        stamp = f"{status.st_size} {status.st_mtime_ns} {status.st_ctime_ns} {status.st_ino}"
        if known := self._run("SELECT digest FROM digests WHERE path = ? AND stamp = ?", name, stamp):
            return str(known[0])
        with path.open("rb") as file:
            digest = hashlib.file_digest(file, "sha256").hexdigest()[:32]
        self._run("REPLACE INTO digests VALUES (?, ?, ?)", name, stamp, digest)
        return digest

    def get(self, key: str) -> Array | None:
        found = self._run("SELECT type, shape, data FROM arrays WHERE key = ?", key)
        return np.frombuffer(found[2], found[0]).reshape([int(side) for side in found[1].split()]) if found else None

    def put(self, key: str, array: Array) -> None:
        self._run(
            "REPLACE INTO arrays VALUES (?, ?, ?, ?)",
            key,
            array.dtype.str,
            " ".join(map(str, array.shape)),
            array.tobytes(),
        )

    def _run(self, statement: str, *values: object) -> sqlite3.Row | None:
        with suppress(sqlite3.Error):
            return self._database.execute(statement, values).fetchone()  # type: ignore[no-any-return]
        return None


@contextmanager
def open_cache() -> Iterator[Cache]:
    """In the folder that COTRACK_CACHE names, or else the user's cache folder."""
    folder = Path(os.environ.get("COTRACK_CACHE") or user_cache_path("cotrack"))
    try:
        folder.mkdir(parents=True, exist_ok=True)
        database = sqlite3.connect(folder / "features.sqlite", isolation_level=None)
        database.executescript(_TABLES)
    except OSError, sqlite3.Error:
        database = sqlite3.connect(":memory:")
    with closing(database):
        yield Cache(database)
