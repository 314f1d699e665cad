"""The viewer's saving, exporting and recording."""

import logging
import re
import sys
import threading
import time
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from logging.handlers import BufferingHandler
from pathlib import Path

from qtpy.QtWidgets import QFileDialog, QMessageBox, QWidget

from cotrack.project.data_sets import Selection
from cotrack.project.editor import Editor
from cotrack.project.exports import EXPORT_FORMATS, Export
from cotrack.project.job import add_boxes
from cotrack.project.passes import has_pending_work
from cotrack.project.saving import Saver, unused_name
from cotrack.project.workfile import SUFFIX
from cotrack.tracks import EVERY_FRAME
from cotrack.utils.outputs import ARCHIVE, check_name, check_outputs, lock_outputs
from cotrack_gui.common.recent_files import add_recent_file
from cotrack_gui.saving.data_set_dialog import ask_selection
from cotrack_gui.sessions.live import LiveSession
from cotrack_gui.sessions.opening import get_source_title
from cotrack_gui.sessions.replay import ReplaySession
from cotrack_gui.sessions.session import Session


def ask_path(parent: QWidget, title: str, proposal: Path) -> Path | None:
    dialog = QFileDialog(parent, f"cotrack: {title}", str(proposal), f"{title} (*{proposal.suffix});;All files (*)")
    dialog.setAcceptMode(QFileDialog.AcceptMode.AcceptSave)
    dialog.setDefaultSuffix(proposal.suffix[1:])
    return Path(dialog.selectedFiles()[0]) if dialog.exec() else None


def ask_to_save(parent: QWidget, question: str) -> bool | None:
    """None means "cancel"."""
    buttons = QMessageBox.StandardButton
    answer = QMessageBox.question(
        parent, "cotrack", question, buttons.Save | buttons.Discard | buttons.Cancel, buttons.Save
    )
    return {buttons.Save: True, buttons.Discard: False}.get(answer)


def ask_to_finish_tracking(parent: QWidget) -> bool | None:
    """Return None if the user cancels."""
    box = QMessageBox(
        QMessageBox.Icon.Question, "cotrack", "Some frames of this export are not tracked yet.", parent=parent
    )
    finish = box.addButton("Finish tracking, then export", QMessageBox.ButtonRole.AcceptRole)
    skip = box.addButton("Export as it is", QMessageBox.ButtonRole.DestructiveRole)
    box.addButton(QMessageBox.StandardButton.Cancel)
    box.setDefaultButton(finish)
    box.exec()
    return True if box.clickedButton() is finish else False if box.clickedButton() is skip else None


class Files:
    """`path` is the work file, once there is one. `activity` says what is being written."""

    def __init__(self, parent: QWidget, session: Session, path: Path | None, say: Callable[[str], None]) -> None:
        self._parent, self._session, self._say = parent, session, say
        self.path = path
        self.activity = ""
        self.cancelled = threading.Event()
        self._writing, self._saver = threading.Lock(), Saver(session.source)

    def save(self, ask: bool = False, then: Callable[[], object] = lambda: None) -> None:
        """A live source cannot be opened again, so what is saved of it is its track."""
        if self._session.source.live:
            self.export("csv", then)
        elif path := (None if ask else self.path) or self._ask("Save work", SUFFIX):
            check_name(None if path == self.path else path, *ARCHIVE)
            project = self._session.copy_project()
            self._write(path, lambda: self._saver.save(project, path), then, saves=True)

    def rescue(self) -> Path | None:
        """Keep what is unsaved under a new name, since nobody can be asked."""
        self.cancelled.set()
        with self._writing:
            project, source = self._session.copy_project(), self._session.source
            if not self._session.unsaved:
                return None
            if not source.live:
                return self._saver.rescue(project, self._base())
            Export(project, source, path := unused_name(self._base(), ".csv"), "csv").write()
            return path

    def export(self, kind: str, then: Callable[[], object] = lambda: None) -> None:
        export_format = EXPORT_FORMATS[kind]
        if export_format.is_data_set:
            self._export_data_set(kind)
        elif path := self._ask(export_format.title, export_format.suffixes[0]):
            self._when_tracked(EVERY_FRAME, lambda: self._export_file(path, kind, then))

    def _when_tracked(self, frames: range, start_export: Callable[[], object]) -> None:
        session = self._session
        if isinstance(session, ReplaySession):
            frames = session.get_open_ended_range(frames)
            should_finish = has_pending_work(session.copy_project(), frames) and ask_to_finish_tracking(self._parent)
            if should_finish:
                session.finish_tracking(frames, start_export)
            if should_finish is not False:
                return
        start_export()

    def _export_file(self, path: Path, kind: str, then: Callable[[], object]) -> None:
        export = self._create_export(path, kind)

        def write() -> None:
            check_outputs([path], [self.path])
            export.format.check_path(path)
            export.write()

        self._write(path, write, then, saves=export.source.live and not export.format.is_rendered)

    def _create_export(self, path: Path, format_name: str, selection: Selection | None = None) -> Export:
        def show_progress(steps: Iterable[object], step_count: int) -> Iterator[object]:
            for index, step in enumerate(steps):
                self.activity = f"Writing {path.name}… {index / step_count:.0%} (Esc stops)"
                yield step

        project, source = self._session.project.copy(), self._session.source
        return Export(project, source, path, format_name, selection, show_progress, self.cancelled.is_set)

    def write_as(self, title: str, ending: str, write: Callable[[Path], None]) -> None:
        """Ask where to, and write there in the background."""

        def checked(path: Path) -> None:
            check_outputs([path], [self.path])
            write(path)

        if path := self._ask(title, ending):
            self._write(path, lambda: checked(path), lambda: None, saves=False)

    def load(self) -> None:
        session, kinds = self._session, "Tracks or keyframes (*.csv *.txt *.mot *.xml *.zip);;All files (*)"
        assert isinstance(session, ReplaySession)
        if name := QFileDialog.getOpenFileName(self._parent, "cotrack: import", str(self._base().parent), kinds)[0]:

            def import_file(editor: Editor) -> None:
                logger, warnings = logging.getLogger("cotrack"), BufferingHandler(sys.maxsize)
                logger.addHandler(warnings)
                try:
                    add_boxes(editor.project, session.source, keyframes=name)
                finally:
                    logger.removeHandler(warnings)
                if warnings.buffer:  # parts of the file were skipped
                    session.failed.emit("\n".join(record.getMessage() for record in warnings.buffer[:10]))

            session.edit(import_file)

    def _export_data_set(self, kind: str) -> None:
        session, title, base = self._session, EXPORT_FORMATS[kind].title, self._base()
        assert isinstance(session, ReplaySession)
        selection = ask_selection(self._parent, title, session.player.marked)
        if not (
            selection
            and (
                folder := ask_path(
                    self._parent, f"{title} (a new folder)", base.with_name(f"{base.stem.replace('.', '-')}-{kind}")
                )
            )
        ):
            return
        self._when_tracked(selection.frames, lambda: self._write_data_set(self._create_export(folder, kind, selection)))

    def _write_data_set(self, export: Export) -> None:
        folder = export.path

        def write() -> str:
            with self._busy(folder):
                summary = export.write()
            return "Stopped. No data set was written." if summary is None else f"{folder.name}: {summary}"

        self._session.start(write, self._say, essential=True)

    @contextmanager
    def _busy(self, path: Path) -> Iterator[None]:
        with self._writing:
            self.activity = f"Writing {path.name}…"
            self.cancelled.clear()
            try:
                yield
            finally:
                self.activity = ""

    def record(self) -> None:
        session = self._session
        assert isinstance(session, LiveSession)
        if session.recording:
            self._say(f"Recorded. Open {session.recording.work_file.name} to replay it with its tracks.")
            session.end_recording(add_recent_file)
        elif path := ask_path(self._parent, "Record", self._base().with_suffix(".mp4")):
            session.record(path)

    def when_saved(self, proceed: Callable[[], object]) -> bool:
        """True if there is nothing to lose. Otherwise it asks, and calls `proceed` once that is settled."""
        if not self._session.unsaved:
            return True
        wanted = ask_to_save(
            self._parent, "Save the track first?" if self._session.source.live else "Save your changes first?"
        )
        if wanted:
            self.save(then=proceed)
        return wanted is False

    def _base(self) -> Path:
        source = self._session.source
        if not (source.live or "://" in source.name):
            return self.path or Path(source.name)
        origin = re.sub(r"\W+", "-", get_source_title(source)).strip("-")
        return self.path or Path.cwd() / f"{origin}-{time.strftime('%Y-%m-%d-%H%M%S')}"

    def _ask(self, title: str, suffix: str) -> Path | None:
        base = self._base()
        return ask_path(
            self._parent, title, base.with_name(base.stem + ("-boxes" if suffix == ".mp4" else "") + suffix)
        )

    def _write(self, path: Path, write: Callable[[], None], then: Callable[[], object], saves: bool) -> None:
        session = self._session
        unsaved, session.unsaved = session.unsaved, session.unsaved and not saves

        def guarded() -> None:
            try:
                with self._busy(path), lock_outputs([path], [Path(session.source.name)]):
                    write()
            except Exception:
                session.unsaved |= unsaved
                raise

        def done(_: None) -> None:
            if saves and not session.source.live:
                self.path = path
                add_recent_file(path)
            self._say(f"Wrote {path}" + (", up to where it was stopped" if self.cancelled.is_set() else ""))
            then()

        session.start(guarded, done, essential=True)
