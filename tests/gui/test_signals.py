"""The viewer in a process of its own, which is ended from outside."""

import signal
import subprocess
import sys

import pytest

from cotrack.project.reopening import reopen
from cotrack.project.workfile import load_project
from streams import paced_stream

pytest.importorskip("qtpy.QtWidgets", reason="the window tests need a Qt binding", exc_type=ImportError)
pytest.importorskip("pytestqt", reason="the window tests need pytest-qt")

# Draws a box, records if the source is live, and says when that has gone on for a while.
USER = """import signal, sys
from pathlib import Path
from qtpy.QtCore import QTimer
from cotrack import Box
from cotrack.project import saving
from cotrack_gui import app
from cotrack_gui.viewer import viewer as window
saving.CHECKPOINT_SECONDS = 0.2
signal.alarm(120)  # so that a fault fails the test, and does not hang it

def make():
    viewer = window.Viewer()
    viewer.open(sys.argv[1])
    def act():
        session = viewer.session
        if not (session and session.shown):
            return
        if session.selected is None:
            session.add_target(session.shown.picture, Box(60, 80, 40, 40))
        elif not session.source.live:
            print(end="ready\\n" * (len(session.project.tracks) == 60), flush=True)
        elif session.project.tracks and not asked:
            asked.append(session.record(Path("run.mp4")))
        elif Path("run.cotrack" if sys.argv[2] == "SIGKILL" else "run.mp4").exists():
            print("ready", flush=True)
    asked, timer = [], QTimer(viewer, timeout=act)
    timer.start(200)
    return viewer

app.run(make)
"""
pytestmark = pytest.mark.skipif(sys.platform == "win32", reason="POSIX signals")


def ended(source, name, folder):
    command = [sys.executable, "-c", USER, source, name]
    with subprocess.Popen(command, cwd=folder, stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True) as process:
        try:
            assert process.stdout.readline() == "ready\n"
            process.send_signal(getattr(signal, name))
            return process.communicate(timeout=30)[1]
        finally:
            process.kill()


@pytest.mark.parametrize("name", ["SIGHUP", "SIGKILL"])
def test_a_live_recording_opens_with_its_tracks(qapp, frames, tmp_path, name):
    with paced_stream([frames[0]] * 3000) as url:
        ended(url, name, tmp_path)
    project = load_project(tmp_path / "run.cotrack")
    assert 0 < len(project.tracks) <= reopen(project).count() <= len(project.tracks) + 100 * (name == "SIGKILL")


def test_unsaved_work_is_kept(qapp, video, tmp_path):
    (tmp_path / "a.mp4").symlink_to(video)
    message = ended("a.mp4", "SIGTERM", tmp_path)
    (kept,) = tmp_path.glob("a-rescued-*.cotrack")
    assert kept.name in message
    assert len(load_project(kept).tracks) == 60
