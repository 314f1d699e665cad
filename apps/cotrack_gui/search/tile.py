"""One search result, animated."""

import re
import time
from itertools import takewhile
from pathlib import Path

import numpy as np
from qtpy.QtCore import QPointF, QRectF, Qt, Signal
from qtpy.QtGui import QColor, QKeyEvent, QMouseEvent, QPainter, QPaintEvent, QPen, QTextOption
from qtpy.QtWidgets import QWidget

from cotrack.motion.readers import Motion
from cotrack.motion.rigs import ANKLES, BONES, HEAD, HIPS, PELVIS
from cotrack.tracks import Table
from cotrack_gui.common.theme import BACKGROUND, TEXT
from cotrack_gui.picture.painting import LOST, polyline

_RELEVANT, _QUERY, _LEFT_SIDE = QColor(0, 214, 120), QColor(255, 190, 0), QColor(60, 170, 255)
_PATH_SECONDS = 2.0
_PATH_POINTS = 200
_SEEN_FROM = np.radians(35)  # off the body's front, so that steps and waves both show


def captions(names: list[str]) -> list[str]:
    """The names without the words that all begin or end with."""
    words = [re.findall(r"[^\W_]+|[\W_]+", name) for name in names]
    start, end = (_shared([own[::step] for own in words]) for step in (1, -1))
    return ["".join(own[start : len(own) - end]) or Path(name).name for own, name in zip(words, names, strict=True)]


def _shared(rows: list[list[str]]) -> int:
    """How many words all rows begin with."""
    return len(list(takewhile(lambda column: len(set(column)) == 1, zip(*rows, strict=False))))


class Tile(QWidget):
    marked = Signal(int, bool)  # an item, and whether as relevant

    def __init__(self) -> None:
        super().__init__()
        self.item: int | None = None
        self.motion: Motion | None = None
        self.title, self.is_query = "", False
        self.relevant: bool | None = None
        self.setMinimumSize(130, 120)
        self.setFocusPolicy(Qt.FocusPolicy.StrongFocus)

    def paintEvent(self, event: QPaintEvent | None) -> None:
        if self.item is None:
            return
        with QPainter(self) as painter:
            painter.fillRect(self.rect(), BACKGROUND)
            painter.setRenderHint(QPainter.RenderHint.Antialiasing)
            if self.motion:
                area = QRectF(self.rect()).adjusted(12, 12, -12, -12 - 2 * painter.fontMetrics().height())
                (_draw_path if self.motion.points.shape[2] == 2 else _draw_skeleton)(painter, area, self.motion)
            painter.setPen(TEXT)
            lines = QTextOption(Qt.AlignmentFlag.AlignBottom | Qt.AlignmentFlag.AlignHCenter)
            lines.setWrapMode(QTextOption.WrapMode.WrapAtWordBoundaryOrAnywhere)
            painter.drawText(QRectF(self.rect()).adjusted(6, 0, -6, -6), self.title.replace("_", "_\u200b"), lines)
            if self.is_query or self.relevant is not None:
                colour, word = (
                    (_QUERY, "query")
                    if self.is_query
                    else (_RELEVANT, "✓ like it")
                    if self.relevant
                    else (LOST, "✗ not like it")
                )
                painter.setPen(QPen(colour, 4))
                painter.drawRect(self.rect())
                painter.drawText(8, 18, word)
            if self.hasFocus():
                painter.setPen(QPen(TEXT, 1, Qt.PenStyle.DotLine))
                painter.drawRect(self.rect().adjusted(4, 4, -4, -4))

    def mousePressEvent(self, event: QMouseEvent | None) -> None:
        if event and self.item is not None:
            self.marked.emit(self.item, event.button() == Qt.MouseButton.LeftButton)

    def keyPressEvent(self, event: QKeyEvent | None) -> None:
        if event and self.item is not None and event.key() in (Qt.Key.Key_Y, Qt.Key.Key_N):
            self.marked.emit(self.item, event.key() == Qt.Key.Key_Y)
        elif event:
            super().keyPressEvent(event)


def _frame(motion: Motion, seconds: float) -> int:
    return int(time.monotonic() / seconds % 1 * len(motion.points))


def _draw_path(painter: QPainter, area: QRectF, motion: Motion) -> None:
    points = motion.points[:, 0]
    low, high = points.min(0), points.max(0)
    scale = (np.array([area.width(), area.height()]) / (high - low + 1e-9)).min()
    points = (points - (low + high) / 2) * scale + (area.center().x(), area.center().y())
    painter.setPen(QPen(_LEFT_SIDE, 1.5))
    painter.drawPolyline(polyline(points[:: -(-len(points) // _PATH_POINTS)]))
    painter.setPen(QPen(TEXT, 5))
    painter.drawEllipse(QPointF(*points[_frame(motion, _PATH_SECONDS)]), 2, 2)


def _draw_skeleton(painter: QPainter, area: QRectF, motion: Motion) -> None:
    points, first = motion.points[_frame(motion, motion.seconds)], motion.points[0]
    left = first[HIPS[0]] - first[HIPS[1]]
    turn = np.arctan2(left[2], left[0]) + _SEEN_FROM
    across = (points - points[PELVIS]) @ (np.cos(turn), 0, np.sin(turn))
    scale = min(area.height() / 2.2, area.width() / 1.8)
    flat: Table = np.c_[
        area.center().x() + across * scale, area.bottom() - (points[:, 1] - motion.points[:, ANKLES, 1].min()) * scale
    ]
    for bone in BONES:
        painter.setPen(QPen(_LEFT_SIDE if HEAD < bone[1] <= ANKLES[0] else TEXT, 2.5, cap=Qt.PenCapStyle.RoundCap))
        painter.drawPolyline(polyline(flat[list(bone)]))
    painter.drawEllipse(QPointF(*flat[HEAD]) - QPointF(0, 0.08 * scale), 0.08 * scale, 0.1 * scale)
