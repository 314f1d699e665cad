import json
from pathlib import Path

import numpy as np
import pytest
from got10k.utils.metrics import center_error, rect_iou
from hypothesis import given
from hypothesis import strategies as st

from cotrack.evaluation.boxfiles import BoxFile
from cotrack.evaluation.metrics import Truth, compare, curves, scores

PUBLISHED = Path(__file__).parents[3] / "shared" / "data" / "published"
BOX = st.tuples(*[st.integers(-20, 120).map(lambda value: value / 2)] * 2, *[st.integers(1, 90)] * 2)


@given(st.lists(st.tuples(BOX, BOX), min_size=1, max_size=30))
def test_the_measures_equal_got10ks(pairs):
    wanted, found = np.array(pairs, float).transpose(1, 0, 2)
    comparison = compare(Truth(np.arange(len(pairs)), wanted), np.arange(len(pairs)), found)
    overlaps, errors = rect_iou(found, wanted), center_error(found, wanted)
    assert comparison.overlaps == pytest.approx(overlaps)
    assert curves(comparison).precision == pytest.approx((errors[:, None] <= np.arange(101)).mean(0))
    assert scores(comparison)["auc"] == pytest.approx((overlaps[:, None] > np.linspace(0, 1, 21)).mean())
    assert scores(comparison)["error"] == pytest.approx(errors.mean())


def test_lost_unlabelled_and_absent_frames(cotrack, tmp_path):
    (tmp_path / "truth.csv").write_text("frame,x,y,w,h\n0,0,0,10,10\n1,30,0,10,10\n3,,,,\n4,5,0,10,10")
    (tmp_path / "r.txt").write_text("0,0,10,10\n0,0,0,0\n9,9,9,9\n50,50,10,10\n0,0,10,10\n")
    mean = json.loads(cotrack("score", tmp_path / "truth.csv", tmp_path / "r.txt", "--json").stdout)["mean"]
    assert mean["error"] == pytest.approx((0 + 30 + 5) / 3)
    assert mean["precision"] == pytest.approx(2 / 3)
    assert mean["auc"] == pytest.approx((20 + 0 + 7) / 63)
    assert mean["normalised_precision"] == pytest.approx(1 / 3)
    assert mean["f"] == pytest.approx(2 * (1 + 1 / 3) / (3 + 3))


def test_a_bare_result_shares_its_truths_origin_and_a_csv_does_not(cotrack, tmp_path):
    (tmp_path / "groundtruth_rect.txt").write_text("11\t21\t10\t10\n" * 2)
    (tmp_path / "bare.txt").write_text("11 21 10 10\n" * 2)
    (tmp_path / "own.csv").write_text("frame,time,id,x,y,w,h,confidence\n0,0,1,10,20,10,10,1\n1,0,1,10,20,10,10,1")
    assert (
        json.loads(cotrack("score", tmp_path, tmp_path / "bare.txt", tmp_path / "own.csv", "--json").stdout)["mean"][
            "error"
        ]
        == 0
    )


@pytest.mark.parametrize(
    ("text", "message"),
    [("1,2,3,4\n", "has 1 rows, but"), ("1,2,3,4\n\n1,2,3", "line 3"), ("1,2,3,4\n1,2,x,4", "line 2")],
)
def test_rows_are_never_aligned_by_guessing(cotrack, tmp_path, text, message):
    (tmp_path / "groundtruth.txt").write_text("1,2,3,4\n1,2,3,4\n")
    (tmp_path / "r.txt").write_text(text)
    assert message in cotrack("score", tmp_path / "groundtruth.txt", tmp_path / "r.txt").stderr


@pytest.mark.parametrize(
    ("line", "box"),
    [
        ("1,5,4,2,9,6,3,8", [1, 2, 8, 6]),
        ("m10,20,4,3,5,2,2,2", [11, 21, 2, 2]),
        ("1,5;2;3;4", [1.5, 2, 3, 4]),
        ("0", [np.nan] * 4),
    ],
)
def test_polygons_masks_codes_and_decimal_commas(tmp_path, line, box):
    (tmp_path / "groundtruth.txt").write_text(line)
    assert BoxFile(tmp_path / "groundtruth.txt").rows()[0] == pytest.approx(box, nan_ok=True)


@pytest.mark.skipif(not PUBLISHED.exists(), reason="needs MILTrack's released results")
@pytest.mark.parametrize(
    ("clip", "error", "precision"), [("dollar", 14.75, 0.694), ("tiger1", 15.34, 0.808), ("tiger2", 17.13, 0.827)]
)
def test_miltracks_published_table(cotrack, clip, error, precision):
    mean = json.loads(cotrack("score", PUBLISHED / clip, *(PUBLISHED / clip).glob("*_MIL_*"), "--json").stdout)["mean"]
    assert (round(mean["error"], 2), round(mean["precision"], 3)) == (error, precision)


@pytest.mark.parametrize("tail", ["1", "1,1", "1,1,0.5", "0.9,-1,-1,-1", "1,2.5,3.5,0"])
@pytest.mark.parametrize("name", ["mot.txt", "gt.txt", "groundtruth.txt"])
def test_mot_rows_as_truth_and_as_result(cotrack, tmp_path, tail, name):
    (tmp_path / "t.csv").write_text("frame,x,y,w,h\n" + "".join(f"{i},{3 * i},80,40,40\n" for i in range(9)))
    (tmp_path / name).write_text("".join(f"{i + 1},1,{3 * i + 1},81,40,40,{tail}\n" for i in range(9)))
    for files in (("t.csv", name), (name, "t.csv")):
        mean = json.loads(cotrack("score", *(tmp_path / file for file in files), "--json").stdout)["mean"]
        assert (mean["auc"], mean["error"]) == (pytest.approx(20 / 21), 0)


def test_a_frame_without_a_mot_row_has_no_target(cotrack, tmp_path):
    for name, frames in (("all.txt", (1, 2, 3, 4)), ("some.txt", (1, 4))):
        (tmp_path / name).write_text("".join(f"{frame},7,1,1,9,9,1,-1,-1,-1\n" for frame in frames))
    files = tmp_path / "all.txt", tmp_path / "some.txt"
    assert json.loads(cotrack("score", *files, "--json").stdout)["mean"]["long_term_recall"] == 0.5
    assert json.loads(cotrack("score", *files[::-1], "--json").stdout)["mean"]["long_term_precision"] == 0.5


@pytest.mark.parametrize(
    "row", ["0,0,1,60,80,40,40,1", "1,0.04,1,60,80,40,40,1", "0,1,60,80,40,40", "5,6,70,8,9,10,11,12,13,14"]
)
def test_rows_of_no_known_format_are_refused(cotrack, tmp_path, row):
    (tmp_path / "groundtruth.txt").write_text("1,2,3,4\n1,2,3,4\n")
    (tmp_path / "r.txt").write_text(f"{row}\n{row}\n")
    assert "is none of" in cotrack("score", tmp_path / "groundtruth.txt", tmp_path / "r.txt").stderr


def test_truth_for_the_first_frame_alone_gives_tracks_and_no_score(cotrack, video, tmp_path):
    (folder := tmp_path / "test").mkdir()
    (folder / "video.mp4").symlink_to(video)
    (folder / "groundtruth.txt").write_text("61,81,40,40\n")
    result = cotrack("evaluate", folder, "--out", tmp_path / "out", "--json")
    report, track = json.loads(result.stdout)["default"], tmp_path / "out/tracks/default/test.seed0.csv"
    assert (result.exit_code, report["mean"], report["unscored"]) == (0, {}, ["test"])
    assert len(track.read_text().splitlines()) == 61
    assert "nothing to score" in cotrack("score", folder, track).stderr
