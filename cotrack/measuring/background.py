"""The camera's motion, from corners of the background (Shi and Tomasi; Lucas and Kanade).

Each frame is compared with an earlier one for as long as they overlap, so that errors do not add up frame by frame.
"""

import math
from collections.abc import Iterable

import cv2
import numpy as np

from cotrack.errors import InputError
from cotrack.exposure import displayable
from cotrack.measuring.geometry import Camera, mapped
from cotrack.pixels import Image
from cotrack.tracks import Frames, Table, Tracks
from cotrack.video.frames import Picture

LONGEST_SIDE = 960  # pixels at which frames are compared
CORNERS = 200
LEAST_CORNERS = 12  # that must agree
RENEW_BELOW = 0.6  # the share of its corners that an earlier frame must still have in common
AGREEMENT = 0.7  # pixels
PERSPECTIVE = 1.5  # by this factor a homography must fit better than a similarity, which is steadier beyond the corners
MARGIN = 0.3  # of a target's size, around which corners are not the background's
_WINDOW, _LEVELS = (15, 15), 3


def background_camera(pictures: Iterable[Picture], frames: Frames, tracks: Tracks) -> Camera:
    matrices, latest = np.full((len(frames), 3, 3), np.nan), np.eye(3)
    anchor: _Anchor | None = None
    for picture in pictures:
        grey = cv2.cvtColor(displayable(picture.image), cv2.COLOR_BGR2GRAY)
        shrink = math.ceil(max(grey.shape) / LONGEST_SIDE)
        grey = cv2.resize(grey, None, None, 1 / shrink, 1 / shrink, cv2.INTER_AREA)
        to_small = np.array([[1 / shrink, 0, -0.5], [0, 1 / shrink, -0.5], [0, 0, 1]])
        found, shared = anchor.locate(grey, latest) if anchor else (latest, 0.0)
        if found is not None:
            latest = found
            matrices[frames.searchsorted(picture.number)] = np.linalg.inv(to_small) @ latest @ to_small
            if shared < RENEW_BELOW:
                boxes = [np.divide(row.box, shrink) for row in tracks.at(picture.number) if row.box]
                anchor = _Anchor(grey, latest, boxes)
    if np.isnan(matrices[1:]).all() and len(frames) > 1:
        raise InputError("the background has too little detail to follow; track something that stands still instead")
    return Camera(frames, matrices, np.ones(len(frames)))


class _Anchor:
    def __init__(self, grey: Image, matrix: Table, boxes: list[Table]) -> None:
        self._grey, self._matrix, free = grey, matrix, np.ones_like(grey)
        for box in boxes:
            corner, size = box[:2] - MARGIN * box[2:] - _WINDOW[0] / 2, (1 + 2 * MARGIN) * box[2:] + _WINDOW[0]
            cv2.rectangle(free, corner.astype(int).tolist(), (corner + size).astype(int).tolist(), 0, cv2.FILLED)
        corners = cv2.goodFeaturesToTrack(grey, CORNERS, 0.002, max(grey.shape) / 30, mask=free, blockSize=5)
        self._corners = np.zeros((0, 2), np.float32) if corners is None else corners.reshape(-1, 2)

    def locate(self, grey: Image, guess: Table) -> tuple[Table | None, float]:
        """The frame's matrix, and the share of the corners that bear it out."""
        if len(self._corners) < LEAST_CORNERS:
            return None, 0.0
        # Warped back by the guess, the frame differs from the anchor by little more than a shift.
        back = np.linalg.inv(self._matrix) @ guess
        warped = cv2.warpPerspective(grey, back, grey.shape[::-1], borderMode=cv2.BORDER_REPLICATE)
        places, status, _ = cv2.calcOpticalFlowPyrLK(
            self._grey, warped, self._corners, self._corners.copy(), winSize=_WINDOW, maxLevel=_LEVELS
        )
        shown = mapped(np.linalg.inv(back), np.asarray(places, float))
        good = (status.ravel() > 0) & (shown > 4).all(1) & (shown < np.subtract(grey.shape[::-1], 5)).all(1)
        if good.sum() < LEAST_CORNERS:
            return None, 0.0
        matrix, agreeing = _fitted(shown[good], self._corners[good].astype(float))
        return self._matrix @ matrix if agreeing >= LEAST_CORNERS else None, agreeing / len(self._corners)


def _fitted(now: Table, then: Table) -> tuple[Table, int]:
    """The matrix, and how many points agree with it."""
    similarity = cv2.estimateAffinePartial2D(now, then, ransacReprojThreshold=AGREEMENT)[0]
    homography = cv2.findHomography(now, then, cv2.RANSAC, AGREEMENT)[0]
    if similarity is None or homography is None:
        return np.eye(3), 0
    both = np.array([np.vstack([similarity, (0, 0, 1)]), homography])
    misses = np.fmin(np.linalg.norm(mapped(both[:, None], now) - then, axis=2), AGREEMENT)
    better = int(np.square(misses[0]).sum() > PERSPECTIVE * np.square(misses[1]).sum())
    return both[better], int((misses[better] < AGREEMENT).sum())
