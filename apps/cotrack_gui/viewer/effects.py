"""Opens the effects dialog on the viewer's work."""

from cotrack_gui.effects.dialog import EffectsDialog
from cotrack_gui.viewer.window import Window


def show_effects(viewer: Window) -> None:
    session = viewer.replay
    session.player.pause()
    dialog = EffectsDialog(
        viewer,
        session.project.copy(),
        session.source,
        session.player.position,
        session.player.marked,
        viewer.files.path,
    )
    dialog.frame_requested.connect(session.player.seek)
    dialog.open()
