"""Boxes, frame types, call order, copying and repeatability."""

import copy
import math
import pickle
from concurrent.futures import ThreadPoolExecutor

import cv2
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from cotrack import PRESETS, Tracker
from scenes import Scene, errors, follow, walk


@pytest.mark.parametrize("preset", [name for name, settings in PRESETS.items() if not settings.taught])
def test_every_preset_follows_a_moving_target(preset, frames, path):
    results = follow(frames, path[0], preset)
    assert errors([result.box for result in results], path[1:]).max() < 5
    assert all(0.5 < result.confidence <= 1 and not result.lost for result in results)


@pytest.mark.parametrize("form", [list, np.array, lambda box: np.array(box, np.float32), lambda box: map(int, box)])
def test_a_box_can_be_any_four_numbers(form, frames, path):
    assert follow(frames[:3], form(path[0])) == follow(frames[:3], path[0])


@pytest.mark.parametrize("box", [(-20, 100, 40, 40), (150, 100, 4, 4), (10, 100, 300, 4), (0, 0, 320, 240)])
@pytest.mark.parametrize("preset", ["default", "fast", "co-semiboost"])
def test_awkward_boxes_are_tracked(box, preset):
    world = (
        cv2.resize(Scene().target, (400, 300), interpolation=cv2.INTER_CUBIC) / 2
        + Scene(size=(400, 300)).background / 2
    )
    world = (world + cv2.GaussianBlur(np.random.default_rng(0).normal(0, 60, world.shape), (0, 0), 1)).clip(0, 255)
    frames = [world[30 - index // 2 :, 40 - index :][:240, :320].astype(np.uint8) for index in range(12)]
    result = follow(frames, box, preset)[-1]
    assert not result.lost
    assert errors([result.box], [(box[0] + 11, box[1] + 5, *box[2:])])[0] < max(2.5, 0.04 * max(box[2:]))


@pytest.mark.parametrize(
    "box",
    [(400, 10, 20, 20), (-30, 10, 20, 20), (10, 10, 0, 0), (10, 10, -5, 20), (math.nan, 0, 9, 9), (0, 0, 1e300, 9)],
)
def test_impossible_boxes_are_named_with_the_frame_size(box, frames):
    with pytest.raises(ValueError, match=r"box \(.*320x240"):
        Tracker().init(frames[0], box)


@pytest.mark.parametrize("box", [None, (1, 2, 3), "1234", ("a", 1, 2, 3), 5])
def test_a_box_that_is_not_four_numbers(box, frames):
    with pytest.raises(ValueError, match="four numbers"):
        Tracker().init(frames[0], box)


def read_only(frame):
    frame = frame.copy()
    frame.flags.writeable = False
    return frame


def grey(frame):
    return cv2.cvtColor(frame, cv2.COLOR_BGR2GRAY)


def with_bad_pixels(frame):
    frame = frame.astype(np.float32)
    frame[5, 5], frame[100, 90], frame[0, 0] = np.inf, np.nan, 1e30
    return frame


FRAME_TYPES = {
    "grey": grey,
    "one channel": lambda frame: grey(frame)[..., None],
    "bgra": lambda frame: cv2.cvtColor(frame, cv2.COLOR_BGR2BGRA),
    "16 bits": lambda frame: frame.astype(np.uint16) * 257,
    "12 bits in 16": lambda frame: frame.astype(np.uint16) * 16,
    "thermal": lambda frame: grey(frame).astype(np.uint16) + 29_000,
    "big-endian": lambda frame: frame.astype(">u2"),
    "float 0..1": lambda frame: frame.astype(np.float32) / 255,
    "float -1e-6..1e-6": lambda frame: (frame / 128 - 1) * 1e-6,
    "float bgra": lambda frame: np.dstack([frame / 255, np.full(frame.shape[:2], 255)]),
    "int64": lambda frame: frame.astype(np.int64) - 500,
    "bad pixels": with_bad_pixels,
    "read-only": read_only,
    "strided": lambda frame: np.repeat(frame, 2, 1)[:, ::2],
    "reversed": lambda frame: frame[..., ::-1],
    "fortran": np.asfortranarray,
}


@pytest.mark.parametrize("convert", FRAME_TYPES.values(), ids=FRAME_TYPES)
def test_any_frame_type_tracks_as_well_as_bgr(convert, frames, path):
    results = follow(map(convert, frames[:30]), path[0])
    assert errors([result.box for result in results], path[1:30]).max() < 1
    assert not any(result.lost for result in results)


def test_the_caller_may_reuse_its_buffer(frames, path):
    def through_one_buffer(buffer):
        for frame in frames:
            buffer[:] = frame
            yield buffer

    assert follow(through_one_buffer(frames[0].copy()), path[0]) == follow(frames, path[0])


@pytest.mark.parametrize(
    ("bad", "error", "message"),
    [
        (None, TypeError, "NoneType"),
        ([[1]], TypeError, "list"),
        (np.zeros((240, 320), complex), TypeError, "complex"),
        (np.zeros((120, 160, 3), np.uint8), ValueError, "160x120.*320x240"),
        (np.zeros((240, 320, 2), np.uint8), ValueError, "240, 320, 2"),
        (np.zeros((0, 0), np.uint8), ValueError, "0, 0"),
    ],
)
def test_a_bad_frame_leaves_the_tracker_usable(bad, error, message, frames, path):
    tracker = Tracker()
    tracker.init(frames[0], path[0])
    with pytest.raises(error, match=message):
        tracker.update(bad)
    assert tracker.update(frames[1]) == follow(frames[:2], path[0])[0]


def test_update_before_init(frames):
    with pytest.raises(RuntimeError, match="init"):
        Tracker().update(frames[0])


def test_a_second_init_starts_afresh(frames, path):
    tracker = Tracker()
    tracker.init(frames[0][:100], (5, 5, 30, 60))
    tracker.update(frames[1][:100])
    tracker.init(frames[0], path[0])
    assert [tracker.update(frame) for frame in frames[1:9]] == follow(frames[:9], path[0])


@pytest.mark.parametrize(
    ("arguments", "message"), [({"preset": "best"}, "'best'.*default"), ({"seed": -1}, "seed.*-1")]
)
def test_bad_settings_are_named(arguments, message):
    with pytest.raises(ValueError, match=message):
        Tracker(**arguments)


@pytest.mark.parametrize("duplicate", [copy.deepcopy, lambda tracker: pickle.loads(pickle.dumps(tracker))])
@pytest.mark.parametrize("preset", ["default", "co-semiboost"])
@pytest.mark.parametrize("moment", [10, 23])
def test_a_copy_goes_on_identically(duplicate, preset, moment, frames, path):
    frames = [*frames[:20], *[Scene().frame()] * 6, *frames[26:45]]
    tracker = Tracker(preset)
    tracker.init(frames[0], path[0])
    for frame in frames[1:moment]:
        tracker.update(frame)
    twin = duplicate(tracker)
    assert [twin.update(frame) for frame in frames[moment:]] == [tracker.update(frame) for frame in frames[moment:]]


def test_one_seed_gives_one_track_even_in_threads(frames, path):
    with ThreadPoolExecutor(2) as pool:
        first, second, other = pool.map(lambda seed: follow(frames, path[0], seed=seed), [3, 3, 4])
    assert first == second == follow(frames, path[0], seed=3) != other


@given(
    st.tuples(st.integers(1, 90), st.integers(1, 90)),
    st.tuples(st.floats(-50, 90), st.floats(-50, 90), st.floats(0, 300), st.floats(0, 300)),
    st.sampled_from(["default", "fast", "co-semiboost"]),
)
def test_any_size_and_box_gives_finite_numbers_or_a_plain_error(size, box, preset):
    frames = np.random.default_rng(0).integers(0, 256, (4, *size, 3), np.uint8)
    try:
        results = follow(frames[[0, 0, 1, 2, 3, 0]], box, preset)
    except ValueError as error:
        assert str(error).startswith("box (")
    else:
        assert all(np.isfinite(result.box).all() and 0 <= result.confidence <= 1 for result in results)


def test_a_large_target_in_a_large_frame():
    scene, path = Scene(size=(1920, 1080)), walk(5, (800, 400), (15, 6), (240, 240))
    assert errors([result.box for result in follow((scene.frame(box) for box in path), path[0])], path[1:]).max() < 3
