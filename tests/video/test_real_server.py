"""RTSP and HLS from mediamtx on the loopback interface, fed by ffmpeg."""

import json
import socket
import subprocess
import time
from contextlib import ExitStack, contextmanager, suppress
from itertools import islice
from shutil import which

import numpy as np
import pytest

import cotrack
from cotrack.errors import BrokenSource, InputError
from cotrack.video.sources import open_source
from scenes import errors, write_video

pytestmark = pytest.mark.skipif(not (which("mediamtx") and which("ffmpeg")), reason="needs mediamtx and ffmpeg")


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as probe:
        return probe.getsockname()[1]


@contextmanager
def running(*command, **options):
    with subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL, **options) as process:
        try:
            yield
        finally:
            process.kill()


def eventually(attempt, fault):
    for _ in range(100):
        with suppress(fault):
            return attempt()
        time.sleep(0.1)
    return attempt()


@pytest.fixture
def camera(tmp_path, frames):
    """`camera()` is on for the length of a `with` block, and shows a target that rocks. It offers only TCP."""
    rtsp, hls = free_port(), free_port()
    clip = write_video(tmp_path / "a.mp4", frames[:5] + frames[5:0:-1], options={"g": "10", "bf": "0"})
    settings = dict.fromkeys(["rtmp", "webrtc", "srt"], False) | {
        "rtspTransports": ["tcp"],
        "rtspAddress": f"127.0.0.1:{rtsp}",
        "hlsAddress": f"127.0.0.1:{hls}",
        "hlsVariant": "mpegts",
        "hlsAlwaysRemux": True,
        "paths": {"all_others": {}},
    }
    (tmp_path / "mediamtx.yml").write_text(json.dumps(settings))

    @contextmanager
    def on():
        with running("mediamtx", cwd=tmp_path):
            eventually(lambda: socket.create_connection(("127.0.0.1", rtsp)).close(), OSError)
            options = "-nostdin -re -stream_loop -1 -i", clip, "-c copy -rtsp_transport tcp -f rtsp"
            with running("ffmpeg", *options[0].split(), clip, *options[2].split(), on.rtsp):
                eventually(lambda: open_source(on.rtsp).close(), InputError)
                yield

    on.rtsp, on.hls = f"rtsp://127.0.0.1:{rtsp}/camera", f"http://127.0.0.1:{hls}/camera/index.m3u8"
    return on


def test_rtsp_carries_on_after_a_restart_and_fails_if_it_stays_away(camera, path):
    with ExitStack() as power:
        power.enter_context(camera())
        steps = cotrack.follow(camera.rtsp, path[0], reconnect=4)
        seen = list(islice(steps, 10))
        power.close()
        power.enter_context(camera())
        seen += islice(steps, 20)
    with pytest.raises(BrokenSource, match="stayed away"):
        list(steps)
    assert (np.diff([picture.time for picture, _ in seen]) > 0).all()
    assert not seen[-1][1][1].lost
    assert errors([seen[-1][1][1].box] * 6, path[:6]).min() < 2


def test_live_hls_is_live_and_comes_frame_by_frame(camera):
    with camera(), eventually(lambda: open_source(camera.hls, reconnect=0), InputError) as source:
        assert source.live
        numbers = [picture.number for picture in source.read(range(60))]
    assert len(numbers) > 40
