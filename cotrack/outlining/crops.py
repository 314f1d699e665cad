"""Between the frame and the model's crop: pictures one way, and outlines the other."""

import math

import cv2
import numpy as np

from cotrack.box import Box
from cotrack.compiled.lanes import Floats
from cotrack.exposure import Exposure
from cotrack.outline import Polygon
from cotrack.outlining.values import SIDE, Mask
from cotrack.pixels import Image, to_bgr

CONTEXT = 1.9  # the crop's side, in sides of the box: more tells the object from its neighbours, and blurs its edge
ROOM = 1.35  # and at least so many of its width and height
SQUEEZE = 0.25  # the power of the box's aspect that the crop takes on
LEAST_SIDE = 96  # pixels of the frame
SPECK = 0.01  # of the largest piece's area: a smaller piece or hole is left out
TOLERANCE = 0.6  # pixels of the crop by which a polygon may stray from the mask's edge


def crop_around(box: Box, context: float = CONTEXT) -> Box:
    side, stretch = max(context * math.sqrt(box.w * box.h), LEAST_SIDE), (box.w / box.h) ** SQUEEZE
    (x, y), width, height = box.centre, max(side * stretch, ROOM * box.w), max(side / stretch, ROOM * box.h)
    return Box(x - width / 2, y - height / 2, width, height)


def within(crop: Box, size: tuple[int, int]) -> Box:
    """Slid into the frame, and cut to it if it is larger: the model has never seen a picture's edge in mid-air."""
    width, height = min(crop.w, size[0]), min(crop.h, size[1])
    return Box(min(max(crop.x, 0), size[0] - width), min(max(crop.y, 0), size[1] - height), width, height)


def cut(exposure: Exposure, crop: Box, side: int = SIDE) -> Image:
    """As 8-bit BGR."""
    height, width = exposure.frame.shape[:2]
    left, top = min(max(int(crop.x) - 2, 0), width - 1), min(max(int(crop.y) - 2, 0), height - 1)
    part = exposure.frame[top : max(int(crop.y + crop.h) + 3, top + 1), left : max(int(crop.x + crop.w) + 3, left + 1)]
    part, zoom = np.ascontiguousarray(exposure.levels.to_8_bits(part)), side / np.array(crop[2:])
    corner = np.array([crop.x - left, crop.y - top])
    while zoom.max() < 0.6 and min(part.shape[:2]) > 1:  # or fine detail would alias
        part, zoom, corner = cv2.resize(part, None, None, 0.5, 0.5, cv2.INTER_AREA), 2 * zoom, corner / 2
    matrix = np.c_[np.diag(zoom), zoom * (0.5 - corner) - 0.5]
    flags = cv2.INTER_CUBIC if side >= SIDE and zoom.min() > 1 else cv2.INTER_LINEAR
    return to_bgr(cv2.warpAffine(part, matrix, (side, side), flags=flags, borderMode=cv2.BORDER_REPLICATE))


def odds_of(mask: Mask) -> Floats:
    """For each pixel of the crop."""
    return np.asarray(cv2.resize(mask.odds, None, None, 4, 4, cv2.INTER_CUBIC), np.float32)


def traced(odds: Floats, crop: Box) -> list[Polygon]:
    """The outline of what is above zero, in the frame. It is empty if nothing is."""
    # Contours run through the centres of the edge's pixels. Doubled and widened by one, those lie on the edge itself.
    fine = np.pad(cv2.resize(odds, None, None, 2, 2, cv2.INTER_LINEAR) > 0, ((0, 1), (0, 1))).view(np.uint8)
    contours = cv2.findContours(cv2.dilate(fine, np.ones((2, 2), np.uint8)), cv2.RETR_LIST, cv2.CHAIN_APPROX_SIMPLE)[0]
    areas = [cv2.contourArea(contour) for contour in contours]
    kept = sorted((at for at, area in enumerate(areas) if area > SPECK * max(*areas, 64)), key=lambda at: -areas[at])
    polygons = (cv2.approxPolyDP(contours[at], 2 * TOLERANCE, True)[:, 0] for at in kept)
    return [own * np.divide(crop[2:], 2 * len(odds)) + crop[:2] for own in polygons if len(own) > 2]
