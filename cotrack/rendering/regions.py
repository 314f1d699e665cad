"""The region that hides a target in each frame. It widens as the track becomes less certain.

Sizes are in target sides: the square root of the box's area. docs/measurements.md says how they were chosen.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy.ndimage import maximum_filter1d, minimum_filter1d

from cotrack.rendering.timeline import ReviewRange, Status, Timeline, find_neighbors, find_runs
from cotrack.tracks import Table

_UNION_RADIUS = 2  # frames on each side whose boxes join the region, since boxes are least accurate in fast motion
_ONSET_RADIUS = 3  # tracked frames around an uncertain one that count as uncertain, since confidence lags drift
_UNCERTAIN_MARGIN = 0.25  # target sides added to the margin in uncertain frames
_SIZE_RADIUS_SECONDS = 1.0  # the largest box within this time sets the size, since a box can shrink onto one part
# Growth of the margin per second from the nearest reliable box:
_SIDE_GROWTH = 1.0  # in target sides
_DOUBTFUL_GROWTH, _MISSING_GROWTH = 0.1, 1.0  # in the frame's longer side, with a doubtful box and without a box
_MAX_BRIDGED_SECONDS = 1.0  # a longer run without a box hides the whole frame


class Regions(NamedTuple):
    """One row per frame in which a part of the image is hidden."""

    frames: NDArray[np.int64]
    ids: NDArray[np.int64]
    corners: Table  # left, top, right, bottom; not clipped to the image
    sides: Table  # of the target, in pixels
    is_reliable: NDArray[np.bool_]  # if so, a stored outline may replace the rectangle


class Coverage(NamedTuple):
    regions: Regions
    is_whole_frame: NDArray[np.bool_]  # indexed by frame
    review_ranges: list[ReviewRange]


def compute_coverage(
    timeline: Timeline, size: tuple[int, int], fps: float, frame_step: int, margin: float, hold: float | None
) -> Coverage:
    """`timeline` must have a box.

    With `hold`, the region stays near the target, and frames more than that many seconds from a box are not covered.
    """
    statuses, frames = timeline.statuses, np.arange(len(timeline.statuses))
    is_missing = np.isin(statuses, (Status.LOST, Status.UNTRACKED))
    is_uncertain = is_missing | (statuses == Status.DOUBTFUL)
    is_uncertain = maximum_filter1d(is_uncertain, 2 * _ONSET_RADIUS * frame_step + 1)
    is_reliable, has_box = (statuses == Status.CONFIDENT) & ~is_uncertain, np.isfinite(timeline.corners[:, 0])

    previous, following = find_neighbors(is_reliable if is_reliable.any() else has_box)
    sources, max_seconds = np.stack([frames, previous, following]), np.inf if hold is None else hold
    source_seconds = abs(sources - frames) / fps
    candidates = timeline.interpolate_corners()[np.where(source_seconds <= max_seconds, sources, frames)]
    extents = (candidates[..., 2:] - candidates[..., :2]).max(0)
    max_extents = maximum_filter1d(extents, 2 * round(_SIZE_RADIUS_SECONDS * fps) + 1, axis=0)
    sides, seconds_from_box = np.sqrt(max_extents.prod(1)), _compute_distances(has_box) / fps
    seconds_from_reliable = source_seconds[1:].min(0).clip(max=max_seconds)
    margins = sides * (margin + _UNCERTAIN_MARGIN * is_uncertain + _SIDE_GROWTH * seconds_from_reliable)
    if hold is None:
        growth = np.where(is_missing, _MISSING_GROWTH, _DOUBTFUL_GROWTH * is_uncertain)
        margins += max(size) * growth * seconds_from_reliable
    padding = margins[:, None] + (max_extents - extents) / 2
    corners = np.c_[
        minimum_filter1d(candidates[..., :2].min(0), 2 * _UNION_RADIUS + 1, axis=0) - padding,
        maximum_filter1d(candidates[..., 2:].max(0), 2 * _UNION_RADIUS + 1, axis=0) + padding,
    ]

    is_covered = statuses != Status.ABSENT
    is_whole_frame = (corners[:, :2] <= 0).all(1) & (corners[:, 2:] >= size).all(1)
    if hold is None:
        is_whole_frame |= _find_unbridged_frames(statuses, is_missing, _MAX_BRIDGED_SECONDS * fps)
    else:
        is_covered &= ~is_missing | (seconds_from_box <= hold)
    is_whole_frame &= is_covered
    is_partial = is_covered & ~is_whole_frame
    columns = frames, np.full_like(frames, timeline.id), corners, sides, is_reliable
    review_ranges = timeline.list_review_ranges("not hidden", ~is_covered)
    for item in timeline.list_review_ranges("wider area hidden", is_covered):
        if item.cause != "skipped" and (flags := is_whole_frame[item.first : item.last + 1]).any():
            item = item._replace(action="whole frame hidden" if flags.all() else "up to the whole frame hidden")
        review_ranges.append(item)
    return Coverage(Regions._make(column[is_partial] for column in columns), is_whole_frame, review_ranges)


def _compute_distances(mask: NDArray[np.bool_]) -> NDArray[np.int64]:
    """Return the distance from each index to the nearest True element."""
    return np.asarray(abs(np.stack(find_neighbors(mask)) - np.arange(len(mask))).min(0))


def _find_unbridged_frames(
    statuses: NDArray[np.uint8], is_missing: NDArray[np.bool_], max_length: float
) -> NDArray[np.bool_]:
    """Return the runs of `is_missing` in which the target could be anywhere: long, or without a box on both sides."""
    is_unbridged, padded = np.zeros_like(is_missing), np.pad(statuses, 1, constant_values=Status.ABSENT)
    for first, last in find_runs(is_missing):
        is_unbridged[first : last + 1] = last - first >= max_length or Status.ABSENT in padded[[first, last + 2]]
    return is_unbridged
