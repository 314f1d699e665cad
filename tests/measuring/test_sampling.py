"""Speeds from sources with duplicate frames or non-square pixels."""

from fractions import Fraction

import numpy as np
import pytest

import cotrack
from cotrack.video.recorder import Recorder


def create_tracks(x, fps):
    frames, noise = np.arange(len(x)), np.random.default_rng(0).normal(0, 0.1, (len(x), 2))
    centers, ones = np.c_[x, np.zeros(len(x))] + noise, np.ones(len(x))
    return cotrack.Tracks.from_array(np.c_[frames, frames / fps, ones, centers, 20 * ones, 20 * ones, ones])


@pytest.mark.parametrize(("capture_fps", "fps"), [(25, 30), (23.976, 29.97), (25, 29.97), (30, 60), (24, 60), (10, 30)])
def test_regular_duplicates_give_the_true_speed(capture_fps, fps):
    captured = np.floor(np.arange(300) * capture_fps / fps + 1e-6)
    motion = cotrack.measure(create_tracks(200 * captured / capture_fps, fps))
    assert motion["speed"] == pytest.approx(200, rel=0.02)


def test_irregular_duplicates_are_reported(caplog):
    steps = np.full(100, 8.0)
    steps[[5, 8, 12, 15, 19, 60, 90]] = 0
    assert len(cotrack.measure(create_tracks(steps.cumsum(), 30))["frame"]) == 100
    assert "without a regular cadence" in caplog.text


@pytest.mark.parametrize("x", [np.zeros(200), 50 * np.sin(np.arange(200) / 2), 90 * abs(np.sin(np.arange(200) / 5))])
def test_real_stops_and_bounces_are_kept(x, caplog):
    assert len(cotrack.measure(create_tracks(x, 30))["frame"]) == 200
    assert not caplog.text


def test_pixel_aspect_reaches_the_measurement(frames, path, tmp_path):
    with Recorder(tmp_path / "wide.mp4", (320, 240), 25, pixel_aspect=Fraction(2)) as recorder:
        for index, frame in enumerate(frames[:20]):
            recorder.write(frame, index / 25)
    (work := cotrack.Workbench(tmp_path / "wide.mp4", preset="fast")).add(path[0])
    work.export(tmp_path / "track.csv")
    for track in (work.track(), tmp_path / "track.csv"):
        assert np.median(cotrack.measure(track)["vx"]) == pytest.approx(2 * 2.5 * 25, rel=0.05)
