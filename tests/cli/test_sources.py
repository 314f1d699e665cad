"""Times, colours, shapes and identities of sources."""

import shutil
import subprocess
from fractions import Fraction

import av
import cv2
import numpy as np
import pytest

import cotrack as library
from cotrack.video.sources import open_source
from scenes import Scene, write_video

BOX = "--box", "60,80,40,40"
needs_ffmpeg = pytest.mark.skipif(not shutil.which("ffmpeg"), reason="needs ffmpeg")


def ffmpeg(source, options, out):
    subprocess.run(["ffmpeg", "-v", "error", "-i", source, *options.split(), out], check=True)
    return out


def last_time(result):
    return float(result.stdout.splitlines()[-1].split(",")[1])


def test_a_rate_is_never_invented_silently(cotrack, frames, video, tmp_path):
    bare = tmp_path / "bare.mjpeg"
    bare.write_bytes(b"".join(cv2.imencode(".jpg", frame)[1].tobytes() for frame in frames[:30]))
    cv2.imwrite(str(tmp_path / "0.png"), frames[0])
    assert "assume 25 frames a second" in cotrack("track", bare, *BOX).stderr
    assert "assume 30 frames a second" in cotrack("track", tmp_path, *BOX).stderr
    with pytest.warns(UserWarning, match="stores no frame rate"):
        library.track(bare, (60, 80, 40, 40), end=1)
    stated = cotrack("track", bare, *BOX, "--fps", 90)
    assert last_time(stated) == pytest.approx(29 / 90, abs=1e-6)
    for result in (
        stated,
        cotrack("track", video, *BOX),
        cotrack("track", write_video(tmp_path / "a.h264", frames), *BOX),
    ):
        assert "assume" not in result.stderr


def test_slow_motion_has_real_times_and_still_plays_slowly(cotrack, video, tmp_path):
    work, render = tmp_path / "w.cotrack", tmp_path / "o.mp4"
    assert last_time(cotrack("track", video, *BOX, "--fps", 250, "--save", work, "--render", render)) == 0.236
    assert last_time(cotrack("track", "--resume", work)) == 0.236
    assert last_time(cotrack("track", "--resume", work, "--fps", 100)) == 0.59
    assert list(open_source(render).read())[-1].time == pytest.approx(59 / 25)


@needs_ffmpeg
def test_a_title_that_is_not_utf_8_does_no_harm(cotrack, video, tmp_path):
    titled = ffmpeg(video, "-t 0.2 -metadata title=caf\udce9", tmp_path / "titled.avi")
    assert last_time(cotrack("track", titled, *BOX)) > 0.1


@needs_ffmpeg
@pytest.mark.parametrize(("turn", "aspect"), [(0, Fraction(4, 3)), (90, Fraction(3, 4))])
def test_anamorphic_video_keeps_its_shape(cotrack, video, tmp_path, turn, aspect):
    wide = ffmpeg(video, "-t 0.2 -vf setsar=4/3", tmp_path / "wide.mp4")
    turned = ffmpeg(wide, f"-c copy -metadata:s:v rotate={turn}", tmp_path / "turned.mp4")
    cotrack("track", turned, *BOX, "--render", tmp_path / "o.mp4")
    with av.open(str(tmp_path / "o.mp4")) as rendered:
        assert rendered.streams.video[0].sample_aspect_ratio == aspect


@pytest.mark.parametrize(
    "tags", ["colormatrix=bt2020c", "colormatrix=ICtCp", "colormatrix=smpte2085", "transfer=log100"]
)
def test_unusual_colour_tags(frames, tmp_path, tags):
    tagged = write_video(tmp_path / "a.mkv", frames[:3], options={"x264-params": tags, "crf": "5"})
    assert np.abs(next(open_source(tagged).read()).image - frames[0].astype(float)).mean() < 6


def test_ycgco_has_its_true_colours(frames, tmp_path):
    blue, green, red = frames[0].transpose(2, 0, 1) * (219 / 255)
    planes = [green / 2 + (red + blue) / 4 + 16, green / 2 - (red + blue) / 4 + 128, (red - blue) / 2 + 128]
    with av.open(str(tmp_path / "a.mkv"), "w") as container:
        stream = container.add_stream("libx264", 25, options={"x264-params": "colormatrix=YCgCo", "crf": "0"})
        codec = stream.codec_context
        codec.width, codec.height, codec.pix_fmt = 320, 240, "yuv444p"
        container.mux(stream.encode(av.VideoFrame.from_ndarray(np.round(planes).astype(np.uint8), "yuv444p")))
        container.mux(stream.encode(None))
    assert np.abs(next(open_source(tmp_path / "a.mkv").read()).image - frames[0].astype(float)).max() <= 2


@needs_ffmpeg
def test_a_work_knows_its_video_by_content(cotrack, video, path, tmp_path):
    work = tmp_path / "w.cotrack"
    rows, saved = cotrack("track", video, *BOX, "--save", work).stdout, work.read_bytes()
    others = {
        ffmpeg(video, "-c copy -frames:v 40", tmp_path / "trimmed.mp4"): "has 40 frames",
        write_video(tmp_path / "other.mp4", [Scene(1).frame(box) for box in path]): "its frames differ",
    }
    for other, message in others.items():
        assert message in cotrack("track", other, "--resume", work, "--save", work).stderr
    assert work.read_bytes() == saved
    retagged = ffmpeg(video, "-c copy -metadata title=walk", tmp_path / "renamed.mov")
    assert cotrack("track", retagged, "--resume", work).stdout == rows


def test_a_work_knows_its_images_by_content(cotrack, frames, tmp_path):
    (folder := tmp_path / "a").mkdir()
    for number, frame in enumerate(frames[:4]):
        cv2.imwrite(str(folder / f"{number}.png"), frame)
    rows = cotrack("track", folder, *BOX, "--save", tmp_path / "w").stdout
    moved = folder.rename(tmp_path / "b")
    assert "cotrack track SOURCE --resume" in cotrack("track", "--resume", tmp_path / "w").stderr
    assert cotrack("track", moved, "--resume", tmp_path / "w").stdout == rows
    cv2.imwrite(str(moved / "2.png"), frames[9])
    assert "its frames differ" in cotrack("track", moved, "--resume", tmp_path / "w").stderr


@pytest.mark.parametrize(
    "options",
    ["--out a.json", "--out a.XLSX", "--out a.xml --format mot", "--out a.csv --format cvat", "--save a.csv"],
)
def test_a_name_that_says_another_format_is_refused(cotrack, video, tmp_path, monkeypatch, options):
    monkeypatch.chdir(tmp_path)
    assert "end its name in" in cotrack("track", video, *BOX, *options.split()).stderr
    assert not list(tmp_path.iterdir())
