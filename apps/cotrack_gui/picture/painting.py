"""How boxes, labels and arrays look on screen."""

import math
from collections.abc import Sequence
from typing import NamedTuple

import cv2
import numpy as np
from qtpy.QtCore import QPointF, QRectF, QSizeF, Qt
from qtpy.QtGui import QColor, QImage, QPainter, QPainterPath, QPen, QPolygonF, QTransform, qGray

from cotrack.box import Box
from cotrack.outline import outline_of
from cotrack.project.occlusion import is_occluded
from cotrack.project.project import Project
from cotrack.rendering.overlay import LOST_COLOUR, colour_of, trail
from cotrack.tracks import DOUBTFUL, About, Table
from cotrack_gui.common.theme import TEXT
from cotrack_gui.sessions.session import Session

LOST = QColor(*LOST_COLOUR)
_SMALL_BOX_SIZE = 48  # screen pixels; a label would hide much of a box with a shorter side
_MIN_SIZE_FOR_HANDLES = 24  # screen pixels
_MOST_TRAILS = 3  # with more targets, only the selected one has its trail


class Mark(NamedTuple):
    box: Box
    label: str
    colour: QColor
    target: int | None = None  # set if it can be selected
    dashed: bool = False
    crossed: bool = False
    selected: bool = False
    trail: Sequence[Table] = ()
    angle: float = 0.0
    fixed: bool = False  # it is locked or checked


def target_colour(target: int, about: About | None = None) -> QColor:
    return QColor(*colour_of(target, about))


def title_of(target: int, about: About) -> str:
    return " ".join(f"{target} {about.name or about.label}".split())


def get_absence_states(project: Project, frame: int) -> dict[int, str]:
    """Return "lost" or "gone" for each target whose row in `frame` has no box."""
    ids = [row.id for row in project.shown(frame) if not row.box]
    gone = project.gone() if ids else {}
    return {id_: "gone" if any(frame in span for span in gone.get(id_, ())) else "lost" for id_ in ids}


def target_marks(session: Session, frame: int) -> list[Mark]:
    """A target that is gone has none."""
    project, promised, marks = session.project, dict(session.promised), []
    ids = set(session.ids) - promised.keys()
    rows = [row for row in project.shown(frame) if row.id in ids and not project.about(row.id).hidden]
    absent = get_absence_states(project, frame)
    for _, _, target, seen, confidence in rows:
        if absent.get(target) == "gone":
            continue
        if box := seen or project.tracks.last_seen(target, frame):
            about, selected = project.about(target), target == session.selected
            checked, outdated = (
                project.is_checked(target, range(frame, frame + 1)),
                not project.tracks.has(frame, target),
            )
            state = (
                "✓"
                if checked
                else "◆"
                if (target, frame) in project.keyframes
                else f"{confidence:.0%}" * (confidence < DOUBTFUL)
            )
            if occluded := is_occluded(about, frame):
                state = f"occluded {state}"
            label = f"{title_of(target, about)}  {state if seen else 'LOST'}".rstrip()
            path = trail(project.tracks, target, frame) if selected or len(rows) <= _MOST_TRAILS else ()
            colour, fixed = target_colour(target, about) if seen else LOST, checked or about.locked
            marks.append(
                Mark(box, label, colour, target, outdated or occluded or not seen, not seen, selected, path, 0.0, fixed)
            )
    return marks + [
        Mark(box, f"{id_} …", target_colour(id_, project.about(id_)), dashed=True) for id_, box in promised.items()
    ]


def to_qimage(bgr: np.ndarray) -> QImage:
    """Return a copy that owns its pixels."""
    bgra = cv2.cvtColor(bgr, cv2.COLOR_BGR2BGRA)
    image: QImage = QImage(bgra.data, *bgr.shape[1::-1], QImage.Format.Format_RGB32)  # type: ignore[call-overload]
    return image.copy()


def polyline(points: Table) -> QPolygonF:
    return QPolygonF([QPointF(x, y) for x, y in points.tolist()])


def _badge_size(painter: QPainter, text: str) -> QSizeF:
    return QSizeF(painter.fontMetrics().horizontalAdvance(text) + 8, painter.fontMetrics().height())


def draw_badge(painter: QPainter, text: str, corner: QPointF, colour: QColor | None = None) -> None:
    """Light text on a dark plate, or dark text on `colour`."""
    area = QRectF(corner, _badge_size(painter, text))
    painter.fillRect(area, colour or QColor(0, 0, 0, 170))
    painter.setPen(QColor("black") if colour and qGray(colour.rgb()) > 100 else TEXT)
    painter.drawText(area, Qt.AlignmentFlag.AlignCenter, text)


def draw_mark(painter: QPainter, mark: Mark, view: QTransform) -> None:
    """`view` takes the picture's pixels to the screen's."""
    area = view.mapRect(QRectF(*mark.box))
    painter.setPen(QPen(mark.colour, 1))
    for piece in mark.trail:
        painter.drawPolyline(view.map(polyline(piece)))
    if outline := outline_of(mark.box):
        shape = QPainterPath()
        for polygon in outline:
            shape.addPolygon(view.map(polyline(polygon)))
            shape.closeSubpath()
        painter.fillPath(shape, QColor(*mark.colour.getRgb()[:3], 55))
        painter.drawPath(shape)
    painter.save()
    painter.translate(area.center())
    painter.rotate(math.degrees(mark.angle if view.m11() > 0 else -mark.angle))
    painter.translate(-area.center())
    painter.setPen(
        QPen(mark.colour, 2 if mark.selected else 1.4, Qt.PenStyle.DashLine if mark.dashed else Qt.PenStyle.SolidLine)
    )
    painter.drawRect(area)
    painter.restore()
    if mark.crossed:
        painter.setPen(QPen(mark.colour, 1))
        painter.drawLine(area.topLeft(), area.bottomRight())
        painter.drawLine(area.topRight(), area.bottomLeft())
    for corner in (
        (area.topLeft(), area.topRight(), area.bottomLeft(), area.bottomRight())
        if mark.selected and not mark.fixed and max(area.width(), area.height()) >= _MIN_SIZE_FOR_HANDLES
        else ()
    ):
        painter.fillRect(QRectF(corner - QPointF(3, 3), QSizeF(6, 6)), QColor("white"))


def draw_labels(painter: QPainter, marks: Sequence[Mark], view: QTransform, room: QRectF) -> None:
    """Each goes beside its box, and covers no label or small box. Failing that it is cut to one word, or left out."""
    ordered = sorted(marks, key=lambda mark: (not mark.selected, not mark.target))
    boxes = [Box(*view.mapRect(QRectF(*mark.box)).getRect()) for mark in ordered]
    whole, others = Box(*room.getRect()), _Taken(boxes)
    blocked = _Taken([box for box in boxes if min(box.w, box.h) < _SMALL_BOX_SIZE])
    for mark, box in zip(ordered, boxes, strict=True):
        for text in (mark.label, mark.label.split()[0]) if mark.label and box.overlap(whole) else ():
            if free := [place for place in _places(box, _badge_size(painter, text), whole) if not blocked.touch(place)]:
                blocked.add(place := next((place for place in free if not others.touch(place)), free[0]))
                draw_badge(painter, text, QPointF(place.x, place.y), mark.colour)
                break


class _Taken:
    def __init__(self, boxes: Sequence[Box] = ()) -> None:
        self._edges = [(x, y, x + w, y + h) for x, y, w, h in boxes]

    def add(self, box: Box) -> None:
        self._edges.append((box.x, box.y, box.x + box.w, box.y + box.h))

    def touch(self, box: Box) -> bool:
        x, y, right, bottom = box.x, box.y, box.x + box.w, box.y + box.h
        return any(x < far and near < right and y < low and high < bottom for near, high, far, low in self._edges)


def _places(box: Box, size: QSizeF, room: Box) -> list[Box]:
    w, h = size.width(), size.height()
    corners = ((x, y) for y in (box.y - h - 1, box.y + box.h + 1) for x in (box.x - 1, box.x + box.w - w + 1))
    sides = (box.x + box.w + 2, box.y), (box.x - w - 2, box.y)
    return [Box(min(max(x, 0), room.w - w), min(max(y, 0), room.h - h), w, h) for x, y in (*corners, *sides)]
