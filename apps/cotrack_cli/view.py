"""`cotrack view`, and what any command needs before it opens a window."""

import importlib
import os
import sys
from types import ModuleType

import click

from cotrack.errors import InputError, MissingExtra
from cotrack_cli.terminal import PRESET, fps_option, size_option


def has_display() -> bool:
    return sys.platform != "linux" or bool(os.environ.get("DISPLAY") or os.environ.get("WAYLAND_DISPLAY"))


def load_windows(feature: str) -> ModuleType:
    """`cotrack_gui.app`, or an error that says what it lacks."""
    try:
        importlib.import_module("qtpy.QtWidgets")
    except ImportError as error:
        raise MissingExtra(feature, "gui", error) from None
    if not has_display() and not os.environ.get("QT_QPA_PLATFORM"):
        raise InputError(f"{feature} needs a display, and DISPLAY is not set. `cotrack track` works without one")
    return importlib.import_module("cotrack_gui.app")


@click.command()
@click.argument("source", required=False)
@click.option("--preset", type=PRESET, metavar="NAME", default="default", help="The tracker to start with.")
@size_option
@fps_option
def view(source: str | None, preset: str, size: tuple[int, int] | None, fps: float | None) -> None:
    """Open a window on a camera, stream, video, image folder, benchmark sequence or saved work, or to choose one."""
    load_windows("the viewer").show_viewer(source, preset, size, fps)
