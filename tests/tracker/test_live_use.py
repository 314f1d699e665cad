"""What a control loop asks of one tracker: motion, corrections, OpenCV's interface, and a quick start."""

import os
import pickle
import shutil
import subprocess
import sys
from importlib.metadata import version
from pathlib import Path

import cv2
import numpy as np
import pytest

import cotrack
from cotrack import Box, Tracker
from scenes import Scene, errors, follow, walk


def test_a_result_unpacks_to_three_and_keeps_the_rest_in_a_pickle(frames, path):
    result = pickle.loads(pickle.dumps(follow(frames[:20], path[0])[-1]))
    assert tuple(result) == (result.box, result.confidence, False)
    assert result.velocity == pytest.approx((2.5, 1), abs=0.2)
    assert errors([result.predicted], [path[20]])[0] < 0.5
    assert cotrack.__version__ == version("cotrack")


@pytest.mark.parametrize("numbers", [range(40), [0, 2, 3, 4, 6, 7, 8, 11, 12, 13, 14, 16, 17, 18, 20, 21, 22, 25, 26]])
def test_velocity_is_per_second_with_times(frames, path, numbers):
    tracker = Tracker()
    tracker.init(frames[0], path[0], time=100)
    results = [tracker.update(frames[number], 100 + number / 20) for number in numbers[1:]]
    assert np.array([result.velocity for result in results[-5:]]) == pytest.approx(np.tile((50, 20), (5, 1)), abs=4)


def test_the_angle_follows_a_turn():
    frame = Scene().frame((130, 90, 60, 60))
    frames = [
        cv2.warpAffine(frame, cv2.getRotationMatrix2D((159.5, 119.5), -2 * step, 1), (320, 240)) for step in range(31)
    ]
    assert follow(frames, (130, 90, 60, 60))[-1].angle == pytest.approx(np.radians(60), abs=0.05)


def test_a_lost_target_is_predicted_along_its_course():
    scene, path = Scene(), walk(45, (20, 100), (4, 0))
    results = follow([scene.frame(*[box] * (number < 25)) for number, box in enumerate(path)], path[0])
    assert results[-2].lost
    assert errors([results[-2].box, results[-2].predicted], [path[24], path[-1]]).max() < 5


@pytest.mark.parametrize("ago", [0, 5, 12])
@pytest.mark.parametrize("habit", ["keeps", "refills", "draws"])
def test_a_late_box_puts_the_tracker_on_another_object(frames, path, ago, habit):
    tracker, buffer = Tracker(), frames[0].copy()
    tracker.init(buffer, (230, 20, 40, 40))
    for frame in frames[1:21]:
        buffer = buffer if habit == "refills" else frame.copy()
        buffer[:] = frame
        tracker.update(buffer)
        if habit == "draws":
            buffer[30:200] = 0
    tracker.correct(path[20 - ago], frames_ago=ago)
    assert errors([tracker.update(frame).box for frame in frames[21:30]], path[21:30]).max() < 1.5


@pytest.mark.parametrize("preset", ["default", "fast", "co-semiboost"])
def test_a_correction_gives_the_box_its_extent(frames, path, preset):
    tracker = Tracker(preset)
    tracker.init(frames[0], (66, 86, 28, 28))
    for frame in frames[1:11]:
        tracker.update(frame)
    tracker.correct(path[7], 3)
    assert min(tracker.update(frames[number]).box.overlap(Box(*path[number])) for number in range(11, 25)) > 0.8


def test_noisy_boxes_are_averaged_and_an_error_is_not_mended_twice(frames, path):
    tracker, random, gaps = Tracker(), np.random.default_rng(0), []
    tracker.init(frames[0], (63, 80, 40, 40))
    for number in range(1, 60):
        gaps += errors([tracker.update(frames[number]).box], [path[number]]).tolist()
        if number > 8:
            tracker.correct(path[number - 8] + np.r_[random.normal(0, 1.5, 2), 0, 0], 8)
    assert np.mean(gaps[20:]) < 1.2  # the boxes given are off by 1.9, and the first by 3


def test_a_correction_keeps_what_was_learned(frames, path):
    tracker = Tracker()
    tracker.init(frames[0], path[0])
    for frame in frames[1:20]:
        tracker.update(frame)
    before = tracker._target.state
    tracker.correct(path[19], exact=True)
    after = tracker._target.state
    assert after.snapshots.first is before.snapshots.first
    assert np.array_equal(after.views.views["templates"]._looks, before.views.views["templates"]._looks)
    assert tracker.update(frames[20]).velocity == pytest.approx((2.5, 1), abs=0.3)


def test_the_history_is_bounded_and_says_so(frames, path):
    with pytest.raises(RuntimeError, match="init"):
        Tracker().correct(path[0])
    for tracker, kept in ((Tracker(), 30), (Tracker(history=3), 3)):
        tracker.init(frames[0], path[0])
        for frame in frames[1:40]:
            tracker.update(frame)
        tracker.correct(path[39 - kept], kept)
        with pytest.raises(ValueError, match=f"only {kept} earlier frames"):
            tracker.correct(path[0], kept + 1)


def test_it_drops_into_an_opencv_loop(frames, path):
    tracker = cotrack.OpenCVTracker()
    tracker.init(frames[0], (60, 80, 40, 40))
    for frame in frames[1:11]:
        ok, box = tracker.update(frame)
        cv2.rectangle(frame.copy(), box, (0, 0, 0))
    assert (ok, box) == (True, (85, 90, 40, 40))
    assert tracker.update(Scene().frame()) == (False, box)


# Root may write anywhere, so the refusal of a read-only disk is staged.
READ_ONLY = """
import errno, os
from numba.core import event
def refuse(*_, **__):
    raise OSError(errno.EROFS, "Read-only file system")
os.makedirs = refuse
import cotrack
from scenes import herd
frames, boxes = zip(*herd(0, 4, 100, 240))
with event.install_recorder("numba:compile") as compiling:
    list(cotrack.follow([*frames, *(frame[::-1] * 1.0 for frame in frames[:20])], boxes[0]))
    cotrack.Tracker().init(frames[0], (5, 5, 30, 30))
assert not compiling.buffer, {entry.data["dispatcher"] for _, entry in compiling.buffer}
"""


def test_warming_up_once_serves_a_read_only_install(tmp_path):
    cotrack.warm_up()
    shutil.copytree(Path(cotrack.__file__).parent, tmp_path / "cotrack")
    environment = os.environ | {"PYTHONPATH": str(Path(__file__).parents[1])}
    result = subprocess.run(
        [sys.executable, "-c", READ_ONLY], cwd=tmp_path, env=environment, capture_output=True, text=True
    )
    assert result.returncode == 0, result.stderr
