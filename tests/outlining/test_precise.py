"""The preset `precise`, on the real model."""

import math
import pickle

import cv2
import numpy as np
import pytest

import cotrack
from cotrack.box import Box
from cotrack.outline import area, bounds, contains, filled
from cotrack.outlining import loading
from cotrack.outlining.consulting import agreement
from cotrack.outlining.prompts import clicked
from cotrack.samples.scenery import clouds
from scenes import needs_sam, write_video

pytestmark = needs_sam
SIZE = 320, 240
WALL = clouds(np.random.default_rng(0), SIZE, (150, 160, 150), 10)


def leaf(number):
    """A frame with a red leaf that drifts, turns and stretches, beside a blue disc; and the leaf's mask."""
    shape = (90 + 3 * number, 120), (80 + number, 36), 2.0 * number
    frame, mask = WALL.copy(), cv2.ellipse(np.zeros(SIZE[::-1], np.uint8), shape, 1, cv2.FILLED) > 0
    cv2.circle(frame, (60, 190), 22, (200, 90, 30), cv2.FILLED, cv2.LINE_AA)
    frame[mask] = (40, 50, 200)
    return cv2.GaussianBlur(frame, (0, 0), 0.8), mask


def box_of(mask):
    return Box(*cv2.boundingRect(mask.view(np.uint8)))


def overlap(outline, mask):
    return agreement(filled(outline, Box(0, 0, *SIZE), SIZE) > 0, mask)


def test_it_outlines_turns_with_its_target_and_can_be_copied():
    (tracker := cotrack.Tracker("precise")).init(leaf(0)[0], box_of(leaf(0)[1]))
    for number in range(1, 16):
        frame, mask = leaf(number)
        twin = pickle.loads(pickle.dumps(tracker)) if number == 9 else None
        result = tracker.update(frame)
        assert overlap(result.outline, mask) > 0.8
        assert result.box.overlap(box_of(mask)) > 0.75
        assert not twin or twin.update(frame) == result
    assert math.degrees(result.angle) == pytest.approx(30, abs=4)
    gone = [tracker.update(WALL) for _ in range(3)][-1]
    assert gone.lost and gone.outline == []


def test_a_box_on_a_part_stays_on_it():
    (tracker := cotrack.Tracker("precise")).init(leaf(0)[0], (50, 102, 30, 36))
    for number in range(1, 10):
        result = tracker.update(leaf(number)[0])
    assert max(result.box.w, bounds(result.outline).w) < 50


def test_clicks_start_an_outline_and_add_and_take_away_a_piece():
    frame, mask = leaf(0)
    outline = clicked(frame, 90, 120)
    assert overlap(outline, mask) > 0.9
    both = clicked(frame, 60, 190, outline)
    assert area(both) - area(outline) == pytest.approx(math.pi * 22**2, rel=0.2)
    assert overlap(clicked(frame, 60, 190, both), mask) > 0.9


@pytest.fixture(scope="module")
def clip(tmp_path_factory):
    return write_video(tmp_path_factory.mktemp("leaf") / "leaf.mp4", [leaf(number)[0] for number in range(8)])


def test_a_click_is_a_keyframe_with_passes_both_ways(clip, tmp_path):
    bench = cotrack.Workbench(clip, preset="precise")
    target = bench.click(102, 120, frame=4)
    bench.save(tmp_path / "work.cotrack")
    tracks = cotrack.Workbench(tmp_path / "work.cotrack").track()
    assert min(overlap(tracks.outline(number, target), leaf(number)[1]) for number in range(8)) > 0.8


def test_a_stretch_of_any_preset_can_be_redone_precisely(clip):
    bench = cotrack.Workbench(clip, preset="fast")
    target = bench.add(box_of(leaf(0)[1]))
    before = bench.track().to_numpy()
    bench.refine(target, 2, 5)
    tracks = bench.track()
    assert [number for number in range(8) if tracks.outline(number, target)] == [2, 3, 4, 5]
    assert contains(tracks.outline(5, target), 105, 120)
    assert (tracks.to_numpy()[[0, 1, 2, 6, 7]] == before[[0, 1, 2, 6, 7]]).all()


def test_a_named_folder_must_hold_the_weights(monkeypatch, tmp_path):
    monkeypatch.setenv(loading.VARIABLE, str(tmp_path))
    with pytest.raises(ValueError, match="holds no model"):
        loading.weights()


def test_the_model_agrees_with_that_of_transformers():
    transformers, torch = pytest.importorskip("transformers"), pytest.importorskip("torch")
    from safetensors.torch import load_file

    from cotrack.outlining.sam import Sam

    config = transformers.Sam2VideoConfig.from_pretrained(loading.MODEL)
    config.image_size = config.prompt_encoder_config.image_size = 256
    config.memory_attention_rope_feat_sizes = [16, 16]
    config.vision_config.backbone_feature_sizes = [[side, side] for side in (64, 32, 16)]
    config.vision_config.backbone_config.window_size_per_stage = [8, 4, 16, 8]
    config.mask_decoder_config.dynamic_multimask_via_stability = False
    theirs = transformers.Sam2VideoModel.from_pretrained(loading.MODEL, config=config)
    session = transformers.Sam2VideoInferenceSession(video_height=256, video_width=256, dtype=torch.float32)
    prompt = {"point_coords": torch.tensor([[[[40.0, 108], [104, 148]]]]), "point_labels": torch.tensor([[[2, 3]]])}
    session.add_point_inputs(session.obj_id_to_idx(1), 0, prompt)
    session.obj_with_new_inputs = [1]
    crops = [cv2.resize(leaf(number)[0], (256, 256)) for number in (0, 5)]
    pixels = (np.array(crops)[..., ::-1] / 255 - (0.485, 0.456, 0.406)) / (0.229, 0.224, 0.225)
    with torch.inference_mode():
        wanted = [theirs(session, frame=torch.tensor(one).float().permute(2, 0, 1)).pred_masks[0, 0] for one in pixels]

    ours = Sam(load_file(loading.weights()), torch.device("cpu"), torch.float32)
    first = ours.prompted(sight := ours.see(crops[0]), [(40.5 / 256, 108.5 / 256, 2), (104.5 / 256, 148.5 / 256, 3)])[0]
    memory = ours.remember(sight, np.float32(cv2.resize(first.odds, (256, 256)) > 0), first)
    second = max(ours.recalled(ours.see(crops[1]), [memory], [memory.pointer]), key=lambda mask: mask.quality)
    assert abs(first.odds - wanted[0].numpy()).max() < 0.01
    assert abs(second.odds - wanted[1].numpy()).max() < 0.1
