"""Unbuffered output of the formats that have one line per row."""

import sys
from collections.abc import Callable, Iterable
from contextlib import suppress
from io import FileIO
from itertools import batched
from pathlib import Path
from typing import NamedTuple

from cotrack.tracks import Row

_BATCH_ROWS = 64


class LineFormat(NamedTuple):
    format_row: Callable[[Row], str]
    header: str = ""
    write_sidecar: Callable[[], None] = lambda: None  # to call once the file has its final name


class RowWriter:
    """Writes to `path`, or to standard output if that is None. The file is not opened before the first row."""

    def __init__(self, path: Path | None, line_format: LineFormat) -> None:
        self._path, self._format_row, self._header = path, line_format.format_row, line_format.header
        self._file: FileIO | None = None
        self._byte_count = 0
        self.last_frame: int | None = None

    def write(self, rows: Iterable[Row]) -> None:
        for batch in batched(rows, _BATCH_ROWS, strict=False):
            text, self._header = self._header + "".join(map(self._format_row, batch)), ""
            if self._path:
                self._append_bytes(self._path, text.encode())
            else:
                sys.stdout.write(text)
                sys.stdout.flush()
            self.last_frame = batch[-1].frame

    def close(self) -> None:
        if self._file:
            self._file.close()

    def _append_bytes(self, path: Path, data: bytes) -> None:
        try:
            self._file = self._file or FileIO(path, "w")
            written_count = 0
            while written_count < len(data):
                written_count += self._file.write(data[written_count:])
        except OSError as error:
            if self._file:
                with suppress(OSError):
                    self._file.truncate(self._byte_count)  # a partial row would be read as a wrong box
            raise OSError(error.errno, error.strerror, str(path)) from None
        self._byte_count += len(data)
