"""Imports beside --start, --end, the end of the video and the target limit."""

import pytest

import cotrack
from cotrack.errors import InputError
from cotrack.formats.imports import read_keyframes
from cotrack.project import job, passes


def test_tracks_are_clipped_to_the_range(tmp_path, video):
    (tmp_path / "gt.txt").write_text("".join(f"{frame},1,{frame},9,9,9,1,1,1\n" for frame in range(1, 99)))
    rows = cotrack.track(video, keyframes=tmp_path / "gt.txt", start=10, end=12).to_numpy()
    assert rows[:, [0, 3]].tolist() == [[10, 10], [11, 11], [12, 12]]


def test_keyframes_are_clipped_to_the_range(tmp_path, source, caplog):
    (tmp_path / "a.csv").write_text("frame,x,y,w,h\n0,1,1,9,9\n5,,,,\n20,1,1,9,9\n500,1,1,9,9")
    assert sorted(read_keyframes(tmp_path / "a.csv", source, range(10, 30)).keyframes) == [
        (10, 1, None),
        (20, 1, (1, 1, 9, 9)),
    ]
    assert "skipped 3 keyframes" in caplog.text


@pytest.mark.parametrize("text", ["1,1,1,1,9,9,1,1,1\n9000001,1,1,1,9,9,1,1,1", "frame,x,y,w,h\n9000000,1,1,9,9"])
def test_frame_past_the_end_is_rejected_by_the_reader(tmp_path, source, text):
    (tmp_path / "a.txt").write_text(text)
    with pytest.raises(InputError, match=r"no frame 9000000: .* ends at frame 99"):
        read_keyframes(tmp_path / "a.txt", source)


def test_workbench_rejects_a_frame_past_the_end(video):
    with pytest.raises(InputError, match="no frame 60"):
        cotrack.Workbench(video).add((1, 1, 9, 9), frame=60)


def test_target_limit_counts_simultaneous_targets(video, path, monkeypatch):
    for module in (job, passes, cotrack.multi.tracker):
        monkeypatch.setattr(module, "MOST_TARGETS", 2)
    starts = [(2 * index, index + 1, path[2 * index]) for index in range(5)]
    ends = [(frame + 2, target_id, None) for frame, target_id, _ in starts]
    assert cotrack.track(video, keyframes=starts + ends, preset="fast", end=10).ids == [1, 2, 3, 4, 5]
    with pytest.raises(InputError, match="at one time in frame 4"):
        cotrack.track(video, keyframes=starts)
