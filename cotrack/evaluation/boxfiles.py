"""Files with a box for each frame: cotrack's CSV, MOTChallenge's rows, and the benchmarks' bare rows of numbers."""

import math
import re
from functools import cached_property

import numpy as np

from cotrack.errors import InputError
from cotrack.evaluation.metrics import Truth
from cotrack.formats import mot
from cotrack.formats.numbers import NumberFile, are_rectangles
from cotrack.formats.tables import Sheet
from cotrack.tracks import LAST_FRAME, NO_BOX, Table

_KNOWN_ROWS = "x,y,w,h; MOTChallenge's frame,id,x,y,w,h,confidence; a turned rectangle's corners; or a header's columns"


class BoxFile(NumberFile):
    """A row's format is known from a header, from the file's name, or from what all rows hold; never from a length."""

    def numbered(self) -> dict[int, Truth] | None:
        """By id, if its rows say which frame they are for."""
        if self.has_header:
            return self._csv()
        if not self.is_mot:
            return None
        tracks = mot.group_rows(self.path, mot.read_rows(self))
        return {id_: Truth(track.frames, without_empty(track.boxes, 0)) for id_, track in tracks.items()}

    @cached_property
    def is_mot(self) -> bool:
        return mot.has_mot_layout(self)

    def rows(self, widths: tuple[int, ...] = (4,)) -> Table:
        """Rows of numbers split by commas, semicolons or white space, all of one of these widths.

        VOT's forms are read too when `widths` is (4,): a polygon or a mask gives its bounding box, and a
        single code gives NaN.
        """
        if self.table is not None and self.table.shape[1] in widths:
            return self.table
        # A blank line is not a frame. If it was meant as one, the count of rows will not match the frames.
        numbered = {number: row for number, row in enumerate(map(str.split, self.lines), 1) if row}
        cells = list(numbered.values())
        width = len(cells[0]) if cells and len(cells[0]) in widths else widths[0]
        rows = [self._row(number, row, width, widths == (4,)) for number, row in numbered.items()]
        return np.array(rows).reshape(-1, width)

    def _csv(self) -> dict[int, Truth]:
        """A frame without a row is unlabelled, and an empty box is "not visible"."""
        sheet = Sheet(self.path, ("frame", "x", "y", "w", "h"), ("id",), self.text)
        targets, boxes, truths = sheet.rows_by_target(1), sheet.boxes(), {}
        if not targets:
            raise InputError(f"{self.path} has no rows below its header")
        sheet.refuse((boxes[:, 2:] < 0).any(1), lambda _: "the box has a negative width or height")
        for target, rows in targets.items():
            if (last := max(rows)) > LAST_FRAME:
                raise sheet.error(sheet.lines[rows[last]], f"frame {last} is past the limit of {LAST_FRAME}")
            frames = sorted(rows)
            truths[target] = Truth(np.array(frames), without_empty(boxes[[rows[frame] for frame in frames]], 0))
        return truths

    def _row(self, line: int, cells: list[str], width: int, vot: bool) -> list[float]:
        mask = vot and bool(cells) and cells[0].startswith("m")
        try:
            numbers = [float(cell.removeprefix("m") if mask else cell) for cell in cells]
            if any(map(math.isinf, numbers)):
                raise ValueError
        except ValueError:
            raise InputError(f"{self.path}, line {line}: {' '.join(cells)[:60]!r} is not a row of numbers") from None
        if mask and len(numbers) >= 4:
            return _mask_box(numbers)
        if len(numbers) == width:
            return numbers
        if vot and len(numbers) == 1 and (numbers[0] in (0, 1, 2) or math.isnan(numbers[0])):
            return list(NO_BOX)
        if vot and len(numbers) >= 8 and len(numbers) % 2 == 0:
            corners, named = np.reshape(numbers, (-1, 2)), re.match("groundtruth(?!_rect)", self.path.name.lower())
            if named or (len(corners) == 4 and are_rectangles(corners)):
                return [*corners.min(0), *np.ptp(corners, axis=0)]
        known = f"is none of {_KNOWN_ROWS}" if vot else f"should have {width}"
        raise InputError(f"{self.path}, line {line}: it has {len(numbers)} numbers, and {known}")


def _mask_box(numbers: list[float]) -> list[float]:
    """A mask is a box, then the lengths of alternating runs of 0 and 1 along its rows."""
    x, y, width, _, *runs = numbers
    ends = np.cumsum(runs)
    first, last = ends[0:-1:2], ends[1::2] - 1
    first, last = first[last >= first], last[last >= first]
    if not len(first) or width < 1:
        return list(NO_BOX)
    wraps = (first // width != last // width).any()
    left, right = (0, width - 1) if wraps else ((first % width).min(), (last % width).max())
    return [x + left, y + first[0] // width, right - left + 1, last[-1] // width - first[0] // width + 1]


def without_empty(boxes: Table, origin: int) -> Table:
    """Zero-based boxes, with NaN for those that have no area."""
    has_area = (boxes[:, 2:] > 0).all(1) & np.isfinite(boxes).all(1)
    return np.where(np.reshape(has_area, (-1, 1)), boxes - (origin, origin, 0, 0), np.nan)
