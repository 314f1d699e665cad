import csv

import pytest

pytest.importorskip("qtpy.QtWidgets", reason="the window tests need a Qt binding", exc_type=ImportError)
pytest.importorskip("pytestqt", reason="the window tests need pytest-qt")

from qtpy.QtCore import Qt

from cotrack.motion import MotionLibrary
from cotrack_gui.search import window as motion_window
from cotrack_gui.search.tile import captions
from motions import write_paths


def test_marking_reorders_and_the_result_is_saved(qtbot, tmp_path, monkeypatch):
    library = MotionLibrary.from_files(write_paths(tmp_path))
    window = motion_window.SearchWindow(library, 0, [], [], "default", 20)
    window.show()
    qtbot.waitUntil(lambda: all(tile.motion for tile in window.tiles), timeout=60_000)
    liked, disliked = window.tiles[9].item, window.tiles[1].item
    qtbot.mouseClick(window.tiles[9], Qt.LeftButton)
    qtbot.wait(200)
    assert (window.tiles[9].item, window.tiles[9].relevant, window.tiles[1].item) == (liked, True, disliked)
    qtbot.keyClick(window.tiles[1], Qt.Key_N)
    window.again.click()
    qtbot.waitUntil(lambda: (window.tiles[1].item, window.tiles[-1].item) == (liked, disliked))
    assert window.ranking == library.search(0, [liked], [disliked])

    monkeypatch.setattr(motion_window, "ask_path", lambda *_: tmp_path / "ranking.csv")
    window.save()
    rows = list(csv.DictReader((tmp_path / "ranking.csv").read_text().splitlines()))
    assert [rows[index]["mark"] for index in (0, 1, 2, -1)] == ["query", "relevant", "", "irrelevant"]
    assert window.close()


def test_captions_keep_what_differs():
    names = ["data/set-1_walk_happy_001.bvh", "data/set-1_walk-back_old_001.bvh", "data/set-1_run_old_001.bvh"]
    assert captions(names) == ["walk_happy", "walk-back_old", "run_old"]
    assert captions(["a/take.bvh", "b/take.bvh"]) == ["a", "b"]
