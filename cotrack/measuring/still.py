"""One picture of a whole motion, for a report: the path, or the targets at equal times."""

from collections.abc import Sequence
from pathlib import Path

import cv2
import numpy as np

from cotrack.errors import InputError
from cotrack.exposure import displayable
from cotrack.measuring.geometry import Camera, mapped
from cotrack.measuring.kinematics import Read
from cotrack.pixels import Image
from cotrack.rendering.overlay import colour_of, draw_line
from cotrack.tracks import Table, Tracks
from cotrack.utils.outputs import write_image

MOST_COPIES = 500
_AROUND = 0.72, 0.85  # in sizes from its centre, a copy fades out between these: a box's corner is at 0.71
_PIXEL_CENTRES = np.array([[1, 0, 0.5], [0, 1, 0.5], [0, 0, 1]])


def write_still(
    path: Path, tracks: Tracks, ids: Sequence[int], camera: Camera, read: Read, aspect: float, step: int | None = None
) -> None:
    """On the first frame. With a `step`, the targets are shown in every such frame, and without one their paths."""
    known = camera.frames[np.isfinite(camera.matrices[:, 0, 0])]
    frames = known[np.unique((known - known[0]) // step, return_index=True)[1]] if step else known[:1]
    if len(frames) > MOST_COPIES:
        raise InputError(f"that would show the target {len(frames)} times; the limit is {MOST_COPIES}")
    canvas: Image | None = None
    for picture in read(frames, "Drawing"):
        image, matrix = displayable(picture.image), camera.at(picture.number)
        if canvas is None:
            canvas, claimed = image.copy(), np.zeros(image.shape[:2], np.float32)
        centred = np.linalg.inv(_PIXEL_CENTRES) @ matrix @ _PIXEL_CENTRES
        steady = cv2.warpPerspective(image, centred, image.shape[1::-1], borderMode=cv2.BORDER_REPLICATE)
        for row in tracks.at(picture.number):
            if row.box and row.id in ids:
                _lay(canvas, claimed, steady, mapped(matrix, np.array(row.box.centre)), np.array(row.box[2:]))
    assert canvas is not None
    for target in () if step else ids:
        track = tracks.of(target)
        centres = mapped(camera.matrices[camera.frames.searchsorted(track.frames)], track.centres)
        draw_line(
            canvas, centres, colour_of(target, tracks.about.get(target))[::-1], max(min(canvas.shape[:2]) // 300, 2)
        )
    write_image(path, cv2.resize(canvas, None, None, aspect, 1, cv2.INTER_CUBIC))


def _lay(canvas: Image, claimed: np.ndarray, image: Image, centre: Table, size: Table) -> None:
    """Each pixel goes to the copy whose centre is nearest, so that one's surroundings do not cover another."""
    (left, top), (right, bottom) = np.maximum([centre - size, centre + size], 0).astype(int)
    part = np.s_[top:bottom, left:right]
    down, across = np.indices(claimed[part].shape) + 0.5
    away = np.hypot((across + left - centre[0]) / size[0], (down + top - centre[1]) / size[1])
    share = (np.interp(away, _AROUND, (1, 0)) * (1 - away > claimed[part]))[..., None]
    canvas[part] = canvas[part] * (1 - share) + image[part] * share + 0.5
    claimed[part] = np.maximum(claimed[part], 1 - away)
