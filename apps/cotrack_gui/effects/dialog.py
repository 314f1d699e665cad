"""The dialog: options, preview, the frames to review, and rendering."""

import threading
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import override

from qtpy.QtCore import QCoreApplication, QElapsedTimer, Qt, QTimer, Signal
from qtpy.QtWidgets import (
    QDialog,
    QGridLayout,
    QHBoxLayout,
    QLabel,
    QListWidget,
    QListWidgetItem,
    QProgressBar,
    QPushButton,
    QSizePolicy,
    QSlider,
    QToolButton,
    QWidget,
)

from cotrack.errors import InputError
from cotrack.project.effects import EffectOptions
from cotrack.project.project import Project
from cotrack.project.render_job import write_effect
from cotrack.rendering.timeline import ReviewRange
from cotrack.video.frames import Source
from cotrack_gui.common.background import Background
from cotrack_gui.common.messages import describe, tell
from cotrack_gui.common.theme import icon
from cotrack_gui.effects.form import OptionsForm
from cotrack_gui.effects.preview import PreviewCanvas, PreviewFrame, PreviewWorker
from cotrack_gui.saving import files

_MAX_SHOWN_CAUSES = 3


class EffectsDialog(QDialog):
    """`project` must not change while it is open. `work_path` is the work file, which no output may replace."""

    frame_requested = Signal(int)  # the user has selected a range to review
    _progressed = Signal(int)  # percent

    def __init__(
        self,
        parent: QWidget | None,
        project: Project,
        source: Source,
        frame_index: int = 0,
        marked_frames: range | None = None,
        work_path: Path | None = None,
    ) -> None:
        super().__init__(parent)
        self._project, self._source, self._work_path = project, source, work_path
        self._fps, self._cancel_event = source.rate / source.slowed, threading.Event()
        self._worker, self._renderer = PreviewWorker(project, source), Background()
        self._options: EffectOptions | None = None
        self._is_rendering = False
        self.preview_frame: PreviewFrame | None = None
        self._playback_timer, self._playback_clock, self._playback_start = QTimer(self), QElapsedTimer(), 0
        self._playback_timer.setInterval(max(round(500 / self._fps), 8))

        self.form, self.canvas = OptionsForm(project, marked_frames), PreviewCanvas(float(source.pixel_aspect))
        self.play_button, self.slider, self._position_label = (
            QToolButton(),
            QSlider(Qt.Orientation.Horizontal),
            QLabel(),
        )
        self.review_list, self.status_label, self._progress_bar = QListWidget(), QLabel(), QProgressBar()
        self.render_button, self._close_button = QPushButton("Render…"), QPushButton("Close")
        self.slider.setRange(frame_index, frame_index)
        self._build_layout()

        self.form.changed.connect(self._update_options)
        self.slider.valueChanged.connect(self._request_preview)
        self.slider.sliderPressed.connect(lambda: self.play_button.setChecked(False))
        self.play_button.toggled.connect(self._set_playing)
        self._playback_timer.timeout.connect(self._advance_playback)
        self.review_list.currentItemChanged.connect(self._seek_to_review_item)
        self.render_button.clicked.connect(self._start_render)
        self._close_button.clicked.connect(self.reject)
        self._worker.finished.connect(self._show_preview)
        self._renderer.failed.connect(self._report_failure)
        self._progressed.connect(self._progress_bar.setValue)
        if application := QCoreApplication.instance():
            application.aboutToQuit.connect(self._cancel_event.set)
        self._update_options()

    @override
    def reject(self) -> None:
        """Close, or during a render only cancel that."""
        self._cancel_event.set()
        if not self._is_rendering:
            self._playback_timer.stop()
            self._worker.close()
            super().reject()

    def _build_layout(self) -> None:
        self.setWindowTitle("cotrack: blur, follow or label")
        self.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        self.resize(self.screen().availableSize() * 0.85)
        self.play_button.setCheckable(True)
        self.play_button.setAutoRaise(True)
        self.play_button.setToolTip("Play the preview")
        self._set_playing(False)
        self._position_label.setMinimumWidth(self.fontMetrics().horizontalAdvance("Frame 000000"))
        self.review_list.setWordWrap(True)
        self.review_list.setSpacing(2)
        self.review_list.setAlternatingRowColors(True)
        self.review_list.setFrameShape(QListWidget.Shape.NoFrame)
        self.review_list.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self.status_label.setTextFormat(Qt.TextFormat.PlainText)
        self.status_label.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Preferred)
        self._progress_bar.hide()
        self.render_button.setDefault(True)
        transport_row, button_row, grid = QHBoxLayout(), QHBoxLayout(), QGridLayout(self)
        for widget in self.play_button, self.slider, self._position_label:
            transport_row.addWidget(widget)
        button_row.addWidget(self.status_label, 1)
        for control in self._progress_bar, self._close_button, self.render_button:
            button_row.addWidget(control)
        grid.addWidget(self.canvas, 0, 0, 3, 1)
        grid.addLayout(transport_row, 3, 0)
        grid.addWidget(self.form, 0, 1)
        grid.addWidget(QLabel("Frames to review"), 1, 1)
        grid.addWidget(self.review_list, 2, 1, 2, 1)
        grid.addLayout(button_row, 4, 0, 1, 2)
        grid.setRowStretch(0, 1)
        grid.setRowStretch(2, 1)
        grid.setColumnStretch(0, 1)
        grid.setColumnMinimumWidth(1, self.fontMetrics().horizontalAdvance("0" * 54))

    def _update_options(self) -> None:
        try:
            self._options = self.form.get_options()
        except InputError as error:
            self._options = None
            self._show_error(error)
        self._request_preview()

    def _request_preview(self) -> None:
        if self._options:
            self._worker.request_frame(self._options, self.slider.value())

    def _show_error(self, error: Exception) -> None:
        message, self.preview_frame = describe(error), None
        self.canvas.set_content(message[0].upper() + message[1:])
        self.play_button.setChecked(False)
        self.render_button.setEnabled(False)
        self.review_list.clear()
        self.status_label.clear()

    def _show_preview(self, result: PreviewFrame | Exception) -> None:
        if isinstance(result, Exception):
            self._show_error(result)
        elif result.options == self._options:
            if not self.preview_frame or self.preview_frame.options != result.options:
                self._show_summary(result)
            self.preview_frame = result
            ranges = [item for item in result.review_ranges if item.first <= result.frame_index <= item.last]
            causes = [item.describe_cause(self._project.tracks) for item in ranges[:_MAX_SHOWN_CAUSES]]
            self.canvas.set_content(result.image, "\n".join(causes))
            self._position_label.setText(f"Frame {result.frame_index}")
            self.render_button.setEnabled(not self._is_rendering)

    def _show_summary(self, result: PreviewFrame) -> None:
        frames, image = result.output_frames, result.image
        self.slider.setRange(frames.start, frames[-1])
        self.status_label.setText(f"Output: {image.width()}x{image.height()}, {len(frames) / self._fps:.1f} s")
        self.review_list.clear()
        for review_range in result.review_ranges:
            text = f"{review_range.describe_frames().capitalize()}, {review_range.describe_cause(self._project.tracks)}"
            QListWidgetItem(text, self.review_list).setData(Qt.ItemDataRole.UserRole, review_range.first)
        if not result.review_ranges:
            QListWidgetItem("None: every frame has a confident box", self.review_list).setFlags(Qt.ItemFlag.NoItemFlags)

    def _seek_to_review_item(self, item: QListWidgetItem | None) -> None:
        if item and (frame_index := item.data(Qt.ItemDataRole.UserRole)) is not None:
            self.play_button.setChecked(False)
            self.slider.setValue(frame_index)
            self.frame_requested.emit(frame_index)

    def _set_playing(self, is_playing: bool) -> None:
        self.play_button.setIcon(icon("pause" if is_playing else "play"))
        self._playback_timer.stop()
        if is_playing:
            is_at_end = self.slider.value() == self.slider.maximum()
            self._playback_start = self.slider.minimum() if is_at_end else self.slider.value()
            self._playback_clock.start()
            self._playback_timer.start()

    def _advance_playback(self) -> None:
        self.slider.setValue(self._playback_start + int(self._playback_clock.elapsed() / 1000 * self._fps))
        self.play_button.setChecked(self.slider.value() < self.slider.maximum())

    def _start_render(self) -> None:
        if not (options := self._options):
            return
        self.play_button.setChecked(False)
        base_path = self._work_path or Path("video" if "://" in self._source.name else self._source.name)
        if not (path := files.ask_path(self, "Video", base_path.with_name(f"{base_path.stem}-{options.effect}.mp4"))):
            return

        def report_progress(steps: Iterable[object], step_count: int) -> Iterator[object]:
            for index, step in enumerate(steps):
                self._progressed.emit(100 * index // step_count)
                yield step

        def write_video() -> list[ReviewRange] | None:
            project, source, is_cancelled = self._project, self._source, self._cancel_event.is_set
            return write_effect(project, source, options, path, None, [self._work_path], report_progress, is_cancelled)

        def report_result(review_ranges: list[ReviewRange] | None) -> None:
            self._set_rendering(False, "Cancelled. Nothing was written." if review_ranges is None else f"Wrote {path}")

        self._cancel_event.clear()
        self._set_rendering(True, f"Writing {path.name}…")
        self._renderer.start(write_video, report_result, essential=True)

    def _report_failure(self, message: str) -> None:
        self._set_rendering(False, "Nothing was written.")
        tell(self, message)

    def _set_rendering(self, is_rendering: bool, status: str) -> None:
        self._is_rendering = is_rendering
        self.status_label.setText(status)
        self._progress_bar.setValue(0)
        self._progress_bar.setVisible(is_rendering)
        self._close_button.setText("Cancel" if is_rendering else "Close")
        for widget in self.form, self.render_button:
            widget.setEnabled(not is_rendering)
