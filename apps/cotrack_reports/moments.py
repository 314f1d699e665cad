"""Pictures of where trackers went wrong."""

from contextlib import suppress
from typing import NamedTuple

import cv2
import numpy as np

from cotrack.box import Box
from cotrack.errors import InputError
from cotrack.evaluation.results import Attempt
from cotrack.evaluation.sequences import Sequence
from cotrack.exposure import displayable
from cotrack.rendering.overlay import draw_box
from cotrack.tracks import Table
from cotrack_reports.page import data_url, jpeg

_TRUTH_BGR = (60, 230, 60)
_PICTURE_SIZE = 240, 180


class Moment(NamedTuple):
    picture: str
    caption: str


def worst_moments(sequence: Sequence, attempts: dict[str, Attempt], colours: dict[str, str]) -> list[Moment]:
    """For each tracker, the frame where it first went wrong, if it did, and its largest error."""
    captions: dict[int, str] = {}
    attempts = {name: attempt for name, attempt in attempts.items() if len(attempt.comparison.boxes)}
    for name, attempt in attempts.items():
        errors, overlaps = attempt.comparison.errors, attempt.comparison.overlaps
        for row in np.flatnonzero(sequence.truth.visible & (overlaps < 0.2))[:1].tolist():
            captions[row] = f"{name} first slips"
        captions[int(np.nanargmax(errors))] = f"{name} is {np.nanmax(errors):.0f} px off"
    moments = []
    with suppress(InputError):  # the scores stand even if the frames have gone since
        source = sequence.open(threads=1)
        for row, caption in sorted(captions.items()):
            frame, boxes = int(sequence.truth.frames[row]), {_TRUTH_BGR: sequence.truth.boxes[row]}
            for name, attempt in attempts.items():
                blue, green, red = bytes.fromhex(colours[name][1:])[::-1]
                boxes[blue, green, red] = attempt.comparison.boxes[row]
            for picture in source.read(range(frame, frame + 1)):
                moments.append(Moment(_close_up(displayable(picture.image), boxes), f"frame {frame}: {caption}"))
    return moments


def _close_up(image: np.ndarray, boxes: dict[tuple[int, int, int], Table]) -> str:
    rows, size, frame_size = np.array(list(boxes.values())), np.array(_PICTURE_SIZE), np.array(image.shape[1::-1])
    low, high = rows[:, :2].min(0), (rows[:, :2] + rows[:, 2:]).max(0)
    zoom = max(min((size / (high - low + 1.5 * rows[0, 2:])).min(), 3), (size / frame_size).min())
    view = size / zoom
    corner = np.where(
        view < frame_size, np.clip((low + high - view) / 2, 0, np.abs(frame_size - view)), (frame_size - view) / 2
    )
    canvas = np.asarray(cv2.warpAffine(image, np.c_[np.eye(2) * zoom, (0.5 - corner) * zoom - 0.5], _PICTURE_SIZE))
    for colour, box in boxes.items():
        draw_box(canvas, Box(*(box[:2] - corner) * zoom, *box[2:] * zoom), colour, 2)
    return data_url(jpeg(canvas), "jpeg")
