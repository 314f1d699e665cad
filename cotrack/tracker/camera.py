"""What has moved between two frames: the camera, and small things beside a target. Both compare thinned copies."""

import math
from typing import NamedTuple

import cv2
import numpy as np

from cotrack.box import Box, Pose
from cotrack.compiled.lanes import Floats
from cotrack.exposure import displayable
from cotrack.pixels import Frame, thinned

THUMBNAIL = 56  # pixels along the side of a square of the frame's area
MIDDLE = 0.6  # the share of a picture's side that is looked for in the other: less finds larger pans, less surely
SAME_VIEW = 0.8  # the correlation from which two pictures show the same
ZOOM_STEP = 2 ** (1 / 6)
SMALL = 1 / 12  # of the frame's side: a smaller target can outrun its window
REACH = 6  # in its sides: how far around it is watched
DETAIL = 5  # pixels to its side, in the copy
STIRS = 4  # places proposed
_LEAST_SIDE = 8  # pixels of a copy that can be compared


class Glimpse(NamedTuple):
    """Every `skip`th pixel of a part of a frame."""

    pixels: Frame
    part: tuple[slice, slice]
    skip: int

    @classmethod
    def of(cls, frame: Frame) -> Glimpse:
        skip = math.ceil(math.sqrt(frame.shape[0] * frame.shape[1]) / THUMBNAIL)
        return cls(thinned(frame, skip), np.s_[0:, 0:], skip)

    @classmethod
    def around(cls, frame: Frame, pose: Pose) -> Glimpse | None:
        """Of a small target's surroundings."""
        (height, width), side = frame.shape[:2], pose.side
        if side * side > SMALL * SMALL * height * width:
            return None
        reach, skip = REACH * side, max(round(side / DETAIL), 1)
        x, y, w, h = map(int, Box(pose.x - reach, pose.y - reach, 2 * reach, 2 * reach).clipped(width, height))
        part = np.s_[y : y + h, x : x + w]
        return cls(thinned(frame[part], skip), part, skip) if min(w, h) >= _LEAST_SIDE * skip else None

    def smooth(self) -> Floats:
        """Without the noise of thinning, and at the same brightness and contrast in any light."""
        pixels = cv2.GaussianBlur(displayable(self.pixels).astype(np.float32), (3, 3), 0)
        return np.asarray((pixels - pixels.mean()) / (pixels.std() + 1), np.float32)


class Move(NamedTuple):
    """The camera's: a point p of one frame is at `zoom * p + shift` in the other."""

    zoom: float
    shift: complex
    match: float  # the correlation of the pictures, so moved

    def carried(self, pose: Pose) -> Pose:
        return pose.zoomed(self.zoom).at(self.zoom * pose.x + self.shift.real, self.zoom * pose.y + self.shift.imag)


def camera_move(before: Glimpse, now: Glimpse) -> Move | None:
    """Zooms are tried only if no pan fits. None if the view is another."""
    if min(*before.pixels.shape[:2], *now.pixels.shape[:2]) < _LEAST_SIDE:
        return None
    first, second = _grey(before.smooth()), _grey(now.smooth())
    moves = {0: _move(first, second, 1.0)}
    if moves[0].match < SAME_VIEW:
        moves |= {power: _move(first, second, ZOOM_STEP**power) for power in (-6, -4, -2, 2, 4, 6)}
        rough = max(moves, key=lambda power: moves[power].match)
        moves |= {power: _move(first, second, ZOOM_STEP**power) for power in (rough - 1, rough + 1) if rough}
    best = max(moves.values(), key=lambda move: move.match)
    return best._replace(shift=best.shift * now.skip) if best.match > SAME_VIEW**2 else None


class Stir:
    """How much each part of a glimpse has changed since, beyond a shift of the whole."""

    def __init__(self, before: Glimpse, frame: Frame) -> None:
        first, second = before.smooth(), before._replace(pixels=thinned(frame[before.part], before.skip)).smooth()
        shift, size = _move(_grey(first), _grey(second), 1.0).shift, second.shape[1::-1]
        matrix = np.array([[1, 0, shift.real], [0, 1, shift.imag]], float)
        shifted = cv2.warpAffine(first, matrix, size, second.copy(), cv2.INTER_NEAREST, cv2.BORDER_TRANSPARENT)
        change = cv2.blur(_grey(cv2.absdiff(shifted, second)), (DETAIL, DETAIL))
        self._change, self._skip = change / (change.max() + 3 * change.mean() + 1e-3), before.skip
        self._top, self._left = (span.start for span in before.part)

    def at(self, pose: Pose) -> float:
        """From 0, to 1 for the only thing that has moved."""
        row, column = int((pose.y - self._top) // self._skip), int((pose.x - self._left) // self._skip)
        rows, columns = self._change.shape
        return float(self._change[row, column]) if 0 <= row < rows and 0 <= column < columns else 0.0

    def places(self, like: Pose) -> list[Pose]:
        """Those that have changed most."""
        left, places = self._change.copy(), []
        for _ in range(STIRS):
            _, most, _, (column, row) = cv2.minMaxLoc(left)
            if most > 0.25:
                places.append(like.at(self._left + column * self._skip + 0.5, self._top + row * self._skip + 0.5))
                cv2.circle(left, (column, row), DETAIL + 1, 0, cv2.FILLED)
        return places


def _grey(pixels: np.ndarray) -> np.ndarray:
    return cv2.transform(pixels, np.full((1, 3), 1 / 3))


def _move(before: np.ndarray, now: np.ndarray, zoom: float) -> Move:
    """The best at this zoom: the middle of the closer view, shrunk, is looked for in the wider one."""
    if zoom > 1:
        back = _move(now, before, 1 / zoom)
        return Move(zoom, -back.shift * zoom, back.match)
    shrunk = cv2.resize(before, None, None, zoom, zoom, cv2.INTER_AREA)
    top, left = (max(round(own - MIDDLE * whole) // 2, 0) for own, whole in zip(shrunk.shape, now.shape, strict=True))
    middle = shrunk[top : len(shrunk) - top, left : shrunk.shape[1] - left]
    if middle.std() < 0.05:  # it would fit anywhere
        return Move(zoom, 0, 0.0)
    _, match, _, (x, y) = cv2.minMaxLoc(cv2.matchTemplate(now, middle, cv2.TM_CCOEFF_NORMED))
    return Move(zoom, complex(x - left, y - top), match)
