"""The tool bar that calibrates a work. Every change is an edit, so it is saved and can be undone."""

from collections.abc import Callable
from functools import partial
from typing import Any

from qtpy.QtCore import QSignalBlocker, QSize, Qt
from qtpy.QtWidgets import QAction, QLabel, QMenu, QToolBar, QToolButton

from cotrack.project.calibration import Calibration, Figure
from cotrack_gui.common.theme import icon
from cotrack_gui.measuring import questions
from cotrack_gui.measuring.sketching import HINTS, Sketcher
from cotrack_gui.picture.painting import title_of
from cotrack_gui.sessions.replay import ReplaySession

_TOOLS = {
    "scale": ("Scale", "ruler"),
    "origin": ("Axes", "axis-arrow"),
    "plane": ("Plane", "perspective-less"),
    "zone": ("Zone", "vector-polygon"),
}


def menu_button(title: str, picture: str, fill: Callable[[QMenu], None]) -> QToolButton:
    """Its menu is filled afresh whenever it opens."""
    button = QToolButton()
    button.setText(title)
    button.setIcon(icon(picture))
    button.setToolButtonStyle(Qt.ToolButtonStyle.ToolButtonTextUnderIcon)
    button.setPopupMode(QToolButton.ToolButtonPopupMode.InstantPopup)
    button.setMenu(menu := QMenu(button))
    menu.aboutToShow.connect(menu.clear)
    menu.aboutToShow.connect(lambda: fill(menu))
    return button


def offer(menu: QMenu, text: str, act: Callable[[], object], checked: bool | None = None) -> QAction:
    action = menu.addAction(text.replace("&", "&&"))
    action.setCheckable(checked is not None)
    action.setChecked(bool(checked))
    action.triggered.connect(lambda: act())
    return action


class Tools(QToolBar):
    session: ReplaySession

    def __init__(self, sketcher: Sketcher) -> None:
        super().__init__()
        self._sketcher, self.tools, self.rate = sketcher, dict[str, QAction](), questions.NumberBox(0)
        self.setToolButtonStyle(Qt.ToolButtonStyle.ToolButtonTextUnderIcon)
        self.setIconSize(QSize(20, 20))
        for tool, (title, picture) in _TOOLS.items():
            action = self.tools[tool] = self.addAction(icon(picture), title)
            action.setCheckable(True)
            action.setToolTip(HINTS[tool])
            action.triggered.connect(partial(self._toggle_tool, tool))
        self.camera = menu_button("Camera", "video-stabilization", self._references)
        self.more = menu_button("More", "angle-acute", self._others)
        self.rate.setToolTip("The rate at which the video was really filmed, if it is in slow motion")
        self.rate.setFixedWidth(62)
        self.rate.setFocusPolicy(Qt.FocusPolicy.ClickFocus)
        for widget in (self.camera, self.more, self.rate, QLabel(" frames/s")):
            self.addWidget(widget)
        self.rate.valueChanged.connect(lambda rate: self._change(fps=rate or None))
        self.rate.editingFinished.connect(self.rate.clearFocus)
        sketcher.drawn.connect(self._drawn)
        sketcher.reshaped.connect(self._reshaped)

    @property
    def _own(self) -> Calibration:
        return self.session.project.calibration

    def refresh(self) -> None:
        for tool, action in self.tools.items():
            action.setChecked(tool == self._sketcher.tool)
        if not self.rate.hasFocus():
            with QSignalBlocker(self.rate):
                self.rate.setValue(self._own.fps or round(self.session.source.rate, 3))

    def _toggle_tool(self, tool: str, *_: object) -> None:
        self._sketcher.choose(tool if self.tools[tool].isChecked() else "")

    def _change(self, **changes: Any) -> None:
        self.session.edit(lambda editor: editor.calibrate(**changes))

    def _drawn(self, kind: str, figure: Figure) -> None:
        own, sides = self._own, ("From the first corner to the second", "From the second to the third")
        if kind == "origin":
            self._change(origin=figure, x_axis=0.0)
        elif kind == "zone" and (name := questions.ask_name(self, f"zone {len(own.zones) + 1}")) is not None:
            self._change(zones=(*own.zones, (name, figure)))
        elif kind == "scale" and (said := questions.ask_lengths(self, kind, {"Its length": own.length}, own.unit)):
            self._change(scale=figure, plane=None, length=said[0][0], unit=said[1])
        elif kind == "plane" and (
            said := questions.ask_lengths(self, kind, dict(zip(sides, own.sides, strict=True)), own.unit)
        ):
            self._change(plane=figure, scale=None, sides=tuple(said[0]), unit=said[1])

    def _reshaped(self, kind: str, name: str | None, figure: Figure) -> None:
        zones = tuple((dict(self._own.zones) | {name or "": figure}).items())
        self._change(**{"zones": zones} if name else {kind: figure})

    def _titles(self) -> dict[int, str]:
        return {id_: title_of(id_, self.session.project.about(id_)) for id_ in self.session.ids}

    def _references(self, menu: QMenu) -> None:
        own = self._own.among(self.session.ids)
        still = not own.references and not own.background
        offer(menu, "It stands still", partial(self._change, references=(), background=False), still)
        offer(
            menu,
            "It moves: follow the background",
            partial(self._change, references=(), background=True),
            own.background,
        )
        menu.addSeparator()
        for id_, title in self._titles().items():
            change = partial(self._change, references=tuple(sorted({*own.references} ^ {id_})), background=False)
            offer(menu, f"It moves, and target {title} stands still", change, id_ in own.references)

    def _others(self, menu: QMenu) -> None:
        own, titles = self._own, self._titles()

        def add(field: str, title: str, *roles: str) -> None:
            if (ids := questions.ask_targets(self, title, list(roles), titles)) and ids not in getattr(own, field):
                self._change(**{field: (*getattr(own, field), ids)})

        offer(menu, "Add an angle…", partial(add, "angles", "angle", "From", "At", "To")).setEnabled(len(titles) > 2)
        offer(menu, "Add a distance…", partial(add, "pairs", "distance", "From", "To")).setEnabled(len(titles) > 1)
        offer(menu, "y points down", partial(self._change, y_down=not own.y_down), own.y_down)
        menu.addSeparator()
        for kind in ("scale", "plane", "origin"):
            if getattr(own, kind):
                offer(menu, f"Remove the {_TOOLS[kind][0].lower()}", partial(self._change, **{kind: None}))
        for field, title in (("zones", "zone"), ("angles", "angle"), ("pairs", "distance")):
            for one in getattr(own, field):
                name = one[0] if field == "zones" else ", ".join(map(str, one))
                rest = tuple(other for other in getattr(own, field) if other != one)
                offer(menu, f"Remove the {title} “{name}”", partial(self._change, **{field: rest}))
