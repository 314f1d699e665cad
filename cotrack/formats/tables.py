"""CSV files as people type them and spreadsheets save them."""

import csv
import math
import re
from collections.abc import Callable, Collection, Iterator, Sequence
from contextlib import suppress
from functools import cached_property
from io import StringIO
from itertools import compress, repeat
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from cotrack.box import Box
from cotrack.errors import InputError
from cotrack.formats.columns import CENTER, FAR_EDGE, FRACTION_SCALES, UNIT_SCALES, Column, parse_header
from cotrack.formats.text import read_text
from cotrack.tracks import Table

_SEPARATORS = ",;\t| "
_HEADER_WITHIN = 50  # lines
_ID = re.compile(
    r"(track(er|let)?|obj(ect)?|target|instance|identity|individual|particle)[ _.-]?(id|no\.?|nr|num(ber)?|#)?"
)
# Columns that may tell objects apart, but are not known to.
_MAYBE_ID = re.compile(
    r"(?!(key)?frame|image|img|row|line)(.*[ _.-](id|no|nr|number)|[a-z]{0,9}(?<!val)(?<!gr)id"
    r"|.*name|label|class|category|animal|person|player|subject|marker)"
)
_EMPTY = {"", "nan", "na", "n/a", "#n/a", "null", "none", "-"}
_NUMBER = re.compile(r"[+-]?(\d+\.?\d*|\.\d+)(e[+-]?\d+)?", re.IGNORECASE)
_PLAIN = re.compile(r"[-0-9.]*")
_BARE = re.compile(r"[-0-9.,\n]*")
_GROUPED = re.compile(r"[+-]?[1-9]\d{0,2}([.,])\d{3}")  # 1,234 or 1.234


class Sheet:
    """The rows below the first line that names all the `required` columns, in any order and letter case.

    `frame_size` allows coordinates in percent or fractions of it.

    Attributes:
        columns: the text of each wanted column that the file has.
        lines: each row's line in the file.
    """

    def __init__(
        self,
        path: Path,
        required: Sequence[str],
        optional: Collection[str] = (),
        text: str | None = None,
        frame_size: tuple[int, int] | None = None,
    ) -> None:
        self.path, self._frame_size = path, frame_size
        text = read_text(path) if text is None else text
        header_line, self._separator, self._header = self._find_header(text, required)
        names, self._header_line = [column.name for column in self._header], header_line
        self.units = dict(self._header)
        wanted = {name: index for index, name in enumerate(names) if name in required or name in optional}
        if twice := [name for name in wanted if names.count(name) > 1]:
            raise self.error(header_line, f"there are two columns named {twice[0]}")
        self.lines, cells = self._cells(text, header_line, names, 1 + max(wanted[name] for name in required))

        def column(index: int) -> list[str]:
            return list(map(str.strip, cells[index :: len(names)]))

        self.columns = {name: column(index) for name, index in wanted.items()}
        self._id_column = "id"
        if "id" in optional:
            others = {
                name: column(at) for at, name in enumerate(names) if _ID.fullmatch(name) or _MAYBE_ID.fullmatch(name)
            }
            self._find_ids(header_line, {name: own for name, own in others.items() if any(own)})
        self.has_ids = any(self.columns.get(self._id_column, ()))

    def _cells(self, text: str, header_line: int, names: list[str], least_cells: int) -> tuple[list[int], list[str]]:
        """Each row's line, and all their cells."""
        body = "".join(text.split("\n", header_line)[header_line:]).rstrip("\n")
        rows = body.split("\n")
        bare = self._separator == "," and _BARE.fullmatch(body) and "\n," not in f"\n{body}"  # as a program writes it
        if bare and set(map(str.count, rows, repeat(","))) == {len(names) - 1}:
            return list(range(header_line + 1, header_line + 1 + len(rows))), body.replace("\n", ",").split(",")
        lines, cells = list[int](), list[str]()
        for line, row in self._records(text, header_line, least_cells):
            if len(row) != len(names) or not row[0].isdecimal():
                row = [cell.strip() for cell in row]
                if not any(row) or (row[0].startswith("#") and not any(row[1:])) or self._repeats_header(row):
                    continue
                if any(row[len(names) :]):
                    raise self.error(line, f"it has more cells than the header's {len(names)}; is a comma unquoted?")
                row = (row + [""] * len(names))[: len(names)]
            cells += row
            lines.append(line)
        return lines, cells

    def _repeats_header(self, row: list[str]) -> bool:
        return not any(map(_NUMBER.fullmatch, row)) and parse_header(row) == self._header

    def _records(self, text: str, header_line: int, least_cells: int) -> Iterator[tuple[int, list[str]]]:
        """Each row with its first line. A quoted note may take several lines, but must not take in other rows."""
        lines, done = [*StringIO(text.rstrip("\n") + "\n").readlines()[header_line:], "\n"], 0
        reader = csv.reader(lines, delimiter=self._separator, skipinitialspace=True)
        stray = 'a quote (") opens a cell that runs on through the rows below; remove it, or close it'
        try:
            for row in reader:
                if reader.line_num > done + 1:
                    rows = sum(line.count(self._separator) >= least_cells - 1 for line in lines[done : reader.line_num])
                    if rows > 1 or reader.line_num == len(lines):
                        raise self.error(header_line + done + 1, stray)
                yield header_line + done + 1, row
                done = reader.line_num
        except csv.Error as error:
            raise self.error(header_line + done + 1, stray if reader.line_num > done + 1 else str(error)) from None

    def _find_ids(self, header_line: int, columns: dict[str, list[str]]) -> None:
        """Two objects must never pass for one because their column has another name."""
        ids = [name for name in columns if name == "id" or _ID.fullmatch(name)]
        if unlike := [name for name in ids if columns[name] != columns[ids[0]]]:
            raise self.error(
                header_line, f"both {ids[0]} and {unlike[0]} may be the targets' ids; remove or rename one"
            )
        varied = [name for name in ids or columns if len(set(columns[name]) - {""}) > 1]
        if ids and (varied or "id" in ids or "".join(columns[ids[0]]).isdecimal()):
            self._id_column, self.columns[ids[0]] = ids[0], columns[ids[0]]
        elif varied and not any(self.columns.get("name", ())):
            cause = f"the column {varied[0]} may tell several objects apart; add a column id with each one's number"
            raise self.error(header_line, cause)

    def error(self, line: int, cause: str) -> InputError:
        return InputError(f"{self.path}, line {line}: {cause}")

    def refuse(self, wrong: NDArray[np.bool_] | np.bool_, cause: Callable[[int], str]) -> None:
        """Raise for the first wrong row, if there is one. `cause` is given its index."""
        if wrong.any():
            raise self.error(self.lines[row := int(wrong.argmax())], cause(row))

    def numbers(self, column: str) -> Table:
        """Return the values in pixels, seconds, or frames from 0, with NaN for an empty cell."""
        values, scales = self._parse_numbers(column), UNIT_SCALES.get(column)
        if scales is None:
            return values
        for unit in self.units[column]:
            if unit not in scales:
                accepted = ", ".join(name for name in scales if name != FAR_EDGE)
                raise self.error(self._header_line, f"{column} has the unit {unit!r}; expected one of {accepted}")
            values = values * scales[unit] - (unit == "1-based")
        if column in Box._fields and (unit := next(filter(FRACTION_SCALES.get, self.units[column]), "")):
            if self._frame_size is None:
                cause = f"{column} has the unit {unit!r}, but the frame size is unknown here; convert it to pixels"
                raise self.error(self._header_line, cause)
            values = values * self._frame_size[column in ("y", "h")]
        return values

    def _parse_numbers(self, column: str) -> Table:
        cells = self.columns[column]
        # Between commas, a point can only be decimal unless some cell holds a comma.
        if self._separator == "," and not self._holds_commas and _PLAIN.fullmatch("".join(cells)):
            with suppress(ValueError):
                values = np.fromiter(map(float, [cell or "nan" for cell in cells] if "" in cells else cells), float)
                if not np.isinf(values).any():
                    return values
        return np.array([self._number(text, line, column) for text, line in zip(cells, self.lines, strict=True)])

    def whole_numbers(self, column: str, least: int) -> list[int]:
        values, cells = self.numbers(column), self.columns[column]
        if not "".join(cells).isdecimal():
            grouped = np.array([bool(_GROUPED.fullmatch(text)) for text in cells], bool)
            self.refuse(
                grouped & (values < 1000), lambda row: f"{column} is {cells[row]!r}; write it without a separator"
            )
        self.refuse(
            ~(values >= least) | (values != np.floor(values)),
            lambda row: f"{column} is {cells[row]!r}, but must be a whole number from {least} up",
        )
        return list(map(int, values.tolist()))

    def rows_by_target(self, least: int) -> dict[int, dict[int, int]]:
        """The index of the row for each id and frame. A file without ids holds one target, numbered `least`."""
        frames, found = self.whole_numbers("frame", 0), dict[int, dict[int, int]]()
        for row, (frame, target) in enumerate(zip(frames, self.targets(least), strict=True)):
            if found.setdefault(target, {}).setdefault(frame, row) != row:
                raise self.error(self.lines[row], f"frame {frame} has a row already")
        return dict(sorted(found.items()))

    def targets(self, least: int) -> list[int]:
        return self.whole_numbers(self._id_column, least) if self.has_ids else [least] * len(self.lines)

    def boxes(self) -> Table:
        """Return x, y, w, h from corner, centre or size columns, which must be all empty or all filled."""
        boxes = np.column_stack([self.numbers(column) for column in Box._fields])
        empty = np.isnan(boxes)
        self.refuse(
            empty.any(1) & ~empty.all(1), lambda row: f"the box has no {', '.join(compress(Box._fields, empty[row]))}"
        )
        for axis, (position, extent) in enumerate((("x", "w"), ("y", "h"))):
            is_center, is_edge = CENTER in self.units[position], FAR_EDGE in self.units[extent]
            if is_edge:
                boxes[:, axis + 2] = (boxes[:, axis + 2] - boxes[:, axis]) * (2 if is_center else 1)
            if is_center:
                boxes[:, axis] -= boxes[:, axis + 2] / 2
        return boxes

    def _number(self, text: str, line: int, column: str) -> float:
        if text.lower() in _EMPTY:
            return math.nan
        plain = re.sub(r"(?<=\d)[\s'\u2019](?=\d{3}\b)", "", text).replace("\u2212", "-")
        if "," in plain and "." in plain:
            plain = plain.replace("," if plain.index(",") < plain.index(".") else ".", "")
        elif grouped := _GROUPED.fullmatch(plain):
            mark = grouped[1]
            if not self._decimal_marks and (mark == ",") != (self._separator == ";"):
                hint = f"write {text}0 or {text.replace(mark, '')}"
                raise self.error(line, f"{column} is {text!r}, which could be a fraction or thousands; {hint}")
            if self._decimal_marks and mark not in self._decimal_marks:
                plain = plain.replace(mark, "")
        plain = plain.replace(",", ".")
        if not _NUMBER.fullmatch(plain) or not math.isfinite(float(plain)):
            raise self.error(line, f"{column} is {text!r}, which is not a number")
        return float(plain)

    @cached_property
    def _holds_commas(self) -> bool:
        return any("," in "".join(cells) for cells in self.columns.values())

    @cached_property
    def _decimal_marks(self) -> set[str]:
        """Those that the file's unambiguous numbers use, which settle a cell like 1,234."""
        cells = (cell for column in self.columns.values() for cell in column if not _GROUPED.fullmatch(cell))
        return {found[1] for cell in cells if (found := re.search(r"([.,])\d+$", cell))}

    def _find_header(self, text: str, required: Sequence[str]) -> tuple[int, str, list[Column]]:
        missing = list(required)
        for number, separator, columns in find_header_names(text):
            names = [column.name for column in columns]
            absent = [name for name in required if name not in names]
            # Words of a title are not a header: one split by spaces holds nothing else.
            if not absent and (separator != " " or len(names) <= len(required) + 3) and "," not in "".join(names):
                return number, separator, columns
            missing = min(missing, absent or missing, key=len)
        lacks = f" (it lacks {', '.join(missing)})" if len(missing) < len(required) else ""
        raise InputError(f"{self.path} has no header line with the columns {','.join(required)}{lacks}")


def find_header_names(text: str) -> Iterator[tuple[int, str, list[Column]]]:
    """Yield the line number, separator and columns of each way to read one of the first lines as a header."""
    for number, line in enumerate(text.split("\n", _HEADER_WITHIN)[:_HEADER_WITHIN], 1):
        for separator in _SEPARATORS if re.search(r"[^\W\d]", line) else ():
            cells = next(csv.reader([line[:100_000]], delimiter=separator, skipinitialspace=True), [])
            yield number, separator, parse_header(cells)
