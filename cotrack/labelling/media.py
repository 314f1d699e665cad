"""The frames that stand for a clip or an image."""

from functools import cached_property
from itertools import islice
from pathlib import Path

import cv2
import numpy as np

from cotrack.errors import InputError
from cotrack.exposure import displayable
from cotrack.pixels import Frame, Image
from cotrack.utils.paths import IMAGE_SUFFIXES
from cotrack.video.files import VideoFile
from cotrack.video.images import read_image

_STILL_SIDE = 448  # no view looks closer than this
_MOTION_SIDE = 240
_MOTION_RATE = 15  # frames a second
_MOTION_FRAMES = 76  # around the middle of a long clip


def is_image(path: Path) -> bool:
    return path.suffix.lower() in IMAGE_SUFFIXES


def shrunk(frame: Frame, side: int) -> Image:
    """8-bit BGR, with its longer side at most `side`."""
    image, factor = displayable(frame), side / max(frame.shape[:2])
    size = max(round(image.shape[1] * factor), 1), max(round(image.shape[0] * factor), 1)
    return image if factor >= 1 else np.asarray(cv2.resize(image, size, interpolation=cv2.INTER_AREA))


class Media:
    def __init__(self, path: Path) -> None:
        self._path = path
        self._video = None if is_image(path) else VideoFile(str(path.absolute()), threads=1)

    @cached_property
    def stills(self) -> list[Image]:
        """An image, or a clip's first, middle and last frame."""
        return self.at(0, 0.5, 1)

    def at(self, *shares: float) -> list[Image]:
        """An image, or the frames at these shares of a clip's length."""
        if self._video is None:
            return [shrunk(read_image(self._path), _STILL_SIDE)]
        numbers = [int(share * (self._video.count() - 1)) for share in shares]
        stills = [
            shrunk(picture.image, _STILL_SIDE)
            for number in numbers
            for picture in self._video.read(range(number, number + 1))
        ]
        if len(stills) < len(shares):
            raise InputError(f"{self._path} is damaged: some of its frames are missing")
        return stills

    @cached_property
    def motion(self) -> list[Image]:
        """Small grey frames at an even rate; none for an image."""
        if self._video is None:
            return []
        count, step = self._video.count(), max(round(self._video.rate / _MOTION_RATE), 1)
        pictures = islice(
            self._video.read(range(max(count - _MOTION_FRAMES * step, 0) // 2, count, step)), _MOTION_FRAMES
        )
        greys = (cv2.cvtColor(shrunk(picture.image, _MOTION_SIDE), cv2.COLOR_BGR2GRAY) for picture in pictures)
        return [np.asarray(cv2.resize(grey, (_MOTION_SIDE, _MOTION_SIDE * 3 // 4))) for grey in greys]
