"""Light, zoom, slow covers and fast balls."""

import cv2
import numpy as np
import pytest

from cotrack import Box, Tracker
from cotrack.exposure import Levels
from scenes import Scene, errors, follow, texture, walk

both = pytest.mark.parametrize("preset", ["default", "fast"])


def held(results, path, within=3):
    return not any(one.lost for one in results) and errors([one.box for one in results], path).max() < within


@both
@pytest.mark.parametrize(("before", "after"), [(1, 0.3), (0.3, 1), (1, (0.5, 0.8, 1.1))])
def test_a_change_of_exposure_or_white_balance_is_no_loss(before, after, preset, frames, path):
    lit = [
        (frame * np.array(before if at < 20 else after)).clip(0, 255).astype(np.uint8)
        for at, frame in enumerate(frames)
    ]
    assert held(follow(lit, path[0], preset), path[1:])


@both
def test_a_band_of_shade_is_crossed(preset):
    scene, path, light = Scene(), walk(80, (10, 100), (3, 0), (30, 30)), np.ones((320, 1))
    light[100:200] = 0.45
    assert held(
        follow(((scene.frame(box, noise=2) * light).astype(np.uint8) for box in path), path[0], preset), path[1:], 5
    )


@pytest.mark.parametrize("outlier", [0, 65535, np.random.default_rng(0).integers(0, 65536, (240, 320))])
def test_one_wild_16_bit_frame_is_forgotten(outlier, frames, path):
    thermal = [frame[..., 1].astype(np.uint16) + 29_000 for frame in frames[:30]]
    thermal[10][:] = outlier
    results = follow(thermal, path[0])
    assert results[9].lost
    assert held(results[10:], path[11:30])


@pytest.mark.parametrize(("offsets", "gains"), [([0, 5000], [1, 1]), ([0, 0], [1, 40]), (range(0, 120, 2), [1] * 60)])
def test_the_range_follows_the_footage(offsets, gains, frames, path):
    spells = np.arange(len(frames)) * len(gains) // len(frames)
    floats = [(frame * np.float32(gains[at]) + offsets[at]) for frame, at in zip(frames, spells, strict=True)]
    assert held(follow(floats, path[0]), path[1:])


def test_levels_glide_towards_a_hot_spot():
    assert Levels(0, 100, 10, 90).towards(Levels(0, 9000, 10, 90)) == (0, 102, 10, 90)


@both
@pytest.mark.parametrize("zoom", [0.55, 1.8])
def test_a_sudden_zoom_is_followed(zoom, preset):
    scene, box = Scene(size=(480, 360)), Box(200, 150, 40, 40)
    scene.background += texture(3, 480, 360, grain=60) - 128
    frames, shift = [scene.frame(box, noise=2) for _ in range(30)], np.array([230, 180]) * (1 - zoom)
    frames[20:] = [cv2.warpAffine(frame, np.c_[zoom * np.eye(2), shift], scene.size) for frame in frames[20:]]
    last = follow(frames, box, preset)[-1]
    assert not last.lost
    assert last.box.overlap(Box(*(np.multiply(box, zoom) + np.r_[shift, 0, 0]))) > 0.7


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize("kind", ["cover", "dissolve"])
def test_what_comes_slowly_is_noticed_too(kind, seed):
    scene, other, box, frames = Scene(seed), texture(seed + 50, 320, 240, grain=11), (140, 100, 40, 40), []
    for number in range(100):
        share, frame = np.clip((number - 30) / 45, 0, 1), scene.frame(box, noise=2)
        edge = round(90 + 60 * share)
        frame[:edge] = other[-edge:] if kind == "cover" else frame[:edge]
        frames.append(frame if kind == "cover" else (frame + share * (other - frame)).astype(np.uint8))
    results = follow(frames, box)
    assert not any(result.lost for result in results[:40])
    assert all(result.lost for result in results[-15:])


def throw(times):
    ground = texture(2, 640, 360, grain=25, contrast=0.6).astype(np.uint8)
    centres = [(600 - 22 * time, 330 - 28 * time + time * time) for time in times]
    frames = [cv2.circle(ground.copy(), centre, 6, (40, 220, 240), cv2.FILLED, cv2.LINE_AA) for centre in centres]
    return frames, [(x - 6, y - 6, 13, 13) for x, y in centres]


@both
@pytest.mark.parametrize("wait", [0, 5])
def test_a_small_fast_ball_is_held_from_its_first_frame(wait, preset):
    frames, path = throw([0] * wait + list(range(26)))
    assert held(follow(frames, path[0], preset), path[1:], 4)


def test_times_carry_a_ball_across_dropped_frames():
    times = [*range(8), 11, 12, 16, 17, 18]
    (frames, path), tracker = throw(times), Tracker()
    tracker.init(frames[0], path[0], time=0)
    assert held(
        [tracker.update(frame, time / 30) for frame, time in zip(frames[1:], times[1:], strict=True)], path[1:], 4
    )


@pytest.mark.parametrize("time", ["1", float("nan"), [1]])
def test_a_time_must_be_a_number(time, frames, path):
    with pytest.raises(ValueError, match="time must be a finite number"):
        Tracker().init(frames[0], path[0], time)
