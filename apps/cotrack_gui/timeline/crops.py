"""The selected target at even steps along the timeline, which shows drift at a glance."""

import time
from contextlib import closing

import cv2
import numpy as np
from qtpy.QtCore import QRectF, Qt, Signal
from qtpy.QtGui import QImage, QMouseEvent, QPainter, QPaintEvent, QPen
from qtpy.QtWidgets import QWidget

from cotrack.box import Box
from cotrack.exposure import displayable
from cotrack.pixels import Frame
from cotrack.video.scrubbing import Scrubber
from cotrack_gui.common.events import get_position
from cotrack_gui.common.theme import BACKGROUND, FAINT, PANEL
from cotrack_gui.picture.painting import target_colour, to_qimage
from cotrack_gui.sessions.session import Session
from cotrack_gui.timeline.timeline import LEFT

SIDE, GAP = 56, 3
CONTEXT = 1.35  # a crop's side, in the box's longer sides
_REST = 0.5  # seconds between readings, which take a core from the tracker
_Crop = tuple[int, Box | None]  # a frame, and the target's box in it


class CropStrip(QWidget):
    sought = Signal(int)

    def __init__(self) -> None:
        super().__init__()
        self.crops: list[_Crop] = []
        self.images: dict[_Crop, QImage] = {}
        self._session: Session | None = None
        self._pitch, self._due = 1.0, 0.0
        self.setFixedHeight(SIDE + 2 * GAP)
        self.setToolTip("The selected target over time. Click one to go there.")

    def present(self, session: Session, frames: range, width: int) -> None:
        """`frames` lie along `width` pixels, as in the timeline."""
        if session is not self._session:
            self._session, self.images, self._due = session, {}, 0.0
        grid, count = session.project.frames, min(max(width // (SIDE + GAP), 1), len(frames))
        middles = (frames[int((slot + 0.5) * len(frames) / count)] for slot in range(count))
        numbers = [frame - (frame - grid.start) % grid.step for frame in middles] if session.selected else []
        self.crops = [(frame, session.project.tracks.box(frame, session.selected or 0)) for frame in numbers]
        self._pitch = width / count
        if any(crop[1] and crop not in self.images for crop in self.crops) and time.monotonic() > self._due:
            self._due = np.inf
            session.start(lambda: self._read(session), essential=True)
        self.update()

    def _read(self, session: Session) -> None:
        wanted = self.crops
        images = self.images = {crop: image for crop, image in self.images.items() if crop in wanted}
        try:
            with closing(Scrubber(session.source, room=1)) as scrubber:
                for crop in wanted:
                    if crop[1] and crop not in images and crop in self.crops and not session.closed:
                        picture = scrubber.get(crop[0])
                        images[crop] = _cut(picture.image, crop[1], self.devicePixelRatioF()) if picture else QImage()
        finally:
            self._due = time.monotonic() + _REST

    def paintEvent(self, event: QPaintEvent | None) -> None:
        with QPainter(self) as painter:
            painter.fillRect(self.rect(), PANEL)
            painter.setPen(FAINT)
            if not (self.crops and self._session and (target := self._session.selected)):
                painter.drawText(self.rect(), Qt.AlignmentFlag.AlignCenter, "Select a target to see it over time.")
                return
            painter.drawText(QRectF(8, 0, LEFT - 16, self.height()), Qt.AlignmentFlag.AlignVCenter, "Over time")
            painter.setPen(QPen(target_colour(target, self._session.project.about(target)), 1))
            for slot, crop in enumerate(self.crops):
                tile = QRectF(round(LEFT + (slot + 0.5) * self._pitch - SIDE / 2), GAP, SIDE, SIDE)
                painter.fillRect(tile, BACKGROUND)
                if (box := crop[1]) and (image := self.images.get(crop)):
                    painter.drawImage(tile, image)
                    outline = QRectF(0, 0, *(side * SIDE / CONTEXT / max(box[2:]) for side in box[2:]))
                    painter.drawRect(outline.translated(tile.center() - outline.center()))

    def mousePressEvent(self, event: QMouseEvent | None) -> None:
        assert event
        if 0 <= (slot := int((get_position(event).x() - LEFT) // self._pitch)) < len(self.crops):
            self.sought.emit(self.crops[slot][0])


def _cut(frame: Frame, box: Box, ratio: float) -> QImage:
    side, (x, y) = round(SIDE * ratio), box.centre
    scale = 2 * side / CONTEXT / max(box[2:])
    matrix = np.array([[scale, 0, side - 0.5 - scale * (x - 0.5)], [0, scale, side - 0.5 - scale * (y - 0.5)]])
    return to_qimage(
        cv2.resize(
            cv2.warpAffine(displayable(frame), matrix, (2 * side, 2 * side)), (side, side), interpolation=cv2.INTER_AREA
        )
    )
