"""Follow anything in a video from one box, on one CPU core, with nothing to download."""

from importlib import import_module
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from cotrack.box import Box
    from cotrack.evaluation.runner import evaluate
    from cotrack.evaluation.scoring import score
    from cotrack.measuring.job import measure
    from cotrack.multi.tracker import MultiTracker
    from cotrack.project.following import follow
    from cotrack.project.job import track
    from cotrack.project.render_job import render
    from cotrack.project.workbench import Workbench
    from cotrack.tracker.opencv import OpenCVTracker
    from cotrack.tracker.presets import PRESETS
    from cotrack.tracker.result import Result
    from cotrack.tracker.tracker import Tracker
    from cotrack.tracker.warm_up import warm_up
    from cotrack.tracks import Tracks

__version__ = "0.2.0"
__all__ = [
    "PRESETS",
    "Box",
    "MultiTracker",
    "OpenCVTracker",
    "Result",
    "Tracker",
    "Tracks",
    "Workbench",
    "evaluate",
    "follow",
    "measure",
    "render",
    "score",
    "track",
    "warm_up",
]

# Loaded at first use, so that `cotrack --help` does not wait for Numba.
_HOMES = {
    "Box": "box",
    "MultiTracker": "multi.tracker",
    "OpenCVTracker": "tracker.opencv",
    "PRESETS": "tracker.presets",
    "Result": "tracker.result",
    "Tracker": "tracker.tracker",
    "Tracks": "tracks",
    "Workbench": "project.workbench",
    "evaluate": "evaluation.runner",
    "follow": "project.following",
    "measure": "measuring.job",
    "render": "project.render_job",
    "score": "evaluation.scoring",
    "track": "project.job",
    "warm_up": "tracker.warm_up",
}


def __getattr__(name: str) -> object:
    if name not in _HOMES:
        raise AttributeError(f"module 'cotrack' has no attribute {name!r}")
    return getattr(import_module(f"cotrack.{_HOMES[name]}"), name)
