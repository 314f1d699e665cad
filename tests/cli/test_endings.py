"""Real processes that are signalled, killed, starved of memory or run twice."""

import signal
import subprocess
import sys
import time
from contextlib import contextmanager
from pathlib import Path

import numpy as np
import pytest

from cotrack import MultiTracker
from cotrack.errors import BrokenSource
from cotrack.project.workfile import load_project
from cotrack.video.sources import open_source
from streams import paced_stream

BOX = "--box", "60,80,40,40"
COMMAND = [Path(sys.executable).with_name("cotrack")]
# The command, with frames that take a while, and checkpoints and replays in proportion to a short clip.
SLOWED = [
    sys.executable,
    "-c",
    """import time
from cotrack import MultiTracker
from cotrack.project import passes, saving
from cotrack_cli.main import main
saving.CHECKPOINT_SECONDS, passes.LONGEST_REPLAY, update = 0.1, 10, MultiTracker.update
MultiTracker.update = lambda *given, **named: time.sleep(0.05) or update(*given, **named)
main()""",
]
pytestmark = pytest.mark.skipif(sys.platform == "win32", reason="POSIX signals")


@contextmanager
def running(*arguments, **options):
    with subprocess.Popen([*map(str, arguments)], stdout=subprocess.PIPE, text=True, **options) as process:
        try:
            yield process
        finally:
            process.kill()


def playable(path):
    pictures = []
    try:
        pictures.extend(open_source(path).read())
    except BrokenSource:  # the last fragment may be cut
        assert pictures
    return pictures


@pytest.mark.parametrize("name", ["SIGHUP", "SIGTERM"])
def test_a_signal_keeps_every_output_even_if_it_is_repeated(video, tmp_path, name):
    work, render = tmp_path / "w.cotrack", tmp_path / "o.mp4"
    with running(*SLOWED, "track", video, *BOX, "--save", work, "--render", render) as process:
        lines = [process.stdout.readline() for _ in range(6)]
        for _ in range(2):
            process.send_signal(getattr(signal, name))
            time.sleep(0.01)
        rows = len(lines + process.stdout.readlines()) - 1
    assert 5 <= rows == len(load_project(work).tracks) == open_source(render).count() < 60
    assert sorted(tmp_path.iterdir()) == [render, work]


def test_nohup_is_respected(video):
    with running(
        *SLOWED, "track", video, *BOX, "--end", 12, preexec_fn=lambda: signal.signal(1, signal.SIG_IGN)
    ) as process:
        process.stdout.readline()
        process.send_signal(signal.SIGHUP)
        assert len(process.stdout.readlines()) == 13


def test_a_killed_run_resumes_from_near_where_it_was_and_a_second_run_is_refused(cotrack, video, tmp_path):
    work = tmp_path / "w.cotrack"
    with running(*SLOWED, "track", video, *BOX, "--save", work) as process:
        for _ in range(30):
            process.stdout.readline()
        assert "another run of cotrack is writing it" in cotrack("track", video, *BOX, "--save", work).stderr
    assert 15 < len(load_project(work).tracks) < 60
    assert cotrack("track", "--resume", work, "--save", work).stdout == cotrack("track", video, *BOX).stdout


@pytest.mark.parametrize("suffix", [".mp4", ".mkv"])
def test_the_video_of_a_killed_live_run_plays(frames, tmp_path, suffix):
    render = tmp_path / f"o{suffix}"
    with paced_stream([frames[0]] * 900) as url, running(*COMMAND, "track", url, *BOX, "--render", render) as process:
        process.stdout.readline()
        while float(process.stdout.readline().split(",")[1]) < 2.6:
            pass
    assert playable(render)[-1].time > 1.5


@pytest.mark.parametrize("out", ["t.csv", "t.xml"])
def test_running_out_of_memory_keeps_the_rows(cotrack, video, tmp_path, monkeypatch, out):
    update, calls = MultiTracker.update, iter([0] * 20 + [2**60])
    monkeypatch.setattr(
        MultiTracker, "update", lambda *given, **named: (np.empty(next(calls), np.uint8), update(*given, **named))[1]
    )
    result = cotrack("track", video, *BOX, "--out", tmp_path / out, "--save", tmp_path / "w")
    assert "not enough memory" in result.stderr
    assert len(load_project(tmp_path / "w").tracks) == 20
    assert ('frame="19"' if "xml" in out else "\n19,") in (tmp_path / out).read_text()
