import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from cotrack.compiled.lanes import aligned
from cotrack.errors import InputError
from cotrack.motion import MotionLibrary, graph
from cotrack.motion import library as library_module
from cotrack.motion.dtw import dtw
from cotrack.motion.rankboost import weak_ranks
from motions import bvh_text, path_text, write_paths

random = np.random.default_rng(0)


@given(st.integers(1, 12), st.integers(0, 6))
def test_dtw_matches_plain_numpy(frames, band):
    queries, items = (aligned(random.normal(size=(count, 2, frames, 16))) for count in (2, 3))
    table = np.full((frames + 1, frames + 1, 3, 2, 2, 16), np.inf)
    table[0, 0] = 0
    for i, j in np.ndindex(frames, frames):
        if abs(i - j) <= band:
            table[i + 1, j + 1] = abs(queries[:, :, i] - items[:, None, :, j]) + np.min(
                [table[i, j], table[i, j + 1], table[i + 1, j]], 0
            )
    for blocks, wanted in ((2, table[-1, -1]), (1, table[-1, -1].sum(2, keepdims=True))):
        found = np.empty((2, 2, blocks, 16), np.float32)
        dtw(queries, items, np.array([2, 0]), band, found)
        assert found == pytest.approx(wanted[[2, 0]], rel=1e-4)


def test_a_weak_rank_is_the_relevant_share_of_the_three_nearest_marks():
    distances, relevant = aligned(random.random((5, 9, 32))), random.random(9) < 0.5
    assert weak_ranks(distances, relevant) == pytest.approx(relevant[distances.argsort(1)[:, :3]].mean(1))


def test_diffusion_repeats_a_sparse_product():
    weights, seeds = aligned(random.random((4, 4)) / 4), aligned(random.random((4, 16)))
    sinks, sources = np.indices((4, 4)).reshape(2, -1)
    values = seeds.copy()
    graph._diffuse(sources, sinks, weights.ravel(), seeds, 2, np.empty_like(seeds), values)
    assert values == pytest.approx(seeds + weights @ (seeds + weights @ seeds), rel=1e-5)


@pytest.mark.parametrize("method", ["default", "rankboost"])
def test_marks_bring_the_querys_kind_to_the_top(tmp_path, method):
    ranking = MotionLibrary.from_files(write_paths(tmp_path)).search(0, [1, 2], [8, 9, 16], method)
    assert (ranking[:3], ranking[-3:], sorted(ranking)) == ([0, 1, 2], [8, 9, 16], list(range(24)))
    assert set(ranking[:8]) == set(range(8))


def test_skeletons_and_a_query_from_outside(tmp_path):
    files = [tmp_path / f"{index}.bvh" for index in range(13)]
    for index, file in enumerate(files):
        file.write_text(bvh_text(["LeftArm", "RightArm", "LeftUpLeg"][index % 3], index))
    library = MotionLibrary.from_files(files[:12])
    assert set(library.search(1)[:4]) == {1, 4, 7, 10}
    assert set(library.search(files[12])[:4]) == set(library.search(files[12], [3], [1, 2])[:4]) == {0, 3, 6, 9}


def test_a_bad_file_keeps_its_index_and_the_rest_go_on(tmp_path):
    files = write_paths(tmp_path, each=2)
    files[1].write_text("frame,x,y\n0,1,oops")
    with pytest.warns(UserWarning, match=r"circle1\.csv, line 2"):
        library = MotionLibrary.from_files(files)
    assert library.search(4)[:2] == [4, 5]
    assert sorted(library.search(4)) == [0, 2, 3, 4, 5]
    for arguments, message in (
        ((1,), "line 2"),
        ((6,), "6 is not"),
        ((-1,), "-1 is not"),
        ((0, [2], [2]), "marked irrelevant"),
    ):
        with pytest.raises(InputError, match=message):
            library.search(*arguments)


def test_one_motion_is_a_library_and_kinds_do_not_mix(tmp_path):
    (tmp_path / "a.bvh").write_text(bvh_text())
    assert MotionLibrary.from_files([tmp_path / "a.bvh"]).search(tmp_path / "a.bvh") == [0]
    with pytest.raises(InputError, match="cannot be compared"):
        MotionLibrary.from_files([tmp_path / "a.bvh", *write_paths(tmp_path, 1)])


def test_features_are_cached_by_content(tmp_path, monkeypatch):
    files = write_paths(tmp_path)
    before = MotionLibrary.from_files(files).search(0)
    files[20].write_text(files[0].read_text())
    monkeypatch.setattr(library_module, "read_motions", None)
    assert MotionLibrary.from_files(files).search(0)[1] == 20 != before[1]


def test_the_command(cotrack, tmp_path):
    write_paths(tmp_path)
    (tmp_path / "notes.csv").write_text("a,b\n1,2")
    rows = [
        f"{line},{target}" for target, shape in ((1, "line"), (2, "eight")) for line in path_text(shape, 5).split()[1:]
    ]
    (tmp_path / "two.csv").write_text("\n".join(["frame,x,y,id", *rows]))
    result = cotrack(
        "search",
        tmp_path,
        "two.csv#2",
        "--relevant",
        "eight3.csv",
        "--irrelevant",
        tmp_path / "circle0.csv",
        "--top",
        5,
    )
    assert result.stdout.splitlines()[0].split() == ["1", str(tmp_path / "eight3.csv")]
    assert result.stdout.count("eight") == 5
    assert "notes.csv has no header" in result.stderr
    assert "two.csv#1" in cotrack("search", tmp_path, "two.csv").stderr
