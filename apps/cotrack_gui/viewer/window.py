"""The viewer's main window: opening a source, and leaving it without losing work."""

from pathlib import Path

from qtpy.QtGui import QCloseEvent, QDragEnterEvent, QDropEvent
from qtpy.QtWidgets import (
    QFileDialog,
)

from cotrack.errors import InputError
from cotrack.passwords import public_name
from cotrack.tracker.presets import PRESETS
from cotrack.video.sources import rate_notice
from cotrack_gui.common.background import Background
from cotrack_gui.common.messages import tell
from cotrack_gui.common.recent_files import add_recent_file
from cotrack_gui.saving.files import Files
from cotrack_gui.saving.recovery import Keeper, is_abandoned, offer
from cotrack_gui.sessions.live import LiveSession
from cotrack_gui.sessions.opening import Opened, get_source_title, open_anything, prepare_sample
from cotrack_gui.sessions.replay import ReplaySession
from cotrack_gui.viewer.camera_dialog import CameraDialog
from cotrack_gui.viewer.workspace import Workspace


class Window(Workspace):
    def __init__(self, preset: str) -> None:
        super().__init__(preset)
        self._opener, self._openings, self._may_close = Background(), 0, False
        self._keeper: Keeper | None = None
        self._opener.failed.connect(self._not_opened)
        self._camera_mode: tuple[tuple[int, int] | None, float | None] = None, None  # size and fps
        self.start_screen.camera_selected.connect(lambda device: self.open(device, *self._camera_mode))
        self.start_screen.path_selected.connect(lambda name: self.open(name))
        self.start_screen.file_requested.connect(self.choose_file)
        self.start_screen.directory_requested.connect(self.choose_folder)
        self.start_screen.stream_requested.connect(lambda: self.choose_camera(stream_only=True))
        self.start_screen.sample_requested.connect(self.open_sample)
        self.setWindowTitle("cotrack")
        self.setAcceptDrops(True)

    def start(self, name: str | None, size: tuple[int, int] | None, fps: float | None) -> None:
        """Open this, unless the user would rather have back what a crash left."""
        self._camera_mode = size, fps
        if file := offer(self):
            self.open(str(file))
        elif name is not None:
            self.open(name, size, fps)

    def open(self, name: str, size: tuple[int, int] | None = None, fps: float | None = None) -> None:
        def proceed() -> None:
            old, self._openings = self.session, self._openings + 1
            opening = self._openings

            def load() -> Opened:
                if old and old.source.live and (name.isdecimal() or name.startswith("/dev/")):
                    old.source.close()  # a camera can be open only once
                return open_anything(name, self.preset, size, fps)

            def finish(opened: Opened) -> None:
                if opening != self._openings:
                    opened.source.close()
                    return
                self.attach(opened)
                if not (opened.source.live or "://" in name or is_abandoned(opened.file)):
                    add_recent_file(Path(name))

            self._show_progress(f"Opening {public_name(name)}…")
            self._opener.start(load, finish)

        if self.session is None or self.files.when_saved(proceed):
            proceed()

    def open_sample(self) -> None:
        self._openings += 1
        opening = self._openings
        self._show_progress("Generating the sample…")
        self._opener.start(prepare_sample, lambda path: self.open(str(path)) if opening == self._openings else None)

    def choose_file(self) -> None:
        if name := QFileDialog.getOpenFileName(self, "cotrack: open a video or saved work")[0]:
            self.open(name)

    def choose_folder(self) -> None:
        if name := QFileDialog.getExistingDirectory(self, "cotrack: open a folder of images or a sequence"):
            self.open(name)

    def choose_camera(self, stream_only: bool = False) -> None:
        if (dialog := CameraDialog(self, stream_only)).exec():
            try:
                self.open(*dialog.choice())
            except InputError as error:
                tell(self, str(error))

    def attach(self, opened: Opened) -> None:
        self._leave()
        source, recovered = opened.source, opened.file if is_abandoned(opened.file) else None
        opened = opened._replace(file=None) if recovered else opened
        session = self.session = (LiveSession if source.live else ReplaySession)(source, opened.project)
        self.files = Files(self, session, opened.file, self.say)
        session.unsaved = bool(recovered)
        self._keeper = None if source.live else Keeper(session, recovered)
        session.changed.connect(self.refresh)
        session.said.connect(self.say)
        session.failed.connect(lambda text: tell(self, text))
        session.inspecting = self.docks[0].isVisible()
        self.scoreboard.attach(session, opened.truths)
        self.docks[1].setVisible(bool(opened.truths))
        self.docks[1].toggleViewAction().setEnabled(bool(opened.truths))
        self.docks[3].setVisible(self.docks[3].isVisible() and not source.live)
        self.docks[3].toggleViewAction().setEnabled(not source.live)
        if self.measuring and not source.live:
            self.measuring.attach(self.replay, self.files)
        if self.start_screen.isVisibleTo(self):
            self._pages.setCurrentWidget(self._splitter)
            self.tools.show()
            self.docks[2].show()
        self.crops.setVisible(not source.live)
        for action in self.frame_actions:
            action.setVisible(not source.live)
        self.canvas.mirrored &= source.live
        self.canvas.present(None, [])
        self.canvas.pixel_aspect = float(source.pixel_aspect)
        self.canvas.fit()
        name = opened.file.name if opened.file else get_source_title(source)
        self.setWindowTitle(f"{name}[*] - cotrack")
        self.statusBar().clearMessage()
        if notice := rate_notice(source):
            self.say(f"{notice}. Start with --fps to state the real one.")
        if PRESETS[opened.project.preset].taught:
            self.prepare_model()
        session.begin()
        if opened.truths:
            self.replay.player.play(opened.project.frames.start)

    def _leave(self) -> None:
        """The session's work has been saved, or given up."""
        if self.session:
            self.session.close()
        if self._keeper:
            self._keeper.discard()
        self._keeper = None

    def _show_progress(self, text: str) -> None:
        (self.say if self.session else self.start_screen.show_status)(text)

    def _not_opened(self, cause: str) -> None:
        self.statusBar().clearMessage()
        if self.session:
            tell(self, cause)
        else:
            self.start_screen.show_status(f"Could not open it: {cause}", is_error=True)

    def dragEnterEvent(self, event: QDragEnterEvent | None) -> None:
        if event and event.mimeData().hasUrls():
            event.acceptProposedAction()

    def dropEvent(self, event: QDropEvent | None) -> None:
        if event:
            url = event.mimeData().urls()[0]
            self.open(url.toLocalFile() or url.toString())

    def end(self) -> Path | None:
        """Close without asking, as when the system shuts down. Returns where unsaved work was put."""
        kept = None
        if self.session and not self.session.closed:
            self.session.close()
            kept = self.files.rescue()
            if self.session.unsaved and not kept:
                self._keeper = None  # so that its file stays
        self.close()
        return kept

    def closeEvent(self, event: QCloseEvent | None) -> None:
        def close_now() -> None:
            self._may_close = True
            self.close()

        assert event
        if self.session and not (self._may_close or self.session.closed or self.files.when_saved(close_now)):
            event.ignore()
            return
        self._openings += 1
        self._leave()
        self.timeline.stop_drawing()
