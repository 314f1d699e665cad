"""Loading or compiling a preset's kernels ahead of time."""

import subprocess
import sys

import numpy as np

from cotrack.box import Box, Pose
from cotrack.company import Company
from cotrack.tracker.moment import Moment
from cotrack.tracker.presets import settings_of
from cotrack.tracker.target import Target


def warm_up(preset: str = "default") -> None:
    """Run every kernel of a preset once, so that no later frame waits for one.

    The first call on a machine compiles them and keeps them on disk, where they serve even a read-only install.
    """
    frame, box = np.random.default_rng(0).integers(0, 64, (96, 96, 3), np.uint8), Box(36.0, 36.0, 24.0, 24.0)
    frame[36:60, 36:60] += 160
    target, pose = Target(settings_of(preset), Moment(frame), box, 0), Pose.of(box)
    for gap in (90, 90, 90, 30, 30, 30):  # a look-alike, far off and then near
        target.commit(
            target.vet(target.survey(Moment(frame), Company(np.array([pose.at(pose.x + gap, pose.y)]), pose)))
        )
    target.update(Moment(frame * np.uint8(0)))


def compile_elsewhere() -> None:
    """Fill the disk cache from another process. Compiling holds the GIL, which would freeze a window."""
    subprocess.run([sys.executable, "-P", "-m", __name__], check=False, capture_output=True)
    warm_up()


if __name__ == "__main__":
    warm_up()
