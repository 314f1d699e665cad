import os
import shutil
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

from cotrack.project.exports import EXPORT_FORMATS

pytest.importorskip("qtpy.QtWidgets", reason="the window tests need a Qt binding", exc_type=ImportError)
pytest.importorskip("pytestqt", reason="the window tests need pytest-qt")

from qtpy.QtCore import QEvent, QMimeData, QPoint, QPointF, Qt, QUrl
from qtpy.QtGui import QDropEvent
from qtpy.QtWidgets import QApplication, QDialog, QFileDialog, QMessageBox

from cotrack.outline import oval
from cotrack.project.workfile import load_project
from cotrack.samples.ball import SIGNS, STICK, Shot
from cotrack.video.sources import open_source
from cotrack_gui.app import report_errors_in
from cotrack_gui.measuring import questions
from cotrack_gui.saving import files, recovery
from cotrack_gui.sessions.opening import open_anything
from cotrack_gui.timeline import timeline
from scenes import Scene, errors, needs_sam, write_video
from streams import paced_stream


def test_draw_play_correct_undo_save_and_reopen(user, video, path, tmp_path, cotrack):
    user.open(video)
    assert "cotrack" in user.viewer.windowTitle()
    user.draw(path[0])
    drawn = user.rows()
    assert user.canvas.picture.number == 0
    user.press(Qt.Key_Space)
    user.until(lambda: user.canvas.picture.number == 59)
    assert errors(drawn[:, 3:7], path).max() < 1

    user.go_to(31)
    user.press(Qt.Key_Left)
    user.until(lambda: user.canvas.picture.number == 30)
    x, y, w, h = drawn[30, 3:7]
    user.drag((x + w, y + h), (x + w + 6, y + h + 4))
    corrected = user.rows()
    assert corrected[30, 3:] == pytest.approx([x, y, w + 6, h + 4, 1])
    assert corrected[45, 5] == pytest.approx(w + 6, abs=2)

    user.press(Qt.Key_Z, Qt.ControlModifier)
    assert (user.rows() == drawn).all()
    user.press(Qt.Key_Z, Qt.ControlModifier | Qt.ShiftModifier)
    assert (user.rows() == corrected).all()

    user.do("Save", tmp_path / "w.cotrack")
    user.until(lambda: user.viewer.files.path)
    user.open(tmp_path / "w.cotrack")
    assert (user.rows() == corrected).all()
    user.do("Track as CSV", tmp_path / "t.csv")
    user.until((tmp_path / "t.csv").exists)
    user.until(lambda: not user.viewer.files.activity)
    assert (tmp_path / "t.csv").read_text() == cotrack("track", "--resume", tmp_path / "w.cotrack").stdout


@pytest.mark.parametrize(("size", "zoom"), [((500, 800), 1), ((1300, 500), 2.7)])
def test_a_box_is_exact_at_any_zoom_and_shape(user, video, frames, size, zoom):
    user.open(video)
    user.viewer.resize(*size)
    user.qtbot.wait(50)
    user.canvas.zoom(zoom, user.canvas.to_screen(QPointF(80, 100)))
    point = (user.canvas.to_screen(QPointF(70.5, 90.5)) - QPointF(0.5, 0.5)).toPoint()
    assert user.canvas.grab().toImage().pixelColor(point).getRgb()[2::-1] == pytest.approx(frames[0][90, 70], abs=25)
    user.draw((60.25, 80.5, 40, 39.75))
    assert user.rows()[0, 3:7] == pytest.approx((60.25, 80.5, 40, 39.75))


def test_second_target_move_gone_delete_and_a_bare_click(user, video, path):
    user.open(video)
    user.drag((200, 30), (200, 30))
    assert "drag a box" in user.viewer.statusBar().currentMessage()
    for box in (path[0], (220, 20, 50, 50)):
        user.go_to(0)
        user.draw(box)
        user.rows()
    user.go_to(0)
    user.drag((245, 45), (250, 55))
    assert user.rows()[1, 2:7] == pytest.approx([2, 225, 30, 50, 50])
    user.go_to(40)
    user.press(Qt.Key_G)
    assert np.isnan(user.rows()[81::2, 3]).all()
    assert [mark.target for mark in user.canvas.marks] == [1]
    user.press(Qt.Key_Delete)
    assert set(user.rows()[:, 2]) == {1}


def test_doubtful_frames_the_lost_state_and_the_inspector(user, frames, path, tmp_path):
    user.open(write_video(tmp_path / "a.mp4", [*frames[:20], *[Scene().frame()] * 10, *frames[30:]]))
    user.draw(path[0])
    user.rows()
    user.go_to(5)
    user.press(Qt.Key_I, Qt.ControlModifier)
    user.until(lambda: user.viewer.inspector.insight)
    assert {"Haar", "LBP prior", "Correlation"} <= {view.name for view in user.viewer.inspector.insight.views}
    user.viewer.inspector.repaint()
    user.press(Qt.Key_D)
    user.until(lambda: user.canvas.picture.number == 20)
    assert user.canvas.marks[-1].label == "1  LOST"


def test_names_classes_locks_and_an_undone_id(user, video, path):
    user.open(video)
    user.draw(path[0])
    user.rows()
    for key, text in ((Qt.Key_F2, "Gil"), (Qt.Key_L, "tile")):
        user.press(key)
        user.qtbot.keyClicks(QApplication.focusWidget(), text)
        user.qtbot.keyClick(QApplication.focusWidget(), Qt.Key_Return)
        user.until(lambda text=text: text in user.viewer.targets.abouts[1])
    for _ in range(2):
        user.draw((220, 20, 50, 50))
        user.rows()
        assert [about[:2] for about in user.viewer.targets.abouts.values()] == [("Gil", "tile"), ("", "tile")]
        assert user.session.ids == [1, 2]
        user.press(Qt.Key_Z, Qt.ControlModifier)
        before = user.rows()
    user.press(Qt.Key_N)
    user.press(Qt.Key_L, Qt.ShiftModifier)
    user.rows()
    user.drag((80, 100), (120, 130))
    user.until(user.messages)
    assert "locked" in user.messages()[0]
    assert (user.rows() == before).all()


def test_lanes_crops_checking_swapping_and_importing(user, video, path, tmp_path):
    (tmp_path / "k.csv").write_text("frame,id,x,y,w,h\n0,1,60,80,40,40\n0,2,220,20,50,50\n")
    user.open(video)
    user.monkeypatch.setattr(QFileDialog, "getOpenFileName", lambda *_: (str(tmp_path / "k.csv"), ""))
    user.do("Import tracks", None)
    before, lanes, crops = user.rows(), user.viewer.timeline, user.viewer.crops
    user.qtbot.mouseClick(
        lanes.viewport(), Qt.LeftButton, pos=QPoint(round(lanes.x_of(10)), timeline.RULER + timeline.ROW + 5)
    )
    assert (user.session.selected, user.session.player.position) == (2, 10)
    user.press(Qt.Key_I)
    user.until(lambda: crops.crops and len(crops.images) == len(crops.crops))
    user.qtbot.mouseClick(crops, Qt.LeftButton, pos=QPoint(round(lanes.x_of(20)), 20))
    assert abs((out := user.session.player.position) - 20) < 4
    user.press(Qt.Key_O)
    user.press(Qt.Key_C)
    user.rows()
    assert user.session.project.checked == {2: [range(10, out + 1)]}
    user.press(Qt.Key_G, Qt.ControlModifier)
    user.qtbot.keyClicks(user.viewer.frame_box, "40\r")
    user.until(lambda: user.canvas.picture.number == 40)
    (others := user.viewer.menus.actions["Swap from here with"].menu()).aboutToShow.emit()
    others.actions()[0].trigger()
    assert (user.rows()[80::2, 3:7] == before[81::2, 3:7]).all()


@pytest.mark.skipif(sys.platform != "linux", reason="only there can the state folder be moved")
def test_unsaved_work_is_offered_after_a_crash(user, video, path, tmp_path, monkeypatch):
    monkeypatch.setenv("XDG_STATE_HOME", str(tmp_path))
    monkeypatch.setattr(recovery, "LOOK_EVERY", 0.05)
    user.open(video)
    user.draw(path[0])
    rows = user.rows()
    user.until(lambda: any(len(load_project(file).tracks) == 60 for file in tmp_path.rglob("[!.]*.cotrack")))
    assert recovery.abandoned() == []
    keeper, user.viewer._keeper, user.session.unsaved = user.viewer._keeper, None, True
    keeper._ended.set()
    keeper._lock.release(force=True)
    monkeypatch.setattr(
        QMessageBox,
        "question",
        lambda _, __, text, *___: QMessageBox.Open if video.name in text else QMessageBox.Discard,
    )
    crashed = user.session
    user.viewer.start("97", None, None)
    user.until(lambda: user.session is not crashed)
    assert (user.rows() == rows).all()
    assert (user.session.unsaved, user.viewer.files.path) == (True, None)
    user.do("Save", tmp_path / "w.saved")
    user.until(lambda: not list(tmp_path.rglob("*.cotrack")))


def test_stopping_and_going_on(user, video, path):
    user.open(video)
    user.draw(path[0])
    user.viewer.stop()
    assert len(user.rows()) < 60
    user.press(Qt.Key_T)
    assert len(user.rows()) == 60


def test_every_export(user, video, path, tmp_path):
    user.open(video)
    user.draw(path[0])
    user.rows()
    user.monkeypatch.setattr(QDialog, "exec", lambda _: True)
    user.session.project.tracks.set_outline(0, 1, oval(user.session.project.tracks.box(0, 1)))
    for kind, (title, suffixes, *_) in EXPORT_FORMATS.items():
        if kind == "mot-results":  # it has the suffix of mot
            continue
        user.do(title, tmp_path / (name := f"out{suffixes[0] if suffixes else '-' + kind}"))
        user.until(lambda name=name: name in user.viewer.statusBar().currentMessage())
    assert len(list(tmp_path.glob("out-*/images/*/*.jpg"))) == 60 + 1 + 60
    assert open_source(tmp_path / "out.mp4").count() == 60
    assert (tmp_path / "out.txt").read_text().startswith("1,1,61,81,40,40,1,")
    user.do("Video with boxes", video)
    user.until(user.messages)
    assert "also an input" in user.messages()[0]


def test_a_dropped_benchmark_starts_from_its_truth(user, video, path, tmp_path):
    shutil.copy(video, tmp_path)
    np.savetxt(tmp_path / "groundtruth.txt", path, delimiter=",")
    dropped = QMimeData()
    dropped.setUrls([QUrl.fromLocalFile(str(tmp_path))])
    user.viewer.dropEvent(QDropEvent(QPointF(), Qt.CopyAction, dropped, Qt.LeftButton, Qt.NoModifier))
    user.until(lambda: user.session)
    plots = user.viewer.scoreboard
    for name in ("oab", "fast"):
        plots.tracker_actions[name].trigger()
    user.until(lambda: [len(comparison.errors) for *_, comparison in plots.lines] == [60, 60, 60])
    assert [name for name, *_ in plots.lines] == ["default", "oab", "fast"]
    assert plots.lines[0][2].errors.max() < 1
    assert "truth" in [mark.label for mark in user.canvas.marks]
    for index in range(plots.tabs.count()):
        plots.tabs.setCurrentIndex(index)
        user.until(lambda index=index: plots._plotted_state[1] == plots.tabs.tabText(index).lower())
    user.monkeypatch.setattr(files, "ask_path", lambda *_: tmp_path / "scores.svg")
    plots.export_button.click()
    user.until((tmp_path / "scores.svg").exists)
    assert all(text in (tmp_path / "scores.svg").read_text() for text in ("Precision", "Success", "oab", "fast"))


@pytest.mark.parametrize(("truth_text", "expected_ids"), [("60,80,40,40\n" * 60, [1]), ("not a table", [])])
def test_opening_video_finds_usable_ground_truth(video, tmp_path, truth_text, expected_ids):
    (tmp_path / "groundtruth.txt").write_text(truth_text)
    assert list(open_anything(shutil.copy(video, tmp_path), "default").truths) == expected_ids


def test_live_drawing_holds_the_picture_and_a_run_is_recorded(user, path, tmp_path):
    scene = Scene()
    boxes = [(140 + 90 * np.sin(index / 20), 100, 40, 40) for index in range(126)]
    with paced_stream([scene.frame(box) for box in boxes] * 20) as url:
        user.open(url)
        user.session.source._reconnect = 0.1  # the server is cut off at the end of this block
        user.mouse(QEvent.MouseButtonPress, boxes[(held := user.canvas.picture.number) % 126][:2])
        user.until(lambda: user.session.shown.picture.number > held + 10)
        assert user.canvas.picture.number == held
        user.mouse(QEvent.MouseButtonRelease, np.add(boxes[held % 126][:2], 40))
        user.until(lambda: len(user.session.project.tracks) > 10)
        user.do("Record", tmp_path / "run.mp4")
        user.until(lambda: user.session.recording)
        user.qtbot.wait(500)
        user.do("Record", None)
        user.until((tmp_path / "run.cotrack").exists)
        row = list(user.session.project.tracks)[-1]
    assert errors([row.box], [boxes[row.frame % 126]])[0] < 3
    user.until(user.messages)
    assert url.removesuffix("camera") + "***" in user.messages()[0]
    recorded = load_project(tmp_path / "run.cotrack")
    assert len(recorded.tracks) == open_source(recorded.source).count() > 5


def test_another_preset_live_looks_for_a_lost_target_by_its_last_look(user, frames, path):
    away = [Scene().frame()] * 60
    with paced_stream([frames[0]] * 45 + away + [frames[50]] * 600) as url:
        user.open(url)
        user.draw(path[0])
        user.until(lambda: user.canvas.marks and user.canvas.marks[0].crossed)
        user.viewer.set_preset("fast")
        user.until(lambda: user.session.project.preset == "fast" and not user.canvas.marks[0].crossed)
        assert errors([user.canvas.marks[0].box], [path[50]])[0] < 3


@pytest.mark.parametrize(("name", "message"), [("97", "no camera 97"), (__file__, "not a video")])
def test_what_cannot_be_opened_is_explained(user, name, message):
    user.viewer.open(name)
    user.until(lambda: message in user.viewer.start_screen.status.text())


def test_closing_asks_first_and_an_internal_error_leaves_the_work_saveable(user, video, path, tmp_path, monkeypatch):
    user.open(video)
    user.draw(path[0])
    user.rows()
    monkeypatch.setattr(sys, "excepthook", sys.excepthook)
    report_errors_in(user.viewer)
    monkeypatch.setattr(user.session.player, "step", lambda _: 1 / 0)
    user.press(Qt.Key_Right)
    assert "internal error (division by zero)" in user.messages()[0]

    monkeypatch.setattr(QMessageBox, "question", lambda *_: QMessageBox.Cancel)
    assert not user.viewer.close()
    monkeypatch.setattr(QMessageBox, "question", lambda *_: QMessageBox.Save)
    monkeypatch.setattr(files, "ask_path", lambda *_: tmp_path / "w.cotrack")
    user.viewer.close()
    user.until(lambda: not user.viewer.isVisible())
    assert len(load_project(tmp_path / "w.cotrack").tracks) == 60


@pytest.mark.skipif(sys.platform != "linux", reason="other systems always have a display")
@pytest.mark.parametrize(
    ("display", "message"), [({}, "needs a display"), ({"DISPLAY": "no display"}, "cannot open a window")]
)
def test_no_display_is_a_message(display, message):
    environment = {name: value for name, value in os.environ.items() if "DISPLAY" not in name and "QT_" not in name}
    result = subprocess.run(
        [Path(sys.executable).with_name("cotrack"), "view"], env=environment | display, capture_output=True, text=True
    )
    assert result.returncode == 1
    assert message in result.stderr


def test_without_qt_the_command_says_how_to_install_it(cotrack, monkeypatch):
    monkeypatch.setitem(sys.modules, "qtpy.QtWidgets", None)
    assert "pip install '.[gui]'" in cotrack("view").stderr


def test_from_a_throw_to_g_in_the_window(user, tmp_path):
    user.open((shot := Shot()).write(tmp_path / "throw.mp4"))
    user.draw(shot.box)
    user.press(Qt.Key_M)
    panel = user.viewer.measuring
    user.monkeypatch.setattr(QDialog, "exec", lambda _: 1)
    panel.tools.tools["scale"].trigger()
    user.drag(STICK[:2], STICK[2:])
    user.until(lambda: user.session.idle and panel.quantity.currentText() == "y (m)")
    assert user.session.ids == [1]
    panel.graph.getViewBox().swept.emit(0.1, 1.0, True)
    user.until(lambda: panel.fit and panel.fit.end > 0.9)
    assert panel.fit["acceleration"].value == pytest.approx(-9.81, rel=0.01)

    user.drag(STICK[2:], (320, 340))
    user.until(lambda: panel.fit["acceleration"].value == pytest.approx(-19.62, rel=0.01))
    user.press(Qt.Key_Z, Qt.ControlModifier)
    user.until(lambda: panel.fit["acceleration"].value == pytest.approx(-9.81, rel=0.01))

    panel.graph.sought.emit(0.5)
    user.until(lambda: user.canvas.picture.number == panel.table.currentIndex().row() == 15)
    height, box = panel.meter.reading.motion["y"][15], user.session.project.tracks.box(15, 1)
    user.drag(box.centre, np.add(box.centre, (0, 8)))
    user.until(lambda: panel.meter.reading.motion["y"][15] == pytest.approx(height - 0.05))

    panel.tools.tools["zone"].trigger()
    user.monkeypatch.setattr(questions, "ask_name", lambda *_: "top")
    user.drag((200, 5), (420, 100))
    user.until(lambda: "in top" in panel.result.text())
    panel.exports.menu().aboutToShow.emit()
    actions = {action.text(): action for action in panel.exports.menu().actions()}
    actions["Copy the table"].trigger()
    assert QApplication.clipboard().text().startswith("frame\ttime\tid\tx")
    user.do("Save", tmp_path / "throw.cotrack")
    user.until(lambda: user.viewer.files.path)
    assert load_project(tmp_path / "throw.cotrack").calibration == user.session.project.calibration
    user.monkeypatch.setattr(files, "ask_path", lambda *_: tmp_path / "motion.csv")
    actions["Table of all targets…"].trigger()
    user.until((tmp_path / "motion.csv").exists)
    assert "in_top" in (tmp_path / "motion.csv").read_text()


@needs_sam
def test_a_click_outlines_an_object_and_a_stretch_is_redone_precisely(user, tmp_path):
    user.open((shot := Shot(seconds=0.2)).write(tmp_path / "throw.mp4"))
    user.draw(shot.box)
    user.rows()
    user.press(Qt.Key_R)
    assert len(user.rows()) == 6 and user.session.project.tracks.outline(5, 1)
    user.viewer.menus.actions["precise"].trigger()
    user.rows()
    user.drag(spot := np.add(SIGNS[0][:2], 4), spot)
    user.until(lambda: user.session.project.tracks.outline(5, 2))
    assert user.session.project.tracks.box(5, 2).overlap(SIGNS[0]) > 0.8
    user.canvas.repaint()
