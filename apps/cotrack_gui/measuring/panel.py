"""A plot and a table of the selected target's motion, which follow the playhead and every correction."""

import html
from collections.abc import Callable
from functools import partial
from pathlib import Path

import numpy as np
from qtpy.QtCore import QSignalBlocker, Qt
from qtpy.QtGui import QFontDatabase
from qtpy.QtWidgets import QApplication, QComboBox, QHBoxLayout, QLabel, QMenu, QSplitter, QVBoxLayout, QWidget

from cotrack.errors import InputError
from cotrack.measuring.fits import MODELS
from cotrack.measuring.kinematics import Survey, is_short
from cotrack.measuring.motion import Fit, Motion, list_models
from cotrack.measuring.still import write_still
from cotrack.project.calibration import Calibration
from cotrack.project.project import Project
from cotrack_gui.measuring import questions
from cotrack_gui.measuring.graph import Graph
from cotrack_gui.measuring.meter import Meter
from cotrack_gui.measuring.sketching import HINTS, Sketcher
from cotrack_gui.measuring.table import MotionTable
from cotrack_gui.measuring.tools import Tools, menu_button, offer
from cotrack_gui.picture.canvas import Canvas
from cotrack_gui.picture.painting import target_colour
from cotrack_gui.saving.files import Files
from cotrack_gui.sessions.replay import ReplaySession

_NO_FIT = "no fit"
_DEFAULT_MODELS = {"x": "parabola", "y": "parabola", "ax": "constant", "ay": "constant"}
_COPIES = 15  # of a target in a still, unless the user wants otherwise


class Measuring(QWidget):
    """`attach` it to a session before it is shown."""

    session: ReplaySession
    meter: Meter

    def __init__(self, canvas: Canvas) -> None:
        super().__init__()
        self._canvas, self.sketcher = canvas, Sketcher(canvas, self._drawing)
        self.tools, self.graph, self.table = Tools(self.sketcher), Graph(), MotionTable()
        self.quantity, self.model, self.result = QComboBox(), QComboBox(), QLabel()
        self.exports = menu_button("Export", "export", self._offer_exports)
        self.fit: Fit | None = None
        self._turning = False
        self._lay_out()
        self.quantity.currentIndexChanged.connect(self._plot)
        self.model.currentIndexChanged.connect(self._fit)
        self.graph.ranged.connect(self._ranged)
        self.graph.sought.connect(self._seek)
        self.table.sought.connect(lambda frame: self.session.player.seek(frame))

    @property
    def hint(self) -> str:
        return HINTS.get(self.sketcher.tool, "") if self.isVisible() else ""

    def attach(self, session: ReplaySession, files: Files) -> None:
        self.session = self.tools.session = session
        self._files, self.meter = files, Meter(session)
        self.meter.measured.connect(self._present)
        self.sketcher.choose("")
        self.model.setCurrentText(_NO_FIT)
        self._present()

    def refresh(self) -> None:
        self.tools.refresh()
        self._turning = self.quantity.currentData() == "rotation"
        self.meter.refresh(self._turning)
        if motion := self.meter.reading.motion:
            columns = motion.of(motion.ids[0])
            row = min(int(columns["frame"].searchsorted(self.session.player.position)), len(columns["frame"]) - 1)
            self.graph.present_time(columns["time"][row])
            self.table.present_row(row)

    def _drawing(self) -> tuple[Calibration, Survey | None] | None:
        return (self.session.project.calibration, self.meter.reading.survey) if self.isVisible() else None

    def _lay_out(self) -> None:
        self.model.addItems([_NO_FIT, *MODELS])
        self.model.setToolTip("Drag over the plot to choose the range to fit. The sine may be damped.")
        self.quantity.setSizeAdjustPolicy(QComboBox.SizeAdjustPolicy.AdjustToContents)
        self.exports.setToolButtonStyle(Qt.ToolButtonStyle.ToolButtonTextBesideIcon)
        self.result.setTextFormat(Qt.TextFormat.PlainText)
        self.result.setFont(QFontDatabase.systemFont(QFontDatabase.SystemFont.FixedFont))
        self.result.setWordWrap(True)
        self.result.setMargin(6)
        choices, layout, splitter = QHBoxLayout(), QVBoxLayout(self), QSplitter(Qt.Orientation.Vertical)
        for box in (self.quantity, self.model):
            box.setFocusPolicy(Qt.FocusPolicy.NoFocus)
            choices.addWidget(box)
        choices.addStretch()
        choices.addWidget(self.exports)
        splitter.addWidget(self.graph)
        splitter.addWidget(self.table)
        splitter.setSizes([300, 150])
        layout.setContentsMargins(4, 0, 4, 0)
        layout.addWidget(self.tools)
        layout.addLayout(choices)
        layout.addWidget(splitter, 1)
        layout.addWidget(self.result)
        self.setMinimumWidth(self.tools.sizeHint().width() + 8)

    def _present(self) -> None:
        if motion := self.meter.reading.motion:
            offered = [(motion.label_of(name), name) for name in motion.quantities]
            if offered != [
                (self.quantity.itemText(at), self.quantity.itemData(at)) for at in range(self.quantity.count())
            ]:
                with QSignalBlocker(self.quantity):
                    chosen = self.quantity.currentData()
                    self.quantity.clear()
                    for label, name in offered:
                        self.quantity.addItem(label, name)
                    self.quantity.setCurrentIndex(
                        self.quantity.findData(chosen if chosen in motion.quantities else "y")
                    )
        self.table.present(motion)
        self.exports.setEnabled(bool(motion))
        self._plot()
        self._canvas.update()

    def _plot(self) -> None:
        if motion := self.meter.reading.motion:
            target, name = motion.ids[0], self.quantity.currentData()
            self._list_models(name)
            columns, label = motion.of(target), html.escape(f"{motion.label_of(name)} of {motion.name_of(target)}")
            self.graph.present(
                columns["time"],
                columns[name],
                label,
                target_colour(target, motion.about.get(target)),
                motion.least_span(name),
            )
        else:
            self.graph.present(np.zeros(0), np.zeros(0), "", target_colour(1))
        self._fit()

    def _list_models(self, quantity: str) -> None:
        """Replace a selected model that does not apply to `quantity` by the default one."""
        models, selected = [_NO_FIT, *list_models(quantity)], self.model.currentText()
        if len(models) != self.model.count():
            with QSignalBlocker(self.model):
                self.model.clear()
                self.model.addItems(models)
                self.model.setCurrentText(selected if selected in models else _DEFAULT_MODELS[quantity])

    def _ranged(self) -> None:
        if self.model.currentText() == _NO_FIT:
            self.model.setCurrentText(_DEFAULT_MODELS.get(self.quantity.currentData(), "line"))
        else:
            self._fit()

    def _fit(self) -> None:
        (_, motion, fault), model = self.meter.reading, self.model.currentText()
        request = self._request = motion, self.quantity.currentData(), model, self.graph.chosen

        def work() -> Fit | str:
            assert motion
            try:
                return motion.fit(request[1], model, *request[3] or ())
            except InputError as error:
                return str(error)[:1].upper() + f"{error}."[1:]

        def show(fit: Fit | str) -> None:
            if request is self._request:
                self.fit = None if isinstance(fit, str) else fit
                self.graph.present_fit(self.fit)
                self.result.setText("\n".join(map(str, [fit, *(motion.stays if motion else ())])))

        if model == _NO_FIT:
            self.graph.forget_range()
        if motion and model != _NO_FIT:
            self.session.start(work, show)
        else:
            show(fault or "Drag over the plot to fit a curve.")

    def _seek(self, time: float) -> None:
        if motion := self.meter.reading.motion:
            columns = motion.of(motion.ids[0])
            self.session.player.seek(int(columns["frame"][np.abs(columns["time"] - time).argmin()]))

    def _offer_exports(self, menu: QMenu) -> None:
        motion, fits, clipboard = self.meter.reading.motion, [self.fit] if self.fit else [], QApplication.clipboard()
        assert motion
        offer(menu, "Copy the table", lambda: clipboard.setText("".join(motion.text("\t"))))
        offer(menu, "Copy the plot", lambda: clipboard.setPixmap(self.graph.grab()))
        offer(menu, "Copy the fit", lambda: clipboard.setText(self.result.text())).setEnabled(bool(fits))
        menu.addSeparator()
        for title, ending, write in (
            ("Table of all targets", "-motion.csv", lambda project, path: self._whole(project).save(path)),
            ("Plots of all quantities", "-motion.png", lambda project, path: self._whole(project).plot(path, *fits)),
            ("Still with the path", "-path.png", partial(self._still, None)),
        ):
            offer(menu, f"{title}…", partial(self._export, title, ending, write))
        offer(menu, "Still at equal times…", partial(self._strobe, len(motion["frame"])))

    def _export(self, title: str, ending: str, write: Callable[[Project, Path], None]) -> None:
        self._files.write_as(title, ending, partial(write, self.session.project.copy()))

    def _strobe(self, rows: int) -> None:
        if step := questions.ask_step(self, max(rows // _COPIES, 1) * self.session.project.frames.step):
            self._export("Still at equal times", "-strobe.png", partial(self._still, step))

    def _whole(self, project: Project) -> Motion:
        return self.meter.survey(project).motion(rotation=self._turning or is_short(project.tracks))

    def _still(self, step: int | None, project: Project, path: Path) -> None:
        survey, aspect = self.meter.survey(project), project.calibration.pixel_aspect
        write_still(path, project.tracks, survey.ids, survey.camera, self.meter.read, aspect, step)
