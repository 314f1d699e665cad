import numpy as np
import pytest

pytest.importorskip("qtpy.QtWidgets", reason="the window tests need a Qt binding", exc_type=ImportError)
pytest.importorskip("pytestqt", reason="the window tests need pytest-qt")

from qtpy.QtCore import Qt

from cotrack import Tracks
from cotrack.project.render_job import open_work
from cotrack.video.sources import open_source
from cotrack_gui.effects.dialog import EffectsDialog
from cotrack_gui.saving import files


def test_dialog_previews_reviews_and_renders(qtbot, monkeypatch, video, path, tmp_path):
    rows = [(index, index / 25, 1, *box, 0.5 if index == 30 else 1) for index, box in enumerate(path)]
    project, source, _ = open_work(Tracks.from_array(np.array(rows)), video)
    dialog = EffectsDialog(None, project, source, 7, marked_frames=range(20, 40))
    dialog.show()

    def wait_for_preview(frame_index, width):
        def has_arrived():
            frame = dialog.preview_frame
            return bool(frame) and (frame.frame_index, frame.image.width()) == (frame_index, width)

        qtbot.waitUntil(has_arrived, timeout=60_000)

    wait_for_preview(7, 320)
    dialog.review_list.setCurrentRow(0)
    wait_for_preview(30, 320)
    class_item = dialog.form.target_tree.topLevelItem(0)
    class_item.setCheckState(0, Qt.CheckState.Unchecked)
    assert "at least one target" in dialog.canvas.content and not dialog.render_button.isEnabled()
    class_item.setCheckState(0, Qt.CheckState.Checked)
    dialog.form.marked_only.setChecked(True)
    dialog.form.effect_buttons.button(2).click()
    wait_for_preview(30, 136)
    monkeypatch.setattr(files, "ask_path", lambda parent, title, proposal: tmp_path / proposal.name)
    dialog.render_button.click()
    qtbot.waitUntil(lambda: dialog.status_label.text().startswith("Wrote"), timeout=60_000)
    output = open_source(tmp_path / "walk-follow.mp4")
    assert (output.size, output.count()) == ((136, 240), 20)
    dialog.reject()
