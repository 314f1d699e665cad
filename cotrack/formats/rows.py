"""The in-memory rows that the formats exchange."""

from collections.abc import Iterable
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from cotrack.box import Box
from cotrack.errors import InputError
from cotrack.outline import Polygon
from cotrack.tracks import LAST_FRAME, Frames, Table, Track

DetectionRow = tuple[Any, ...]  # x, y, w, h, score, class
SPLITS = "train", "val"


class AnnotatedImage(NamedTuple):
    """An image of a data set. `objects` yields target id, class index, box and outline, and is iterated once."""

    frame: int
    stem: str
    split: str
    objects: Iterable[tuple[int, int, Box, Polygon | None]]


def group_by_target(path: Path, frames: Frames, ids: Frames, boxes: Table, confidences: Table) -> dict[int, Track]:
    if frames.max() > LAST_FRAME:
        raise InputError(f"{path}: frame {frames.max()} is past the limit of {LAST_FRAME}")
    order = np.lexsort((frames, ids))
    for row in order[1:][(np.diff(frames[order]) == 0) & (np.diff(ids[order]) == 0)][:1]:
        hint = "; are they detections?" * int(ids[row] < 0)
        raise InputError(f"{path} has two rows for id {ids[row]} in frame {frames[row]} (from 0){hint}")
    parts = np.split(order, np.flatnonzero(np.diff(ids[order])) + 1)
    return {int(ids[part[0]]): Track(frames[part], boxes[part], confidences[part]) for part in parts}
