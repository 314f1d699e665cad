"""Outlines: polygons in frame pixels. A point is inside if an odd number of them surround it, so a hole is one more."""

import math
from collections.abc import Sequence

import cv2
import numpy as np
from numpy.typing import NDArray

from cotrack.box import Box

Polygon = NDArray[np.float64]
Outline = Sequence[Polygon]
_FRACTION_BITS = 4
_GRID = Box(0, 0, 512, 512)  # the steps across a box, in which its outline is stored


def bounds(outline: Outline) -> Box:
    points = np.concatenate(outline)
    (left, top), (right, bottom) = points.min(0).tolist(), points.max(0).tolist()
    return Box(left, top, max(right - left, 1.0), max(bottom - top, 1.0))


def refitted(outline: Outline, old: Box, new: Box) -> list[Polygon]:
    """Moved and stretched as from one box to another."""
    return [(polygon - old[:2]) * np.divide(new[2:], old[2:]) + new[:2] for polygon in outline]


def filled(outline: Outline, box: Box, size: tuple[int, int]) -> NDArray[np.uint8]:
    """A mask of this size that shows that part of the frame."""
    polygons = refitted(outline, box, Box(-0.5, -0.5, *size))
    fixed = [np.round(polygon * 2**_FRACTION_BITS).astype(np.int32) for polygon in polygons]
    return np.asarray(cv2.fillPoly(np.zeros(size[::-1], np.uint8), fixed, 1, shift=_FRACTION_BITS), np.uint8)


def long_axis(outline: Outline) -> tuple[float, float]:
    """Of the largest polygon: its clockwise angle from the horizontal, and its length over its width."""
    moments = max((cv2.moments(polygon.astype(np.float32)) for polygon in outline), key=lambda own: own["m00"])
    whole, skew = moments["mu20"] + moments["mu02"], complex(moments["mu20"] - moments["mu02"], 2 * moments["mu11"])
    return math.atan2(skew.imag, skew.real) / 2, math.sqrt((whole + abs(skew)) / max(whole - abs(skew), 1e-9))


def corners(box: Box) -> Polygon:
    x, y, w, h = box
    return np.array([(x, y), (x + w, y), (x + w, y + h), (x, y + h)], float)


def oval(box: Box) -> list[Polygon]:
    turns = np.linspace(0, 2 * np.pi, 24, endpoint=False)
    return [np.c_[np.cos(turns) * box.w / 2, np.sin(turns) * box.h / 2] + box.centre]


class Outlined(Box):
    """A box that brings its object's outline wherever it goes."""

    outline: Outline | None = None


def outlined(box: Box, outline: Outline | None) -> Box:
    if not outline:
        return box
    own = Outlined(*box)
    own.outline = outline
    return own


def outline_of(box: Box | None) -> Outline | None:
    return box.outline if isinstance(box, Outlined) else None


def contains(outline: Outline, x: float, y: float) -> bool:
    return sum(cv2.pointPolygonTest(own.astype(np.float32), (x, y), False) > 0 for own in outline) % 2 == 1


def as_one(outline: Outline) -> Polygon:
    """For formats that have one polygon to an object: the pieces and holes are joined by bridges of no width."""
    whole, *others = outline
    turning = _signed_area(whole)
    for at, other in enumerate(others, 1):
        hole = contains([*outline[:at], *outline[at + 1 :]], *other[0].tolist())
        other = other if (_signed_area(other) * turning < 0) == hole else other[::-1]
        here, there = divmod(int(np.square(whole[:, None] - other).sum(2).argmin()), len(other))
        whole = np.vstack([whole[: here + 1], other[there:], other[: there + 1], whole[here:]])
    return whole


def area(outline: Outline) -> float:
    return abs(_signed_area(as_one(outline)))


def _signed_area(polygon: Polygon) -> float:
    return cv2.contourArea(polygon.astype(np.float32), oriented=True)


def packed(outline: Outline, box: Box) -> bytes:
    """Relative to a box, so that it follows that when it is moved. Steps from point to point compress well."""
    points = np.concatenate(refitted(outline, box, _GRID)).round().clip(-16000, 16000)
    numbers = np.r_[len(outline), list(map(len, outline)), np.diff(points, axis=0, prepend=0).ravel()]
    return bytes(numbers.astype("<i2").tobytes())


def unpacked(content: bytes, box: Box) -> list[Polygon]:
    numbers = np.frombuffer(content, "<i2")
    count = int(numbers[0])
    points = numbers[1 + count :].reshape(-1, 2).cumsum(0, float)
    return refitted(np.split(points, numbers[1:count].cumsum()), _GRID, box)
