"""cotrack behind the TraX protocol, by which the VOT toolkit drives a tracker."""

import shlex
import subprocess
import sys
from pathlib import Path
from typing import Any

from cotrack.box import Box
from cotrack.errors import MissingExtra
from cotrack.multi.tracker import MultiTracker
from cotrack.tracker.warm_up import warm_up
from cotrack.video.images import read_image

PATIENCE = 600  # seconds that the toolkit is to wait, in case the kernels have to be compiled again


def _trax() -> Any:
    try:
        import trax
    except ImportError as error:
        raise MissingExtra("cotrack vot", "vot", error) from None
    return trax


def registry_entry(preset: str) -> str:
    """For `trackers.ini`. The kernels are compiled first, so that the toolkit need not wait for them."""
    _trax()
    warm_up(preset)
    name = "cotrack" if preset == "default" else f"cotrack_{preset.replace('-', '_')}"
    arguments = [sys.executable, "-m", "cotrack_cli", "vot", "--preset", preset]
    # The toolkit passes the command to CreateProcess on Windows, and splits it with shlex elsewhere.
    command = subprocess.list2cmdline(arguments) if sys.platform == "win32" else shlex.join(arguments)
    command = command.replace("%", "%%")  # ConfigParser interpolation
    return f"[{name}]\nlabel = {name}\nprotocol = trax\ncommand = {command}\ntimeout = {PATIENCE}\n"


def serve(preset: str) -> None:
    """A lost target keeps its last box, with a confidence below 0.25."""
    trax = _trax()
    warm_up(preset)
    tracker, formats = MultiTracker(preset, history=0, cores=1), ([trax.Region.RECTANGLE], [trax.Image.PATH])
    with trax.Server(*formats, tracker_name="cotrack", multiobject=True) as server:
        while (request := server.wait()).type != trax.TraxStatus.QUIT:
            frame = read_image(Path(request.image["color"].path()))
            if first := request.type == trax.TraxStatus.INITIALIZE:
                tracker = MultiTracker(preset, history=0, cores=1)
            tracker.update(frame)
            for region, _ in request.objects or ():
                x, y, w, h = region.bounds()
                tracker.add(frame, Box(x, y, max(w, 1), max(h, 1)))
            results = tracker.results.values()
            server.status(
                [(trax.Rectangle.create(*one.box), {} if first else {"confidence": one.confidence}) for one in results]
            )
