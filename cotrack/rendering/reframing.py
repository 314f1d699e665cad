"""The effect `follow`: a crop of fixed size that pans with the targets."""

from collections.abc import Iterable
from itertools import accumulate
from typing import override

import numpy as np
from scipy.ndimage import gaussian_filter1d, maximum_filter1d

from cotrack.exposure import displayable
from cotrack.pixels import Frame, Image
from cotrack.rendering.effect import Effect
from cotrack.rendering.timeline import ReviewRange, Status, Timeline, find_runs
from cotrack.tracks import Table

_DEAD_ZONE = 0.1  # fraction of the crop by which the subject may leave its center before the camera moves
_EDGE_PADDING = 0.08  # fraction of the crop kept between the subject and its edge, where there is room
_SMOOTHING_SECONDS = 0.5  # standard deviation
_KERNEL_SIGMAS = 3


class Reframing(Effect):
    """`origins` holds the crop's left and top for each frame. Several targets are framed as their union."""

    def __init__(
        self, timelines: Iterable[Timeline], source_size: tuple[int, int], size: tuple[int, int], fps: float
    ) -> None:
        self.size, review_ranges = size, list[ReviewRange]()
        subject = np.full((1, 4), np.nan)
        for timeline in timelines:
            is_present = timeline.statuses < Status.UNTRACKED
            corners = np.where(is_present[:, None], timeline.interpolate_corners(), np.nan)
            subject = np.c_[np.fmin(subject, corners)[:, :2], np.fmax(subject, corners)[:, 2:]]
            review_ranges += timeline.list_review_ranges("position estimated", timeline.statuses != Status.ABSENT)
        subject = timeline._replace(corners=subject).interpolate_corners().clip(0, source_size * 2)
        for run in find_runs((subject[:, 2:] - subject[:, :2] > size).any(1)):
            review_ranges.append(ReviewRange(*run, None, "larger than the crop", "partly cropped"))
        paths = [
            compute_camera_path(subject[:, axis], subject[:, axis + 2], size[axis], source_size[axis], fps)
            for axis in (0, 1)
        ]
        self.origins, self.review_ranges = np.stack(paths, 1).round().astype(int), review_ranges

    @override
    def apply(self, image: Frame, frame_index: int) -> Image:
        left, top = self.origins.take(frame_index, axis=0, mode="clip")
        return displayable(image)[top : top + self.size[1], left : left + self.size[0]].copy()


def compute_crop_size(source_size: tuple[int, int], aspect: float, zoom: float) -> tuple[int, int]:
    """Return the largest crop whose width over height is `aspect`, divided by `zoom`, in even numbers of pixels."""
    width = min(source_size[0], source_size[1] * aspect) / zoom
    even_width, even_height = (
        min(max(2 * round(length / 2), 2), limit - limit % 2 or 1)
        for length, limit in zip((width, width / aspect), source_size, strict=True)
    )
    return even_width, even_height


def compute_camera_path(starts: Table, stops: Table, crop_length: int, source_length: int, fps: float) -> Table:
    """Return the crop's start on one axis, so that it contains the subject from `starts` to `stops` in each frame.

    A subject that is longer than the crop contains the crop instead.
    """
    max_origin, centered = source_length - crop_length, (starts + stops - crop_length) / 2
    slack = abs(crop_length - (stops - starts)) / 2
    slack -= np.minimum(slack / 2, _EDGE_PADDING * crop_length)
    lower, upper = (centered - slack).clip(0, max_origin), (centered + slack).clip(0, max_origin)
    # Averaging a forward and a backward pass cancels the lag of the dead zone.
    radius = _DEAD_ZONE * crop_length
    path = (_apply_dead_zone(centered, radius) + _apply_dead_zone(centered[::-1], radius)[::-1]) / 2
    path = _smooth(path.clip(0, max_origin), sigma := _SMOOTHING_SECONDS * fps)
    # Each pass pushes the path into its bounds with a narrower kernel; only opposing bounds leave work for the next.
    while sigma > 0.5:
        window = 2 * round(_KERNEL_SIGMAS * sigma) + 1
        shortfall, excess = (maximum_filter1d(error.clip(0), window) for error in (lower - path, path - upper))
        path, sigma = path + _smooth(shortfall - excess, sigma), sigma / 1.5
    return np.asarray(path.clip(lower, upper))


def _apply_dead_zone(positions: Table, radius: float) -> Table:
    def move_camera(camera: float, position: float) -> float:
        return min(max(camera, position - radius), position + radius)

    values: list[float] = positions.tolist()
    return np.array(list(accumulate(values, move_camera)))


def _smooth(values: Table, sigma: float) -> Table:
    return np.asarray(gaussian_filter1d(values, sigma, mode="nearest", truncate=_KERNEL_SIGMAS))
