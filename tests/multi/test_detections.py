"""A detector beside the tracker."""

import numpy as np
import pytest

import cotrack
from cotrack import Box, MultiTracker
from cotrack.formats.detections import read_detections
from cotrack.multi import roster
from cotrack.project.workfile import load_project
from cotrack.video.sources import open_source
from scenes import Scene, errors, texture, walk

TINTS = {"red": (0.3, 0.4, 1.2), "blue": (1.2, 0.5, 0.3), "green": (0.3, 1.2, 0.3)}


def picture(**boxes):
    frame = Scene().frame()
    for seed, name in enumerate(TINTS):
        if box := boxes.get(name):
            x, y, w, h = map(round, box)
            frame[y : y + h, x : x + w] = (texture(seed, w, h, 8) * TINTS[name]).clip(0, 255)
    return frame


def run(script, every=5, late=0, tracker=None):
    """`script` has the boxes of each frame, by name."""
    tracker, steps = tracker or MultiTracker(), []
    for number, boxes in enumerate(script):
        due = number >= late and (number - late) % every == 0
        steps.append(tracker.update(picture(**boxes), list(script[number - late].values()) if due else None, late))
    return steps


RED, BLUE = walk(120, (20, 30), (2, 0)), walk(120, (260, 150), (-2, 0))


@pytest.mark.parametrize("late", [0, 4])
def test_tracks_start_keep_their_ids_and_are_retired(late):
    script = [{"red": RED[i]} | ({"blue": BLUE[i]} if 10 <= i < 30 else {}) for i in range(60)]
    steps = run(script, late=late)
    assert [list(steps[i]) for i in (late, 9 + late, 10 + late, 29, 59)] == [[1], [1], [1, 2], [1, 2], [1]]
    assert errors([steps[i][1].box for i in range(late, 60)], RED[late:60]).max() < 2
    assert errors([steps[10 + late][2].box], [BLUE[10 + late]])[0] < 2


def test_a_returning_object_gets_its_old_id_and_a_stranger_does_not():
    script = [{"red": box} for box in RED[:15]] + [{}] * 45 + [{"green": RED[20], "red": BLUE[0]}]
    steps = run(script)
    assert steps[-2] == {}
    assert {id_: result.box for id_, result in steps[-1].items()} == {1: BLUE[0], 2: RED[20]}


def test_each_of_a_line_of_look_alikes_gets_a_new_id():
    scene, tracker, ids = Scene(), MultiTracker(), set()
    for number in range(150):
        boxes = [(x, 100, 40, 40) for x in (5 * number - 120 * item for item in range(7)) if 0 <= x <= 280]
        ids |= tracker.update(scene.frame(*boxes), boxes if number % 4 == 0 else None).keys()
    assert ids == set(range(1, 8))


def test_added_targets_are_corrected_but_never_retired():
    tracker = MultiTracker()
    assert tracker.add(picture(red=RED[0]), (26, 36, 42, 42), label="mine") == 1
    steps = run([{"red": box} for box in RED[:10]] + [{}] * 50, tracker=tracker)
    assert errors([steps[9][1].box], [RED[9]])[0] < 2
    assert {id_: (result.lost, result.label) for id_, result in steps[-1].items()} == {1: (True, "mine")}


def test_none_is_not_an_empty_round():
    tracker, frame = MultiTracker(), picture(red=RED[0])
    tracker.update(frame, [RED[0]])
    assert all(list(tracker.update(frame)) == [1] for _ in range(40))
    assert tracker.update(frame, np.zeros((0, 6))) == {}


def test_classes_are_kept_apart_and_weak_detections_must_recur():
    tracker, frame = MultiTracker(), picture(red=RED[0], blue=BLUE[0])
    rows = np.array([(*RED[0], 0.9, 3), (*RED[0], 0.8, 5), (*BLUE[0], 0.3, 3)])
    assert [result.label for result in tracker.update(frame, rows).values()] == [3, 5]
    results = tracker.update(frame, rows[::-1])
    assert [(result.label, result.lost) for result in results.values()] == [(3, False), (5, False), (3, False)]


def test_ids_that_come_and_go_leave_nothing_behind(monkeypatch):
    monkeypatch.setattr(roster, "REMEMBERED", 5)
    tracker, frame = MultiTracker("fast"), picture(red=RED[0])
    for label in range(40):
        assert list(tracker.update(frame, [(*RED[0], 1, label)])) == [label + 1]
    assert len(tracker._roster.records) == 6
    assert len(tracker._group.relations._sharing) == len(tracker._group.shards._own.targets) == 1


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (([1, 2, 3, 4],), "must be rows"),
        (([[1, 2, 3]],), "3 values"),
        (([[1, 2, np.nan, 4]],), "finite"),
        (([[10, 20, -5, 4]],), "negative"),
        (([[0.1, 0.2, 0.3, 0.4]],), "in pixels"),
        (([RED[0]], 2), "only 1 earlier"),
        (([RED[0]], -1), "whole number"),
    ],
)
def test_bad_detections_change_nothing(arguments, cause):
    trackers = [MultiTracker(), MultiTracker()]
    for tracker in trackers:
        tracker.update(picture(red=RED[0]), [RED[0]])
    with pytest.raises(ValueError, match=cause):
        trackers[0].update(picture(red=RED[9]), *arguments)
    assert trackers[0].update(picture(red=RED[1])) == trackers[1].update(picture(red=RED[1]))


def test_unknown_ids_are_named():
    tracker = MultiTracker()
    tracker.remove(tracker.add(picture(red=RED[0]), RED[0]))
    for call in (lambda: tracker.remove(1), lambda: tracker.correct(1, RED[0])):
        with pytest.raises(ValueError, match="no target 1"):
            call()
    assert tracker.add(picture(red=RED[0]), RED[0]) == 2


@pytest.mark.parametrize(
    "text",
    [
        "frame,x,y,w,h,score\n0,10,20,30,40,0.5\n5,11,20,30,40,0.75\n10,12,20,30,40,1\n20,13,20,30,40,1\n",
        "Run 4\nW;H;Frame;X;Y;Confidence\n30;40;0;10;20;0,5\n\n30;40;5;11;20;0,75\n30;40;10;12;20;\n30;40;20;13;20;1",
        "1,-1,11,21,30,40,0.5\n6,-1,12,21,30,40,0.75\n11,-1,13,21,30,40,1\n21,-1,14,21,30,40,1\n",
    ],
)
def test_files_of_detections(tmp_path, video, text):
    (tmp_path / "d.txt").write_text(text)
    wanted = {
        frame: [(x, 20, 30, 40, score, None)]
        for frame, x, score in [(0, 10, 0.5), (5, 11, 0.75), (10, 12, 1), (20, 13, 1)]
    }
    assert read_detections(tmp_path / "d.txt", open_source(video)) == wanted | {15: []}


def test_the_command_tracks_from_a_file_and_its_work_can_be_corrected(cotrack, video, path, tmp_path):
    file, work = tmp_path / "d.csv", tmp_path / "w.cotrack"
    file.write_text(
        "frame,x,y,w,h\n10,200,10,40,40\n" + "".join("{},{},{},{},{}\n".format(i, *path[i]) for i in range(10, 60, 10))
    )
    result = cotrack("track", video, "--detections", file, "--save", work)
    tracks = load_project(work).tracks
    assert [tracks.of(id_).frames.tolist() for id_ in tracks.ids] == [list(range(10, 20)), list(range(10, 60))]
    assert errors(tracks.of(2).boxes, path[10:]).max() < 1.5
    assert cotrack("track", "--resume", work).stdout == result.stdout
    file.write_text("frame,x,y,w,h\n60,1,1,9,9\n")
    assert "ends at frame 59" in cotrack("track", video, "--detections", file).stderr
    file.write_text("1,10,20,30,40,0.9,0\n")
    assert "no header line" in cotrack("track", video, "--detections", file).stderr


def test_follow_takes_a_detector_and_any_iterable(frames, path):
    def detect(picture):
        return [path[picture.number]] if picture.number % 10 == 0 else None

    steps = list(cotrack.follow(iter(frames), detect=detect, end=24, fps=10))
    assert [picture.number for picture, _ in steps] == list(range(25))
    assert steps[0][1][1].box == Box(*path[0])
    assert steps[-1][1][1].velocity == pytest.approx((25, 10), abs=2)
    assert list(cotrack.follow(np.array(frames), path[0], end=24))[-1][1][1].velocity == pytest.approx(
        (2.5, 1), abs=0.2
    )
    with pytest.raises(ValueError, match="one frame"):
        next(cotrack.follow(frames[0], path[0]))
