"""Other inputs and outputs of tracking: images, the overlay video, and an hour of rows."""

from collections import deque
from pathlib import Path

import cv2
import numpy as np

import cotrack
from benchmarks.common import HOUR, PERIOD, Pan, Rows, box_options, command, seconds, transcode, write_hour


def measure(folder: Path) -> Rows:
    pan, images, count = Pan(1920, 1080), folder / "images", 5 * PERIOD
    images.mkdir()
    for number in range(count):
        if number < PERIOD:
            cv2.imwrite(str(images / f"{number}.jpg"), pan.frame(number))
        else:
            (images / f"{number}.jpg").hardlink_to(images / f"{number % PERIOD}.jpg")
    reading = seconds(lambda: deque((cv2.imread(str(file)) for file in images.iterdir()), 0))
    taken = seconds(lambda: cotrack.track(images, pan.boxes(1), fps=30), 2)
    yield (
        f"`cotrack.track` on {count} JPEGs of 1080p",
        f"{count / taken:.0f} frames/s",
        f"`imread`: {count / reading:.0f}",
    )

    clip = pan.write(folder / "clip.mp4", 5)
    taken, peak = command("track", clip, *box_options(pan.boxes(3)), "--render", folder / "boxes.mp4")
    floor = f"decoding and encoding: {count / seconds(lambda: transcode(clip)):.0f}"
    yield f"`--render` of {count} frames of 1080p, 3 targets", f"{count / taken:.0f} frames/s, {peak:.0f} MB", floor

    track = write_hour(folder / "track.csv", np.random.default_rng(0).uniform(50, 300, (HOUR, 4)))
    taken, peak = command("score", track, track)
    reading = 2 * seconds(lambda: np.loadtxt(track, delimiter=",", skiprows=1))
    floor = f"`loadtxt` of both: {reading:.1f} s"
    yield "`cotrack score` on an hour of rows", f"{taken:.1f} s, {peak:.0f} MB", floor
