"""A detector's boxes, as callers give them."""

import math
from collections.abc import Hashable, Iterable
from typing import Any, NamedTuple

from cotrack.box import Box, checked_box
from cotrack.errors import InputError

Rows = Iterable[Iterable[Any]]


class Detection(NamedTuple):
    box: Box
    score: float = 1.0
    label: Hashable = None


def checked_detections(rows: Rows, size: tuple[int, int]) -> list[Detection]:
    """Rows of x, y, w, h, and optionally a score and a class. Boxes that hold no pixel of the frame are left out."""
    shape = "detections must be rows of x, y, w, h, with an optional score and class"
    try:
        cells = [list(row) for row in (rows.tolist() if hasattr(rows, "tolist") else rows)]
        numbers = [[float(1 if cell is None else cell) for cell in row[:5]] for row in cells]
        labels = [_plain(row[5]) if len(row) > 5 else None for row in cells]
    except TypeError, ValueError:
        raise InputError(f"{shape}, not {rows!r:.80}") from None
    detections = []
    for index, (row, values, label) in enumerate(zip(cells, numbers, labels, strict=True)):
        if not 4 <= len(row) <= 6:
            raise InputError(f"{shape}, but row {index} has {len(row)} values")
        if not all(map(math.isfinite, values)) or None in row[:4] or min(values[2:4]) < 0:
            raise InputError(f"detection {index} is {row}: its numbers must be finite, and w and h not negative")
        if min(Box(*values[:4]).clipped(*size)[2:]) >= 1:
            detections.append(Detection(checked_box(values[:4], *size), values[4] if len(values) > 4 else 1.0, label))
    if cells and not detections and all(max(values[:4]) <= 1 for values in numbers):
        raise InputError("detections must be in pixels, but these lie between 0 and 1")
    return detections


def _plain(label: Any) -> Hashable:
    """An array makes a float of a class's number."""
    label = label.item() if hasattr(label, "item") else label
    if isinstance(label, float):
        return int(label) if label.is_integer() else None if math.isnan(label) else label
    if not isinstance(label, Hashable):
        raise TypeError
    return label
