"""The preview: frames with the effect, computed off the window's thread."""

from typing import NamedTuple, override

from qtpy.QtCore import QRect, QSize, Qt, Signal
from qtpy.QtGui import QImage, QPainter, QPaintEvent
from qtpy.QtWidgets import QWidget

from cotrack.errors import InputError
from cotrack.project.effects import EffectOptions, create_effect, list_review_ranges
from cotrack.project.project import Project, common
from cotrack.rendering.effect import Effect
from cotrack.rendering.timeline import ReviewRange
from cotrack.video.frames import Source
from cotrack.video.scrubbing import Scrubber
from cotrack_gui.common.background import Background
from cotrack_gui.common.theme import BACKGROUND, TEXT
from cotrack_gui.picture.painting import to_qimage


class PreviewFrame(NamedTuple):
    options: EffectOptions
    frame_index: int
    image: QImage
    output_frames: range
    review_ranges: list[ReviewRange]


class PreviewWorker(Background):
    """Computes one frame at a time, and drops every waiting request but the latest."""

    finished = Signal(object)  # a PreviewFrame, or the exception that prevented it

    def __init__(self, project: Project, source: Source) -> None:
        super().__init__()
        self._project, self._source, self._scrubber = project, source, Scrubber(source)
        self._pending_request: tuple[EffectOptions, int] | None = None
        self._is_busy = False
        self._cache: tuple[EffectOptions, Effect, range, list[ReviewRange]] | None = None

    def request_frame(self, options: EffectOptions, frame_index: int) -> None:
        self._pending_request = options, frame_index
        self._start_pending()

    def close(self) -> None:
        self._pending_request = None
        self.wait(5)
        self._scrubber.close()

    def _start_pending(self) -> None:
        if not self._is_busy and (request := self._pending_request):
            self._pending_request, self._is_busy = None, True
            self.start(lambda: self._compute_frame(*request), self._deliver_result)

    def _deliver_result(self, result: PreviewFrame | Exception) -> None:
        self._is_busy = False
        self.finished.emit(result)
        self._start_pending()

    def _compute_frame(self, options: EffectOptions, frame_index: int) -> PreviewFrame | Exception:
        try:
            if not self._cache or self._cache[0] != options:
                effect, frames = (
                    create_effect(self._project, self._source, options),
                    common(options.frames, range(self._source.count())),
                )
                self._cache = options, effect, frames, list_review_ranges(effect, frames)
            _, effect, frames, review_ranges = self._cache
            if not (picture := self._scrubber.get(min(max(frame_index, frames.start), frames[-1]))):
                raise InputError(self._scrubber.damage or f"{self._source.name} has no frame {frame_index}")
            image = to_qimage(effect.apply(picture.image, picture.number))
            return PreviewFrame(options, picture.number, image, frames, review_ranges)
        except Exception as error:
            return error


class PreviewCanvas(QWidget):
    """`content` is the image to show, or a message that says why there is none."""

    def __init__(self, pixel_aspect: float) -> None:
        super().__init__()
        self._pixel_aspect, self._caption = pixel_aspect, ""
        self.content: QImage | str = ""
        self.setMinimumSize(320, 240)

    def set_content(self, content: QImage | str, caption: str = "") -> None:
        self.content, self._caption = content, caption
        self.update()

    @override
    def paintEvent(self, event: QPaintEvent | None) -> None:
        with QPainter(self) as painter:
            painter.fillRect(self.rect(), BACKGROUND)
            painter.setPen(TEXT)
            if isinstance(self.content, str):
                flags = Qt.AlignmentFlag.AlignCenter | Qt.TextFlag.TextWordWrap
                painter.drawText(self.rect().adjusted(40, 0, -40, 0), flags, self.content)
                return
            size = QSize(round(self.content.width() * self._pixel_aspect), self.content.height())
            rectangle = QRect(self.rect().topLeft(), size.scaled(self.size(), Qt.AspectRatioMode.KeepAspectRatio))
            rectangle.moveCenter(self.rect().center())
            painter.setRenderHint(QPainter.RenderHint.SmoothPixmapTransform)
            painter.drawImage(rectangle, self.content)
            if self._caption:
                bounds = painter.boundingRect(
                    self.rect().adjusted(8, 0, 0, -6), Qt.AlignmentFlag.AlignBottom, self._caption
                )
                painter.fillRect(bounds.adjusted(-8, -6, 8, 6), BACKGROUND)
                painter.drawText(bounds, Qt.AlignmentFlag.AlignBottom, self._caption)
