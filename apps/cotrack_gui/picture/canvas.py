"""The picture: zoom, pan, and boxes drawn and edited with the mouse."""

from collections.abc import Callable
from typing import NamedTuple

import cv2
import numpy as np
from qtpy.QtCore import QEvent, QPoint, QPointF, QRectF, Qt, Signal
from qtpy.QtGui import QColor, QMouseEvent, QPainter, QPaintEvent, QTransform, QWheelEvent
from qtpy.QtWidgets import QWidget

from cotrack.box import Box
from cotrack.exposure import displayable
from cotrack.video.frames import Picture
from cotrack_gui.common.events import get_position
from cotrack_gui.common.theme import BACKGROUND
from cotrack_gui.picture.painting import Mark, draw_badge, draw_labels, draw_mark, to_qimage

_GRIP = 6  # screen pixels within which an edge can be grabbed
_LEAST_DRAG = 4
_MOST_ZOOM = 64
_NEW_BOX_MODIFIERS = Qt.KeyboardModifier.ShiftModifier | Qt.KeyboardModifier.ControlModifier
_CURSORS = {
    (0, 0): Qt.CursorShape.SizeAllCursor,
    (1, 0): Qt.CursorShape.SizeHorCursor,
    (0, 1): Qt.CursorShape.SizeVerCursor,
    (1, 1): Qt.CursorShape.SizeFDiagCursor,
    (1, -1): Qt.CursorShape.SizeBDiagCursor,
}


class _Drag(NamedTuple):
    start: QPointF
    mark: Mark | None  # None draws a new box
    edges: tuple[int, int]  # -1, 0 or 1 across and down; (0, 0) moves the whole box


class Canvas(QWidget):
    held = Signal(bool)
    drawn = Signal(object, object, bool)  # picture, box, whether Shift was down
    edited = Signal(int, object, object)  # target, picture, box
    clicked = Signal(object)  # a target, or None
    poked = Signal(object, QPointF, bool)  # a click beside any box, or with Shift: picture, place, whether with it
    pointed = Signal(object)  # the place in the picture, or None
    menu_wanted = Signal(QPoint)

    def __init__(self) -> None:
        super().__init__()
        self.picture: Picture | None = None
        self.marks: list[Mark] = []
        self.badge = self.hint = ""
        self.mirrored = False  # only the display: boxes keep the source's coordinates
        self.pixel_aspect = 1.0
        self.overlays: list[Callable[[QPainter, QTransform], None]] = []
        self._zoom, self._centre = 1.0, QPointF(0.5, 0.5)
        self._drag: _Drag | None = None
        self._pointer = self._pressed = QPointF()
        self._panning = False
        self.setMouseTracking(True)
        self.setFocusPolicy(Qt.FocusPolicy.ClickFocus)
        self.setMinimumSize(320, 200)
        self.setAttribute(Qt.WidgetAttribute.WA_OpaquePaintEvent)

    def present(self, picture: Picture | None, marks: list[Mark]) -> None:
        """During a drag the picture holds still."""
        if self._drag is None or picture is None:
            self.picture, self.marks, self._drag = picture, marks, None
            self.update()

    def fit(self) -> None:
        self._zoom, self._centre = 1.0, QPointF(0.5, 0.5)
        self.update()

    def zoom(self, factor: float, around: QPointF | None = None) -> None:
        if self.picture:
            around = QRectF(self.rect()).center() if around is None else around
            fixed = self.to_image(around)
            self._zoom = min(max(self._zoom * factor, 1), _MOST_ZOOM)
            self._pan(around - self.to_screen(fixed))

    def to_screen(self, point: QPointF) -> QPointF:
        return self._view().map(point)

    def to_image(self, point: QPointF) -> QPointF:
        return self._view().inverted()[0].map(point)

    def _size(self) -> tuple[int, int]:
        return (self.picture.image.shape[1], self.picture.image.shape[0]) if self.picture else (1, 1)

    def _view(self) -> QTransform:
        width, height = self._size()
        down = self._zoom * min(self.width() / (width * self.pixel_aspect), self.height() / height)
        across = down * self.pixel_aspect

        def origin(room: int, side: float, centre: float) -> float:
            return (room - side) / 2 if side <= room else min(max(room / 2 - centre * side, room - side), 0)

        left = origin(self.width(), width * across, self._centre.x())
        if self.mirrored:
            across, left = -across, self.width() - left
        return QTransform(across, 0, 0, down, left, origin(self.height(), height * down, self._centre.y()))

    def _pan(self, by: QPointF) -> None:
        centre, (width, height) = self.to_image(QRectF(self.rect()).center() - by), self._size()
        self._centre = QPointF(centre.x() / width, centre.y() / height)
        self.update()

    def paintEvent(self, event: QPaintEvent | None) -> None:
        with QPainter(self) as painter:
            painter.fillRect(self.rect(), BACKGROUND)
            if self.picture is None:
                return
            self._draw_picture(painter, self.picture)
            painter.setRenderHint(QPainter.RenderHint.Antialiasing)
            view, drag = self._view(), self._drag
            marks = [mark for mark in self.marks if not drag or mark is not drag.mark]
            if drag:
                marks.append(
                    (drag.mark or Mark(Box(0, 0, 0, 0), "", QColor("white")))._replace(
                        box=self._dragged(drag), angle=0.0
                    )
                )
            for overlay in self.overlays:
                overlay(painter, view)
            for mark in marks:
                draw_mark(painter, mark, view)
            draw_labels(painter, marks, view, QRectF(self.rect()))
            if self.badge:
                draw_badge(painter, self.badge, QPointF(8, 8))
            if self.hint and not drag:
                draw_badge(
                    painter,
                    self.hint,
                    QPointF(
                        (self.width() - painter.fontMetrics().horizontalAdvance(self.hint)) / 2, self.height() - 40
                    ),
                )

    def _draw_picture(self, painter: QPainter, picture: Picture) -> None:
        """OpenCV scales to the screen's own pixels several times faster than Qt does."""
        view, ratio = self._view(), self.devicePixelRatioF()
        whole = view.mapRect(QRectF(0, 0, *self._size())).intersected(QRectF(self.rect()))
        area = QRectF(whole.topLeft() * ratio, whole.size() * ratio).toRect()
        across, down, corner = (
            view.m11() * ratio,
            view.m22() * ratio,
            view.map(QPointF()) * ratio - QPointF(area.topLeft()),
        )
        matrix = np.array([[across, 0, corner.x() + (across - 1) / 2], [0, down, corner.y() + (down - 1) / 2]])
        flags, size = (
            cv2.INTER_NEAREST if down > 6 else cv2.INTER_LINEAR,
            (max(area.width(), 1), max(area.height(), 1)),
        )
        image = to_qimage(cv2.warpAffine(displayable(picture.image), matrix, size, None, flags, cv2.BORDER_REPLICATE))
        image.setDevicePixelRatio(ratio)
        painter.drawImage(QPointF(area.topLeft()) / ratio, image)

    def _hit(self, point: QPointF) -> _Drag:
        """The smallest box under the point, with a preference for the selected one, and the edges that it is on."""
        marks = (mark for mark in self.marks if mark.target)
        for mark in sorted(marks, key=lambda mark: mark.box.w * mark.box.h * (0.25 if mark.selected else 1)):
            box = self._view().mapRect(QRectF(*mark.box))
            if box.adjusted(-_GRIP, -_GRIP, _GRIP, _GRIP).contains(point):
                inner = min(_GRIP, box.width() / 4, box.height() / 4)
                across = (point.x() > box.right() - inner) - (point.x() < box.left() + inner)
                return _Drag(
                    self.to_image(point),
                    mark,
                    (
                        -across if self.mirrored else across,
                        (point.y() > box.bottom() - inner) - (point.y() < box.top() + inner),
                    ),
                )
        return _Drag(self.to_image(point), None, (1, 1))

    def _plan_drag(self, point: QPointF) -> _Drag:
        """Only the selected box can be resized. On the edge of another, a drag draws a new box."""
        drag = self._hit(point)
        return _Drag(drag.start, None, (1, 1)) if drag.mark and not drag.mark.selected and any(drag.edges) else drag

    def _dragged(self, drag: _Drag) -> Box:
        moved = self.to_image(self._pointer) - drag.start
        x, y, w, h = drag.mark.box if drag.mark else (drag.start.x(), drag.start.y(), 0, 0)
        if drag.edges == (0, 0):
            return Box(x + moved.x(), y + moved.y(), w, h)
        left, right = sorted((x + moved.x() * (drag.edges[0] < 0), x + w + moved.x() * (drag.edges[0] > 0)))
        top, bottom = sorted((y + moved.y() * (drag.edges[1] < 0), y + h + moved.y() * (drag.edges[1] > 0)))
        return Box(left, top, right - left, bottom - top).clipped(*self._size())

    def mousePressEvent(self, event: QMouseEvent | None) -> None:
        assert event
        self._pointer = self._pressed = get_position(event)
        self._panning = event.button() != Qt.MouseButton.LeftButton
        if self.picture and not self._panning:
            afresh = event.modifiers() & _NEW_BOX_MODIFIERS
            self._drag = _Drag(self.to_image(self._pointer), None, (1, 1)) if afresh else self._plan_drag(self._pointer)
            self.held.emit(True)

    def mouseMoveEvent(self, event: QMouseEvent | None) -> None:
        assert event
        before, self._pointer = self._pointer, get_position(event)
        place = self.to_image(self._pointer)
        self.pointed.emit(place if self.picture and QRectF(0, 0, *self._size()).contains(place) else None)
        if self._panning:
            self._pan(self._pointer - before)
        elif self._drag:
            self.update()
        elif self.picture:
            _, mark, (across, down) = self._plan_drag(self._pointer)
            across *= -1 if self.mirrored else 1
            cursor = _CURSORS.get((across, down)) or _CURSORS[-across, -down]
            self.setCursor(
                Qt.CursorShape.CrossCursor if not mark else Qt.CursorShape.ArrowCursor if mark.fixed else cursor
            )

    def mouseReleaseEvent(self, event: QMouseEvent | None) -> None:
        assert event
        self._pointer, self._panning = get_position(event), False
        still = (self._pressed - self._pointer).manhattanLength() < _LEAST_DRAG
        if event.button() == Qt.MouseButton.RightButton and still and self.picture:
            if mark := self._hit(self._pointer).mark:
                self.clicked.emit(mark.target)
            self.menu_wanted.emit(event.globalPos())
        if self._drag is None or event.button() != Qt.MouseButton.LeftButton:
            return
        drag, self._drag, picture = self._drag, None, self.picture
        target = drag.mark.target if drag.mark else None
        shifted = bool(event.modifiers() & Qt.KeyboardModifier.ShiftModifier)
        if (self.to_screen(drag.start) - self._pointer).manhattanLength() < _LEAST_DRAG:
            mark = None if event.modifiers() & _NEW_BOX_MODIFIERS else self._hit(self._pointer).mark
            self.clicked.emit(mark.target) if mark else self.poked.emit(picture, drag.start, shifted)
        elif target:
            self.edited.emit(target, picture, self._dragged(drag))
        else:
            self.drawn.emit(picture, self._dragged(drag), shifted)
        self.held.emit(False)
        self.update()

    def leaveEvent(self, event: QEvent | None) -> None:
        self.pointed.emit(None)

    def wheelEvent(self, event: QWheelEvent | None) -> None:
        assert event
        self.zoom(1.25 ** (event.angleDelta().y() / 120), get_position(event))
