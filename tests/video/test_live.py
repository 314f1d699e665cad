import functools
import http.server
import socket
import threading
import time
from contextlib import suppress
from itertools import pairwise

import av
import cv2
import numpy as np
import pytest

import cotrack
from cotrack.errors import BrokenSource
from cotrack.video import decoding, live
from cotrack.video.sources import open_source
from scenes import errors, write_video
from streams import paced_stream


def test_a_slow_reader_gets_the_newest_frame(frames):
    numbers = []
    with paced_stream(frames, rate=60) as url, open_source(url) as source:
        for picture in source.read():
            numbers.append(picture.number)
            assert cv2.absdiff(picture.image, frames[picture.number]).mean() < 3
            time.sleep(0.1)
    assert numbers[-1] == len(frames) - 1
    assert len(numbers) < len(frames) / 2


def test_a_stream_is_tracked_with_real_times(frames, path):
    with paced_stream([frames[0]] * 15 + frames, rate=50) as url:
        rows = np.asarray(cotrack.track(url, path[0]))
    assert errors(rows[-1:, 3:7], path[-1:])[0] < 2
    assert (np.diff(rows[:, :2], axis=0) > 0).all()
    assert rows[-1, 1] < 74 / 25 - 0.5  # not the 25 frames a second that FFmpeg assumes for such streams


def test_a_stalled_stream_ends_with_a_message(frames, monkeypatch):
    monkeypatch.setattr(decoding, "PATIENCE", 0.7)
    with (
        paced_stream(frames[:15], stall=True) as url,
        open_source(url, reconnect=0) as source,
        pytest.raises(BrokenSource, match="no frame"),
    ):
        list(source.read())


def test_a_recording_behind_a_url_loses_no_frames(tmp_path, frames):
    write_video(tmp_path / "a.mkv", frames)
    handler = functools.partial(http.server.SimpleHTTPRequestHandler, directory=tmp_path)
    with http.server.ThreadingHTTPServer(("127.0.0.1", 0), handler) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        source = open_source(f"http://127.0.0.1:{server.server_port}/a.mkv")
        assert not source.live
        assert len(list(source.read())) == len(frames)
        server.shutdown()


def test_targets_carry_on_over_dropped_connections(frames, path, caplog):
    with paced_stream([frames[0]] * 10 + frames, rate=50, drops=(30, 50)) as url:
        rows = np.asarray(cotrack.track(url, path[0]))
    assert errors(rows[-1:, 3:7], path[-1:])[0] < 2
    assert (np.diff(rows[:, :2], axis=0) > 0).all()
    assert np.sort(np.diff(rows[:, 1]))[-2] > live.FIRST_PAUSE
    assert [("Reconnecting" in message, "is back" in message) for message in caplog.messages[:4]] == [
        (1, 0),
        (0, 1),
    ] * 2


def test_a_stream_that_stays_away_fails_the_run_and_keeps_its_rows(frames, cotrack):
    with paced_stream(frames[:20], ends=False) as url:
        result = cotrack("track", url.replace("//", "//me:secret@"), "--box", "60,80,40,40", "--reconnect", 0.6)
    assert result.exit_code == 1
    assert "stayed away for 0.6 s" in result.stderr
    assert "secret" not in result.output
    assert len(result.stdout.splitlines()) > 3


def test_static_stream_continues_after_reconnecting(frames):
    with paced_stream([frames[0]] * 30, rate=100, drops=(10, 20)) as url, open_source(url) as source:
        assert list(source.read())[-1].number == 29


def test_chunked_stream_without_final_chunk_raises(frames):
    with (
        paced_stream(frames[:10], rate=100, final_chunk=False) as url,
        open_source(url, reconnect=0.3) as source,
        pytest.raises(BrokenSource, match="stayed away"),
    ):
        list(source.read())


@pytest.mark.parametrize("challenge", ['Basic realm="camera"', 'Digest realm="camera", nonce="1", qop="auth"'])
def test_http_login_answers_the_challenge(frames, challenge):
    authorizations = []
    part = b"--f\r\nContent-Type: image/jpeg\r\n\r\n%b\r\n" % cv2.imencode(".jpg", frames[0])[1].tobytes()

    class Handler(http.server.BaseHTTPRequestHandler):
        def do_GET(self):
            authorizations.append(self.headers["Authorization"])
            self.send_response(200 if authorizations[-1] else 401)
            self.send_header("WWW-Authenticate", challenge)
            self.end_headers()
            with suppress(OSError):
                self.wfile.write(part * 10 if authorizations[-1] else b"")

    with http.server.HTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        with open_source(f"http://me:a%40b@127.0.0.1:{server.server_port}/camera", reconnect=0) as source:
            assert source.size == (320, 240)
        server.shutdown()
    assert authorizations[1].startswith(("Basic bWU6YUBi", 'Digest username="me"'))


def test_closing_ends_the_retrying(frames):
    with paced_stream(frames[:10], ends=False) as url, open_source(url, reconnect=float("inf")) as source:
        assert any(time.sleep(0.01) or source.trouble for _ in range(500))
    source._capturer.join(5)
    assert not source._capturer.is_alive()


def test_waiting_for_a_key_frame_is_not_a_stall(frames, tmp_path, monkeypatch):
    monkeypatch.setattr(decoding, "PATIENCE", 0.6)
    clip = write_video(tmp_path / "a.ts", frames, options={"x264-params": "keyint=50:scenecut=0:bframes=0"})
    with av.open(str(clip)) as container:
        starts = [packet.pos for packet in container.demux() if packet.pos is not None]
    data = clip.read_bytes()

    def serve():
        with server.accept()[0] as client, suppress(OSError):
            client.sendall(data[: starts[0]])
            for start, stop in pairwise([*starts[2:], len(data)]):
                client.sendall(data[start:stop])
                time.sleep(0.04)

    with socket.create_server(("127.0.0.1", 0)) as server:
        threading.Thread(target=serve, daemon=True).start()
        with open_source(f"tcp://127.0.0.1:{server.getsockname()[1]}", reconnect=0) as source:
            assert cv2.absdiff(next(source.read()).image, frames[50]).mean() < 4


def test_a_snapshot_is_the_frame_that_boxes_belong_to(frames, video, tmp_path, cotrack):
    with paced_stream(frames) as url:
        assert cotrack("snapshot", url, tmp_path / "a.png").exit_code == 0
    assert cotrack("snapshot", video, tmp_path / "b.PNG", "--start", 20).exit_code == 0
    for name, number in (("a.png", 0), ("b.PNG", 20)):
        assert np.argmin([cv2.absdiff(cv2.imread(str(tmp_path / name)), one).mean() for one in frames]) == number
    assert "ends before frame 99" in cotrack("snapshot", video, tmp_path / "c.png", "--start", 99).stderr
