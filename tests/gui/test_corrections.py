"""In and out points, undo, occlusion marks and the saved view state."""

import pytest

pytest.importorskip("qtpy.QtWidgets", reason="the window tests need a Qt binding", exc_type=ImportError)
pytest.importorskip("pytestqt", reason="the window tests need pytest-qt")

from qtpy.QtCore import Qt

from cotrack.project.occlusion import get_occluded_ranges
from cotrack_gui.saving import files


def draw_within_range(user, video, path):
    user.open(video)
    for frame, key in ((20, Qt.Key_I), (30, Qt.Key_O)):
        user.go_to(frame)
        user.press(key)
    user.go_to(25)
    user.draw(path[25])
    assert user.rows()[:, 0].tolist() == list(range(20, 31))


@pytest.mark.parametrize(("should_finish", "expected_row_count"), [(True, 60), (False, 11)])
def test_export_offers_to_finish_tracking(user, video, path, tmp_path, monkeypatch, should_finish, expected_row_count):
    draw_within_range(user, video, path)
    monkeypatch.setattr(files, "ask_to_finish_tracking", lambda _: should_finish)
    user.do("Track as CSV", tmp_path / "track.csv")
    user.until(lambda: "Wrote" in user.viewer.statusBar().currentMessage())
    assert len((tmp_path / "track.csv").read_text().splitlines()) == 1 + expected_row_count


def test_reopening_restores_view_state_and_occlusion(user, video, path, tmp_path):
    draw_within_range(user, video, path)
    user.press(Qt.Key_Q)
    user.rows()
    user.do("Save", tmp_path / "work.cotrack")
    user.until(lambda: user.viewer.files.path)
    user.open(tmp_path / "work.cotrack")
    assert (user.canvas.picture.number, user.session.selected, user.session.player.marked) == (25, 1, range(20, 31))
    assert get_occluded_ranges(user.session.project.about(1)) == [range(20, 31)]
    assert len(user.rows()) == 11
    user.press(Qt.Key_X)
    assert len(user.rows()) == 60
    assert not user.session.project.unfinished
    user.press(Qt.Key_Q)
    user.rows()
    assert get_occluded_ranges(user.session.project.about(1)) == [range(20, 25)]


def test_undo_keeps_progress_of_other_targets(user, video, path):
    draw_within_range(user, video, path)
    user.draw((220, 20, 50, 50))
    user.press(Qt.Key_X)
    rows = user.rows()
    user.viewer.stop()
    user.press(Qt.Key_Z, Qt.ControlModifier)
    assert user.rows().tolist() == rows[rows[:, 2] == 1].tolist()
    assert not user.session.project.unfinished
    user.press(Qt.Key_Y, Qt.ControlModifier)
    assert user.rows().tolist() == rows.tolist()


def test_drag_on_edge_of_unselected_box_draws_new_target(user, video, path):
    draw_within_range(user, video, path)
    x, y, w, h = path[25]
    user.canvas.clicked.emit(None)
    user.drag((x + w, y + h), (x + w, y + h))
    assert user.session.selected == 1
    user.canvas.clicked.emit(None)
    user.draw((x + w, y + h, 30, 30))
    user.rows()
    assert user.session.ids == [1, 2]
    assert user.session.project.tracks.box(25, 1) == pytest.approx(path[25])
