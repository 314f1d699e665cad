"""Pictures to train on: photographs with masks, and the surroundings of labelled targets in clips."""

import zipfile
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

import cv2
import numpy as np

from cotrack.box import Box
from cotrack.evaluation.sequences import Sequence
from cotrack.exposure import displayable
from cotrack.pixels import Image
from cotrack.video.files import VideoFile

MASKS = "masks.mkv"  # beside a clip's truth, frame for frame
_TARGET_SIDE = 80  # pixels, as kept: a little more than a crop shows
_SURROUNDINGS = 3.4  # in sizes of the target
_FRAMES_A_CLIP = 90


class Shot(NamedTuple):
    """A picture of one target."""

    pixels: Image  # blue, green, red, and the target's mask
    hull: np.ndarray  # x, y of the mask's convex hull
    outlined: bool  # whether the mask is the object's, and not just the ellipse in its box

    @classmethod
    def of(cls, picture: Image, mask: Image, outlined: bool) -> "Shot":
        hull = cv2.convexHull(cv2.findNonZero((mask > 127).astype(np.uint8))).reshape(-1, 2)
        return cls(np.dstack([picture, mask]), hull.astype(np.float32), outlined)

    @property
    def box(self) -> Box:
        return Box(*map(float, cv2.boundingRect(self.hull)))


def ellipse(shape: tuple[int, ...], box: Box) -> Image:
    mask = np.zeros(shape[:2], np.uint8)
    cv2.ellipse(mask, ((box.centre[0] - 0.5, box.centre[1] - 0.5), (box.w - 1, box.h - 1), 0), 255, cv2.FILLED)
    return mask


def read_stills(place: Path) -> list[Shot]:
    """From a folder or a zip file of NAME.jpg, each with its mask NAME.png."""
    folder = place if place.is_dir() else zipfile.Path(place)
    shots = []
    for name in sorted(entry.name for entry in folder.iterdir() if entry.name.endswith(".jpg")):
        picture, mask = (
            cv2.imdecode(np.frombuffer((folder / file).read_bytes(), np.uint8), mode)
            for file, mode in ((name, cv2.IMREAD_COLOR), (name[:-3] + "png", cv2.IMREAD_GRAYSCALE))
        )
        assert picture is not None and mask is not None, f"{name} or its mask is not a picture"
        count, pieces, statistics, _ = cv2.connectedComponentsWithStats(cv2.dilate(mask, np.ones((5, 5))) // 128)
        if count > 1:  # a second object stays in the picture, as a distractor
            mask = np.where(pieces == 1 + statistics[1:, cv2.CC_STAT_AREA].argmax(), mask, 0).astype(np.uint8)
            if (mask > 127).sum() > 100:
                shots.append(Shot.of(picture, mask, True))
    return shots


def read_clip(sequence: Sequence) -> list[Shot]:
    """Evenly spread over the frames that show the target."""
    visible = sequence.truth.frames[sequence.truth.visible]
    wanted = set(visible[np.linspace(0, len(visible) - 1, _FRAMES_A_CLIP).astype(int)].tolist())
    masks, shots = _masks(sequence.truth_file.with_name(MASKS)), []
    for picture, mask in zip(sequence.open(1).read(range(visible[-1] + 1)), masks, strict=False):
        if picture.number in wanted and (box := sequence.truth.box_at(picture.number)):
            x, y, w, h = box
            zoom, reach = _TARGET_SIDE / (w * h) ** 0.5, (_SURROUNDINGS - 1) / 2
            left, top = x - reach * w, y - reach * h
            matrix = np.array([[zoom, 0, (0.5 - left) * zoom - 0.5], [0, zoom, (0.5 - top) * zoom - 0.5]])
            size = round(_SURROUNDINGS * w * zoom), round(_SURROUNDINGS * h * zoom)
            # Without smoothing, as the tracker samples its frames.
            pixels = cv2.warpAffine(displayable(picture.image), matrix, size, borderMode=cv2.BORDER_REPLICATE)
            if mask is None:
                box = Box(reach * w * zoom, reach * h * zoom, w * zoom, h * zoom)
                shots.append(Shot.of(pixels, ellipse(pixels.shape, box), False))
            elif (kept := cv2.warpAffine(mask, matrix, size)).max() > 127:
                shots.append(Shot.of(pixels, kept, True))
    return shots


def _masks(file: Path) -> Iterator[Image | None]:
    while not file.exists():
        yield None
    for picture in VideoFile(str(file), 1).read():
        yield np.ascontiguousarray(picture.image[..., 0])
