import csv
import os
import sys
import zipfile

import cv2
import numpy as np
import pytest

from clips import TINTS, clip, picture
from cotrack import labelling
from cotrack.labelling import embedding, ensemble, familiarity, features, transfer
from scenes import write_video

CLASSICAL = "--views", "hsv,lbp,hog"


@pytest.fixture(scope="module")
def clips(tmp_path_factory):
    folder = tmp_path_factory.mktemp("clips")
    for number in range(15):
        clip(folder / "day 1" / f"{number}.mp4", list(TINTS)[number % 3], number)
    return folder


@pytest.fixture
def labels(tmp_path):
    rows = [f"day 1/{number}.mp4,{list(TINTS)[number % 3]}" for number in range(6)]
    (tmp_path / "labels.csv").write_text("\n".join(["file,label", *rows]))
    return tmp_path / "labels.csv"


def answers(text):
    return [row["label"].lstrip("'") for row in csv.DictReader(text.splitlines())]


def test_a_few_labels_name_every_clip_and_the_model_does_it_again(cotrack, clips, labels, tmp_path):
    out, model = tmp_path / "out.csv", tmp_path / "model"
    result = cotrack("label", clips, "--labels", labels, *CLASSICAL, "--save", model, "--out", out)
    assert out.read_text().splitlines()[0] == "file,label,confidence,score_=<green>,score_blue,score_red"
    assert answers(out.read_text()) == answers(cotrack("label", clips, "--model", model).stdout) == list(TINTS) * 5
    assert "'=<green>" in out.read_text()
    assert "Most worth labelling next:\n  day 1/" in result.stderr
    sheet = (tmp_path / "out-sheet.html").read_text()
    assert "=&lt;green&gt;" in sheet
    assert "<green>" not in sheet
    assert all(b"'O'" not in zipfile.ZipFile(model).read(name)[:80] for name in zipfile.ZipFile(model).namelist())


def test_a_clip_of_no_known_class_has_no_label(cotrack, clips, labels, tmp_path):
    cotrack("label", clips, "--labels", labels, *CLASSICAL, "--save", tmp_path / "model")
    clip(tmp_path / "new" / "known.mp4", "red", 99)
    write_video(tmp_path / "new" / "stranger.mp4", [(np.indices((64, 96, 3))[1] // 6 % 2 * 255).astype(np.uint8)] * 9)
    cotrack("label", tmp_path / "new", "--model", tmp_path / "model", "--out", tmp_path / "out.csv")
    known, stranger = csv.DictReader((tmp_path / "out.csv").read_text().splitlines())
    assert (known["label"], stranger["label"]) == ("red", "")
    assert float(stranger["confidence"]) < 0.5 < 0.9 < float(known["confidence"])
    assert "stranger.mp4" in (tmp_path / "out-sheet.html").read_text().split('id="strangers"')[1].split("<h2")[0]


@pytest.mark.parametrize("has_strangers", [False, True])
def test_atypical_clip_gets_an_empty_label_only_among_strangers(has_strangers):
    classes = np.arange(200) % (14 if has_strangers else 9)
    vectors = 1 + np.eye(14, 40)[classes] + np.random.default_rng(0).normal(0, 0.02, (200, 40))
    parts, _ = ensemble.train({"embedding": vectors}, np.where((np.arange(200) < 28) & (classes < 9), classes, -1), 9)
    atypical = parts["embedding"]["centre"] + 0.03 * np.eye(40)[0] + 0.6 * np.eye(40)[30]
    parts["embedding"]["reach"] = np.array(1.0)  # the clip is not an outlier by distance
    assert (familiarity.known_chance(parts, {"embedding": atypical[None]})[0] < 0.5) == has_strangers


@pytest.mark.parametrize("method", ["label", "adapt"])
def test_a_large_class_is_not_shared_out_among_small_ones(method):
    random, truth = np.random.default_rng(0), np.r_[np.arange(12) % 4, [0] * 200, np.arange(12) % 4]
    vectors, given = {"embedding": 1 + np.eye(4, 40)[truth] + random.normal(0, 0.2, (224, 40))}, np.arange(224) < 12
    labels = np.where(given, truth, -1)
    if method == "label":
        chances = ensemble.probabilities(ensemble.train(vectors, labels, 4)[0], vectors)
    else:
        kinds = np.where(given, transfer.CLIPS, transfer.GUESSES)
        chances = transfer.probabilities(transfer.update({}, vectors, labels, kinds, 4), vectors)
    assert (chances.argmax(1) == truth).mean() > 0.9


def test_a_label_file_as_a_spreadsheet_saves_it(cotrack, clips, labels):
    clean = cotrack("label", clips, "--labels", labels, *CLASSICAL).stdout
    rows = [line.split(",") for line in labels.read_text().splitlines()[1:]]
    rows[3] = ["Day\u00a01\\3.MP4", " Red "]
    lines = ["\ufeffMy labels;", "Label;File", *(f"{label};{file}" for file, label in rows), ";", ";day 1/9.mp4"]
    labels.write_text("\r\n".join(lines))
    assert cotrack("label", clips, "--labels", labels, *CLASSICAL).stdout == clean


@pytest.mark.parametrize(
    ("rows", "message"),
    [
        ("day 1/0.mp4,a\ngone.mp4,b", "line 3: there is no clip 'gone.mp4'"),
        ("day 1/0.mp4,a", "only a"),
        ("day 1/0.mp4,a\nday 1/0.mp4,b", "both a and b"),
    ],
)
def test_bad_labels(cotrack, clips, labels, rows, message):
    labels.write_text("file,label\n" + rows)
    assert message in cotrack("label", clips, "--labels", labels, *CLASSICAL).stderr


def test_an_empty_folder_an_unreadable_clip_and_a_file_that_is_no_model(cotrack, labels, tmp_path):
    assert "holds no clips" in cotrack("label", tmp_path, "--labels", labels).stderr
    for number in range(7):
        clip(tmp_path / "day 1" / f"{number}.mp4", list(TINTS)[number % 3], number)
    (tmp_path / "bad.mp4").write_text("not a clip")
    result = cotrack("label", tmp_path, "--labels", labels, *CLASSICAL)
    assert "bad.mp4 is not a video" in result.stderr
    assert len(answers(result.stdout)) == 7
    assert "not a cotrack model" in cotrack("label", tmp_path, "--model", labels).stderr


def test_features_come_from_the_cache_the_second_time(clips, labels, monkeypatch):
    first = labelling.label(clips, labels, "hsv")
    monkeypatch.setattr(features, "Media", None)
    assert (labelling.label(clips, labels, "hsv").scores == first.scores).all()


def test_without_the_extra_nothing_falls_back(cotrack, clips, labels, monkeypatch):
    monkeypatch.setitem(sys.modules, "transformers", None)
    embedding._load.cache_clear()
    assert "pip install '.[label]'" in cotrack("label", clips, "--labels", labels, "--image-model", "any").stderr


def test_held_out_scores_equal_retraining_without_the_group():
    random = np.random.default_rng(0)
    points, targets, weights = random.normal(size=(9, 4)) / 2, np.eye(3)[np.arange(9) % 3], random.uniform(0.2, 1, 9)
    kernel, rest = ensemble._kernel(points, points), [0, 1, 3, 4, 6, 7, 8]
    factors = np.linalg.solve(
        kernel[np.ix_(rest, rest)] + np.diag(ensemble.RIDGE / weights[rest]), targets[rest] - 1 / 3
    )
    assert ensemble._held_out(kernel, targets, weights, [np.array([5, 2])])[0] == pytest.approx(
        kernel[5, rest] @ factors, abs=1e-4
    )


def test_adapting_in_batches_with_a_new_class(cotrack, clips, tmp_path):
    model = tmp_path / "model"
    for batch, kinds in (("first", ["red", "blue"]), ("second", ["=<green>"])):
        for kind in kinds:
            clip(tmp_path / batch / kind / "a.mp4", kind, 50)
            for seed in range(60, 64):
                cv2.imwrite(str(tmp_path / batch / kind / f"{seed}.png"), picture(kind, seed))
        views = ("--views", "hsv,sift,hog-hof") if batch == "first" else ()
        assert cotrack("adapt", model, "--examples", tmp_path / batch, "--clips", clips, *views).exit_code == 0
    assert answers(cotrack("label", clips, "--model", model).stdout) == list(TINTS) * 5
    before = model.read_bytes()
    assert (
        "cannot change"
        in cotrack("adapt", model, "--examples", tmp_path / "first", "--clips", clips, *CLASSICAL).stderr
    )
    assert model.read_bytes() == before


@pytest.mark.skipif(not os.environ.get("COTRACK_TEST_MODEL"), reason="set COTRACK_TEST_MODEL=1 to download the model")
def test_the_default_views_with_the_real_model(clips, labels):
    result = labelling.label(clips, labels)
    assert result.model.views == ("embedding",)
    assert result.labels == list(TINTS) * 5
