"""Keeps the selected target's motion up to date with the work, off the window's thread."""

from collections.abc import Iterator
from concurrent.futures import CancelledError
from typing import NamedTuple

from qtpy.QtCore import QObject, Signal

from cotrack.errors import InputError
from cotrack.measuring.geometry import Camera
from cotrack.measuring.kinematics import Survey, reader
from cotrack.measuring.motion import Motion
from cotrack.project.project import Project
from cotrack.tracks import Frames
from cotrack.video.frames import Picture
from cotrack_gui.sessions.replay import ReplaySession


class Reading(NamedTuple):
    survey: Survey | None = None
    motion: Motion | None = None
    fault: str = ""


class Meter(QObject):
    measured = Signal()

    def __init__(self, session: ReplaySession) -> None:
        super().__init__()
        self._session, self.reading, self.activity = session, Reading(), ""
        self._background: Camera | None = None
        self._begun: object = None
        self._wanted: object = None
        self.busy = False

    def refresh(self, rotation: bool) -> None:
        """What reads the video waits until tracking has ended."""
        session, project = self._session, self._session.project
        self._wanted = (
            project.calibration,
            dict(project.tracks.versions),
            project.tracks.ids,
            session.selected,
            rotation,
        )
        waits = (rotation or project.calibration.background) and not session.idle
        if self._wanted != self._begun and not self.busy and not waits:
            self._begun, self.busy, own, selected = self._wanted, True, project.copy(), session.selected
            session.start(lambda: self._measure(own, selected, rotation), self._show)

    def survey(self, project: Project) -> Survey:
        calibration = project.calibration.among(project.tracks.ids)
        survey = Survey(project.tracks, calibration, self.read, self._background)
        self._background = survey.camera if calibration.background else self._background
        return survey

    def read(self, frames: Frames, purpose: str) -> Iterator[Picture]:
        try:
            for done, picture in enumerate(reader(self._session.source)(frames, purpose)):
                if self._session.closed or (self.busy and self._wanted != self._begun):
                    raise CancelledError
                self.activity = f"{purpose}… {done / len(frames):.0%}"
                yield picture
        finally:
            self.activity = ""

    def _measure(self, project: Project, selected: int | None, rotation: bool) -> Reading:
        if not project.tracks:
            return Reading(fault="Drag a box around what moves.")
        try:
            survey = self.survey(project)
            return Reading(survey, survey.motion([selected if selected in survey.ids else survey.ids[0]], rotation))
        except CancelledError:
            self._begun = None
            return self.reading
        except InputError as error:
            return Reading(fault=f"Cannot measure: {error}.")

    def _show(self, reading: Reading) -> None:
        self.reading, self.busy = reading, False
        self.measured.emit()
