"""`cotrack render` and `cotrack.render`: files in, files out."""

from fractions import Fraction

import av
import numpy as np
import pytest

from cotrack import Tracks, Workbench, render
from cotrack.errors import BrokenSource, InputError
from cotrack.project.effects import EffectOptions
from cotrack.project.render_job import open_work, write_effect
from cotrack.video.sources import open_source
from scenes import write_video


def create_tracks(boxes, step=1):
    return Tracks.from_array(np.array([(index, index / 25, 1, *box, 1) for index, box in enumerate(boxes)])[::step])


def read_frames(path):
    return list(open_source(path).read())


def measure_detail(image, box):
    x, y, width, height = map(round, box)
    return abs(np.diff(image[y : y + height, x : x + width].astype(int), axis=1)).mean()


@pytest.fixture
def track_path(tmp_path, path):
    """Every second frame up to frame 38."""
    rows = [f"{index},{index / 25},1,{','.join(map(str, path[index]))},1" for index in range(0, 40, 2)]
    (tmp_path / "track.csv").write_text("\n".join(["frame,time,id,x,y,w,h,confidence", *rows]))
    return tmp_path / "track.csv"


@pytest.fixture
def work_path(tmp_path, video, path):
    workbench = Workbench(video)
    workbench.add(path[0])
    workbench.project.tracks.put(1, create_tracks(path).of(1))
    workbench.save(tmp_path / "work.cotrack")
    return tmp_path / "work.cotrack"


def test_blur_writes_every_frame_and_lists_those_to_review(cotrack, video, frames, path, track_path, tmp_path):
    output_path, review_path = tmp_path / "out.mp4", tmp_path / "review.csv"
    result = cotrack(
        "render", track_path, "--video", video, "--effect=blur", "--out", output_path, "--review", review_path
    )
    assert "frames 40-59, target 1 untracked: whole frame hidden" in result.stderr
    assert review_path.read_text().splitlines() == [
        "first,last,id,cause,action",
        "1,39,1,skipped,wider area hidden",
        "40,59,1,untracked,whole frame hidden",
    ]
    for output, image, box in zip(read_frames(output_path), frames, path, strict=True):
        assert measure_detail(output.image, box) < measure_detail(image, box) / 4


def test_follow_writes_the_selected_frames_of_a_work(cotrack, work_path, tmp_path):
    cotrack(
        "render", work_path, "--effect=follow", "--aspect=1:2", "--start=10", "--end=19", "--out", tmp_path / "o.mkv"
    )
    assert [frame.image.shape for frame in read_frames(tmp_path / "o.mkv")] == [(240, 120, 3)] * 10


def test_render_keeps_rotation_timestamps_and_audio(frames, tmp_path):
    milliseconds = [0, 40, 60, 200, 240, 400]
    with av.open(tmp_path / "phone.mp4", "w") as container:
        video, audio = container.add_stream("libx264", 25), container.add_stream("aac", 48_000, layout="mono")
        video.codec_context.width, video.codec_context.height = 320, 240
        video.codec_context.time_base = Fraction(1, 1000)
        video.set_display_rotation(90)
        for image, timestamp in zip(frames, milliseconds, strict=False):
            frame = av.VideoFrame.from_ndarray(image, "bgr24")
            frame.pts, frame.time_base = timestamp, Fraction(1, 1000)
            container.mux(video.encode(frame))
        samples = av.AudioFrame.from_ndarray(np.sin(np.arange(21_000, dtype=np.float32) / 20)[None] / 2, "fltp", "mono")
        samples.rate, samples.pts = 48_000, 0
        container.mux([*video.encode(None), *audio.encode(samples), *audio.encode(None)])
    render(create_tracks([(10, 10, 20, 20)] * 6), tmp_path / "out.mp4", "pixelate", video=tmp_path / "phone.mp4")
    actual, expected = read_frames(tmp_path / "out.mp4"), read_frames(tmp_path / "phone.mp4")
    assert [round(1000 * frame.time) for frame in actual] == milliseconds
    assert actual[3].image.shape == (320, 240, 3)
    assert abs(actual[3].image[80:] - expected[3].image[80:].astype(int)).mean() < 3
    with av.open(tmp_path / "out.mp4") as container:
        assert 20_000 < sum(frame.samples for frame in container.decode(audio=0)) < 24_000


def test_outputs_cannot_replace_inputs(cotrack, video, work_path, track_path, tmp_path):
    for arguments, message in (
        ((work_path, "--out", video), "also an input"),
        ((work_path, "--out", work_path), "also an input"),
        ((track_path, "--video", video, "--out", tmp_path / "o.mp4", "--review", track_path), "also an input"),
        ((work_path, "--out", tmp_path / "o.gif"), "must end in .mp4"),
        ((track_path, "--out", tmp_path / "o.mp4"), "--video"),
        ((work_path, "--start=60", "--out", tmp_path / "o.mp4"), "no frame 60"),
    ):
        result = cotrack("render", "--effect=blur", *arguments)
        assert result.exit_code == 1 and message in result.stderr
    assert sorted(tmp_path.iterdir()) == [track_path, work_path]


def test_cancelled_render_keeps_the_existing_output(work_path, tmp_path):
    (output_path := tmp_path / "out.mp4").write_text("previous")
    project, source, _ = open_work(work_path, None)
    assert write_effect(project, source, EffectOptions("label"), output_path, is_cancelled=lambda: True) is None
    assert output_path.read_text() == "previous" and sorted(tmp_path.iterdir()) == [output_path, work_path]


def test_truncated_video_keeps_the_existing_output(frames, path, tmp_path):
    video_path = write_video(tmp_path / "in.mkv", frames, options={"g": "5", "preset": "ultrafast"})
    video_path.write_bytes(video_path.read_bytes()[: video_path.stat().st_size // 2])
    (output_path := tmp_path / "out.mp4").write_text("previous")
    with pytest.raises(BrokenSource):
        render(create_tracks(path[:5]), output_path, "blur", video=video_path)
    assert output_path.read_text() == "previous"


def test_imported_track_that_ends_lost_stays_hidden(video, path, tmp_path):
    rows = [f"{index},{index / 25},1,{','.join(map(str, box))},1" for index, box in enumerate(path[:50])]
    rows += [f"{index},{index / 25},1,,,,,0.1" for index in range(50, 55)]
    (tmp_path / "track.csv").write_text("\n".join(["frame,time,id,x,y,w,h,confidence", *rows]))
    workbench = Workbench(video)
    workbench.load(tmp_path / "track.csv")
    assert render(workbench, tmp_path / "out.mp4", "blur") == [(50, 59, 1, "lost or untracked", "whole frame hidden")]


def test_empty_selection_is_an_error(work_path, tmp_path):
    with pytest.raises(InputError, match="targets is empty"):
        render(work_path, tmp_path / "out.mp4", "blur", targets=[])
