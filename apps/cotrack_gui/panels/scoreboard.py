"""A benchmark sequence's scores up to the playhead, for the project's tracker and any others."""

import time
from functools import partial

import numpy as np
from qtpy.QtCore import Qt, Signal
from qtpy.QtGui import QColor
from qtpy.QtWidgets import QAction, QHBoxLayout, QMenu, QPushButton, QTabBar, QVBoxLayout, QWidget

from cotrack.box import Box
from cotrack.evaluation.contestants import available, contest
from cotrack.evaluation.metrics import Truth, compare
from cotrack.tracks import NO_BOX
from cotrack_gui.common.background import kernels_ready
from cotrack_gui.picture.painting import Mark, target_colour
from cotrack_gui.sessions.session import Session
lazy from cotrack_gui.panels.score_plot import ScorePlot, TrackerLine, write_score_plots

_PLOT_INTERVAL = 0.2  # seconds; plotting holds the GIL, which slows the trackers
_PLOT_KINDS = "precision", "success", "error"
_COMPARISON_HUES = 320, 205, 30, 265, 60, 0, 180, 90  # degrees; the first target's own color is green

type _BoxesByTarget = dict[int, list[tuple[float, ...]]]  # a box for each frame tracked so far


class Scoreboard(QWidget):
    export_requested = Signal(object)  # a function that writes the plots to a path

    def __init__(self) -> None:
        super().__init__()
        self.lines: list[TrackerLine] = []
        self.tabs, self.export_button, compare_button = QTabBar(), QPushButton("Export…"), QPushButton("Compare")
        self.tracker_actions: dict[str, QAction] = {}
        compare_button.setMenu(menu := QMenu(compare_button))
        for name in available():
            action = self.tracker_actions[name] = menu.addAction(name)
            action.setCheckable(True)
            action.toggled.connect(partial(self._toggle_tracker, name))
        for kind in _PLOT_KINDS:
            self.tabs.addTab(kind.capitalize())
        self.tabs.setDrawBase(False)
        self.tabs.setUsesScrollButtons(False)
        self.export_button.setToolTip("Save the precision and success plots as PNG, PDF or SVG")
        self.export_button.clicked.connect(lambda: self.export_requested.emit(partial(write_score_plots, self.lines)))
        self._layout, controls = QVBoxLayout(self), QHBoxLayout()
        self._layout.setContentsMargins(4, 0, 4, 0)
        self._layout.addLayout(controls)
        for widget in (self.tabs, compare_button, self.export_button):
            widget.setFocusPolicy(Qt.FocusPolicy.NoFocus)
            controls.addWidget(widget)
        controls.insertStretch(1)
        self._plot: ScorePlot | None = None
        self._plotted_state: object = None
        self._next_plot_time = 0.0
        self._session: Session | None = None
        self._truths: dict[int, Truth] = {}
        self._results: dict[str, _BoxesByTarget] = {}  # by the name of the compared tracker
        self._colors: dict[str, QColor] = {}

    def attach(self, session: Session, truths: dict[int, Truth]) -> None:
        self._session, self._truths, self._colors = session, truths, {}
        for action in self.tracker_actions.values():
            action.setChecked(False)
        if truths and self._plot is None:
            self._plot = ScorePlot()
            self._layout.addWidget(self._plot, 1)

    def marks(self, frame: int) -> list[Mark]:
        marks = []
        for target, truth in self._truths.items():
            if box := truth.box_at(frame):
                marks.append(Mark(box, "truth", QColor("white"), dashed=True))
            for name, results in self._results.items():
                if frame < len(boxes := results.get(target, [])) and np.isfinite(boxes[frame][0]):
                    marks.append(Mark(Box(*boxes[frame]), name, self._colors[name]))
        return marks

    def present(self, frame: int) -> None:
        if not (self._session and self._truths and self._plot is not None and self.isVisible()):
            return
        project, kind = self._session.project, _PLOT_KINDS[self.tabs.currentIndex()]
        target = self._session.selected if self._session.selected in self._truths else min(self._truths)
        compared = {name: results.get(target, [])[: frame + 1] for name, results in self._results.items()}
        truth, color = self._truths[target], target_colour(target, project.about(target))
        lengths = {name: len(boxes) for name, boxes in compared.items()}
        state = frame, kind, target, color, project.tracks.versions.get(target), lengths
        if state == self._plotted_state or time.monotonic() < self._next_plot_time:
            return
        entries = [(project.preset, color, *project.tracks.of(target, range(frame + 1))[:2])]
        entries += [
            (name, self._colors[name], np.arange(len(boxes)), np.array(boxes)) for name, boxes in compared.items()
        ]
        self._plotted_state, self._next_plot_time, self.lines = state, time.monotonic() + _PLOT_INTERVAL, []
        entries = [entry for entry in entries if len(entry[2])]
        last_common_frame = min(
            (frames[-1] for _, _, frames, _ in entries), default=-1
        )  # so that scores are comparable
        for name, color, frames, boxes in entries:
            if (scored_truth := truth.rows(truth.frames <= last_common_frame)).visible.any():
                self.lines.append(TrackerLine(name, color, compare(scored_truth, frames, boxes)))
        self.export_button.setEnabled(bool(self.lines))
        self._plot.show_lines(self.lines, kind, int(truth.frames[-1]))

    def _toggle_tracker(self, name: str, *_: object) -> None:
        session, truths = self._session, self._truths
        self._results.pop(name, None)
        if session is None or not self.tracker_actions[name].isChecked():
            return
        self._colors.setdefault(
            name, QColor.fromHsl(_COMPARISON_HUES[len(self._colors) % len(_COMPARISON_HUES)], 255, 175)
        )
        results = self._results[name] = {}

        def run_tracker() -> None:
            kernels_ready().wait()
            for target, truth in truths.items():
                visible = truth.rows(truth.visible)
                start, first_box = int(visible.frames[0]), Box(*visible.boxes[0].tolist())
                boxes = results[target] = [NO_BOX] * start
                for row, _ in contest(name, 0, session.source.read(range(start, truth.frames[-1] + 1)), first_box):
                    if session.closed or self._results.get(name) is not results:
                        return
                    boxes.append(row.box or NO_BOX)

        session.start(run_tracker, lambda _: session.changed.emit())
