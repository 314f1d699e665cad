"""The effects on stored tracks, without tracking or encoding."""

import numpy as np
import pytest

from cotrack.box import Box
from cotrack.errors import InputError
from cotrack.outline import oval
from cotrack.project.effects import EffectOptions, create_effect, list_review_ranges
from cotrack.project.project import Project
from cotrack.rendering.reframing import compute_camera_path, compute_crop_size
from cotrack.tracks import Keyframe
from cotrack.video.sources import open_source

FRAME_COUNT, FPS, SIZE = 120, 25, (321, 241)
NOISE = np.random.default_rng(0).integers(0, 2, (*SIZE[::-1], 3), np.uint8) * 255
NOISE.setflags(write=False)
SOURCE = open_source([NOISE] * FRAME_COUNT, fps=FPS)


def get_true_box(frame_index):
    return Box(20 + 2 * frame_index, 100, 30, 30)


def create_project(frames=range(FRAME_COUNT), lost_frames=()):
    project = Project("video", SIZE, frames=frames)
    for frame_index in frames:
        project.tracks.set(frame_index, 1, None if frame_index in lost_frames else get_true_box(frame_index), 1)
    return project


def build_effect(project, name="blur", **options):
    return create_effect(project, SOURCE, EffectOptions(name, **options))


def find_changed_pixels(effect, frame_index):
    return (effect.apply(NOISE, frame_index) != NOISE).any(2)


def is_hidden(effect, frame_index, box):
    x, y, width, height = map(int, box)
    patch = effect.apply(NOISE, frame_index)[y : y + height, x : x + width]
    return not np.isin(patch, (0, 255)).any() and patch.std() < 40


def list_review_rows(effect):
    return [tuple(item) for item in list_review_ranges(effect, range(FRAME_COUNT))]


@pytest.mark.parametrize("name", ["blur", "pixelate"])
def test_confident_target_is_hidden_and_background_is_unchanged(name):
    effect = build_effect(create_project(), name)
    assert is_hidden(effect, 50, (110, 90, 50, 50))
    assert find_changed_pixels(effect, 50).mean() < 0.08
    assert list_review_rows(effect) == []


@pytest.mark.parametrize("name", ["blur", "pixelate"])
@pytest.mark.parametrize("box", [(-20, -20, 30, 30), (310, 230, 40, 40), (500, 500, 9, 9), (0, 0, *SIZE), (9, 9, 1, 1)])
@pytest.mark.parametrize("has_outline", [False, True])
def test_boxes_at_the_image_edge_are_hidden(name, box, has_outline):
    project = create_project()
    for frame_index in range(FRAME_COUNT):
        project.tracks.set(frame_index, 1, Box(*box), 1)
    project.tracks.set_outline(5, 1, oval(Box(*box)) if has_outline else None)
    x, y = np.clip(Box(*box).centre, 0, np.subtract(SIZE, 1)).astype(int)
    assert find_changed_pixels(build_effect(project, name), 5)[y, x] == (box[0] < SIZE[0])


@pytest.mark.parametrize("name", ["blur", "pixelate"])
def test_outline_replaces_the_box_only_in_confident_frames(name):
    project, triangle = create_project(), np.array([(60.0, 20), (260, 220), (60, 220)])
    for frame_index in range(FRAME_COUNT):
        project.tracks.set(frame_index, 1, Box(60, 20, 200, 200), 0.5 if frame_index == 80 else 1)
        project.tracks.set_outline(frame_index, 1, [triangle])
    effect = build_effect(project, name, margin=0)
    assert is_hidden(effect, 10, (62, 130, 90, 88))
    assert not find_changed_pixels(effect, 10)[20:40, 240:260].any()
    assert is_hidden(effect, 80, (240, 20, 20, 20))


def test_short_loss_hides_a_wider_area():
    effect = build_effect(create_project(lost_frames=range(50, 54)))
    assert all(is_hidden(effect, index, np.add(get_true_box(index), (0, 25, 0, 0))) for index in range(50, 54))
    assert not find_changed_pixels(effect, 52).all()
    assert list_review_rows(effect) == [(50, 53, 1, "lost", "wider area hidden")]


def test_box_that_shrinks_onto_one_part_still_hides_the_target():
    project = create_project()
    for frame_index in range(50, 70):
        project.tracks.set(frame_index, 1, get_true_box(frame_index)._replace(y=100, h=8), 1)
    assert is_hidden(build_effect(project), 60, get_true_box(60)._replace(h=28))


def test_drift_in_doubtful_frames_hides_both_positions():
    project = create_project()
    for frame_index in range(50, 60):
        project.tracks.set(frame_index, 1, Box(280, 10, 30, 30), 0.5)
    effect = build_effect(project)
    assert is_hidden(effect, 55, get_true_box(55)) and is_hidden(effect, 55, (280, 10, 30, 30))
    assert list_review_rows(effect) == [(50, 59, 1, "doubtful", "wider area hidden")]


@pytest.mark.parametrize("lost_frames", [range(40, 80), range(115, 120)])
def test_long_or_final_loss_hides_the_whole_frame(lost_frames):
    effect = build_effect(create_project(lost_frames=lost_frames))
    assert is_hidden(effect, lost_frames[0], (0, 0, *SIZE))
    assert list_review_rows(effect) == [(lost_frames[0], lost_frames[-1], 1, "lost", "whole frame hidden")]


def test_skipped_and_untracked_frames_are_hidden_and_listed():
    effect = build_effect(create_project(range(10, 100, 8)))
    assert all(is_hidden(effect, index, get_true_box(index)) for index in range(10, 100))
    assert not find_changed_pixels(effect, 54).all()
    assert all(is_hidden(effect, index, (0, 0, *SIZE)) for index in (0, 9, 100, FRAME_COUNT))
    assert list_review_rows(effect) == [
        (0, 9, 1, "untracked", "whole frame hidden"),
        (11, 99, 1, "skipped", "wider area hidden"),
        (100, 119, 1, "untracked", "whole frame hidden"),
    ]


def test_hold_and_absence_uncover_frames_and_list_them():
    project = create_project(range(100), lost_frames=range(60, 100))
    project.keyframes = {(1, 0): Keyframe(0, 1, get_true_box(0)), (1, 100): Keyframe(100, 1, None)}
    assert not find_changed_pixels(build_effect(project), 100).any()
    effect = build_effect(project, hold=0.2)
    assert is_hidden(effect, 64, get_true_box(64)) and not find_changed_pixels(effect, 65).any()
    assert find_changed_pixels(effect, 64).mean() < 0.15
    assert list_review_rows(effect)[-1] == (65, 119, 1, "lost or absent", "not hidden")


@pytest.mark.parametrize(
    ("selection", "expected"),
    [
        ({}, [True, True]),
        ({"targets": ["1"]}, [True, False]),
        ({"targets": ["Ann"]}, [False, True]),
        ({"classes": ["Face"]}, [False, True]),
        ({"targets": ["1"], "classes": ["face"]}, [True, True]),
    ],
)
def test_targets_are_selected_by_id_name_or_class(selection, expected):
    project = create_project()
    for frame_index in range(FRAME_COUNT):
        project.tracks.set(frame_index, 2, Box(200, 10, 20, 20), 1)
    project.describe(2, name="Ann", label="face", hidden=True)
    changed = find_changed_pixels(build_effect(project, **selection), 0)
    assert [changed[115, 35], changed[20, 210]] == expected


def test_label_is_above_the_target_and_absent_while_it_is_lost():
    effect = build_effect(create_project(lost_frames=range(50, 54)), "label")
    rows, columns = find_changed_pixels(effect, 20).nonzero()
    assert rows.max() <= 100 and abs(columns.mean() - 75) < 2
    assert not find_changed_pixels(effect, 51).any()


def test_follow_keeps_the_target_in_the_crop():
    effect = build_effect(create_project(range(0, FRAME_COUNT, 3), lost_frames=range(50, 70)), "follow", zoom=2)
    boxes = np.array([get_true_box(index) for index in range(FRAME_COUNT)])
    assert (effect.origins <= boxes[:, :2]).all() and (effect.origins + effect.size >= boxes[:, :2] + 30).all()
    assert effect.apply(NOISE, 0).shape == (120, 68, 3)


def test_camera_is_still_while_the_subject_stays_in_the_dead_zone():
    starts = 900 + 25 * np.sin(np.arange(300) / 9)
    assert np.ptp(compute_camera_path(starts, starts + 100, 608, 1920, 30)) < 0.5


def test_camera_is_smoother_than_the_subject_and_stays_in_bounds():
    starts = np.interp(np.arange(300), (60, 90, 150, 170), (0, 1800, 1800, 600))
    starts = (starts + np.random.default_rng(0).normal(0, 4, 300)).clip(0, 1820)
    path = compute_camera_path(starts, starts + 100, 608, 1920, 30)
    assert (path >= 0).all() and (path <= 1920 - 608).all()
    assert (path <= starts + 1e-6).all() and (path + 608 >= starts + 100 - 1e-6).all()
    assert abs(np.diff(path, 2)).max() < abs(np.diff(starts, 2)).max() / 4


@pytest.mark.parametrize(
    ("source_size", "aspect", "zoom", "expected"),
    [((1920, 1080), 9 / 16, 1, (608, 1080)), ((1080, 1920), 1, 2, (540, 540)), ((321, 243), 0.5, 1, (122, 242))],
)
def test_crop_size_is_even_and_fits(source_size, aspect, zoom, expected):
    assert compute_crop_size(source_size, aspect, zoom) == expected


@pytest.mark.parametrize(
    ("name", "options", "message"),
    [
        ("sharpen", {}, "effect must be one of"),
        ("blur", {"margin": float("nan")}, "margin must be from"),
        ("blur", {"aspect": "1:1"}, "aspect applies only to follow"),
        ("blur", {"targets": ["7"]}, "no target '7'.*are 1"),
        ("blur", {"classes": ["face"]}, "class 'face'.*are object"),
        ("blur", {"start": 9, "end": 3}, "end must be"),
        ("follow", {"aspect": "9:0"}, "aspect must be"),
        ("follow", {"aspect": "4:3"}, "crop cannot move"),
    ],
)
def test_invalid_options_name_the_cause(name, options, message):
    with pytest.raises(InputError, match=message):
        build_effect(create_project(), name, **options)
