"""Detects frames that a frame rate conversion has repeated, from the stalls that they cause in every moving track."""

import logging
from collections.abc import Iterable

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from numpy.typing import NDArray

from cotrack.rendering.timeline import find_runs
from cotrack.tracks import Frames, Table, Track

_WINDOW_STEPS = 3  # on each side of a step; a run of repeats can be this long
_MIN_STEP_PIXELS = 2.0  # slower motion cannot be told from tracking noise
_STALL_RATIO = 0.25  # of the neighbouring steps
_MIN_DUPLICATE_COUNT = 4
_MIN_IRREGULAR_FRACTION = 0.05  # of a segment's frames, for a warning
_MAX_RESIDUAL_RANGE = 1.1  # in frame intervals: a conversion shows each image within one interval of its capture


def correct_duplicate_frames(tracks: Iterable[Track], frames: Frames, times: Table) -> tuple[NDArray[np.bool_], Table]:
    """Return the mask of `frames` that are not duplicates, and the capture time of each frame.

    Only a regular cadence is corrected. Irregular stalls are logged, since they may be real motion.
    """
    moving_counts, stalled_counts = np.zeros((2, len(frames)), int)
    for track in tracks:
        is_moving, is_stalled = _find_stalls(track)
        rows = frames.searchsorted(track.frames)
        moving_counts[rows] += is_moving
        stalled_counts[rows] += is_stalled
    is_duplicate = 2 * stalled_counts > moving_counts
    is_kept, times, irregular_count = np.ones(len(frames), bool), times.copy(), 0
    # Segments of consecutive frames with motion, including the frame before each.
    for first, last in find_runs(moving_counts > 0):
        start, stop = first - 1, last + 1
        if (duplicate_count := int(is_duplicate[start:stop].sum())) < _MIN_DUPLICATE_COUNT:
            continue
        unique = start + np.flatnonzero(~is_duplicate[start:stop])
        indices, interval = np.arange(len(unique)), np.median(np.diff(times[start:stop]))
        shifts = np.polynomial.Polynomial.fit(indices, times[unique], 1)(indices) - times[unique]
        if np.ptp(shifts) <= _MAX_RESIDUAL_RANGE * interval:
            is_kept[start:stop] = ~is_duplicate[start:stop]
            times[unique] += shifts.clip(-0.49 * interval, 0.49 * interval)  # the times must keep increasing
        elif duplicate_count >= _MIN_IRREGULAR_FRACTION * (stop - start):
            irregular_count += duplicate_count
    logger = logging.getLogger("cotrack")
    if not is_kept.all():
        logger.warning("Skipped %d duplicate frames, and retimed the others to their capture rate.", (~is_kept).sum())
    if irregular_count:
        logger.warning(
            "The motion stalls in %d frames without a regular cadence. If the video has duplicate frames, "
            "the velocities are wrong there; measure the original recording.",
            irregular_count,
        )
    return is_kept, times


def _find_stalls(track: Track) -> tuple[NDArray[np.bool_], NDArray[np.bool_]]:
    """Return by row whether the target is in steady motion, and whether it nevertheless kept its position."""
    if len(track.frames) <= 2 * _WINDOW_STEPS:
        return np.zeros(len(track.frames), bool), np.zeros(len(track.frames), bool)
    steps = np.diff(track.centres @ (1, 1j))
    steps[np.diff(track.frames) != 1] = np.nan
    windows = sliding_window_view(np.r_[steps[:_WINDOW_STEPS], steps, steps[-_WINDOW_STEPS:]], _WINDOW_STEPS)
    longest = np.take_along_axis(windows, np.nan_to_num(abs(windows)).argmax(1)[:, None], 1)[:, 0]
    before, after = longest[: len(steps)], longest[_WINDOW_STEPS + 1 :]
    reference = np.minimum(abs(before), abs(after))
    # At a bounce, the direction reverses and a short step is real.
    is_moving = (reference >= _MIN_STEP_PIXELS) & ((before * after.conj()).real > 0) & np.isfinite(steps)
    return np.r_[False, is_moving], np.r_[False, is_moving & (abs(steps) < _STALL_RATIO * reference)]
