"""Text files that may be bare rows of numbers, as benchmarks and detectors write them."""

import re
from contextlib import suppress
from functools import cached_property
from itertools import takewhile
from pathlib import Path

import numpy as np

from cotrack.formats.columns import Column
from cotrack.formats.tables import find_header_names
from cotrack.formats.text import read_text
from cotrack.tracks import Table

_BOX_COLUMNS = {"x", "y", "w", "h"}
_NUMERIC = re.compile(r"m?[+-]?([\d.]+(e[+-]?\d+)?|nan|inf)")
_COLUMN_NAMES = {"x", "y", "w", "h", "x1", "xmin", "cx", "left", "top", "width", "height", "bb_left"}
_SEPARATORS = str.maketrans(',;\t"', "    ")


class NumberFile:
    def __init__(self, path: Path) -> None:
        self.path, self.text = path, read_text(path)
        self.has_header = any(_is_header(columns) for _, _, columns in find_header_names(self.text[:20_000]))

    @cached_property
    def lines(self) -> list[str]:
        text = self.text
        # Semicolons or tabs beside commas mean that the commas are decimal.
        marked = (line for line in text[:8000].splitlines() if ";" in line or "\t" in line)
        if any(re.search(r"\d,\d", line) and re.search(r"\d\s*[;\t]\s*-?\d", line) for line in marked):
            text = re.sub(r"(?<=\d)\.(?=\d{3}\b)", "", text).replace(",", ".")
        lines = text.translate(_SEPARATORS).rstrip().splitlines()
        titles = len(list(takewhile(_is_title, lines)))
        if titles < len(lines):
            lines[:titles] = [""] * titles
        return lines

    @cached_property
    def table(self) -> Table | None:
        """All the numbers, if every row has as many."""
        with suppress(ValueError):
            if self.lines and not np.isinf(rows := np.loadtxt(self.lines, ndmin=2, comments=None)).any():
                return rows
        return None


def are_rectangles(rows: Table) -> bool:
    """Whether each row's four corners have diagonals that are equal and bisect each other. NaN rows pass."""
    a, b, c, d = rows.reshape(-1, 4, 2).transpose(1, 0, 2)
    first, second, gap = (np.hypot(*line.T) for line in (c - a, d - b, a + c - b - d))
    return not (np.maximum(gap, abs(first - second)) > 0.05 * first + 2).any()


def _is_header(columns: list[Column]) -> bool:
    """MOTChallenge's column names do not count: their order is fixed, and their x and y are world coordinates."""
    names = {column.name for column in columns}
    return "bb_left" not in names and len(names & _BOX_COLUMNS) >= (1 if "frame" in names else 4)


def _is_title(line: str) -> bool:
    """A header is no title if it may name columns in another order than they are read."""
    words = line.lower().split()
    if words[2:6] == ["bb_left", "bb_top", "bb_width", "bb_height"]:
        return True
    numeric = [bool(_NUMERIC.fullmatch(word)) for word in words]
    return not any(numeric[:1]) and sum(numeric) < 2 and not _COLUMN_NAMES.intersection(words)
