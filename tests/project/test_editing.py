"""Corrections, and what they must leave alone."""

import copy

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from cotrack import Box, Tracks, Workbench
from cotrack.project import repairs
from cotrack.project.passes import run
from scenes import Scene, errors, walk, write_video

STILL = (230, 20, 40, 40)


@pytest.fixture
def work(video, path):
    work = Workbench(video)
    work.add(path[0], name="walker", label="tile")
    work.add(STILL)
    work.track()
    return work


def boxes(work, target=1):
    return work.track().of(target).boxes


def changed(before, after):
    return np.flatnonzero(~np.isclose(before, after, rtol=0, atol=0, equal_nan=True).all(1)).tolist()


def test_a_correction_joins_the_old_track_and_shows_it_meanwhile(work, path):
    for frame in range(25, 36):
        work.project.tracks.set(frame, 1, Box(200, 180, 40, 40), 0.9)
    before = work.project.tracks.of(1).boxes
    work.place(1, 30, path[30])
    read = []
    for step in run(work.project, work._source):
        read.append(step.picture.number)
        assert work.project.shown(step.picture.number)[0].box
    assert 19 <= min(read) < max(read) <= 41
    assert errors(boxes(work), path).max() < 1.5
    assert set(range(25, 36)) <= set(changed(before, boxes(work))) <= set(range(19, 42))


@pytest.mark.parametrize("reach", [300, 5])
def test_a_correction_that_the_old_track_never_meets_goes_to_the_end(work, path, monkeypatch, reach):
    monkeypatch.setattr(repairs, "REACH", reach)
    work.delete(1)
    work.place(2, 30, path[30])
    for step in run(work.project, work._source):
        assert all(work.project.shown(frame) for frame in (10, 50, step.picture.number))
    assert errors(boxes(work, 2)[30:], path[30:]).max() < 1.5
    assert not work.project.unfinished


def test_a_repair_that_was_stopped_goes_on_from_a_saved_work(work, path, tmp_path):
    work.place(1, 30, np.add(path[30], (3, 3, 4, 4)))
    next(run(work.project, work._source))
    work.save(tmp_path / "w.cotrack")
    assert np.array_equal(boxes(Workbench(tmp_path / "w.cotrack")), boxes(work))


def test_this_frame_only_and_interpolation(work):
    before = boxes(work)
    work.place(1, 20, (0, 0, 10, 10), alone=True)
    work.place(1, 30, (20, 10, 30, 10), alone=True)
    assert changed(before, boxes(work)) == [20, 30]
    work.interpolate(1, 25)
    assert changed(before, boxes(work)) == list(range(20, 31))
    assert boxes(work)[25].tolist() == [10, 5, 20, 10]
    with pytest.raises(ValueError, match="between two keyframes"):
        work.interpolate(1, 40)


def test_gone_keeps_what_came_before_and_is_no_doubt(work):
    before = boxes(work)
    work.place(1, 40, None)
    assert changed(before, boxes(work)) == list(range(40, 60))
    assert work.next_doubt() is None


def test_nothing_changes_a_checked_stretch(work, path, tmp_path):
    work.check(1, 20, 30)
    work.save(tmp_path / "w.cotrack")
    work, before = Workbench(tmp_path / "w.cotrack"), boxes(work)
    for edit in (
        lambda: work.place(1, 25, STILL),
        lambda: work.remove_keyframe(1, 20),
        lambda: work.interpolate(1, 25),
        lambda: work.swap(1, 2, 10),
        lambda: work.split(1, 10),
        lambda: work.merge(2, 1),
        lambda: work.delete(1),
    ):
        with pytest.raises(ValueError, match="20 to 30 of target 1 are checked"):
            edit()
    work.place(1, 18, (150, 150, 40, 40))
    work.place(1, 33, None)
    work.project.retrack("fast", 1)
    assert not set(changed(before, boxes(work))) & set(range(20, 31))
    work.uncheck(1, 25, 25)
    work.delete(1)


def test_nor_a_locked_target(work):
    before = boxes(work)
    work.describe(1, locked=True)
    with pytest.raises(ValueError, match="locked"):
        work.place(1, 5, STILL)
    work.project.retrack("fast", 0)
    assert changed(before, boxes(work)) == []


def test_swap_split_and_merge_move_boxes_and_change_none(work):
    first, second = boxes(work), boxes(work, 2)
    work.swap(1, 2, 25)
    assert changed(boxes(work), np.r_[first[:25], second[25:]]) == []
    work.swap(1, 2, 25)
    assert work.split(1, 40) == 3
    assert (work.project.about(3).label, work.project.gone()) == ("tile", {1: [range(40, 2**62)]})
    assert work.track().of(3).frames.tolist() == list(range(40, 60))
    assert changed(np.r_[boxes(work)[:40], boxes(work, 3)], first) == []
    work.merge(1, 3)
    assert (work.project.ids, work.project.gone()) == ([1, 2], {})
    assert changed(boxes(work), first) == changed(boxes(work, 2), second) == []


def test_another_preset_does_not_join_what_was_split(work):
    work.split(1, 40)
    work.project.retrack("fast", 0)
    assert work.track().of(3).frames.tolist() == list(range(40, 60))


def test_doubts_are_losses_touches_and_jumps(tmp_path):
    scene, paths = Scene(), [walk(40, (40, 100), (3, 0)), walk(40, (200, 125), (-2, 0))]
    work = Workbench(write_video(tmp_path / "a.mp4", [scene.frame(*pair) for pair in zip(*paths, strict=True)]))
    for path in paths:
        work.place(target := work.add(path[0]), 39, path[39])
        work.interpolate(target, 1)
    work.track()
    work.place(1, 10, (10, 10, 40, 40), alone=True)
    assert work.next_doubt() == (10, 1, "jumps")
    frame, _, cause = work.next_doubt(10)
    assert (27 <= frame <= 29, cause) == (True, "touches another")
    work.check(1, 0, 20)
    assert work.next_doubt().frame == frame


@given(
    st.lists(
        st.tuples(st.integers(0, 2), st.sampled_from(["set", "clear", "copy"]), st.integers(1, 2), st.integers(0, 70))
    )
)
def test_copies_of_tracks_never_change_each_other(steps):
    pairs = [(Tracks(), {})]
    for count, (which, action, target, frame) in enumerate(steps):
        tracks, rows = pairs[which % len(pairs)]
        if action == "copy":
            pairs.append((copy.copy(tracks), dict(rows)))
        elif action == "set":
            tracks.set(frame, target, None, count)
            rows[frame, target] = count
        else:
            tracks.clear(target, range(frame))
            for earlier in range(frame):
                rows.pop((earlier, target), None)
    for tracks, rows in pairs:
        assert {(row.frame, row.id): row.confidence for row in tracks} == rows
        assert len(tracks) == len(rows)
