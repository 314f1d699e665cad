"""From a clip with blur, noise and compression to the figure."""

import math

import cv2
import numpy as np
import pytest

import cotrack
from cotrack.measuring.geometry import mapped
from cotrack.samples.ball import GRAVITY, SIGNS, STICK, Shot
from shots import PERIOD, any_throw, bounces, pendulum

SCALE = (*STICK, 1)


@pytest.fixture
def filmed(tmp_path):
    def film(shot, *more, **options):
        video = shot.write(tmp_path / "clip.mp4")
        return cotrack.measure(cotrack.track(video, [shot.box, *more]), **{"scale": SCALE, "video": video} | options)

    return film


def check_gravity(motion):
    assert motion.fit("y", "parabola")["acceleration"].value == pytest.approx(-GRAVITY, rel=0.01)
    assert (abs(motion["ay"] / -GRAVITY - 1) < 0.05).mean() >= 0.8


def test_a_throw_gives_g_its_speed_and_its_spin(filmed):
    check_gravity(motion := filmed(Shot()))
    assert motion["vx"] == pytest.approx(3, rel=0.01)
    assert motion["rotation"] == pytest.approx(-np.degrees(2.5 * motion["time"]), abs=4)


def test_slow_motion_gives_g(filmed):
    check_gravity(filmed(any_throw(1, rate=240), fps=240, rotation=False))


@pytest.mark.parametrize("reference", [(2, 3), "background"])
def test_a_shaking_camera_gives_g(filmed, reference):
    shot, signs = Shot(shake=6, seed=3), SIGNS if reference != "background" else ()
    check_gravity(motion := filmed(shot, *signs, reference=reference))
    assert motion.ids == [1]
    assert motion["rotation"] == pytest.approx(-np.degrees(2.5 * motion["time"]), abs=4)
    assert abs(filmed(shot).fit("y", "parabola")["acceleration"].value / -GRAVITY - 1) > 0.03


def test_a_pendulum_gives_its_period_and_damping(filmed):
    fit = filmed(Shot(pendulum, 5)).fit("x", "sine")
    assert fit["period"].value == pytest.approx(PERIOD, rel=0.002)
    assert fit["decay"].value == pytest.approx(0.05, rel=0.05)


def test_each_flight_of_a_bouncing_ball_gives_g(filmed):
    course, times = bounces()
    motion = filmed(Shot(course, times[4] + 0.2))
    for start, end in zip([-1, *times[:4] + 0.01], times[:5] - 0.01, strict=True):
        fit = motion.fit("y", "parabola", start, end)
        assert fit["acceleration"].value == pytest.approx(-GRAVITY, rel=0.03)
        assert motion["ay"][(motion["time"] > start) & (motion["time"] < end)] == pytest.approx(-GRAVITY, rel=0.03)


def test_a_path_on_a_slanted_plane_has_its_length(filmed):
    corners = [(60, 310), (580, 300), (450, 90), (200, 100)]
    slant = cv2.getPerspectiveTransform(np.float32([(0, 0), (4, 0), (4, 3), (0, 3)]), np.float32(corners))

    def circle(time):
        return *mapped(slant, np.array([2 + 1.2 * math.cos(2 * time), 1.5 + 1.2 * math.sin(2 * time)])), 0

    motion = filmed(Shot(circle, 3), scale=None, plane=(*corners, 4, 3))
    assert motion["distance"][-1] == pytest.approx(2.4 * motion["time"][-1], rel=0.01)
    assert np.hypot(motion["x"] - 2, motion["y"] - 1.5) == pytest.approx(1.2, abs=0.02)


def test_a_still_target_does_not_travel(filmed):
    motion = filmed(Shot(lambda _: (300.3, 200.6, 0), 1000 / 30), scale=None, rotation=False)
    assert len(motion["distance"]) == 1000
    assert motion["distance"][-1] < 1


def test_the_truth_lies_within_two_errors_in_about_19_of_20_runs(filmed):
    misses = []
    for seed in range(200, 220):
        motion = filmed(any_throw(seed), rotation=False)
        motion.scale_error = 0.0  # the generated scale is exact
        for axis, truth in (("x", 0), ("y", -GRAVITY)):
            value, error, _ = motion.fit(axis, "parabola")["acceleration"]
            misses.append((value - truth) / error)
    assert (np.abs(misses) < 2).mean() >= 0.9
    assert 0.6 < np.sqrt(np.mean(np.square(misses))) < 1.3
