"""A small description of a box's colours, which outlasts its track: for telling look-alikes, and who has returned."""

import math
from collections.abc import Sequence

import cv2
import numpy as np
from numpy.typing import NDArray

from cotrack.box import Box
from cotrack.compiled.lanes import Floats
from cotrack.exposure import Levels
from cotrack.pixels import Frame, to_bgr

MIDDLE = 0.5, 0.94  # the share of the box's width and height that is described: its sides are mostly background
BANDS, LIGHTS, HUES = 3, 8, 5  # bins down the box, of lightness, and along each of Lab's two colour axes
CHROMA = 10.0  # in Lab's units: the colour that reaches three quarters of the way to the last bin
DARK = 20.0  # lightness is binned in logarithms above this
SIZE = BANDS * LIGHTS * HUES * HUES
_SAMPLE = 12, 24


def appearances(frame: Frame, boxes: Sequence[Box]) -> Floats:
    """Rows of unit length: the square roots of a histogram for each band."""
    if not boxes:
        return np.zeros((0, SIZE), np.float32)
    levels = Levels.of(frame)
    samples = np.vstack([_sample(frame, levels, box) for box in boxes])
    lab = cv2.cvtColor(samples, cv2.COLOR_BGR2Lab).astype(np.float32).reshape(len(boxes) * BANDS, -1, 3)
    light = _shared_out(np.log1p(lab[..., 0] / DARK) / math.log1p(255 / DARK), LIGHTS)
    hues = _shared_out(0.5 + 0.5 * np.tanh((lab[..., 1:] - 128) / CHROMA), HUES)
    colour = (hues[:, :, 0, :, None] * hues[:, :, 1, None]).reshape(*light.shape[:2], -1)
    return np.asarray(
        np.sqrt((light.transpose(0, 2, 1) @ colour).reshape(len(boxes), SIZE) / math.prod(_SAMPLE)), np.float32
    )


def likenesses(first: Floats, second: Floats) -> Floats:
    """Bhattacharyya's coefficient for each pair of rows. BLAS would leave threads spinning on other cores."""
    return np.asarray(np.einsum("ik,jk->ij", first, second))


def _sample(frame: Frame, levels: Levels, box: Box) -> Frame:
    x, y, w, h = box.clipped(*frame.shape[1::-1])
    spans = []
    for start, side, share, most, count in zip((x, y), (w, h), MIDDLE, frame.shape[1::-1], _SAMPLE, strict=True):
        first = min(int(start + side * (1 - share) / 2), most - 1)
        spans.append(slice(first, first + max(round(side * share), 1), max(int(side * share / count / 2), 1)))
    part = to_bgr(np.ascontiguousarray(levels.to_8_bits(frame[spans[1], spans[0]])))
    return cv2.resize(part, _SAMPLE, interpolation=cv2.INTER_AREA)


def _shared_out(values: NDArray[np.floating], bins: int) -> Floats:
    """Each value in 0..1, between its two nearest bins."""
    return np.asarray(np.maximum(1 - np.abs(values[..., None] * (bins - 1) - np.arange(bins, dtype=np.float32)), 0))
