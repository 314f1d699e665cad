"""Targets that decide together, in one process or several."""

import gc

import numpy as np
import pytest

import cotrack
from cotrack import MultiTracker
from cotrack.errors import InputError
from scenes import Scene, errors, herd, walk

# Two rows of look-alikes that pass through each other, so that targets must give way.
PATHS = [walk(50, (20 + 80 * side, 10 + 55 * row), (3 - 4 * side, 0)) for row in range(4) for side in (0, 1)]


@pytest.fixture(scope="module")
def frames():
    scene = Scene()
    return [scene.frame(*boxes, noise=2) for boxes in zip(*PATHS, strict=True)]


def started(cores, frame):
    tracker = MultiTracker(cores=cores)
    for path in PATHS:
        tracker.add(frame, path[0])
    tracker.update(frame)
    assert all(worker.ready.wait(120) for worker in tracker._group.shards.workers)
    return tracker


def test_workers_change_no_track(frames):
    runs = {}
    for cores in (1, 2):
        with started(cores, frames[0]) as tracker:
            runs[cores] = [tracker.update(frame) for frame in frames[1:35]]
            assert len(tracker._group.shards._own.targets) == len(PATHS) // cores
            tracker.remove(8)
            tracker.correct(7, PATHS[6][30], frames_ago=4, exact=True)
            runs[cores].append(tracker.update(frames[35], [path[32] for path in PATHS], frames_ago=3))
            runs[cores] += [tracker.update(frame.astype("f4")[..., ::-1]) for frame in frames[36:]]
    assert runs[1] == runs[2]
    assert [vars(result) for result in runs[1][-1].values()] == [vars(result) for result in runs[2][-1].values()]


def test_a_worker_that_dies_is_reported(frames):
    with started(2, frames[0]) as tracker:
        tracker.update(frames[1])
        tracker._group.shards.workers[0]._process._process.kill()
        with pytest.raises(InputError, match="has ended"):
            tracker.update(frames[2])


def test_workers_end_with_a_tracker_that_is_never_closed(frames):
    tracker = started(2, frames[0])
    process = tracker._group.shards.workers[0]._process._process
    del tracker
    gc.collect()
    assert process.poll() is not None


def crossing(seed, speed, offset):
    scene, paths = (
        Scene(seed),
        [walk(180 // speed, (50, 100), (speed, 0)), walk(180 // speed, (230, 100 + offset), (-speed, 0))],
    )
    return [scene.frame(*boxes, noise=2) for boxes in zip(*paths, strict=True)], paths


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize(("speed", "offset"), [(3, 0), (2, 10), (5, 4)])
def test_look_alikes_that_cross_keep_their_own_objects_but_are_no_longer_sure(seed, speed, offset):
    frames, paths = crossing(seed, speed, offset)
    tracker = MultiTracker()
    steps = [results for _, results in cotrack.follow(frames, [path[0] for path in paths], tracker=tracker)]
    assert errors([steps[-1][1].box, steps[-1][2].box], [path[-1] for path in paths]).max() < 6
    assert all(result.confidence > 0.8 for result in steps[8].values())
    assert all(0.25 <= result.confidence < 0.8 for result in steps[-1].values())
    tracker.correct(1, paths[0][-1])
    assert tracker.update(frames[-1])[1].confidence > 0.8


@pytest.mark.parametrize("target", [1, 2])
@pytest.mark.parametrize("frame", [34, 38, 42, 45, 48, 52])
def test_a_true_keyframe_at_a_crossing_does_no_harm(frame, target):
    frames, paths = crossing(0, 2, 10)
    keyframes = [(frame, target, paths[target - 1][frame])]
    tracks = cotrack.track(frames, [path[0] for path in paths], keyframes=keyframes, fps=30)
    for id_, path in enumerate(paths, 1):
        gaps = errors(tracks.of(id_).boxes, path)
        assert gaps[:30].max() < 3
        assert gaps[62:].max() < 6


@pytest.mark.parametrize("seed", range(3))
def test_plain_look_alikes_that_jostle_keep_their_identities(seed):
    frames, truth = zip(*herd(seed, count=4, length=150, size=240), strict=True)
    steps = [results for _, results in cotrack.follow(frames, truth[0])]
    own = [
        [step[id_].box.overlap(box) for id_, box in enumerate(boxes, 1)]
        for step, boxes in zip(steps, truth, strict=True)
    ]
    assert sum(boxes[0].overlap(other) > 0 for boxes in truth for other in boxes[1:]) > 20
    assert (np.array(own) > 0.3).mean() > 0.95


def test_a_part_is_followed_inside_its_whole(frames):
    *_, (_, results) = cotrack.follow(frames[:12], [PATHS[0][0], (26, 16, 28, 28)])
    assert errors([result.box for result in results.values()], [PATHS[0][11]] * 2).max() < 2
    assert min(result.confidence for result in results.values()) > 0.8
