"""Carrying an outline from frame to frame, on the motion of points inside it (Lucas and Kanade)."""

from typing import NamedTuple

import cv2
import numpy as np

from cotrack.box import Box
from cotrack.exposure import Exposure
from cotrack.outline import Outline, bounds, filled, refitted
from cotrack.outlining.crops import cut
from cotrack.pixels import Image

SIDE = 128  # pixels of the pictures that are compared
ROOM = 1.5  # around the outline
POINTS = 80
RETURN = 1.0  # pixels within which a point must come back, when it is followed in reverse
REACH = 9.0  # pixels over which a point's own motion is passed on to the outline
STIFFNESS = 0.15  # the weight, beside that of the points, of moving as a whole
LEAST_POINTS = 6
_CRITERIA = cv2.TERM_CRITERIA_COUNT | cv2.TERM_CRITERIA_EPS, 8, 0.03
_PICTURE = Box(-0.5, -0.5, SIDE, SIDE)


class Carried(NamedTuple):
    outline: Outline
    turn: float = 0.0  # clockwise, in radians
    bent: float = 0.0  # how far its points have moved among themselves, as a share of its side
    lost: float = 1.0  # the share of them that could not be followed


class Trace(NamedTuple):
    """An outline with the picture that it lies on."""

    outline: Outline
    place: Box
    grey: Image

    @classmethod
    def of(cls, outline: Outline, exposure: Exposure) -> Trace:
        box = bounds(outline)
        (x, y), side = box.centre, (box.w * box.h) ** 0.5
        width, height = (max(ROOM * (own + side) / 2, 1.2 * own, 32) for own in box[2:])
        return cls(outline, place := Box(x - width / 2, y - height / 2, width, height), _grey(exposure, place))

    def carried(self, exposure: Exposure, shift: tuple[float, float]) -> Carried:
        """Into a later frame, where it is expected so much further on."""
        place = self.place._replace(x=self.place.x + shift[0], y=self.place.y + shift[1])
        grey, starts = _grey(exposure, place), self._points()
        if len(starts) < LEAST_POINTS:
            return Carried(refitted(self.outline, self.place, place))
        ends, found = _followed(self.grey, grey, starts)
        backs = _followed(grey, self.grey, ends)[0]
        good = found & (np.hypot(*(backs - starts).T) < RETURN)
        if good.sum() < LEAST_POINTS:
            return Carried(refitted(self.outline, self.place, place))
        # Turns are only turns where both axes have one scale.
        unit = np.array([place.w, 1j * place.h]) / (place.w * place.h) ** 0.5
        before, after = starts[good] @ unit, ends[good] @ unit
        gain, middle, moved = _similarity(before, after)
        own = after - (moved + gain * (before - middle))
        trust = 1 / (1 + (np.abs(own) / (3 * np.median(np.abs(own)) + 0.3)) ** 4)
        polygons = []
        for polygon in refitted(self.outline, self.place, _PICTURE):
            points = polygon @ unit
            shares = np.exp(-(np.abs(points[:, None] - before) ** 2) / (2 * REACH**2)) * trust
            points = moved + gain * (points - middle) + (shares * own).sum(1) / (shares.sum(1) + STIFFNESS)
            polygons.append(np.c_[points.real, points.imag] / np.abs(unit))
        bent = float(np.abs(own).mean()) * ROOM / SIDE
        return Carried(refitted(polygons, _PICTURE, place), float(np.angle(gain)), bent, 1 - float(good.mean()))

    def _points(self) -> np.ndarray:
        """On a grid, and off the edge where there is room: there the background would drag them."""
        mask = filled(self.outline, self.place, (SIDE, SIDE))
        inner = np.asarray(cv2.erode(mask, np.ones((5, 5), np.uint8)), np.uint8)
        mask = inner if 3 * cv2.countNonZero(inner) > cv2.countNonZero(mask) else mask
        step = max(round((cv2.countNonZero(mask) / POINTS) ** 0.5), 1)
        return (np.argwhere(mask[::step, ::step])[:, ::-1] * step).astype(np.float32, order="C")


def _followed(before: Image, now: Image, points: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    ends, found, _ = cv2.calcOpticalFlowPyrLK(
        before, now, points, points.copy(), winSize=(11, 11), maxLevel=2, criteria=_CRITERIA
    )
    return ends, found.ravel() > 0


def _grey(exposure: Exposure, place: Box) -> Image:
    return np.asarray(cv2.cvtColor(cut(exposure, place, SIDE), cv2.COLOR_BGR2GRAY))


def _similarity(before: np.ndarray, after: np.ndarray) -> tuple[complex, complex, complex]:
    """Its turn and zoom, and a point before and after it. Points that disagree weigh less and less."""
    misses = np.abs(after - before - complex(np.median((after - before).real), np.median((after - before).imag)))
    for _ in range(3):
        weights = 1 / (1 + (misses / (2 * np.median(misses) + 0.1)) ** 2)
        middle, moved = weights @ before / weights.sum(), weights @ after / weights.sum()
        gain = weights @ ((after - moved) * (before - middle).conj()) / (weights @ np.abs(before - middle) ** 2)
        misses = np.abs(after - moved - gain * (before - middle))
    return gain, middle, moved
