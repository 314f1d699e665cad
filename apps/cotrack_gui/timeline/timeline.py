"""Under the picture: a time ruler, and a lane for each target's confidence, lost stretches and keyframes."""

import math
import time
from itertools import pairwise

from qtpy.QtCore import QPoint, QPointF, QRectF, Qt, Signal
from qtpy.QtGui import QColor, QContextMenuEvent, QMouseEvent, QPainter, QPaintEvent, QPen, QPolygonF, QWheelEvent
from qtpy.QtWidgets import QAbstractScrollArea

from cotrack.project.project import Project
from cotrack_gui.common.background import Background
from cotrack_gui.common.events import get_position
from cotrack_gui.common.theme import ACCENT, BACKGROUND, FAINT, PANEL, TEXT
from cotrack_gui.picture.painting import title_of
from cotrack_gui.sessions.session import Session
from cotrack_gui.sessions.time_axis import TimeAxis
from cotrack_gui.timeline.lanes import HEIGHT, Lane, lane_of

LEFT, RIGHT, RULER, ROW = 120, 10, 22, HEIGHT + 4
_REDRAW_SECONDS = 0.2
_LEAST_SHOWN = 20  # frames
_TICK_ROOM = 70  # pixels
_TICKS = 0.1, 0.2, 0.5, 1, 2, 5, 10, 15, 30, 60, 120, 300, 600, 900, 1800, 3600, 7200, 21600, 86400  # seconds
_HELP = (
    "Height is confidence. Red is lost, dark is gone, hatched is occluded, and a white bar is checked.\n"
    "Diamonds are keyframes. Click or drag to move. Ctrl+wheel zooms."
)


def clock(seconds: float, decimals: int = 0) -> str:
    minutes, seconds = divmod(round(seconds, decimals), 60)
    hours, minutes = divmod(int(minutes), 60)
    return (
        f"{hours}:{minutes:02}" if hours else str(minutes)
    ) + f":{seconds:0{3 + decimals if decimals else 2}.{decimals}f}"


class Timeline(QAbstractScrollArea):
    """`shown` are the frames that it spans, and `marked` those between the in and out points."""

    sought = Signal(int)
    chosen = Signal(int)
    menu_wanted = Signal(QPoint)

    def __init__(self) -> None:
        super().__init__()
        self.shown = self._frames = range(1)
        self._project: Project | None = None
        self._ids: list[int] = []
        self._marked: range | None = None
        self._selected: int | None = None
        self._position, self._time_axis, self._live = 0, TimeAxis(1), False
        self._lanes: dict[int, tuple[object, Lane]] = {}  # each with what it was drawn from
        self._drawing, self._due = Background(), 0.0
        self._is_stopped = False
        self.setFrameShape(self.Shape.NoFrame)
        self.setFocusPolicy(Qt.FocusPolicy.NoFocus)
        self.setMinimumHeight(RULER + 2 * ROW)
        self.viewport().setToolTip(_HELP)
        self.verticalScrollBar().setSingleStep(1)

    @property
    def span(self) -> int:
        return max(self.viewport().width() - LEFT - RIGHT, 1)

    def present(self, session: Session) -> None:
        project, player, selected = session.project, session.player, session.selected
        frames, position, self._live = player.frames, player.position, session.source.live
        frames = range(frames.start, max(frames.stop, frames.start + 1))
        if frames != self._frames:
            self.shown = self._frames = frames
        if position != self._position and position not in self.shown:
            self._show(position - len(self.shown) // 2, len(self.shown))
        self._project, self._ids, self._position = project, session.ids, position
        self._time_axis, self._marked = player.time_axis, player.marked
        bar, room = self.verticalScrollBar(), max((self.viewport().height() - RULER) // ROW, 1)
        bar.setRange(0, max(len(self._ids) - room, 0))
        bar.setPageStep(room)
        if selected != self._selected and selected in self._ids:
            bar.setValue(min(max(bar.value(), self._ids.index(selected) - room + 1), self._ids.index(selected)))
        self._selected = selected if selected in self._ids else None
        self._draw_lanes(project)
        self.viewport().update()

    def stop_drawing(self) -> None:
        """Wait for the drawing thread, which must not outlive the Qt objects that it signals."""
        self._drawing.wait(5)
        self._is_stopped = True

    def _visible(self) -> list[int]:
        return self._ids[self.verticalScrollBar().value() :][: (self.viewport().height() - RULER) // ROW + 1]

    def _draw_lanes(self, project: Project) -> None:
        frames, width = self.shown, self.span
        keys = {
            id_: (id(project), project.tracks.versions.get(id_), project.about(id_), frames, width)
            for id_ in self._visible()
        }
        stale = [id_ for id_, key in keys.items() if self._lanes.get(id_, (None,))[0] != key]
        if self._is_stopped or not stale or time.monotonic() < self._due:
            return

        def done(lanes: dict[int, tuple[object, Lane]]) -> None:
            self._lanes = {id_: lane for id_, lane in (self._lanes | lanes).items() if id_ in self._ids}
            self._due = time.monotonic() + _REDRAW_SECONDS
            self.viewport().update()

        self._due = time.monotonic() + 5
        self._drawing.start(lambda: {id_: (keys[id_], lane_of(project, id_, frames, width)) for id_ in stale}, done)

    def _show(self, start: int, count: int) -> None:
        count = min(max(count, _LEAST_SHOWN), len(self._frames))
        start = min(max(start, self._frames.start), self._frames.stop - count)
        self.shown = range(start, start + count)

    def x_of(self, frame: float) -> float:
        return LEFT + (frame - self.shown.start + 0.5) / len(self.shown) * self.span

    def _frame_at(self, x: float) -> int:
        return self.shown[min(max(int((x - LEFT) / self.span * len(self.shown)), 0), len(self.shown) - 1)]

    def paintEvent(self, event: QPaintEvent | None) -> None:
        with QPainter(self.viewport()) as painter:
            height = self.viewport().height()
            painter.fillRect(self.viewport().rect(), PANEL)
            self._paint_ruler(painter)
            painter.setRenderHint(QPainter.RenderHint.Antialiasing)
            for row, target in enumerate(self._visible()):
                self._paint_lane(painter, target, RULER + row * ROW)
            painter.setClipRect(QRectF(LEFT - 1, 0, self.span + 2, height))
            if self._marked:
                left, right = self.x_of(self._marked.start - 0.5), self.x_of(self._marked.stop - 0.5)
                painter.fillRect(QRectF(left, RULER - 5, right - left, 4), ACCENT)
                for outside in (
                    QRectF(LEFT, RULER, max(left - LEFT, 0), height),
                    QRectF(right, RULER, self.width(), height),
                ):
                    painter.fillRect(outside, QColor(*BACKGROUND.getRgb()[:3], 90))
            painter.setPen(QPen(QColor("white"), 1.5))
            painter.drawLine(QPointF(x := self.x_of(self._position), RULER - 8), QPointF(x, height))

    def get_ticks(self) -> list[tuple[float, str]]:
        """Return the x coordinate and the label of each tick of the ruler."""
        start, end = (self._time_axis.get_time(frame) for frame in (self.shown[0], self.shown[-1]))
        step = next((step for step in _TICKS if step * self.span >= _TICK_ROOM * (end - start)), _TICKS[-1])
        times = (index * step for index in range(math.ceil(start / step), math.floor(end / step) + 1))
        return [
            (self.x_of(self._time_axis.get_frame(time)), f"{time:g} s" if self._live else clock(time, int(step < 1)))
            for time in times
        ]

    def _paint_ruler(self, painter: QPainter) -> None:
        painter.setPen(FAINT)
        for (x, text), (next_x, _) in pairwise([*self.get_ticks(), (self.viewport().width(), "")]):
            painter.drawLine(QPointF(x, 5), QPointF(x, RULER - 2))
            if x + painter.fontMetrics().horizontalAdvance(text) + 4 < next_x:
                painter.drawText(QPointF(x + 4, RULER - 7), text)

    def _paint_lane(self, painter: QPainter, target: int, top: int) -> None:
        assert self._project
        if target == self._selected:
            painter.fillRect(0, top, LEFT - 6, ROW, ACCENT.darker(135))
        about = self._project.about(target)
        painter.setPen(FAINT if about.hidden else TEXT)
        title = painter.fontMetrics().elidedText(title_of(target, about), Qt.TextElideMode.ElideRight, LEFT - 16)
        painter.drawText(QRectF(8, top, LEFT - 16, ROW), Qt.AlignmentFlag.AlignVCenter, title)
        if target in self._lanes:
            lane = self._lanes[target][1]
            left, right = self.x_of(lane.frames.start - 0.5), self.x_of(lane.frames.stop - 0.5)
            painter.save()
            painter.setClipRect(QRectF(LEFT - 5, top, self.span + 10, ROW))
            painter.drawImage(QRectF(left, top + 2, right - left, HEIGHT), lane.image)
            painter.setPen(QColor("black"))
            painter.setBrush(QColor("white"))
            diamond = QPolygonF([QPointF(-4.5, 0), QPointF(0, -5.5), QPointF(4.5, 0), QPointF(0, 5.5)])
            for column in {column // 4: column for column in lane.keyframes}.values():
                painter.drawPolygon(
                    diamond.translated(left + (column + 0.5) / lane.image.width() * (right - left), top + ROW / 2)
                )
            painter.restore()

    def mousePressEvent(self, event: QMouseEvent | None) -> None:
        assert event
        if 0 <= (row := int((get_position(event).y() - RULER) // ROW)) < len(self._visible()):
            self.chosen.emit(self._visible()[row])
        if get_position(event).x() >= LEFT - 4 and event.button() == Qt.MouseButton.LeftButton:
            self.mouseMoveEvent(event)

    def mouseMoveEvent(self, event: QMouseEvent | None) -> None:
        assert event
        self.sought.emit(self._frame_at(get_position(event).x()))

    def wheelEvent(self, event: QWheelEvent | None) -> None:
        assert event
        if not event.modifiers() & Qt.KeyboardModifier.ControlModifier:
            return super().wheelEvent(event)
        x, count = get_position(event).x(), round(len(self.shown) / 1.4 ** (event.angleDelta().y() / 120))
        return self._show(round(self._frame_at(x) - (x - LEFT) / self.span * max(count, _LEAST_SHOWN)), count)

    def contextMenuEvent(self, event: QContextMenuEvent | None) -> None:
        assert event
        self.menu_wanted.emit(event.globalPos())
