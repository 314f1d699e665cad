"""Several targets, keyframes, and going on from saved work."""

import shutil
from itertools import islice

import numpy as np
import pytest

import cotrack
from cotrack.errors import InputError
from cotrack.project import passes, workfile
from cotrack.project.job import add_boxes, new_project
from cotrack.project.join import join
from cotrack.project.passes import run
from cotrack.project.reopening import reopen
from cotrack.project.workfile import load_project, save_project
from cotrack.video.sources import open_source
from scenes import errors, follow, walk


def test_one_call_gives_what_the_tracker_gives(video, path):
    rows = np.asarray(cotrack.track(video, path[0]))
    results = follow((picture.image for picture in open_source(video).read()), path[0])
    assert rows[0].tolist() == [0, 0, 1, *path[0], 1]
    assert rows[1:, 3:].tolist() == [[*result.box, result.confidence] for result in results]
    assert rows[:, 1] == pytest.approx(np.arange(60) / 25)


def test_the_result_turns_into_a_data_frame(video, path):
    table = cotrack.track(video, [path[0], (200, 30, 50, 50)], end=3).to_pandas()
    assert list(table) == ["frame", "time", "id", "x", "y", "w", "h", "confidence"]
    assert table[["frame", "id"]].to_numpy().tolist() == [[frame, target] for frame in range(4) for target in (1, 2)]


def test_start_end_and_every_with_a_keyframe_between(video, path):
    rows = np.asarray(cotrack.track(video, path[10], keyframes=[(21, 1, path[21])], start=10, end=30, every=4))
    assert rows[:, 0].tolist() == [10, 14, 18, 21, 22, 26, 30]
    assert errors(rows[:, 3:7], np.array(path)[rows[:, 0].astype(int)]).max() < 1.5


def test_a_keyframe_is_tracked_both_ways_and_never_moved(video, path):
    nudged = (path[45][0] + 1.1, *path[45][1:])
    rows = np.asarray(cotrack.track(video, keyframes=[(20, 7, path[20]), (45, 7, nudged)]))
    assert rows[:, [0, 2]].tolist() == [[frame, 7] for frame in range(60)]
    assert rows[[20, 45], 3:].tolist() == [[*path[20], 1], [*nudged, 1]]
    assert errors(rows[:, 3:7], path).max() < 2


def test_gone_lasts_until_the_next_keyframe(video, path):
    rows = np.asarray(cotrack.track(video, path[0], keyframes=[(20, 1, None), (35, 1, path[35]), (55, 1, None)]))
    assert np.flatnonzero(np.isnan(rows[:, 3])).tolist() == [*range(20, 35), *range(55, 60)]


def test_a_keyframe_past_the_end(video, path):
    with pytest.raises(InputError, match=r"no frame 60.*ends at frame 59"):
        cotrack.track(video, keyframes=[(60, 1, path[0])])


def test_joining_prefers_the_pass_that_kept_the_target():
    truth = np.c_[np.array(walk(50)), np.full(50, 0.99)]
    forward, backward = truth.copy(), truth.copy()
    forward[15:, 0], forward[15:18, 4] = 300, 0.3
    backward[:5, :4] = np.nan
    assert join(forward, backward, cotrack.Box(*truth[0, :4]), cotrack.Box(*truth[-1, :4]))[:, :4] == pytest.approx(
        truth[:, :4]
    )


def test_boxes_drawn_on_one_object_may_share_it(video, path):
    assert not np.isnan(cotrack.track(video, [path[0], (58, 78, 44, 44)])).any()


@pytest.fixture
def project(video, path):
    project = new_project(open_source(video))
    add_boxes(project, open_source(video), keyframes=[(10, 1, path[10]), (30, 1, path[30]), (50, 1, path[50])])
    return project


def test_a_new_keyframe_redoes_only_its_stretch(project, path):
    list(run(project, reopen(project)))
    before = project.tracks.to_numpy()
    add_boxes(project, reopen(project), keyframes=[(40, 1, (path[40][0] + 3, *path[40][1:]))])
    assert {step.picture.number for step in run(project, reopen(project))} <= set(range(30, 51))
    assert {39, 40, 41} <= set(np.flatnonzero((project.tracks.to_numpy() != before).any(1))) <= set(range(31, 50))
    assert not project.pending()


@pytest.mark.parametrize("steps", [1, 25, 60, 95])
def test_interrupted_work_goes_on_to_the_same_track(project, tmp_path, steps):
    whole = project.copy()
    list(run(whole, reopen(whole)))
    list(islice(run(project, reopen(project)), steps))
    save_project(project, tmp_path / "w.cotrack")
    resumed = load_project(tmp_path / "w.cotrack")
    list(run(resumed, reopen(resumed)))
    assert resumed.tracks.to_numpy().tolist() == whole.tracks.to_numpy().tolist()


def test_a_long_pass_is_not_replayed(video, path, monkeypatch):
    monkeypatch.setattr(passes, "LONGEST_REPLAY", 20)
    project = new_project(open_source(video))
    add_boxes(project, open_source(video), path[0])
    list(islice(run(project, reopen(project)), 40))
    assert [step.picture.number for step in run(project, reopen(project))] == list(range(39, 60))
    assert errors(project.tracks.to_numpy()[:, 3:7], path).max() < 1.5


@pytest.mark.parametrize("both_ends", [False, True])
def test_nor_is_a_long_backward_pass(video, path, tmp_path, monkeypatch, both_ends):
    monkeypatch.setattr(passes, "LONGEST_REPLAY", 20)
    project = new_project(open_source(video))
    add_boxes(project, open_source(video), keyframes=[(0, 1, path[0])] * both_ends + [(59, 1, path[59])])
    next(step for step in run(project, reopen(project)) if not step.forward and step.picture.number == 20)
    save_project(project, tmp_path / "w")
    project = load_project(tmp_path / "w")
    assert [step.picture.number for step in run(project, reopen(project)) if not step.forward] == list(
        range(20, -1, -1)
    )
    assert errors(project.tracks.to_numpy()[:, 3:7], path).max() < 1.5
    assert not project.backward


def test_work_moves_with_its_video(video, path, tmp_path):
    (tmp_path / "a").mkdir()
    project = new_project(open_source(shutil.copy(video, tmp_path / "a")))
    save_project(project, tmp_path / "a" / "w.cotrack")
    (tmp_path / "a").rename(tmp_path / "b")
    assert load_project(tmp_path / "b" / "w.cotrack").source == str(tmp_path / "b" / video.name)


def test_damaged_and_newer_work_files(project, tmp_path, monkeypatch):
    file = tmp_path / "w.cotrack"
    monkeypatch.setattr(workfile, "VERSION", 99)
    save_project(project, file)
    monkeypatch.undo()
    with pytest.raises(InputError, match="version 99"):
        load_project(file)
    file.write_bytes(file.read_bytes()[:200])
    with pytest.raises(InputError, match="damaged"):
        load_project(file)
