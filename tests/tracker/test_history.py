"""The frame history."""

import numpy as np
import pytest

from cotrack import Box, Tracker
from cotrack.tracker.history import FrameBuffer, choose_row_stride
from scenes import Scene, errors, walk


@pytest.mark.parametrize("usage", ["reused", "drawn on", "cropped", "read-only view"])
def test_history_is_independent_of_the_callers_array(usage):
    history, canvas = FrameBuffer(3), np.zeros((40, 60, 3), np.uint8)
    for value in range(1, 10):
        canvas = canvas.copy() if usage == "drawn on" else canvas
        canvas[:] = value
        frame = {"cropped": canvas[5:30, 10:], "read-only view": canvas[:]}.get(usage, canvas)
        frame.flags.writeable = usage != "read-only view"
        history.append(frame, None, {})
        canvas[12, 20] = 0
    assert [np.unique(entry.frame).tolist() for entry in history.get_entries(3)] == [[6], [7], [8], [9]]


def test_immutable_frame_is_neither_copied_nor_overwritten():
    history, frame = FrameBuffer(1), np.zeros((40, 60), np.uint8)
    frame.flags.writeable = False
    history.append(frame, None, {})
    assert history.get_entries(0)[0].frame is frame
    for _ in range(3):
        history.append(np.ones_like(frame), None, {})
    assert not frame.any()


@pytest.mark.parametrize(
    ("height", "target_height", "expected"), [(720, 400, 1), (1080, 90, 1), (1081, 100, 3), (2161, 900, 5)]
)
def test_subsampled_frame_is_restored_without_a_shift(height, target_height, expected):
    history, frame = FrameBuffer(), np.arange(height)[:, None].repeat(8, 1)
    assert choose_row_stride(frame, Box(0, 0, 5, target_height)) == expected
    history.append(frame, None, {}, expected)
    error = history.get_entries(0)[0].frame - frame
    assert abs(error).max() <= expected // 2 + 1
    assert abs(error.mean()) < 0.01


def test_late_correction_in_subsampled_frames():
    scene, path = Scene(size=(1920, 1080)), walk(12, (800, 400), (15, 6), (150, 150))
    frames, tracker = [scene.frame(box) for box in path], Tracker()
    tracker.init(frames[0], (200, 200, 150, 150))
    for frame in frames[1:7]:
        tracker.update(frame)
    assert tracker._history.get_entries(3)[0].stride == 3
    tracker.correct(path[3], frames_ago=3)
    assert errors([tracker.update(frame).box for frame in frames[7:]], path[7:]).max() < 3
    assert tracker._history.get_entries(0)[0].stride == 1
