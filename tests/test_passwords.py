import socket
import zipfile

import pytest

from cotrack.passwords import public_name, without_secrets
from streams import paced_stream

BOX = "--box", "60,80,40,40"


@pytest.mark.parametrize(
    ("address", "shown"),
    [
        ("rtsp://admin:hunter2@cam:554/live", "rtsp://cam:554/***"),
        ("rtsp://admin:hun@ter/2?#@cam/live", "rtsp://***"),
        ("rtsp://admin:12/hunter2@cam/live", "rtsp://***"),
        ("https://hunter2@cam", "https://cam/***"),
        ("http://cam/v?pwd=hun@ter2", "http://cam/***"),
        ("rtmp://cam/live/hunter2", "rtmp://cam/***"),
        ("rtmp://cam:1935/live/a@hunter2", "rtmp://***"),
        ("rtsp://[::1]:554/hunter2", "rtsp://[::1]:554/***"),
        ("srt://cam:9000?passphrase=hunter2", "srt://cam:9000/***"),
        ("tcp://cam:9000", "tcp://cam:9000"),
    ],
)
def test_what_is_shown_of_an_address(address, shown):
    assert public_name(address) == public_name(shown) == shown
    assert without_secrets(f"cannot open {address} now") == f"cannot open {shown} now"


def test_names_of_files_stay():
    assert without_secrets("C:/clips/me@2x/key=a.mp4 is damaged") == "C:/clips/me@2x/key=a.mp4 is damaged"


@pytest.mark.parametrize(
    "command", ["track {} --box 1,1,9,9", "track {} --box 1,1,9,9 --size 9x9", "evaluate {}", "track a {}"]
)
def test_errors_hold_no_password(cotrack, command):
    with socket.socket() as unheard:
        unheard.bind(("127.0.0.1", 0))
        url = f"http://me:hunter2@127.0.0.1:{unheard.getsockname()[1]}/hunter2?pwd=hunter2"
        message = cotrack(*command.format(url).split()).stderr
    assert "127.0.0.1" in message
    assert "hunter2" not in message


def test_the_password_goes_to_the_server_alone(cotrack, frames, tmp_path):
    requests = []
    with paced_stream(frames[:20], requests=requests) as url:
        address = url.replace("//", "//me:hunter2@") + "/hunter2?pwd=hunter2"
        result = cotrack("track", address, *BOX, "--save", tmp_path / "w", "--out", tmp_path / "t.xml")
    assert b"pwd=hunter2" in requests[0]
    assert "ended after frame" in result.stderr
    header = zipfile.ZipFile(tmp_path / "w").read("header.npy").decode("latin-1")
    assert "hunter2" not in result.output + header + (tmp_path / "t.xml").read_text()
    assert "are not saved" in cotrack("track", "--resume", tmp_path / "w").stderr
