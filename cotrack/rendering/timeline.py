"""What a stored track says about its target in every frame of the source, and the frames to review."""

from collections.abc import Iterable
from enum import IntEnum
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from cotrack.tracks import About, Table, Track, Tracks


class Status(IntEnum):
    """In order of decreasing certainty, except for ABSENT."""

    CONFIDENT = 0
    SKIPPED = 1  # between tracked frames, as with `--every`
    DOUBTFUL = 2
    LOST = 3
    UNTRACKED = 4
    ABSENT = 5  # a keyframe states that the target is gone


class ReviewRange(NamedTuple):
    """Frames `first` to `last`, inclusive, in which the effect on target `id` is not based on a confident box."""

    first: int
    last: int
    id: int | None  # None if it concerns the selected targets together
    cause: str
    action: str

    def describe_frames(self) -> str:
        return f"frame {self.first}" if self.first == self.last else f"frames {self.first}-{self.last}"

    def describe_cause(self, tracks: Tracks) -> str:
        subject = "subject" if self.id is None else tracks.about.get(self.id, About()).name or f"target {self.id}"
        return f"{subject} {self.cause}: {self.action}"


class Timeline(NamedTuple):
    """Arrays indexed by frame. `corners` holds left, top, right and bottom, or NaN where the frame has no box."""

    id: int
    statuses: NDArray[np.uint8]
    corners: Table

    def interpolate_corners(self) -> Table:
        """Fill frames without a box linearly, and hold the first and last box. The timeline must have a box."""
        known_frames, frames = np.flatnonzero(np.isfinite(self.corners[:, 0])), np.arange(len(self.corners))
        return np.stack([np.interp(frames, known_frames, edge) for edge in self.corners[known_frames].T], 1)

    def list_review_ranges(self, action: str, mask: NDArray[np.bool_]) -> list[ReviewRange]:
        """Return the runs of `mask` that are not confident. All skipped frames share one range."""
        runs = find_runs(mask & (self.statuses > Status.SKIPPED))
        review_ranges = [ReviewRange(*run, self.id, self._describe_statuses(*run), action) for run in runs]
        if skipped_runs := find_runs(mask & (self.statuses == Status.SKIPPED)):
            review_ranges.append(ReviewRange(skipped_runs[0][0], skipped_runs[-1][1], self.id, "skipped", action))
        return review_ranges

    def _describe_statuses(self, first: int, last: int) -> str:
        return " or ".join(Status(value).name.lower() for value in np.unique(self.statuses[first : last + 1]))


def find_runs(mask: NDArray[np.bool_]) -> list[tuple[int, int]]:
    """Return the first and last index of each run of True."""
    edges = np.flatnonzero(np.diff(mask, prepend=False, append=False)).reshape(-1, 2)
    return [(start, stop - 1) for start, stop in edges.tolist()]


def find_neighbors(mask: NDArray[np.bool_]) -> tuple[NDArray[np.int64], NDArray[np.int64]]:
    """For each index, return the nearest True index at or before it, and at or after it.

    Where one side has none, it repeats the other side's. `mask` must have a True element.
    """
    true_indices, indices = np.flatnonzero(mask), np.arange(len(mask))
    return (
        true_indices.take(true_indices.searchsorted(indices, "right") - 1, mode="clip"),
        true_indices.take(true_indices.searchsorted(indices), mode="clip"),
    )


def build_timeline(
    target_id: int, track: Track, frame_count: int, tracked_frames: range, absent_ranges: Iterable[range] = ()
) -> Timeline:
    """`tracked_frames` are those that the tracker was asked to visit. `track` must end before `frame_count`."""
    frames, corners = np.arange(frame_count), np.full((frame_count, 4), np.nan)
    statuses = np.full(frame_count, Status.UNTRACKED, np.uint8)
    if len(track.frames):
        corners[track.frames] = np.c_[track.boxes[:, :2], track.boxes[:, :2] + track.boxes[:, 2:]]
        statuses[track.frames] = np.select([track.lost, track.doubtful], [Status.LOST, Status.DOUBTFUL])
        previous, following = find_neighbors(statuses != Status.UNTRACKED)
        is_skipped = (statuses == Status.UNTRACKED) & (frames >= tracked_frames.start) & (frames < tracked_frames.stop)
        is_skipped &= np.maximum(abs(frames - previous), abs(following - frames)) < tracked_frames.step
        statuses[is_skipped] = np.maximum(statuses[previous], statuses[following]).clip(Status.SKIPPED)[is_skipped]
    for absent_range in absent_ranges:
        # Importing a track that ends lost also makes a "gone" keyframe. Only then do its rows have a confidence.
        if track.confidences[track.find_rows(absent_range)].any():
            continue
        statuses[absent_range.start : absent_range.stop] = Status.ABSENT
        corners[absent_range.start : absent_range.stop] = np.nan
    return Timeline(target_id, statuses, corners)
