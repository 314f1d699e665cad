"""Outlines as data, which needs no model."""

import json

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from pycocotools.coco import COCO

import cotrack
from cotrack.box import Box
from cotrack.outline import area, as_one, bounds, corners, filled, outlined, oval, packed, unpacked
from cotrack.outlining import loading
from cotrack.outlining.crops import traced

FRAME = Box(0, 0, 320, 240)


def ring_and_dot(box):
    x, y, w, h = box
    return [
        corners(Box(x, y, w / 2, h)),
        corners(Box(x + w / 8, y + h / 4, w / 4, h / 2)),
        *oval(Box(x + 0.6 * w, y, 0.4 * w, h)),
    ]


@given(st.lists(st.lists(st.tuples(*[st.floats(-50, 400)] * 2), min_size=3, max_size=9), min_size=1, max_size=3))
def test_packing_keeps_an_outline(polygons):
    box = bounds(outline := list(map(np.array, polygons)))
    for before, after in zip(outline, unpacked(packed(outline, box), box), strict=True):
        assert after == pytest.approx(before, abs=0.5)


def test_one_polygon_has_the_same_pieces_and_holes():
    outline = ring_and_dot(Box(40, 40, 200, 160))
    assert area(outline) == pytest.approx(12000 + np.pi * 40 * 80, rel=0.01)
    assert np.count_nonzero(filled([as_one(outline)], FRAME, (320, 240)) != filled(outline, FRAME, (320, 240))) < 100


def test_an_outline_lies_on_the_edge_of_its_mask():
    odds = np.full((64, 64), -5, np.float32)
    odds[10:30, 20:60] = 5
    assert bounds(traced(odds, Box(100, 200, 128, 64))) == pytest.approx((140, 210, 80, 20))


@pytest.fixture
def bench(video, path):
    bench = cotrack.Workbench(video)
    bench.add(path[0], label="thing")
    tracks = bench.track()
    for row in list(tracks)[:50]:
        tracks.set(row.frame, 1, outlined(row.box, ring_and_dot(row.box)), row.confidence)
    return bench


def test_outlines_are_saved_and_follow_edits(bench, tmp_path):
    moved, before = Box(*np.add(bench.project.tracks.box(20, 1), (3, 0, 4, 0))), bench.project.copy()
    bench.place(1, 20, moved)
    bench.track()
    second = bench.split(1, 40)
    bench.save(tmp_path / "work.cotrack")
    tracks = cotrack.Workbench(tmp_path / "work.cotrack").project.tracks
    for frame in range(50):
        target = 1 if frame < 40 else second
        assert bounds(tracks.outline(frame, target)) == pytest.approx(tracks.box(frame, target), abs=0.1)
        assert len(before.tracks.outline(frame, 1)) == 3
    assert tracks.box(20, 1) == moved
    assert tracks.outline(45, 1) is tracks.outline(55, second) is None


def test_outlines_are_exported(bench, video, tmp_path):
    outline = bench.project.tracks.outline(7, 1)
    bench.export(tmp_path / "coco", "coco", validation=0)
    coco = COCO(tmp_path / "coco/annotations/instances_train.json")
    (annotation,) = coco.imgToAnns[8]
    assert coco.annToMask(annotation).sum() == pytest.approx(annotation["area"], rel=0.1)
    assert annotation["area"] == pytest.approx(area(outline), abs=0.1)
    assert json.dumps(coco.imgToAnns[56][0]["segmentation"]) == "[]"

    bench.export(tmp_path / "yolo", "yolo-seg", validation=0)
    assert len(files := sorted(tmp_path.glob("yolo/labels/train/*"))) == 50
    assert np.loadtxt(files[7])[1:].reshape(-1, 2) * bench.project.size == pytest.approx(as_one(outline), abs=0.01)

    bench.export(tmp_path / "tracks.xml")
    (other := cotrack.Workbench(video)).load(tmp_path / "tracks.xml")
    assert area(other.track().outline(7, 1)) == pytest.approx(area(outline), rel=0.01)


def test_without_outlines_there_is_no_segmentation_set(video, path, tmp_path):
    (bench := cotrack.Workbench(video)).add(path[0])
    with pytest.raises(ValueError, match="needs outlines"):
        bench.export(tmp_path / "yolo", "yolo-seg")


def test_other_presets_have_no_outline(frames, path):
    (tracker := cotrack.Tracker()).init(frames[0], path[0])
    assert tracker.update(frames[1]).outline is None


def test_without_the_extra_it_says_how_to_install_it(monkeypatch):
    monkeypatch.setattr(loading, "find_spec", lambda _: None)
    with pytest.raises(ValueError, match=r"pip install '.\[precise\]'"):
        cotrack.Tracker("precise")
