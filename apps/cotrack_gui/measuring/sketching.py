"""The scale, axes, plane and zones on the picture: drawing them, and dragging their points."""

from collections.abc import Callable
from contextlib import suppress
from typing import NamedTuple

import numpy as np
from qtpy.QtCore import QEvent, QLineF, QObject, QPointF, Qt, Signal
from qtpy.QtGui import QColor, QMouseEvent, QPainter, QPen, QTransform

from cotrack.errors import InputError
from cotrack.measuring.geometry import mapped
from cotrack.measuring.kinematics import Survey
from cotrack.project.calibration import Calibration, Figure
from cotrack.tracks import Table
from cotrack_gui.common.events import get_position
from cotrack_gui.picture.canvas import Canvas
from cotrack_gui.picture.painting import draw_badge, polyline

_GRIP = 7  # screen pixels
_ARM = 56  # of an axis
_COLOURS = {"scale": "#ffe14d", "plane": "#ffe14d", "origin": "#ff7ad9", "zone": "#6fd6ff"}
_POINTS = {"scale": 2, "origin": 2, "plane": 4}
HINTS = {
    "scale": "Drag along something whose length you know, as far from the camera as what moves",
    "origin": "Drag from the origin along the x axis, or just click the origin",
    "plane": "Click the four corners of a rectangle whose size you know, in order around it",
    "zone": "Drag a rectangle, or click each corner and then the first again",
}


class _Shape(NamedTuple):
    kind: str
    name: str | None  # of a zone
    points: Table
    label: str


class Sketcher(QObject):
    """While a `tool` is chosen, the left button draws with it, and not boxes."""

    drawn = Signal(str, object)  # the kind, and its figure
    reshaped = Signal(str, object, object)  # the kind, a zone's name, and the figure

    def __init__(self, canvas: Canvas, state: Callable[[], tuple[Calibration, Survey | None] | None]) -> None:
        super().__init__(canvas)
        self._canvas, self._state, self.tool = canvas, state, ""
        self._points: list[QPointF] = []
        self._pointer, self._clicked = QPointF(), False
        self._held: tuple[_Shape, int] | None = None
        canvas.installEventFilter(self)
        canvas.overlays.append(self._paint)

    def choose(self, tool: str) -> None:
        self.tool, self._points, self._clicked = tool, [], False
        self._canvas.setCursor(Qt.CursorShape.CrossCursor)
        self._canvas.update()

    def eventFilter(self, watched: QObject | None, event: QEvent | None) -> bool:
        if not (isinstance(event, QMouseEvent) and self._canvas.picture and self._state()):
            return False
        self._pointer = self._canvas.to_image(get_position(event))
        if event.type() == QEvent.Type.MouseMove:
            if busy := bool(self.tool or self._held):
                self._canvas.update()
            return busy and not event.buttons() & ~Qt.MouseButton.LeftButton
        if event.button() != Qt.MouseButton.LeftButton:
            return False
        return self._release() if event.type() == QEvent.Type.MouseButtonRelease else self._press()

    def _near(self, point: QPointF) -> bool:
        return (self._canvas.to_screen(point) - self._canvas.to_screen(self._pointer)).manhattanLength() < 1.5 * _GRIP

    def _press(self) -> bool:
        if self.tool:
            self._points = self._points or [self._pointer]
        else:
            handles = ((shape, at) for shape in self._shapes() for at in range(len(shape.points)))
            self._held = next(((shape, at) for shape, at in handles if self._near(QPointF(*shape.points[at]))), None)
        if taken := bool(self.tool or self._held):
            self._canvas.held.emit(True)
        return taken

    def _release(self) -> bool:
        if self._held:
            shape, (grabbed, at), self._held = self._dragged(*self._held), self._held, None
            if (shape.points[at] != grabbed.points[at]).any():
                self.reshaped.emit(shape.kind, shape.name, self._figure(shape.points))
            return True
        if not (points := self._points):
            return bool(self.tool)
        closed = self.tool == "zone" and len(points) > 2 and self._near(points[0])
        if not closed and not self._near(points[-1]):
            points.append(self._pointer)
            if self.tool == "zone" and len(points) == 2 and not self._clicked:
                first, last = points
                points[1:], closed = [QPointF(last.x(), first.y()), last, QPointF(first.x(), last.y())], True
        self._clicked = True
        if closed or len(points) == _POINTS.get(self.tool) or self.tool == "origin":
            tool = self.tool
            self.choose("")
            self.drawn.emit(tool, self._figure(np.array([(point.x(), point.y()) for point in points])))
        return True

    def _figure(self, points: Table) -> Figure:
        assert self._canvas.picture
        return Figure.of(points, self._canvas.picture.number)

    def _dragged(self, shape: _Shape, at: int) -> _Shape:
        points, move = shape.points.copy(), (self._pointer.x(), self._pointer.y()) - shape.points[at]
        points[slice(None) if shape.kind == "origin" and not at else at] += move
        return shape._replace(points=points)

    def _to_frame(self, survey: Survey) -> Table:
        assert self._canvas.picture
        return np.asarray(np.linalg.inv(survey.camera.at(self._canvas.picture.number)))

    def _shapes(self) -> list[_Shape]:
        """As they lie in the frame on screen."""
        if not (state := self._state()):
            return []
        (own, survey), shapes = state, []
        for kind, name, figure, label in (
            ("scale", None, own.scale, f"{own.length:g} {own.unit}"),
            ("plane", None, own.plane, f"{own.sides[0]:g} x {own.sides[1]:g} {own.unit}"),
            ("origin", None, own.origin, ""),
            *(("zone", name, zone, name) for name, zone in own.zones),
        ):
            if figure:
                points = np.array(figure.points)
                with suppress(InputError):
                    points = mapped(self._to_frame(survey), survey.camera.steady(figure)) if survey else points
                shapes += [_Shape(kind, name, points, label)] * bool(np.isfinite(points).all())
        return shapes

    def _paint(self, painter: QPainter, view: QTransform) -> None:
        if not (state := self._state()):
            return
        shapes = [
            self._dragged(*self._held) if self._held and shape[:2] == self._held[0][:2] else shape
            for shape in self._shapes()
        ]
        if self._points:
            points = np.array([(point.x(), point.y()) for point in (*self._points, self._pointer)])
            shapes.append(_Shape(self.tool, None, points, ""))
        if state[1]:
            _draw_axes(painter, view, self._to_frame(state[1]) @ np.linalg.inv(state[1].world))
        for kind, _, points, label in shapes:
            outline, colour = view.map(polyline(points)), QColor(_COLOURS[kind])
            painter.setPen(QPen(colour, 1.4, Qt.PenStyle.DotLine if kind == "origin" else Qt.PenStyle.SolidLine))
            painter.drawPolygon(outline)
            for at in range(outline.size()):
                painter.drawEllipse(outline.at(at), 4, 4)
            if label:
                draw_badge(painter, label, (outline.at(0) + outline.at(1)) / 2 + QPointF(-14, -24), colour)


def _draw_axes(painter: QPainter, view: QTransform, from_world: Table) -> None:
    if np.isfinite(points := mapped(from_world, np.array([(0, 0), (1e-6, 0), (0, 1e-6)]))).all():
        origin, colour = view.map(QPointF(*points[0])), QColor(_COLOURS["origin"])
        for name, towards in zip("xy", points[1:] - points[0], strict=True):
            arm = QLineF(origin, view.map(QPointF(*(points[0] + towards / np.hypot(*towards)))))
            arm.setLength(_ARM)
            painter.setPen(QPen(colour, 2))
            painter.drawLine(arm)
            draw_badge(painter, name, arm.pointAt(1.15) - QPointF(7, 8), colour)
