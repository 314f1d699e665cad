"""Boxes in zero-based pixels: pixel (0, 0) covers the square from (0, 0) to (1, 1)."""

import math
from collections.abc import Iterable
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from cotrack.errors import InputError


class Box(NamedTuple):
    """An upright rectangle: its left edge, top edge, width and height."""

    x: float
    y: float
    w: float
    h: float

    @property
    def centre(self) -> tuple[float, float]:
        return self.x + self.w / 2, self.y + self.h / 2

    def overlap(self, other: Box) -> float:
        """Intersection over union."""
        common = self._common(other)
        return common / (self.w * self.h + other.w * other.h - common) if common else 0.0

    def inside(self, other: Box) -> float:
        """The share of the smaller of the two that lies in both."""
        return self._common(other) / min(self.w * self.h, other.w * other.h)

    def _common(self, other: Box) -> float:
        width = min(self.x + self.w, other.x + other.w) - max(self.x, other.x)
        height = min(self.y + self.h, other.y + other.h) - max(self.y, other.y)
        return max(width, 0) * max(height, 0)

    def clipped(self, width: float, height: float) -> Box:
        """The part inside a frame of this size; it has no area if there is none."""
        left, top = max(self.x, 0.0), max(self.y, 0.0)
        right, bottom = min(self.x + self.w, width), min(self.y + self.h, height)
        return Box(left, top, max(right - left, 0.0), max(bottom - top, 0.0))


def overlaps(first: NDArray[np.float64], second: NDArray[np.float64]) -> NDArray[np.float64]:
    """`Box.overlap` for rows of x, y, w, h, which are broadcast. It is 0 where either row is NaN."""
    ends = np.minimum(first[..., :2] + first[..., 2:], second[..., :2] + second[..., 2:])
    sides = np.maximum(ends - np.maximum(first[..., :2], second[..., :2]), 0)
    common = sides[..., 0] * sides[..., 1]
    union = first[..., 2] * first[..., 3] + second[..., 2] * second[..., 3] - common
    return np.asarray(np.divide(common, union, out=np.zeros(common.shape), where=common > 0).clip(0, 1))


class Pose(NamedTuple):
    """A target's centre, its own width and height, and its clockwise turn in radians."""

    x: float
    y: float
    w: float
    h: float
    angle: float = 0.0

    @classmethod
    def of(cls, box: Box) -> Pose:
        return cls(*box.centre, box.w, box.h)

    @property
    def box(self) -> Box:
        """The upright box around the turned target, taken as an ellipse since few fill their corners."""
        x, y, w, h, angle = self
        if angle:
            cos, sin = math.cos(angle), math.sin(angle)
            w, h = math.hypot(w * cos, h * sin), math.hypot(w * sin, h * cos)
        return Box(x - w / 2, y - h / 2, w, h)

    @property
    def side(self) -> float:
        """The side of a square of the same area."""
        return math.sqrt(self.w * self.h)

    def at(self, x: float, y: float) -> Pose:
        return Pose(x, y, self.w, self.h, self.angle)

    def zoomed(self, factor: float) -> Pose:
        return Pose(self.x, self.y, self.w * factor, self.h * factor, self.angle)

    def turned(self, angle: float) -> Pose:
        return Pose(self.x, self.y, self.w, self.h, self.angle + angle)

    def scaled(self, factor: float) -> Pose:
        """The same pose in a picture `factor` times the size."""
        return self.zoomed(factor).at(self.x * factor, self.y * factor)

    def towards(self, other: Pose, share: float) -> Pose:
        return Pose(*(own + share * (goal - own) for own, goal in zip(self, other, strict=True))) if share else self

    def moved(self, widths: float, heights: float) -> Pose:
        """Shifted along the target's own axes, in units of its size."""
        cos, sin = math.cos(self.angle), math.sin(self.angle)
        across, down = widths * self.w, heights * self.h
        return self.at(self.x + cos * across - sin * down, self.y + sin * across + cos * down)

    def distance(self, other: Pose) -> float:
        """Between the centres, in units of this target's side."""
        return math.hypot(self.x - other.x, self.y - other.y) / self.side


# A box this many times the frame's size is a slip, such as the coordinates of a larger video.
_LARGEST_BOX = 4


def checked_box(values: Iterable[float], width: int, height: int) -> Box:
    """`values` as a box that can be tracked in a frame of this size, or an error that says why not."""
    try:
        if isinstance(values, str | bytes):
            raise TypeError
        box = Box(*map(float, values))
    except TypeError, ValueError:
        raise InputError(f"box must be four numbers x, y, w, h, not {values!r}") from None
    if not all(map(math.isfinite, box)):
        fault = "is not finite"
    elif min(box.w, box.h) < 1:
        fault = "must be at least 1 pixel wide and high"
    elif min(box.clipped(width, height)[2:]) < 1:
        fault = "lies outside the frame"
    elif box.w > _LARGEST_BOX * width or box.h > _LARGEST_BOX * height:
        fault = "is far larger than the frame"
    else:
        # One that has an outline keeps it.
        return values if isinstance(values, Box) and type(values) is not Box else box
    raise InputError(f"box ({', '.join(f'{value:g}' for value in box)}) {fault} (the frame is {width}x{height})")
