"""Measuring motion: an hour of rows, and the passes that read the video."""

from collections import deque
from pathlib import Path

import numpy as np
from scipy.ndimage import gaussian_filter1d

import cotrack
from benchmarks.common import HOUR, PERIOD, Pan, Rows, command, seconds, write_hour
from cotrack.video.files import VideoFile


def measure(folder: Path) -> Rows:
    random = np.random.default_rng(0)
    path = 300 + gaussian_filter1d(random.normal(0, 300, (HOUR, 2)), 8, 0) + random.normal(0, 0.2, (HOUR, 2))
    track = write_hour(folder / "track.csv", np.c_[path, np.full((HOUR, 2), 30)])
    floor = f"`loadtxt`: {seconds(lambda: np.loadtxt(track, delimiter=',', skiprows=1)):.2f} s"
    yield "`cotrack.measure` on an hour of rows", f"{seconds(lambda: cotrack.measure(track), 2):.1f} s", floor
    for more in ((), ("--plot", folder / "motion.png")):
        taken, peak = command("measure", track, "--scale", "0,0,100,0,1", "--out", folder / "motion.csv", *more)
        yield "`cotrack measure` on it" + ", with `--plot`" * bool(more), f"{taken:.1f} s, {peak:.0f} MB", ""

    clip = (pan := Pan(1920, 1080)).write(folder / "clip.mp4", 2)
    tracks = cotrack.track(clip, pan.boxes(1))
    floor = f"decoding: {2 * PERIOD / seconds(lambda: deque(VideoFile(str(clip)).read(), 0)):.0f}"
    for name, work in (
        ("rotation", lambda: cotrack.measure(tracks, video=clip)),
        ("background", lambda: cotrack.measure(tracks, video=clip, rotation=False, reference="background")),
    ):
        yield f"Measuring the {name} in 1080p", f"{2 * PERIOD / seconds(work):.0f} frames/s", floor
