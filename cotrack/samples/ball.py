"""A ball in front of a wall, filmed with motion blur, noise and compression."""

import math
from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple

import cv2
import numpy as np

from cotrack.box import Box
from cotrack.pixels import Image
from cotrack.samples.scenery import clouds
from cotrack.tracks import Table
from cotrack.utils.outputs import write_atomically
from cotrack.video.recorder import Recorder

SIZE = 640, 360
GRAVITY = 9.81
METRE = 160  # pixels
STICK = 240, 340, 240 + METRE, 340  # the ends of the metre stick
SIGNS = Box(24, 24, 36, 36), Box(580, 24, 36, 36)  # on the wall
_FLOOR = 322
_MARGIN = 32  # of scenery around the picture, for a camera that moves
_EXPOSURES = 6  # that make up the blur of one frame
_NOISE = 3  # grey levels
_FINE = 4  # the ball's picture has this many pixels to one of the frame's

Course = Callable[[float], tuple[float, float, float]]  # from seconds to the centre, and the clockwise turn in radians


def throw(time: float) -> tuple[float, float, float]:
    return 60 + METRE * 3.0 * time, 300 - METRE * (5.3 * time - GRAVITY / 2 * time**2), 2.5 * time


class Shot(NamedTuple):
    course: Course = throw
    seconds: float = 1.1
    rate: float = 30
    stored_rate: float = 30
    radius: float = 14
    shake: float = 0.0  # in pixels; the camera turns and zooms to match
    seed: int = 0

    @property
    def box(self) -> Box:
        """In the first frame."""
        x, y, _ = self.course(0.0)
        return Box(x - self.radius, y - self.radius, 2 * self.radius, 2 * self.radius)

    def write(self, path: Path) -> Path:
        random = np.random.default_rng(self.seed)
        wall, ball, phases = _wall(random), _ball(self.radius), random.uniform(0, 2 * math.pi, (4, 3))
        grain = np.asarray(random.normal(0, _NOISE, (2 * SIZE[1], SIZE[0], 3)).round(), np.int8)
        shutter = min(1 / 120, 0.8 / self.rate) * ((np.arange(_EXPOSURES) + 0.5) / _EXPOSURES - 0.5)
        with write_atomically(path) as partial, Recorder(partial, SIZE, self.stored_rate, quality=23) as recorder:
            for number in range(round(self.seconds * self.rate)):
                time, scene = number / self.rate, wall.copy()
                _paint(scene, ball, np.array([self.course(time + lag) for lag in shutter]))
                image = cv2.warpAffine(scene, self._camera(time, phases), SIZE, borderMode=cv2.BORDER_REFLECT)
                noise = grain[random.integers(SIZE[1]) :][: SIZE[1]]
                recorder.write(cv2.add(image, noise, dtype=cv2.CV_8U), number / self.stored_rate)
        return path

    def _camera(self, time: float, phases: Table) -> Table:
        waves = np.sin(phases + 2 * math.pi * time * np.array([0.6, 1.3, 3.1])) - np.sin(phases)
        across, down, turn, zoom = self.shake * waves @ (0.7, 0.4, 0.15)
        matrix = cv2.getRotationMatrix2D((SIZE[0] / 2 + _MARGIN, SIZE[1] / 2 + _MARGIN), turn / 10, 1 + zoom / 1000)
        return np.asarray(matrix + np.c_[np.zeros((2, 2)), (across - _MARGIN, down - _MARGIN)])


def _wall(random: np.random.Generator) -> Image:
    size = SIZE[0] + 2 * _MARGIN, SIZE[1] + 2 * _MARGIN
    wall = clouds(random, size, (178, 188, 192), 9)
    for row, top in enumerate(range(0, size[1], 32)):
        wall[top : top + 2] -= 28
        for left in range(row % 2 * 36, size[0], 72):
            wall[top + 2 : top + 32, left : left + 2] -= 28
    wall[_FLOOR + _MARGIN :] = clouds(random, size, (96, 112, 124), 10)[_FLOOR + _MARGIN :]
    picture, (left, middle, *_) = wall[_MARGIN:, _MARGIN:], STICK
    for tenth, start in enumerate(range(left, left + METRE, METRE // 10)):
        picture[middle - 3 : middle + 3, start : start + METRE // 10] = (245, 245, 245) if tenth % 2 else (30, 30, 30)
    for letter, colour, sign in zip("AB", ((150, 80, 30), (60, 120, 40)), SIGNS, strict=True):
        x, y, w, h = map(int, sign)
        picture[y : y + h, x : x + w] = colour
        cv2.putText(picture, letter, (x + 8, y + h - 8), cv2.FONT_HERSHEY_SIMPLEX, 1, (240, 240, 240), 2, cv2.LINE_AA)
    return np.asarray(cv2.GaussianBlur(wall, (0, 0), 0.7))


def _ball(radius: float) -> np.ndarray:
    """Its colours times its opacity, and that."""
    half = math.ceil(_FINE * (radius + 2))
    down, across = np.mgrid[-half : half + 1, -half : half + 1] / (_FINE * radius)
    seams = (np.abs(across) < 0.07) | (np.abs(down - 0.2) < 0.07) | (np.hypot(across - 0.45, down + 0.35) < 0.2)
    ball = np.where(seams[..., None], (25, 30, 50, 1), (30, 110, 235, 1)) * (np.hypot(across, down) < 1)[..., None]
    return np.asarray(cv2.GaussianBlur(ball.astype(np.float32), (0, 0), 0.6 * _FINE))


def _paint(scene: Image, ball: np.ndarray, poses: Table) -> None:
    centres, half = poses[:, :2] + _MARGIN - 0.5, len(ball) // 2
    corner = np.maximum(centres.min(0) - half / _FINE, 0).astype(int)
    (left, top), (right, bottom) = corner, np.ceil(centres.max(0) + half / _FINE).astype(int)
    part = scene[top:bottom, left:right]
    blurred = np.zeros((*part.shape[:2], 4), np.float32)
    for centre, turn in zip(centres, poses[:, 2], strict=True):
        matrix = np.asarray(cv2.getRotationMatrix2D((half, half), -math.degrees(turn), 1 / _FINE))
        matrix[:, 2] += centre - corner - half
        blurred += cv2.warpAffine(ball, matrix, part.shape[1::-1]) / len(poses)
    part[:] = part * (1 - blurred[..., 3:]) + blurred[..., :3] + 0.5
