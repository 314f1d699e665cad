"""The viewer's widgets, joined to the session that they show."""

from typing import TYPE_CHECKING, Any

from qtpy.QtCore import QPoint, QPointF, QSignalBlocker, QSize, Qt, QTimer, Signal
from qtpy.QtGui import QColor
from qtpy.QtWidgets import (
    QDockWidget,
    QLabel,
    QMainWindow,
    QMessageBox,
    QSpinBox,
    QSplitter,
    QStackedWidget,
    QToolBar,
    QVBoxLayout,
    QWidget,
)

from cotrack.box import Box, checked_box
from cotrack.errors import InputError
from cotrack.outlining.loading import NOTICE, is_installed, sam, stored_weights
from cotrack.tracker.presets import PRESETS, settings_of
from cotrack.video.frames import Picture
from cotrack_gui.common.background import kernels_ready
from cotrack_gui.common.messages import tell
from cotrack_gui.panels.inspector import Inspector
from cotrack_gui.panels.scoreboard import Scoreboard
from cotrack_gui.panels.target_list import TargetList
from cotrack_gui.picture.canvas import Canvas
from cotrack_gui.picture.painting import Mark, get_absence_states, target_marks
from cotrack_gui.saving.files import Files
from cotrack_gui.sessions.clicking import outline_by_click
from cotrack_gui.sessions.live import LiveSession
from cotrack_gui.sessions.replay import ReplaySession
from cotrack_gui.sessions.session import Session
from cotrack_gui.timeline.crops import CropStrip
from cotrack_gui.timeline.timeline import Timeline, clock
from cotrack_gui.viewer.panel_sizer import PanelSizer
from cotrack_gui.viewer.start_screen import StartScreen

if TYPE_CHECKING:
    from cotrack_gui.measuring.panel import Measuring

_MOUSE = """Drag: follow a new target (with Ctrl, even inside another box).
Drag a box, or the selected one's edge: correct it. The track is redone until it meets the old one.
Shift+drag: draw the selected target's box afresh.
With the preset "precise", click an object: outline it. Shift+click: add a piece, or take it away.
Click a box: select it. Right-click: its menu.
Wheel: zoom. Right or middle drag: pan."""


class Workspace(QMainWindow):
    refreshed, menu_wanted = Signal(), Signal(QPoint)
    files: Files

    def __init__(self, preset: str) -> None:
        super().__init__()
        self.preset = preset
        self.session: Session | None = None
        self.canvas, self.timeline, self.crops, self.targets = Canvas(), Timeline(), CropStrip(), TargetList()
        self.inspector, self.scoreboard = Inspector(), Scoreboard()
        self.docks = (
            self._dock("Inside the tracker", self.inspector),
            self._dock("Benchmark", self.scoreboard),
            self._dock("Targets", self.targets),
            self._dock("Measure motion", QWidget()),
        )
        self.measuring: Measuring | None = None
        self.frame_box, self._position, self._pointer, self._activity = QSpinBox(), QLabel(), QLabel(), QLabel()
        self.start_screen, self._pages = StartScreen(), QStackedWidget()
        self._under, self.tools = QWidget(), self.addToolBar("Tools")
        self._splitter = QSplitter(Qt.Orientation.Vertical)
        self._sizer = PanelSizer(self, self._splitter, self.docks[2], self.targets)
        self._lay_out(self.tools)

        self.canvas.held.connect(lambda held: self.session.hold(held) if self.session else None)
        self.canvas.drawn.connect(
            lambda picture, box, again: self._place(
                self.session.selected if again and self.session else None, picture, box
            )
        )
        self.canvas.edited.connect(self._place)
        self.canvas.clicked.connect(self._select)
        self.canvas.poked.connect(self._poke)
        self.canvas.pointed.connect(
            lambda at: self._pointer.setText("" if at is None else f"x {at.x():.1f}  y {at.y():.1f}")
        )
        for sought in (self.timeline.sought, self.crops.sought, self.frame_box.valueChanged):
            sought.connect(lambda frame: self.session.player.seek(frame) if self.session else None)
        for chosen in (self.timeline.chosen, self.targets.chosen):
            chosen.connect(self._select)
        for wanted in (self.canvas.menu_wanted, self.timeline.menu_wanted, self.targets.menu_wanted):
            wanted.connect(self.menu_wanted)
        self.scoreboard.export_requested.connect(lambda write: self.files.write_as("Plots", "-scores.png", write))
        self.frame_box.editingFinished.connect(self.canvas.setFocus)
        self.targets.described.connect(self._describe)
        self.docks[0].visibilityChanged.connect(self._inspect)
        self.docks[3].visibilityChanged.connect(self._measure)
        pulse = QTimer(self)
        pulse.timeout.connect(self._tick)
        pulse.start(100)
        kernels_ready()

    @property
    def replay(self) -> ReplaySession:
        assert isinstance(self.session, ReplaySession)
        return self.session

    def say(self, text: str) -> None:
        self.statusBar().showMessage(text, 8000)

    def explain(self) -> None:
        QMessageBox.information(self, "cotrack", _MOUSE)

    def set_preset(self, preset: str) -> None:
        try:
            if settings_of(preset).taught and self.session:
                self.prepare_model()
        except InputError as error:
            tell(self, f"{error}.")
            return
        self.preset = preset
        if self.session and preset != self.session.project.preset:
            self.session.set_preset(preset)

    def prepare_model(self) -> None:
        """Load it now, so that the first click need not wait, and say so if it must be downloaded."""
        assert self.session
        session = self.session

        def load() -> None:
            if not stored_weights():
                session.later(lambda: self.statusBar().showMessage(NOTICE))
            sam()

        if is_installed():
            session.start(load)

    def select_next(self) -> None:
        if self.session and (ids := self.session.ids):
            self._select(next((target for target in ids if target > (self.session.selected or 0)), ids[0]))

    def delete_selected(self) -> None:
        if self.session and self.session.selected:
            self.session.delete(self.session.selected)
            self.session.selected = None

    def type_in(self, column: int) -> None:
        if self.session and self.session.selected:
            self.docks[2].show()
            self.targets.type_in(self.session.selected, column)

    def toggle(self, field: str) -> None:
        if self.session and (target := self.session.selected):
            self._describe(target, {field: not getattr(self.session.project.about(target), field)})

    def ask_frame(self) -> None:
        self.frame_box.setFocus()
        self.frame_box.selectAll()

    def stop(self) -> None:
        if self.measuring and self.measuring.sketcher.tool:
            self.measuring.sketcher.choose("")
            return
        self.files.cancelled.set()
        self.replay.track(False)

    def refresh(self) -> None:
        if (session := self.session) and (shown := session.shown):
            number, seconds, _ = shown.picture
            marks = [*self.scoreboard.marks(number), *target_marks(session, number)]
            if insight := shown.insight:
                pose, layout = insight.pose, insight.layout
                window = pose._replace(
                    w=pose.w * layout.side / layout.target_w, h=pose.h * layout.side / layout.target_h, angle=0.0
                )
                marks.insert(0, Mark(window.box, "search window", QColor(0, 255, 255), dashed=True, angle=pose.angle))
            self.canvas.badge = f"{session.rate:.0f} frames/s" if session.rate else ""
            self.canvas.hint = "" if marks or session.project.tracks.ids else "Drag a box around anything to follow it"
            if self.measuring and self.measuring.isVisible():
                self.measuring.refresh()
                self.canvas.hint = self.measuring.hint or self.canvas.hint
            self.canvas.present(shown.picture, marks)
            self.inspector.present(shown.insight)
            self.scoreboard.present(number)
            self.targets.present(
                {id_: session.project.about(id_) for id_ in session.ids},
                session.selected,
                get_absence_states(session.project, number),
            )
            place = (
                f"  {clock(seconds, 2)}" + f" (assuming {session.source.rate:g} frames/s)" * session.source.rate_assumed
            )
            self.timeline.present(session)
            self._sizer.fit_lane_area(0 if session.source.live else self.crops.height())
            self._sizer.fit_side_panels([dock for dock in self.docks if dock is not self.docks[2] and dock.isVisible()])
            if isinstance(session, LiveSession):
                place = self._present_live_state(session)
            elif isinstance(session, ReplaySession):
                self._present_time(session)
                place += f"   Speed {session.player.speed:g}x" * (session.player.speed != 1)
            self._position.setText(place)
        self.refreshed.emit()

    def _present_live_state(self, session: LiveSession) -> str:
        """Return the text for the tool bar."""
        if not session.player.playing:
            self.canvas.badge = "Paused"
            self.canvas.hint = "Tracking continues. Left and Right step; Space returns to the live picture."
        state = "Ended" if session.ended else "Live" if session.player.playing else f"{session.player.delay:.1f} s ago"
        return f"  {state}" + (f"    Recording {clock(recording.duration)}" if (recording := session.recording) else "")

    def _present_time(self, session: ReplaySession) -> None:
        player = session.player
        self.crops.present(session, self.timeline.shown, self.timeline.span)
        if not self.frame_box.hasFocus():
            with QSignalBlocker(self.frame_box):
                self.frame_box.setRange(player.frames.start, player.frames.stop - 1)
                self.frame_box.setValue(player.position)

    def _lay_out(self, tools: QToolBar) -> None:
        tools.setMovable(False)
        tools.setIconSize(QSize(22, 22))
        self.frame_box.setKeyboardTracking(False)
        self.frame_box.setFocusPolicy(Qt.FocusPolicy.ClickFocus)
        self.frame_box.setButtonSymbols(QSpinBox.ButtonSymbols.NoButtons)
        self.frame_box.setToolTip("Go to frame (Ctrl+G)")
        self.frame_box.setMinimumWidth(64)
        self.frame_actions = [tools.addWidget(QLabel("Frame ")), tools.addWidget(self.frame_box)]
        tools.addWidget(self._position)
        tools.hide()
        for label in (self._activity, self._pointer):
            label.setTextFormat(Qt.TextFormat.PlainText)
            self.statusBar().addPermanentWidget(label)
        self._pointer.setMinimumWidth(130)
        layout, splitter = QVBoxLayout(self._under), self._splitter
        layout.setContentsMargins(0, 0, 0, 0)
        layout.setSpacing(0)
        layout.addWidget(self.crops)
        layout.addWidget(self.timeline)
        splitter.addWidget(self.canvas)
        splitter.addWidget(self._under)
        splitter.setStretchFactor(0, 1)
        splitter.setChildrenCollapsible(False)
        self._pages.addWidget(self.start_screen)
        self._pages.addWidget(splitter)
        self.setCentralWidget(self._pages)
        self.splitDockWidget(self.docks[2], self.docks[0], Qt.Orientation.Vertical)
        self.tabifyDockWidget(self.docks[0], self.docks[1])
        self.docks[3].toggleViewAction().setEnabled(False)
        self.setContextMenuPolicy(Qt.ContextMenuPolicy.NoContextMenu)
        room = self.screen().availableGeometry()
        self.resize(min(round(0.94 * room.width()), 1700), min(room.height() - 70, 1050))  # the title bar is outside

    def _describe(self, target: int, changes: dict[str, Any]) -> None:
        assert self.session
        self.session.label = changes.get("label", self.session.label)
        self.session.describe(target, changes)

    def _tick(self) -> None:
        if session := self.session:
            measuring = self.measuring.meter.activity if self.measuring else ""
            self._activity.setText(self.files.activity or session.activity or measuring)
            self.setWindowModified(session.unsaved)
            if not session.rate or not session.player.playing:
                self.refresh()

    def _measure(self, wanted: bool) -> None:
        if wanted and not self.measuring:
            from cotrack_gui.measuring.panel import Measuring  # its libraries take a while to load

            self.measuring = Measuring(self.canvas)
            self.measuring.attach(self.replay, self.files)
            self.docks[3].setWidget(self.measuring)

    def _dock(self, title: str, widget: QWidget) -> QDockWidget:
        dock = QDockWidget(title, self)
        dock.setWidget(widget)
        self.addDockWidget(Qt.DockWidgetArea.RightDockWidgetArea, dock)
        dock.hide()
        return dock

    def _place(self, target: int | None, picture: Picture, box: Box) -> None:
        assert self.session
        try:
            box = checked_box(box, *self.session.source.size)
        except InputError as error:
            self.say(f"That {error}.")
            return
        if target:
            self.session.selected = target
            self.session.place(target, picture, box)
        else:
            self.session.add_target(picture, box)
        self.refresh()

    def _poke(self, picture: Picture, place: QPointF, again: bool) -> None:
        assert self.session
        target = self.session.selected if again else None
        if (target or PRESETS[self.session.project.preset].taught) and Box(0, 0, *self.session.source.size).inside(
            Box(place.x(), place.y(), 1, 1)
        ):
            outline_by_click(self.session, picture, place.x(), place.y(), target)
        else:
            self._select(None)

    def _select(self, target: int | None) -> None:
        assert self.session
        self.session.selected = target
        if target is None:
            self.say("To follow something, drag a box around it.")
        self._inspect(self.docks[0].isVisible())
        self.refresh()

    def _inspect(self, wanted: bool) -> None:
        if self.session:
            self.session.inspecting = wanted
        if isinstance(self.session, ReplaySession):
            self.session.player.seek(self.session.player.position)
