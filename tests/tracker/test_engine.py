"""What the design promises: only commit changes the state, and a part stays a part."""

import pytest

from cotrack import PRESETS, Box
from cotrack.tracker.insight import insight_into
from cotrack.tracker.moment import Moment
from cotrack.tracker.target import Target
from scenes import Scene, follow, walk


@pytest.fixture(scope="module")
def hiding(frames):
    return [*frames[:20], *[Scene().frame()] * 12, *frames[32:50]]


def test_measuring_changes_no_track(hiding, path):
    target, results = Target(PRESETS["default"], Moment(hiding[0]), Box(*path[0]), 0), []
    for frame in hiding[1:]:
        target.vet(target.survey(Moment(hiding[7])))
        insight_into(target, frame)
        results.append(target.update(Moment(frame)))
    assert results == follow(hiding, path[0])


def test_a_state_can_be_restored_whole(hiding, path):
    target = Target(PRESETS["default"], Moment(hiding[0]), Box(*path[0]), 0)
    for frame in hiding[1:15]:
        target.update(Moment(frame))
    kept, first = target.state.copy(), [target.update(Moment(frame)) for frame in hiding[15:]]
    target.state = kept
    assert [target.update(Moment(frame)) for frame in hiding[15:]] == first


@pytest.mark.parametrize("seed", range(2))
def test_a_box_on_a_part_stays_on_it(seed):
    scene, path = Scene(seed), walk(60, (40, 50), (2, 1), (110, 110))
    frames = [scene.frame(box, noise=10) for box in path]
    x, y, *_ = path[-1]
    assert follow(frames, (75, 60, 40, 40))[-1].box.overlap(Box(x + 35, y + 10, 40, 40)) > 0.8
