"""Hiding, return, look-alikes, jumps, growth and shake."""

import cv2
import numpy as np
import pytest

from cotrack import Box
from scenes import Scene, errors, follow, texture, walk

pytestmark = pytest.mark.parametrize("seed", range(3))
HOME = (60, 100, 40, 40)


def boxes(results):
    return [result.box for result in results]


@pytest.mark.parametrize("preset", ["default", "fast"])
def test_a_hidden_target_is_lost_and_its_cover_is_not_learned(seed, preset):
    scene, path = Scene(seed), walk(65, step=(1, 0.5))
    frames = [
        scene.frame(box, noise=2, cover=(70, 70, 110, 100) if 25 <= i < 45 else None) for i, box in enumerate(path)
    ]
    results = [None, *follow(frames, path[0], preset)]
    assert not any(result.lost for result in results[1:25])
    assert all(result.lost and result.confidence < 0.3 for result in results[27:45])
    assert len({result.box for result in results[27:45]}) == 1
    assert not any(result.lost for result in results[47:])
    assert errors(boxes(results[47:]), path[47:]).max() < 2


@pytest.mark.parametrize("speed", [2, 3])
def test_a_target_that_passes_behind_a_pillar_is_lost_and_found_beyond_it(seed, speed):
    scene, path = Scene(seed), walk(240 // speed, (30, 100), (speed, 0))
    results = follow((scene.frame(box, noise=2, cover=(120, 0, 90, 240)) for box in path), path[0])
    assert all(result.lost for result, box in zip(results, path[1:], strict=True) if 140 < box[0] < 170)
    assert not results[-1].lost
    assert results[-1].box.overlap(Box(*path[-1])) > 0.8


def test_a_target_that_slides_off_the_edge_is_lost(seed):
    scene, path = Scene(seed), walk(150, (220, 100), (4, 0))
    results = [None, *follow((scene.frame(box, noise=2) for box in path), path[0])]
    assert not any(result.lost for result in results[1:17])
    assert all(result.lost for result in results[27:])


@pytest.mark.parametrize("preset", ["default", "fast"])
@pytest.mark.parametrize("place", [(210, 100), (190, 25)])
def test_it_is_found_when_it_returns_far_away(seed, place, preset):
    scene, away = Scene(seed), (*place, 40, 40)
    frames = [scene.frame(*shown, noise=2) for shown in [[HOME]] * 20 + [[]] * 20 + [[away]] * 10]
    last = follow(frames, HOME, preset)[-1]
    assert not last.lost
    assert errors([last.box], [away])[0] < 2


@pytest.mark.parametrize(("twin", "drift"), [((220, 60), 0), ((110, 100), 0), ((150, 170), 1.0)])
@pytest.mark.parametrize("leaving", ["vanishes", "slides off"])
def test_it_stays_lost_beside_a_look_alike(seed, twin, drift, leaving):
    scene, twins = Scene(seed), walk(120, twin, (drift, 0))
    gone = [[]] * 90 if leaving == "vanishes" else [[box] for box in walk(90, HOME[:2], (-5, 0))]
    frames = [scene.frame(other, *own, noise=2) for other, own in zip(twins, [[HOME]] * 30 + gone, strict=True)]
    results = follow([*frames, *[scene.frame(twins[-1], HOME)] * 10], HOME)
    assert all(result.lost for result in results[32 if leaving == "vanishes" else 52 : 119])
    assert not results[-1].lost
    assert errors([results[-1].box], [HOME])[0] < 3


@pytest.mark.parametrize("jump", [(80, 0), (57, -57), (0, 80)])
def test_a_jump_of_two_widths_is_followed(seed, jump):
    scene, landed = Scene(seed), (HOME[0] + jump[0], HOME[1] + jump[1], 40, 40)
    last = follow([scene.frame(box, noise=2) for box in [HOME] * 15 + [landed] * 3], HOME)[-1]
    assert not last.lost
    assert errors([last.box], [landed])[0] < 2


@pytest.mark.parametrize("final", [(80, 80), (80, 50), (40, 64), (24, 24)])
def test_size_and_aspect_are_followed(seed, final):
    scene = Scene(seed)
    path = [(160 - w / 2, 120 - h / 2, w, h) for w, h in np.linspace((40, 40), final, 60)]
    box = follow((scene.frame(box, noise=2) for box in path), path[0])[-1].box
    assert box[2:] == pytest.approx(final, rel=0.1)


@pytest.mark.parametrize("degrees", [-12, 6, 15])
def test_a_spinning_target_is_not_left_for_its_background(seed, degrees):
    scene, path = Scene(seed), walk(70, (50, 90), (2.5, 0.5))
    background, frames = texture(seed, *scene.size).astype(np.uint8), []
    for number, (x, y, _, _) in enumerate(path):
        matrix = cv2.getRotationMatrix2D((59.5, 59.5), degrees * number, 1 / 3)
        matrix[:, 2] += x - 40, y - 40
        frames.append(
            cv2.warpAffine(
                scene.target.astype(np.uint8), matrix, scene.size, background.copy(), borderMode=cv2.BORDER_TRANSPARENT
            )
        )
    results = follow(frames, path[0])
    assert not any(result.lost for result in results)
    assert errors(boxes(results), path[1:]).max() < 5


def test_a_target_that_the_frame_cuts_off_is_kept(seed):
    scene, path = Scene(seed), [(140 + step, abs(6 * step - 60) - 20, 40, 40) for step in range(25)]
    results = follow([scene.frame(box, noise=2) for box in [path[0]] * 30 + path], path[0])[29:]
    assert not any(result.lost for result in results)
    assert errors(boxes(results), path).max() < 4


def test_a_still_target_neither_shakes_nor_creeps(seed):
    scene = Scene(seed)
    noisy = [scene.frame(HOME, noise=4) for _ in range(61)]
    found = np.array(boxes(follow((noisy[index] for index in scene.random.integers(61, size=2000)), HOME)))
    assert errors(found[1:], found[:-1]).mean() < 0.1
    assert errors(found, [HOME]).max() < 0.5
    assert found[-1, 2:] == pytest.approx(HOME[2:], abs=0.5)


def test_a_quarter_pixel_a_frame(seed):
    scene, path = Scene(seed), walk(120, step=(0.25, 0))
    assert errors(boxes(follow((scene.frame(box) for box in path), path[0])), path[1:]).mean() < 0.3


@pytest.mark.parametrize("preset", ["default", "fast", "co-semiboost"])
def test_black_frames_and_blank_targets_are_lost(seed, preset):
    scene = Scene(seed)
    black, blank = np.zeros_like(scene.frame()), np.full_like(scene.frame(), 90)
    results = follow([scene.frame(HOME)] * 5 + [black] * 100 + [scene.frame(HOME)] * 3, HOME, preset)
    assert all(result.lost for result in results[4:104])
    assert not results[-1].lost
    for flat in (black, blank):
        assert all(result.lost and result.box == HOME for result in follow([flat] * 100, HOME, preset))
