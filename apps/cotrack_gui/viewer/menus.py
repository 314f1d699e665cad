"""The viewer's menus and tool bar: each command, its shortcut, and when it applies."""

from collections.abc import Callable
from functools import partial

from qtpy.QtCore import Qt
from qtpy.QtGui import QKeySequence
from qtpy.QtWidgets import QAction, QActionGroup, QMenu, QToolButton

from cotrack.project.exports import EXPORT_FORMATS
from cotrack.project.passes import has_pending_work
from cotrack.tracker.presets import PRESETS
from cotrack_gui.common.theme import ERROR, icon
from cotrack_gui.panels.target_list import LABEL, NAME
from cotrack_gui.sessions.live import LiveSession
from cotrack_gui.sessions.player import Player
from cotrack_gui.sessions.replay import ReplaySession
from cotrack_gui.sessions.session import Session
from cotrack_gui.viewer.edits import Edits
from cotrack_gui.viewer.effects import show_effects
from cotrack_gui.viewer.window import Window

SPEEDS = (0.1, 0.25, 0.5, 1.0, 2.0, 4.0, 8.0)
_OWN_PRESETS = "default", "fast", "precise"
_REPLAY_TOOLS = (
    ("Open video or saved work", "Save"),
    ("Undo", "Redo"),
    ("Previous frame", "Play", "Next frame", "Next doubtful frame"),
    ("Set in point", "Set out point", "Mark as checked"),
    ("Correct this frame only", "Mark as occluded, or visible", "Mark as gone from here"),
    ("Stop", "Measure motion"),
)
_LIVE_TOOLS = (
    ("Open camera or stream", "Save"),
    ("Undo", "Redo"),
    ("Previous frame", "Play", "Next frame"),
    ("Mirror", "Record"),
)
_LABELLED_TOOLS = "Mirror", "Record", "Measure motion"
Condition = Callable[[], object]


class Menus:
    """`actions` holds each action by its plain name. The `target` menu is also the context menu."""

    def __init__(self, viewer: Window) -> None:
        self._viewer = viewer
        self.actions: dict[str, QAction] = {}
        self._conditions: dict[QAction, Condition] = {}
        self._file()
        self._edit()
        self.target = self._target()
        self._tracker()
        self._play()
        self._view()
        self._tool_groups: tuple[tuple[str, ...], ...] = ()
        viewer.refreshed.connect(self.refresh)
        viewer.menu_wanted.connect(lambda position: self.target.popup(position))
        self.refresh()

    def refresh(self) -> None:
        session = self._viewer.session
        for action, applies in self._conditions.items():
            action.setEnabled(bool(applies()))
        replay = session if isinstance(session, ReplaySession) else None
        self._fill_tool_bar(_REPLAY_TOOLS if replay else _LIVE_TOOLS)
        if (playing := bool(session and session.player.playing)) != self.actions["Play"].data():
            self.actions["Play"].setData(playing)
            self.actions["Play"].setIcon(icon("pause" if playing else "play"))
        self.actions["Correct this frame only"].setChecked(bool(replay and replay.alone))
        record, recording = self.actions["Record"], isinstance(session, LiveSession) and session.recording is not None
        record.setChecked(recording)
        if recording != record.data():
            record.setData(recording)
            record.setIcon(icon("stop" if recording else "record", ERROR.name()))
            record.setIconText("Stop recording" if recording else "Record")
        self.actions["Mirror"].setChecked(self._viewer.canvas.mirrored)
        self.actions[session.project.preset if session else self._viewer.preset].setChecked(True)

    def _fill_tool_bar(self, groups: tuple[tuple[str, ...], ...]) -> None:
        if groups == self._tool_groups:
            return
        self._tool_groups, tool_bar, first_widget = groups, self._viewer.tools, self._viewer.frame_actions[0]
        for action in tool_bar.actions()[: tool_bar.actions().index(first_widget)]:
            tool_bar.removeAction(action)
        for group in groups:
            tool_bar.insertActions(first_widget, [self.actions[name] for name in group])
            tool_bar.insertSeparator(first_widget)
        for name in _LABELLED_TOOLS:
            if isinstance(button := tool_bar.widgetForAction(self.actions[name]), QToolButton):
                button.setToolButtonStyle(Qt.ToolButtonStyle.ToolButtonTextBesideIcon)

    def _get_session(self) -> Session:
        assert self._viewer.session
        return self._viewer.session

    def _menu(self, title: str) -> QMenu:
        return self._viewer.menuBar().addMenu(title)

    def _adder(self, menu: QMenu, usual: Condition) -> Callable[..., QAction]:
        def add(
            text: str, keys: str, picture: str, act: Callable[[], object], also: Condition = lambda: True
        ) -> QAction:
            action = self.actions[text.replace("&", "").rstrip("…")] = QAction(text, menu)
            action.setShortcuts([QKeySequence(key) for key in keys.split()])
            action.setToolTip(f"{action.iconText()} ({keys.split()[0]})" if keys else "")
            if picture:
                action.setIcon(icon(picture))
            action.triggered.connect(lambda: act())
            action.triggered.connect(self._viewer.refresh)
            menu.addAction(action)
            self._conditions[action] = lambda: usual() and also()
            return action

        return add

    def _recorded(self) -> bool:
        return isinstance(self._viewer.session, ReplaySession)

    def _has_recorded_tracks(self) -> bool:
        return self._recorded() and bool(self._viewer.replay.project.tracks)

    def _edits(self) -> Edits:
        return Edits(self._viewer.replay)

    def _file(self) -> None:
        viewer, menu = self._viewer, self._menu("&File")
        add = self._adder(menu, lambda: True)
        add("&Open video or saved work…", "Ctrl+O", "folder-open-outline", viewer.choose_file)
        add("Open &folder or sequence…", "Ctrl+Shift+O", "", viewer.choose_folder)
        add("Open &camera or stream…", "Ctrl+K", "webcam", viewer.choose_camera)
        add("Open the sa&mple", "", "ladybug", viewer.open_sample)
        menu.addSeparator()
        add("&Save", "Ctrl+S", "content-save-outline", lambda: viewer.files.save(), lambda: viewer.session)
        add("Save &as…", "Ctrl+Shift+S", "", lambda: viewer.files.save(ask=True), self._recorded)
        add("&Import tracks…", "Ctrl+Shift+I", "import", lambda: viewer.files.load(), self._recorded)
        export = self._adder(
            menu.addMenu(icon("export"), "&Export"), lambda: viewer.session and viewer.session.project.tracks
        )
        for kind, export_format in EXPORT_FORMATS.items():
            needs = [self._recorded] * (kind == "video" or export_format.is_data_set)
            export(
                f"{export_format.title}…",
                "Ctrl+E" * (kind == "csv"),
                "",
                partial(lambda own: viewer.files.export(own), kind),
                *needs,
            )
        add("Blur, follow or &label…", "Ctrl+Shift+E", "blur", lambda: show_effects(viewer), self._has_recorded_tracks)

        def live() -> bool:
            return isinstance(viewer.session, LiveSession) and not viewer.session.ended

        record = add("&Record", "Ctrl+R", "", lambda: viewer.files.record(), live)
        record.setCheckable(True)
        menu.addSeparator()
        add("&Quit", "Ctrl+Q", "", viewer.close)

    def _edit(self) -> None:
        viewer, menu = self._viewer, self._menu("&Edit")
        add = self._adder(menu, self._recorded)

        def switch() -> None:
            viewer.replay.alone = not viewer.replay.alone

        session, add_edit = self._get_session, self._adder(menu, lambda: viewer.session and viewer.session.editable)
        add_edit("&Undo", "Ctrl+Z", "undo", lambda: session().undo(), lambda: session().undoable)
        add_edit("&Redo", "Ctrl+Shift+Z Ctrl+Y", "redo", lambda: session().redo(), lambda: session().redoable)
        menu.addSeparator()
        add("Correct this &frame only", "F", "numeric-1-box-outline", switch).setCheckable(True)
        self._adder(menu, lambda: viewer.targets.abouts)("Select &next target", "N", "", viewer.select_next)

    def _target(self) -> QMenu:
        viewer, menu, edits = self._viewer, self._menu("T&arget"), self._edits

        def chosen() -> bool:
            return bool(viewer.session and viewer.session.selected in viewer.targets.abouts)

        add, edit = self._adder(menu, chosen), self._adder(menu, lambda: chosen() and self._recorded())
        add("&Name…", "F2", "rename-box", partial(viewer.type_in, NAME))
        add("C&lass…", "L", "tag-outline", partial(viewer.type_in, LABEL))
        add("&Hide or show", "H", "eye-off-outline", partial(viewer.toggle, "hidden"))
        add("L&ock or unlock", "Shift+L", "lock-outline", partial(viewer.toggle, "locked"))
        menu.addSeparator()
        check = edit("Mark as &checked", "C", "check-bold", lambda: edits().check())
        check.setToolTip("Mark as checked (C): between the in and out points, or else up to this frame")
        edit("&Uncheck", "Shift+C", "", lambda: edits().uncheck(), lambda: edits().checked)
        edit("&Interpolate between keyframes", "P", "vector-line", lambda: edits().interpolate())
        edit("&Redo this stretch precisely", "R", "shape-polygon-plus", lambda: edits().refine()).triggered.connect(
            lambda: viewer.prepare_model()
        )
        edit("Remove this &keyframe", "K", "", lambda: edits().remove_keyframe(), lambda: edits().keyframe)
        edit("Mark as occlu&ded, or visible", "Q", "flip-to-back", lambda: edits().toggle_occluded())
        edit("Mark as &gone from here", "G", "exit-run", lambda: edits().mark_gone())
        menu.addSeparator()
        edit("&Split from here", "S", "content-cut", lambda: edits().split())
        for title, picture, act in (
            ("S&wap from here with", "swap-horizontal", Edits.swap),
            ("&Merge with", "call-merge", Edits.merge),
        ):
            others = menu.addMenu(icon(picture), title)
            self.actions[title.replace("&", "")] = others.menuAction()
            self._conditions[others.menuAction()] = lambda: (
                chosen() and self._recorded() and len(viewer.targets.abouts) > 1
            )
            others.aboutToShow.connect(partial(self._offer_others, others, act))
        menu.addSeparator()
        add("&Delete target", "Del Backspace", "delete-outline", viewer.delete_selected)
        return menu

    def _offer_others(self, menu: QMenu, act: Callable[[Edits, int], None]) -> None:
        menu.clear()
        for other, title in (edits := self._edits()).others():
            menu.addAction(title.replace("&", "&&")).triggered.connect(partial(lambda id_, *_: act(edits, id_), other))

    def _tracker(self) -> None:
        viewer, menu = self._viewer, self._menu("&Tracker")
        add = self._adder(menu, self._recorded)
        add(
            "Go on &tracking",
            "T",
            "target",
            lambda: viewer.replay.track(),
            lambda: viewer.replay.idle and has_pending_work(viewer.replay.project, viewer.replay.tracking_limit),
        )
        add(
            "&Stop",
            "Esc",
            "close-octagon-outline",
            viewer.stop,
            lambda: (
                viewer.replay.progress is not None
                or viewer.files.activity
                or (viewer.measuring and viewer.measuring.hint)
            ),
        )
        menu.addSeparator()
        group, papers = QActionGroup(menu), QMenu("The &paper's presets", menu)
        for preset in PRESETS:
            choose = self._adder(menu if preset in _OWN_PRESETS else papers, lambda: True)
            group.addAction(choose(preset, "", "", partial(viewer.set_preset, preset))).setCheckable(True)
        menu.addMenu(papers)

    def _play(self) -> None:
        viewer, menu = self._viewer, self._menu("&Play")
        add = self._adder(menu, self._recorded)

        def player() -> Player:
            return viewer.replay.player

        def change_speed(steps: int) -> None:
            player().speed = SPEEDS[min(max(SPEEDS.index(player().speed) + steps, 0), len(SPEEDS) - 1)]

        def set_point(start: bool) -> None:
            viewer.replay.set_marked_frames(player().compute_marked_frames(start))

        def toggle_playback() -> None:
            (session().player.pause if session().player.playing else session().player.play)()

        session, add_move = self._get_session, self._adder(menu, lambda: viewer.session and viewer.session.shown)
        add_move("&Play", "Space", "play", toggle_playback).setToolTip("Play or pause (Space)")
        add_move("&Next frame", "Right", "chevron-right", lambda: session().player.step(1))
        add_move("P&revious frame", "Left", "chevron-left", lambda: session().player.step(-1))
        add_move("Ten frames on", "Shift+Right", "", lambda: session().player.step(10))
        add_move("Ten frames back", "Shift+Left", "", lambda: session().player.step(-10))
        add_move("First frame", "Home", "page-first", lambda: session().player.seek(0))
        add_move("Last frame", "End", "page-last", lambda: session().player.seek(session().player.frames.stop))
        add("&Go to frame…", "Ctrl+G", "", viewer.ask_frame)
        add("Next &doubtful frame", "D", "alert-outline", lambda: self._edits().jump_to_doubt())
        menu.addSeparator()
        add("Set &in point", "I", "ray-start", partial(set_point, True))
        add("Set &out point", "O", "ray-end", partial(set_point, False))
        add("&Clear in and out points", "X", "", lambda: viewer.replay.set_marked_frames(None), lambda: player().marked)
        menu.addSeparator()
        add("&Faster", "]", "", partial(change_speed, 1))
        add("&Slower", "[", "", partial(change_speed, -1))

    def _view(self) -> None:
        viewer, menu = self._viewer, self._menu("&View")
        add = self._adder(menu, lambda: True)
        add("Zoom &in", "Ctrl++ Ctrl+=", "magnify-plus-outline", partial(viewer.canvas.zoom, 1.5))
        add("Zoom &out", "Ctrl+-", "magnify-minus-outline", partial(viewer.canvas.zoom, 1 / 1.5))
        add("&Fit to window", "Ctrl+0", "fit-to-screen-outline", viewer.canvas.fit)

        def toggle_mirror() -> None:
            viewer.canvas.mirrored = not viewer.canvas.mirrored

        add("&Mirror", "Ctrl+M", "flip-horizontal", toggle_mirror, lambda: viewer.session).setCheckable(True)
        menu.addSeparator()
        for dock, key in zip(viewer.docks, ("Ctrl+I", "B", "Ctrl+T", "M"), strict=True):
            action = self.actions[dock.windowTitle()] = dock.toggleViewAction()
            action.setShortcut(key)
            action.triggered.connect(dock.raise_)
            menu.addAction(action)
        self.actions["Measure motion"].setIcon(icon("chart-bell-curve"))
        self._adder(self._menu("&Help"), lambda: True)("Using the &mouse", "F1", "", viewer.explain)
