import shutil
import sys
from types import SimpleNamespace

import pytest

pytest.importorskip("qtpy.QtWidgets", reason="the window tests need a Qt binding", exc_type=ImportError)
pytest.importorskip("pytestqt", reason="the window tests need pytest-qt")

from qtpy.QtWidgets import QPushButton

from cotrack.video import cameras
from cotrack_gui import app
from cotrack_gui.common.recent_files import list_recent_files


def find_button(user, text):
    user.viewer.start_screen.refresh()
    return next(button for button in user.viewer.start_screen.findChildren(QPushButton) if text in button.text())


def test_camera_is_listed_by_name_and_opened_by_index(user, monkeypatch):
    monkeypatch.setattr(cameras, "enumerate_cameras", lambda _: [SimpleNamespace(index=97, name="Desk camera")])
    find_button(user, "Desk camera").click()
    user.until(lambda: "no camera 97" in user.viewer.start_screen.status.text())


def test_opened_file_is_recent_until_deleted(user, video, tmp_path):
    user.open(copy := shutil.copy(video, tmp_path / "é, a & b.mp4"))
    previous_session = user.session
    find_button(user, "é, a && b.mp4").click()
    user.until(lambda: user.session is not previous_session and user.canvas.picture)
    assert list_recent_files().count(copy) == 1
    copy.unlink()
    assert copy not in list_recent_files()


@pytest.mark.skipif(sys.platform != "linux", reason="other systems always have a display")
def test_bare_command_opens_viewer_only_with_display(cotrack, monkeypatch):
    calls = []
    monkeypatch.setattr(app, "show_viewer", lambda *arguments: calls.append(arguments))
    monkeypatch.setenv("DISPLAY", ":0")
    assert cotrack().exit_code == 0
    monkeypatch.delenv("DISPLAY")
    monkeypatch.delenv("WAYLAND_DISPLAY", raising=False)
    assert "Usage:" in cotrack().stderr
    assert calls == [(None, "default", None, None)]
