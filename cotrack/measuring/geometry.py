"""From a frame's pixels to the user's coordinates: first the camera is held still, and then the calibration applies.

Both steps are homographies, 3x3 matrices that may be stacked with one for each point.
"""

import math
from typing import NamedTuple

import cv2
import numpy as np

from cotrack.errors import InputError
from cotrack.project.calibration import Calibration, Figure
from cotrack.tracks import Frames, Table, Track

_LEAST_APART = 5.0  # pixels between references, from which they show a turn


def mapped(matrices: Table, points: Table) -> Table:
    """NaN for a point beyond the horizon."""
    scaled = np.einsum("...ij,...j->...i", matrices[..., :2], points) + matrices[..., 2]
    return np.asarray(scaled[..., :2] / np.where(scaled[..., 2:] > 0, scaled[..., 2:], np.nan))


def slopes(matrices: Table, points: Table) -> Table:
    """The Jacobian of `mapped` at each point."""
    depth = (matrices[..., 2, :2] * points).sum(-1) + matrices[..., 2, 2]
    change = matrices[..., :2, :2] - mapped(matrices, points)[..., None] * matrices[..., None, 2, :2]
    return np.asarray(change / depth[..., None, None])


def magnification(jacobians: Table) -> Table:
    return np.sqrt(np.abs(jacobians[:, 0, 0] * jacobians[:, 1, 1] - jacobians[:, 0, 1] * jacobians[:, 1, 0]))


class Camera(NamedTuple):
    """For each of some frames, what takes its pixels to those of the first, and how sure that is. NaN if unknown."""

    frames: Frames
    matrices: Table
    confidences: Table

    @classmethod
    def still(cls, frames: Frames) -> Camera:
        return cls(frames, np.broadcast_to(np.eye(3), (len(frames), 3, 3)), np.ones(len(frames)))

    @classmethod
    def from_references(cls, frames: Frames, references: dict[int, Track], pixel_aspect: float) -> Camera:
        """The least-squares shift, and with several also turn and zoom, that holds them still."""
        rows = [track.at(frames) for track in references.values()]
        places = np.array([track.centres @ (pixel_aspect, 1j) for track in rows])
        middles, names = places.mean(0), " and ".join(map(str, references))
        if not len(known := np.flatnonzero(np.isfinite(middles))):
            raise InputError(f"no frame shows the reference {names}")
        arms, gains = places - middles, np.ones(len(frames), complex)
        if len(rows) > 1:
            if np.abs(first := arms[:, known[0], None]).max() < _LEAST_APART / 2:
                raise InputError(f"the references {names} are in one place, so they show no turn or zoom")
            gains = (arms.conj() * first).sum(0) * (1 / np.maximum(np.abs(arms) ** 2, 1e-9).sum(0))
        shifts, matrices = middles[known[0]] - gains * middles, np.zeros((len(frames), 3, 3))
        matrices[:, 0] = np.c_[gains.real, -gains.imag / pixel_aspect, shifts.real / pixel_aspect]
        matrices[:, 1], matrices[:, 2, 2] = np.c_[gains.imag * pixel_aspect, gains.real, shifts.imag], 1
        return cls(frames, matrices, np.stack([track.confidences for track in rows]).min(axis=0))

    def at(self, frame: int) -> Table:
        """That of the first frame from there on, or of the last."""
        return np.asarray(self.matrices[min(int(self.frames.searchsorted(frame)), len(self.frames) - 1)])

    def steady(self, figure: Figure) -> Table:
        points = np.array(figure.points)
        if figure.frame is not None and np.isnan(points := mapped(self.at(figure.frame), points)).any():
            raise InputError(f"the reference is lost in frame {figure.frame}, where the calibration was drawn")
        return points


def to_world(calibration: Calibration, camera: Camera) -> Table:
    """From the steadied picture."""
    matrix = np.diag([calibration.pixel_aspect, -1.0, 1.0])
    if calibration.plane:
        matrix = _flattening(camera.steady(calibration.plane), *calibration.sides)
    elif calibration.scale:
        first, second = mapped(matrix, camera.steady(calibration.scale))
        matrix[:2, 2] = -first
        matrix[:2] *= calibration.length / math.dist(first, second)
    turn = math.radians(calibration.x_axis)
    if calibration.origin:
        if np.isnan(points := mapped(matrix, camera.steady(calibration.origin))).any():
            raise InputError("the origin lies beyond the plane's horizon")
        matrix[:2] -= np.outer(points[0], matrix[2])
        turn = math.atan2(*(points[1] - points[0])[::-1]) if len(points) > 1 else turn
    cos, sin = math.cos(turn), math.sin(turn)
    up = (-1 if cos < -1e-9 else 1) * (-1 if calibration.y_down else 1)  # an x axis to the left leaves y pointing up
    return np.asarray(np.array([[cos, sin, 0], [-up * sin, up * cos, 0], [0, 0, 1]]) @ matrix)


def _flattening(corners: Table, width: float, height: float) -> Table:
    """x runs along the first side, and y anticlockwise from it, both from the corner that makes the rest positive."""
    (across, down), (further, lower) = np.diff(corners[:3], axis=0)
    goal = np.array([(0, 0), (1, 0), (1, 1), (0, 1)] if across * lower < down * further else _CLOCKWISE)
    matrix = cv2.getPerspectiveTransform(corners.astype(np.float32), goal.astype(np.float32))
    return np.asarray(np.diag([width, height, 1]) @ matrix / (matrix[2] @ (*corners[0], 1)))


_CLOCKWISE = [(0, 1), (1, 1), (1, 0), (0, 0)]
