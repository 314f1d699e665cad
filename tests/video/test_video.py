import subprocess
from itertools import islice
from shutil import which

import av
import cv2
import numpy as np
import pytest

from cotrack.errors import BrokenSource, InputError
from cotrack.video import files as video_module
from cotrack.video.recorder import Recorder
from cotrack.video.sources import open_source
from scenes import texture, write_video

COUNT = 90
needs_ffmpeg = pytest.mark.skipif(not which("ffmpeg"), reason="needs the ffmpeg command")


@pytest.fixture(scope="module")
def numbered():
    """Frames that show their own number in binary, above a moving picture."""
    world, frames = texture(0, 400, 96).astype(np.uint8), []
    for number in range(COUNT):
        frame = world[:, number : number + 128].copy()
        frame[:16] = np.repeat((number >> np.arange(8) & 1) * 255, 16)[:, None]
        frames.append(frame)
    return frames


def shown(picture):
    return int((picture.image[8, 8::16, 1] > 128) @ (1 << np.arange(8)))


def ffmpeg(*arguments):
    subprocess.run(["ffmpeg", "-v", "error", *map(str, arguments)], check=True)


GOPS = {"g": "16", "bf": "2"}
FORMATS = [
    ("a.mp4", "libx264", GOPS),
    ("a.mp4", "libx264", {"x264-params": "open-gop=1:keyint=16:bframes=3:b-adapt=0:scenecut=0"}),
    ("a.mp4", "libx264", {"x264-params": "intra-refresh=1:keyint=16"}),
    ("a.mov", "libx265", {"x265-params": "keyint=16:log-level=none"}),
    ("a.mkv", "libx264", GOPS),
    ("a.ts", "libx264", GOPS),
    ("a.flv", "libx264", GOPS),
    ("a.avi", "libx264", GOPS),
    ("a.h264", "libx264", GOPS),
    ("a.avi", "mpeg4", GOPS),
    ("a.avi", "mjpeg", {"strict": "unofficial"}),
    ("a.mpg", "mpeg2video", GOPS),
    ("a.webm", "libvpx", {"g": "16"}),
    ("a.webm", "libvpx-vp9", {"g": "16", "cpu-used": "8"}),
    ("a.wmv", "wmv2", {"g": "16"}),
]


@pytest.mark.parametrize(("name", "codec", "options"), FORMATS)
def test_every_read_lands_on_the_frames_asked_for(tmp_path, numbered, monkeypatch, name, codec, options):
    monkeypatch.setattr(video_module, "BACKWARD_BYTES", 500_000)
    source = open_source(write_video(tmp_path / name, numbered, codec, options=options))
    for numbers in (
        range(70, 73),
        range(COUNT + 9),
        range(15, 19),
        range(33, 80, 7),
        range(COUNT - 1, -1, -1),
        range(89, 95),
    ):
        pictures = list(source.read(numbers))
        wanted = [number for number in numbers if number < COUNT]
        assert [picture.number for picture in pictures] == [shown(picture) for picture in pictures] == wanted
        assert [picture.time for picture in pictures] == pytest.approx(np.array(wanted) / 25, abs=0.002)
    assert source.count() == COUNT


@pytest.mark.parametrize("name", ["a.mp4", "a.mkv"])
def test_a_variable_rate_keeps_its_timestamps(tmp_path, numbered, name):
    stamps = np.cumsum(np.random.default_rng(0).choice([10, 33, 250], COUNT)).tolist()
    source = open_source(write_video(tmp_path / name, numbered, stamps=stamps, options=GOPS))
    times = (np.array(stamps) - stamps[0]) / 1000
    assert [picture.time for picture in source.read()] == pytest.approx(times)
    for number in (77, 3, 40):
        picture = next(source.read(range(number, COUNT)))
        assert (shown(picture), picture.time) == (number, pytest.approx(times[number]))


def test_joined_recordings_go_on_in_time_and_size(tmp_path, numbered):
    larger = [cv2.resize(frame, (256, 192)) for frame in numbered[40:]]
    parts = [
        write_video(tmp_path / name, part, options=GOPS) for name, part in (("a.ts", numbered[:40]), ("b.ts", larger))
    ]
    (tmp_path / "joined.ts").write_bytes(b"".join(part.read_bytes() for part in parts))
    source = open_source(tmp_path / "joined.ts")
    pictures = list(source.read())
    assert [shown(picture) for picture in pictures] == list(range(COUNT))
    assert pictures[-1].time == pytest.approx((COUNT - 1) / 25)
    assert shown(next(source.read(range(60, 61)))) == 60


def test_a_recording_that_begins_between_key_frames(tmp_path, numbered):
    data = write_video(tmp_path / "a.ts", numbered, options=GOPS).read_bytes()
    (tmp_path / "late.ts").write_bytes(data[len(data) // 188 // 3 * 188 :])
    source = open_source(tmp_path / "late.ts")
    numbers = [shown(picture) for picture in source.read()]
    assert numbers == list(range(numbers[0], COUNT))
    assert shown(next(source.read(range(20, 21)))) == numbers[20]


@needs_ffmpeg
def test_a_clip_trimmed_without_reencoding_and_with_longer_sound(tmp_path, numbered):
    whole = write_video(tmp_path / "a.mp4", numbered, options=GOPS)
    ffmpeg("-ss", 0.8, "-i", whole, "-f", "lavfi", "-i", "sine=d=6", "-c:v", "copy", tmp_path / "b.mp4")
    source = open_source(tmp_path / "b.mp4")
    assert [shown(picture) for picture in source.read()] == list(range(20, COUNT))
    assert shown(next(source.read(range(30, 31)))) == 50


@pytest.mark.parametrize("degrees", [0, 90, 180, 270])
@pytest.mark.parametrize("mirrored", [False, True])
def test_rotation_tags_are_obeyed(tmp_path, numbered, degrees, mirrored):
    plain = write_video(tmp_path / "a.mp4", numbered[:3])
    cos, sin = round(np.cos(np.radians(degrees))), round(np.sin(np.radians(degrees)))
    flip = -1 if mirrored else 1
    # The matrix takes a stored pixel (x, y) to (a x + c y, b x + d y) on the screen.
    a, b, c, d = cos * flip, sin, -sin * flip, cos
    data = bytearray(plain.read_bytes())
    at = data.index(b"tkhd") + 44
    data[at : at + 20] = (np.array([a, b, 0, c, d]) << 16).astype(">i4").tobytes()
    (tmp_path / "b.mp4").write_bytes(data)
    wanted = np.rot90(next(open_source(plain).read()).image, -degrees // 90)[:, ::flip]
    source = open_source(tmp_path / "b.mp4")
    assert source.size == wanted.shape[1::-1]
    assert (next(source.read()).image == wanted).all()


def test_deep_grey_keeps_its_bits(tmp_path, numbered):
    frames = [frame[..., 0].astype(np.uint16) + 30_000 for frame in numbered[:2]]
    source = open_source(write_video(tmp_path / "a.mkv", frames, "ffv1", pixels="gray16le"))
    assert (next(source.read()).image == frames[0]).all()


@pytest.mark.parametrize(("name", "muxing"), [("a.mp4", {"movflags": "faststart"}), ("a.mkv", {}), ("a.avi", {})])
def test_a_file_cut_short_gives_its_frames_and_then_says_so(tmp_path, numbered, name, muxing):
    path = write_video(tmp_path / name, numbered, options={"g": "8"}, container_options=muxing)
    path.write_bytes(path.read_bytes()[: path.stat().st_size * 6 // 10])
    pictures = []
    with pytest.raises(BrokenSource, match="damaged near frame"):
        pictures.extend(open_source(path).read())
    assert [shown(picture) for picture in pictures[:25]] == list(range(25))


def test_frames_after_damage_keep_their_numbers(tmp_path, numbered):
    path = write_video(tmp_path / "a.mp4", numbered, options={"g": "16", "bf": "0"})
    with av.open(str(path)) as container:
        packet = next(islice(container.demux(), 40, None))
        data = bytearray(path.read_bytes())
        data[packet.pos : packet.pos + packet.size] = b"\xff" * packet.size
    path.write_bytes(data)
    pictures = []
    with pytest.raises(BrokenSource, match="damaged"):
        pictures.extend(open_source(path).read())
    assert [(picture.number, shown(picture)) for picture in pictures[-40:]] == [(n, n) for n in range(50, COUNT)]


def test_the_count_in_the_header_is_only_a_hint(tmp_path, numbered):
    source = open_source(write_video(tmp_path / "a.avi", numbered, "mpeg4", stamps=range(0, 80 * COUNT, 80)))
    assert source.count_hint > COUNT
    assert len(list(source.read())) == source.count() == COUNT


@pytest.mark.parametrize(
    ("content", "message"), [(None, "does not exist"), (b"", "not a video"), (b"words" * 999, "not a video")]
)
def test_what_is_not_a_video_is_named(tmp_path, content, message):
    if content is not None:
        (tmp_path / "a.mp4").write_bytes(content)
    with pytest.raises(InputError, match=f"a.mp4.*{message}"):
        open_source(tmp_path / "a.mp4")


def test_a_folder_is_read_in_natural_order_without_strays(tmp_path, numbered):
    folder = tmp_path / "é视频: 1"
    folder.mkdir()
    for number in range(12):
        (folder / f"img{number}.{'JPG' if number % 2 else 'png'}").write_bytes(
            cv2.imencode(".png", numbered[number])[1]
        )
    for stray in ("Thumbs.db", "._0001.jpg", "notes.txt"):
        (folder / stray).write_bytes(b"stray")
    pictures = list(open_source(folder, fps=10).read())
    assert [(shown(picture), picture.time) for picture in pictures] == [(n, n / 10) for n in range(12)]
    (folder / "img12.png").write_bytes(b"broken")
    with pytest.raises(BrokenSource, match=r"img12\.png"):
        list(open_source(folder).read())


def test_recordings_are_h264_that_browsers_play(tmp_path, numbered):
    with Recorder(tmp_path / "a.mp4", (127, 95), 25) as recorder:
        for image, time in zip(numbered, (5.0, 5.04, 5.5), strict=False):
            recorder.write(image[:95, :127], time)
    with av.open(str(tmp_path / "a.mp4")) as container:
        decoder = container.streams.video[0].codec_context
        assert (decoder.name, decoder.pix_fmt, decoder.width, decoder.height) == ("h264", "yuv420p", 128, 96)
    pictures = list(open_source(tmp_path / "a.mp4").read())
    assert [picture.time for picture in pictures] == pytest.approx([0, 0.04, 0.5])
    assert pictures[0].image[20:95, :127].mean((0, 1)) == pytest.approx(numbered[0][20:95, :127].mean((0, 1)), abs=3)
