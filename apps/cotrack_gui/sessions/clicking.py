"""Clicks that make an outline. The model answers on a thread of its own."""

import threading

from cotrack.box import Box
from cotrack.outline import bounds, outline_of, outlined
from cotrack.video.frames import Picture
from cotrack_gui.sessions.session import Session

_ONE_AT_A_TIME = threading.Lock()


def outline_by_click(session: Session, picture: Picture, x: float, y: float, target: int | None) -> None:
    """Start a target on the object there, or add that piece to this one, or take it away."""
    old = session.promised.get(target or 0) or session.project.tracks.box(picture.number, target or 0)
    if target and not outline_of(old):
        session.said.emit("That target has no outline in this frame. Redo its stretch precisely first (R).")
        return

    def ask() -> Box:
        from cotrack.outlining.prompts import clicked  # PyTorch takes a while to load

        with _ONE_AT_A_TIME:
            outline = clicked(picture.image, x, y, outline_of(old))
        return outlined(bounds(outline), outline)

    def place(box: Box) -> None:
        session.said.emit("Shift+click adds a piece to the outline, or takes one away.")
        session.place(target, picture, box) if target else session.add_target(picture, box)
        session.changed.emit()

    session.said.emit("Outlining…")
    session.start(ask, place)
