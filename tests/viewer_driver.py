"""Drives the viewer with mouse and key events."""

import numpy as np
from qtpy.QtCore import QEvent, QPointF, Qt
from qtpy.QtGui import QMouseEvent
from qtpy.QtWidgets import QApplication, QMessageBox

from cotrack_gui.saving import files
from cotrack_gui.viewer.viewer import Viewer

SLOW = 60_000


class User:
    def __init__(self, qtbot, monkeypatch):
        self.qtbot, self.monkeypatch, self.viewer = qtbot, monkeypatch, Viewer()
        self.canvas = self.viewer.canvas
        with qtbot.waitActive(self.viewer):
            self.viewer.show()
            self.viewer.activateWindow()

    @property
    def session(self):
        return self.viewer.session

    def until(self, condition):
        self.qtbot.waitUntil(lambda: bool(condition()), timeout=SLOW)

    def open(self, name):
        before = self.session
        self.viewer.open(str(name))
        self.until(lambda: self.session is not before and self.canvas.picture)

    def mouse(self, kind, point):
        place = self.canvas.to_screen(QPointF(*point))
        QApplication.sendEvent(
            self.canvas, QMouseEvent(kind, place, place, Qt.LeftButton, Qt.LeftButton, Qt.NoModifier)
        )

    def drag(self, start, end):
        self.mouse(QEvent.MouseButtonPress, start)
        self.mouse(QEvent.MouseMove, end)
        self.canvas.repaint()
        self.mouse(QEvent.MouseButtonRelease, end)

    def draw(self, box):
        self.drag(box[:2], np.add(box[:2], box[2:]))

    def press(self, key, modifier=Qt.NoModifier):
        self.viewer.refresh()
        self.qtbot.keyClick(self.viewer, key, modifier)

    def do(self, action, path):
        self.monkeypatch.setattr(files, "ask_path", lambda *_: path)
        self.viewer.refresh()
        self.viewer.menus.actions[action].trigger()

    def go_to(self, frame):
        self.session.player.pause()
        self.viewer.timeline.sought.emit(frame)
        self.until(lambda: self.canvas.picture.number == frame)

    def rows(self):
        self.until(lambda: self.session.idle)
        self.viewer.refresh()
        return self.session.project.tracks.to_numpy()

    def messages(self):
        return [box.text() for box in self.viewer.findChildren(QMessageBox)]
