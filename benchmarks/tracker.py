"""`Tracker.update`, by frame size and while searching."""

import tracemalloc
from functools import partial
from pathlib import Path

import cv2
import numpy as np

from benchmarks.common import PERIOD, Pan, Rows, seconds
from cotrack.evaluation.contestants import Contestant, available
from cotrack.tracker.tracker import Tracker
from cotrack.tracker.warm_up import warm_up


def _milliseconds(name: str, pan: Pan, count: int, after: Pan | None = None) -> np.ndarray:
    """With `after`, the scene changes to it, and the target is gone."""
    tracker = Contestant(name, 0, pan.frame(0), pan.boxes(1)[0])
    frames = ((after if after and number > 30 else pan).frame(number) for number in range(1, count))
    return np.array([seconds(partial(tracker.update, frame)) * 1000 for frame in frames])


def measure(_: Path) -> Rows:
    cv2.setNumThreads(1)
    warm_up()
    peer = "csrt" if "csrt" in available() else "mil"
    for size in ((160, 120), (1920, 1080), (3840, 2160)):
        pan = Pan(*size)
        times = ", ".join(f"{name} {_milliseconds(name, pan, PERIOD).mean():.2f}" for name in ("default", "fast"))
        yield "`update` at {}x{}".format(*size), f"{times} ms", f"{peer} {_milliseconds(peer, pan, 12).mean():.0f} ms"
    slowest = np.percentile(_milliseconds("default", Pan(1920, 1080), 500, Pan(1920, 1080, seed=1)), 99)
    yield "Slowest 1% of frames while searching 1080p", f"{slowest:.1f} ms", ""
    pan = Pan(320, 240)
    frames, large, tracker = [pan.frame(number) for number in range(PERIOD)], Pan(1920, 1080), Tracker(history=0)
    frame, held = large.frame(0), []
    tracemalloc.start()
    tracker.init(frame, large.boxes(1)[0])
    for number in range(100):
        frame[:] = frame if number < 60 else 0
        tracker.update(frame)
    yield (
        "Peak memory of one tracker at 1080p, without its history",
        f"{tracemalloc.get_traced_memory()[1] / 1e6:.1f} MB",
        "",
    )
    tracker.init(frames[0], pan.boxes(1)[0])
    for number in range(1, 10_001):
        tracker.update(frames[number % PERIOD])
        held += [tracemalloc.get_traced_memory()[0] / 1e6] if number in (500, 10_000) else []
    tracemalloc.stop()
    yield "Memory held after 500 and 10,000 frames", "{:.1f} and {:.1f} MB".format(*held), ""
    cv2.setNumThreads(-1)
