"""The motion model, its clock, and the camera's moves."""

import math

import cv2
import numpy as np
import pytest

from cotrack.box import Pose
from cotrack.tracker.camera import Glimpse, Stir, camera_move
from cotrack.tracker.motion import MOST_SPIN, Bounds, Clock, Motion
from scenes import Scene, texture

POSE = Pose(100, 100, 40, 30)


def after(poses, steps=1.0):
    motion = Motion(POSE, POSE, POSE, Bounds(POSE, (3000, 3000)))
    for pose in poses:
        motion = motion.after(steps).seen_at(pose)
    return motion


def test_spin_follows_a_steady_turn_up_to_its_limit():
    assert after(POSE.turned(0.1 * step) for step in range(40)).spin == pytest.approx(0.1, abs=1e-3)
    assert after(POSE.turned(-0.9 * step) for step in range(40)).spin == -MOST_SPIN


def test_a_turn_set_by_a_search_is_no_spin():
    assert after(map(POSE.turned, [0.2, 0.4, 2.5])).spin == 0
    assert after([POSE.turned(math.tau)]).spin == pytest.approx(0)


@pytest.mark.parametrize("gap", [1, 3])
def test_a_falling_target_is_foreseen_across_dropped_frames(gap):
    def place(time):
        return POSE.at(100 + 30 * time, 100 + time * time)

    motion = after(map(place, range(1, 25))).after(gap)
    assert motion.ahead.distance(place(24 + gap)) < 0.1 * gap
    assert motion.expected.distance(place(24 + gap)) < 0.15 * gap


def test_the_window_does_not_lead_a_shake():
    motion = after(POSE.at(100 + 10 * (-1) ** step, 100) for step in range(20)).after(1)
    assert motion.expected == motion.pose


@pytest.mark.parametrize("unit", [1 / 30, -40, 1e6])
def test_the_clock_counts_usual_frames_in_any_unit_and_direction(unit):
    clock, steps = Clock(0.0), []
    for time in (1, 2.05, 3, 4, 7, 7, 1000):
        steps.append((clock := clock.at(time * unit)).steps)
    assert steps == [1, 1, 1, 1, pytest.approx(3, rel=0.02), 1, 8]


@pytest.mark.parametrize(("zoom", "shift"), [(1, (50, -30)), (0.5, (200, 100)), (1.6, (-150, -120))])
def test_the_cameras_move_is_found(zoom, shift):
    before = texture(0, 640, 360, grain=40).astype(np.uint8)
    now = cv2.warpAffine(before, np.c_[zoom * np.eye(2), shift], (640, 360)) // 2
    x, y, w, *_ = camera_move(Glimpse.of(before), Glimpse.of(now)).carried(Pose(300, 200, 40, 40))
    assert (x, y) == pytest.approx((300 * zoom + shift[0], 200 * zoom + shift[1]), abs=12)
    assert w == pytest.approx(40 * zoom, rel=0.07)


@pytest.mark.parametrize("other", [texture(1, 640, 360, grain=20), np.zeros((360, 640))])
def test_a_cut_is_no_move(other):
    assert camera_move(Glimpse.of(texture(0, 640, 360, grain=20)), Glimpse.of(other)) is None


def test_what_moved_stands_out_from_a_pan():
    scene, pose = Scene(), Pose(106, 106, 12, 12)
    stir = Stir(Glimpse.around(scene.frame(pose.box), pose), np.roll(scene.frame((140, 80, 12, 12)), 6, 1))
    assert min(pose.at(152, 86).distance(place) for place in stir.places(pose)[:2]) < 0.4
    assert stir.at(pose.at(152, 86)) > 0.4 > 0.1 > stir.at(pose.at(70, 140))
