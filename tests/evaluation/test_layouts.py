import numpy as np
import pytest

from cotrack.evaluation.boxfiles import BoxFile
from cotrack.evaluation.layouts import find_sequences

ROWS = "11,21,30,40\n" * 3
NAN = np.nan


def sequence(root, files, images="img", numbers=(1, 2, 3), name="Seq"):
    (root / name / images).mkdir(parents=True)
    for number in numbers:
        (root / name / images / f"{number:04}.jpg").touch()
    for file, text in files.items():
        (root / name / file).write_text(text)
    return find_sequences([root])


@pytest.mark.parametrize(
    ("files", "images", "lefts", "labelled"),
    [
        ({"truth.csv": "frame,x,y,w,h\n0,11,21,30,40\n2,,,,"}, ".", [11, NAN, NAN], [1, 0, 1]),
        (
            {"Seq_gt.txt": "11,21,30,40\n0,0,0,0\n11,21,30,40", "Seq_frames.txt": "1,3"},
            "imgs",
            [11, NAN, 11],
            [1, 0, 1],
        ),
        ({"Seq_gt.txt": ROWS[12:], "Seq_frames.txt": "2,3"}, "img", [10, 10], [1, 1]),
        ({"groundtruth_rect.txt": ROWS.replace(",", "\t")}, "img", [10] * 3, [1] * 3),
        ({"groundtruth_rect.1.txt": "", "groundtruth_rect.2.txt": ROWS}, "img", [10] * 3, [1] * 3),
        ({"groundtruth.txt": "11,21,30,40\nNaN,NaN,NaN,NaN\n2"}, "color", [11, NAN, NAN], [1] * 3),
        ({"groundtruth.txt": ROWS, "absence.label": "0\n1\n0", "cover.label": "8\n8\n0"}, ".", [10, NAN, NAN], [1] * 3),
        ({"groundtruth.txt": ROWS[:12]}, ".", [10], [1]),
        (
            {"groundtruth.txt": ROWS, "full_occlusion.txt": "0,1,0", "out_of_view.txt": "0,0,0"},
            "img",
            [10, NAN, 10],
            [1] * 3,
        ),
        ({"groundtruth_rect.txt": "1,11,21,30,40,0\n2,11,21,30,40,1\n3,11,21,30,40,0"}, "img", [10, NAN, 10], [1] * 3),
        ({"gt.txt": "11,21,40,60\n" * 2 + "NaN,NaN,NaN,NaN"}, ".", [10, 10, NAN], [1] * 3),
    ],
    ids=["own", "mil", "tc128", "otb", "otb numbered", "vot", "got-10k", "got-10k test", "lasot", "tlp", "tld"],
)
def test_each_layout(tmp_path, files, images, lefts, labelled):
    (found,), broken = sequence(tmp_path, files, images)
    assert not broken
    assert found.truth.boxes[:, 0] == pytest.approx(np.compress(labelled, lefts), nan_ok=True)
    assert found.truth.boxes[0, 2:].tolist() == [30, 40]
    assert found.truth.frames.tolist() == np.flatnonzero(labelled).tolist()


def test_otb_truth_that_covers_only_some_images(tmp_path):
    (found,), _ = sequence(tmp_path, {"groundtruth_rect.txt": ROWS[:12] * 471}, numbers=range(1, 771), name="David")
    assert (found.images[0], len(found.images)) == ("0300.jpg", 471)


@pytest.mark.parametrize(
    ("text", "numbers", "cause"),
    [
        (ROWS, (1, 2, 3, 4), "rows for 3 frames, but"),
        (ROWS, (1, 2, 4), "between 0002.jpg and 0004.jpg"),
        (ROWS + "1,2", range(4), "line 4"),
        ("", (1,), "never shows"),
    ],
)
def test_a_broken_sequence_is_named_with_its_cause(tmp_path, text, numbers, cause):
    found, ((name, message),) = sequence(tmp_path, {"groundtruth_rect.txt": text}, numbers=numbers)
    assert (found, name) == ([], "Seq")
    assert cause in message


def test_sequences_of_one_name_are_told_apart(tmp_path):
    for group in "ab":
        sequence(tmp_path / group, {"groundtruth.txt": ROWS})
    assert [found.name for found in find_sequences([tmp_path, tmp_path / "a"])[0]] == ["a/Seq", "b/Seq"]


@pytest.mark.parametrize(
    "text",
    ["1044.5,2,3,4\n5,6,7,8\n", "Run 3 of May\n\n# exported\n1044.5 2 3 4\n5 6 7 8", "sep=;\n1.044,5;2;3;4\n5;6;7;8\n"],
)
def test_bare_rows_may_have_a_title_or_grouped_digits(tmp_path, text):
    (tmp_path / "rows.txt").write_text(text)
    assert BoxFile(tmp_path / "rows.txt").rows().tolist() == [[1044.5, 2, 3, 4], [5, 6, 7, 8]]


@pytest.mark.parametrize("first", ["y,x,h,w", "n/a,2,3,4"])
def test_a_header_or_a_damaged_row_is_not_skipped_as_a_title(tmp_path, first):
    (tmp_path / "rows.txt").write_text(f"{first}\n5,6,7,8\n")
    with pytest.raises(ValueError, match="line 1"):
        BoxFile(tmp_path / "rows.txt").rows()
