"""The viewer on a camera whose frames the test supplies one at a time."""

import queue
import re

import numpy as np
import pytest

pytest.importorskip("qtpy.QtWidgets", reason="the window tests need a Qt binding", exc_type=ImportError)
pytest.importorskip("pytestqt", reason="the window tests need pytest-qt")

from qtpy.QtCore import QPointF, Qt

from cotrack.project.job import new_project
from cotrack.project.workfile import load_project
from cotrack.video.frames import ENDLESS, Picture, Source
from cotrack_gui.common.background import kernels_ready
from cotrack_gui.common.recent_files import list_recent_files
from cotrack_gui.panels.target_list import STATE
from cotrack_gui.saving import files
from cotrack_gui.sessions import rewind
from cotrack_gui.sessions.opening import Opened
from scenes import Scene


class ManualCamera(Source):
    name, size, rate, live = "0", (320, 240), 30.0, True

    def __init__(self):
        self.pending, self.frame_count, self.time = queue.Queue(), 0, 0.0

    def read(self, numbers=None):
        while frame := self.pending.get():
            yield frame
            self.pending.task_done()

    def count(self):
        return ENDLESS

    def close(self):
        self.pending.put(None)


@pytest.fixture
def capture(user, frames):
    """Attach a camera, and return a function that supplies images and waits until they are processed."""
    camera = ManualCamera()

    def capture_images(*images, interval=1 / 30):
        for image in images:
            camera.pending.put(Picture(camera.frame_count, camera.time, image))
            camera.frame_count, camera.time = camera.frame_count + 1, camera.time + interval
        user.until(lambda: not camera.pending.unfinished_tasks)
        user.viewer.refresh()

    kernels_ready().wait()
    user.viewer.attach(Opened(camera, new_project(camera), {}))
    capture_images(frames[0])
    return capture_images


def test_mirrored_edits_keep_source_coordinates(user, capture, frames, path):
    user.press(Qt.Key_M, Qt.ControlModifier)
    assert user.canvas.to_screen(QPointF(0, 0)).x() > user.canvas.to_screen(QPointF(320, 0)).x()
    point = (user.canvas.to_screen(QPointF(70.5, 90.5)) - QPointF(0.5, 0.5)).toPoint()
    assert user.canvas.grab().toImage().pixelColor(point).getRgb()[2::-1] == pytest.approx(frames[0][90, 70], abs=25)
    user.draw(path[0])
    capture(frames[0])
    assert user.session.project.tracks.box(0, 1) == pytest.approx(path[0])
    x, y, w, h = user.canvas.marks[0].box
    user.drag((x + w, y + h / 2), (x + w + 8, y + h / 2))
    capture(frames[0])
    assert user.session.project.tracks.box(1, 1) == pytest.approx((x, y, w + 8, h))


def test_target_drawn_on_rewound_frame_catches_up(user, capture, frames, path):
    capture(*frames[1:20])
    user.press(Qt.Key_Space)
    capture(*frames[20:40])
    assert user.canvas.picture.number == 19
    user.viewer.timeline.sought.emit(6)
    user.press(Qt.Key_Left)
    user.until(lambda: user.canvas.picture.number == 5)
    user.draw(path[5])
    capture(frames[40])
    assert user.canvas.marks[0].box == pytest.approx(path[5])
    user.press(Qt.Key_Space)
    user.until(lambda: user.canvas.picture.number == 40)
    assert user.canvas.marks[0].box == pytest.approx(path[40], abs=3)


def test_undo_and_redo_restore_live_targets(user, capture, frames, path):
    user.draw(path[0])
    capture(frames[0])
    user.viewer.targets.described.emit(1, {"name": "tile"})
    user.drag((80, 100), (230, 50))
    capture(frames[0])
    user.press(Qt.Key_Delete)
    capture(frames[0])

    def apply_shortcut(key):
        user.press(key, Qt.ControlModifier)
        capture(frames[0])
        return [(round(mark.box.x, -1), user.session.project.about(1).name) for mark in user.canvas.marks]

    states = [[(210, "tile")], [(60, "tile")], [(60, "")]]
    assert [apply_shortcut(Qt.Key_Z) for _ in range(4)] == [*states, []]
    assert not user.session.project.tracks
    assert [apply_shortcut(Qt.Key_Y) for _ in range(4)] == [*states[::-1], []]
    assert user.session.project.tracks.box(0, 1) == pytest.approx(path[0])


def test_target_list_shows_lost_target(user, capture, frames, path):
    user.draw(path[0])
    capture(*frames[:10])
    assert user.viewer.targets.item(0, STATE).text() == ""
    capture(*[Scene().frame()] * 8)
    assert user.viewer.targets.item(0, STATE).text() == "lost"
    assert user.viewer.timeline.isVisible()


def test_recording_keeps_names_and_capture_times(user, capture, frames, path, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(files, "ask_path", lambda _, __, proposal: proposal)
    user.draw(path[0])
    user.press(Qt.Key_R, Qt.ControlModifier)
    user.until(lambda: user.session.recording)
    capture(*frames[:10])
    capture(*frames[10:25], interval=1.0)
    user.viewer.targets.described.emit(1, {"name": "tile"})
    user.press(Qt.Key_R, Qt.ControlModifier)
    user.until(lambda: [recent for recent in list_recent_files() if recent.parent == tmp_path])
    work_file = list_recent_files()[0]
    assert re.fullmatch(r"camera-0-\d{4}-\d\d-\d\d-\d{6}\.cotrack", work_file.name)
    assert load_project(work_file).about(1).name == "tile"
    user.session.unsaved = False
    user.open(work_file)
    user.until(lambda: user.viewer.timeline.get_ticks()[-1][1] == "0:14")


def test_rewind_buffer_spans_its_duration_within_memory_limit(monkeypatch):
    image, buffer = np.zeros((10, 10), np.uint8), rewind.RewindBuffer()
    monkeypatch.setattr(rewind, "MAX_BYTES", 50 * image.nbytes)
    for number in range(900):
        buffer.append(Picture(number, number / 30, image))
    times = np.array([frame.time for frame in buffer.frames])
    assert len(times) == 50
    assert buffer.frames[-1].number == 899
    assert np.ptp(times) > 9.5
    assert np.diff(times).max() < 0.5
