"""How far a target has turned, from rings of pixels around its centre.

A box does not show it, and the tracker's own angle only follows what helps it to hold on.
"""

import math

import cv2
import numpy as np

from cotrack.exposure import displayable
from cotrack.pixels import Frame
from cotrack.ramp import vertex
from cotrack.tracks import Table

SPOKES, RINGS = 120, 12
REACH = 0.85  # of the target's radius, which leaves out the background
LEAST_CONTRAST = 0.03  # around the rings, as a share of white: a plain ball shows no turn
LEAST_MATCH = 0.55  # the correlation with an earlier look, below which the angle is unknown
RENEW_BELOW = 0.8  # more follows a change of look, and adds up more errors
SURPRISE = math.radians(40)  # the most that a frame's turn may differ from the one before
_RADII = REACH * (np.arange(RINGS) + 1) / RINGS
_PLACES = np.multiply.outer(_RADII, np.exp(2j * np.pi * np.arange(SPOKES) / SPOKES))
_RINGS = np.stack([_PLACES.real, _PLACES.imag], -1).astype(np.float32)
_SHIFTS = 2 * np.pi * np.arange(SPOKES) / SPOKES


class Turning:
    def __init__(self) -> None:
        self._known: tuple[np.ndarray, float] | None = None  # a look, and its angle
        self._angle = self._step = 0.0

    def update(self, frame: Frame, centre: Table, axes: Table) -> float:
        """In radians since the first frame, from the first of the `axes` towards the second. They are its radii."""
        look = _look(frame, centre, axes)
        if look is None:
            return math.nan
        self._known = known, angle = self._known or (look, 0.0)
        matches = np.fft.irfft((look * known.conj()).sum(0), SPOKES)
        expected = self._angle + self._step
        surprises = (angle + _SHIFTS - expected + np.pi) % (2 * np.pi) - np.pi
        best = int(np.where(np.abs(surprises) < SURPRISE, matches, -1).argmax())
        before, match, after = matches[np.arange(best - 1, best + 2) % SPOKES].tolist()
        if match < max(LEAST_MATCH, before, after):
            self._angle = expected
            return math.nan
        found = expected + surprises[best] + vertex(before, match, after) * _SHIFTS[1]
        self._angle, self._step = found, found - self._angle
        if match < RENEW_BELOW:
            self._known = look, found
        return float(found)


def _look(frame: Frame, centre: Table, axes: Table) -> np.ndarray | None:
    """The spectrum of each ring and colour, of unit length together."""
    reach = np.abs(axes).sum(1) + 1
    (left, top), (right, bottom) = np.maximum(centre - reach, 0).astype(int), np.maximum(centre + reach, 0).astype(int)
    if not (part := frame[top : bottom + 1, left : right + 1]).size:
        return None
    places = cv2.transform(_RINGS, np.c_[axes, centre - (left, top) - 0.5])
    rings = cv2.remap(
        displayable(part), places[..., 0], places[..., 1], cv2.INTER_LINEAR, borderMode=cv2.BORDER_REPLICATE
    )
    rings = rings.transpose(2, 0, 1).reshape(-1, SPOKES) / 255
    rings = (rings - rings.mean(1, keepdims=True)) * np.tile(np.sqrt(_RADII / _RADII.mean()), 3)[:, None]
    return np.fft.rfft(rings) / np.linalg.norm(rings) if rings.std() > LEAST_CONTRAST else None
