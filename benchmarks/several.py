"""`MultiTracker`: many targets, a detector beside them, late boxes, and ids that come and go."""

import time
import tracemalloc
from functools import partial
from pathlib import Path

import numpy as np

from benchmarks.common import PERIOD, Pan, Rows, seconds
from cotrack.box import Box
from cotrack.multi.tracker import MultiTracker
from cotrack.tracker.tracker import Tracker
from cotrack.tracker.warm_up import warm_up

TARGETS, IDS = 40, 10_000


def _moved(pan: Pan, box: Box, number: int) -> Box:
    (x, y), (left, top) = pan.corner(0), pan.corner(number)
    return box._replace(x=box.x + x - left, y=box.y + y - top)


def _times(preset: str, pan: Pan, detected: bool, cores: int | None = None) -> np.ndarray:
    """Of each frame once the workers have started. Detections are of every tenth frame, noisy, and five frames late."""
    frames, random, times = [pan.frame(number) for number in range(PERIOD)], np.random.default_rng(0), []
    with MultiTracker(preset, cores=cores) as tracker:
        for box in (boxes := pan.boxes(TARGETS)):
            tracker.add(frames[0], box)
        tracker.update(frames[0])
        time.sleep(3)
        for number in range(1, 4 * PERIOD):
            rows = None
            if detected and number % 10 == 5:
                rows = random.normal([_moved(pan, box, number - 5) for box in boxes], 0.04 * boxes[0].w)
            times.append(seconds(partial(tracker.update, frames[number % PERIOD], rows, 5)))
    return np.array(times[PERIOD:])


def _correction(pan: Pan, ago: int) -> tuple[float, float]:
    """Its time, and that of as many updates."""
    frames, tracker, box = [pan.frame(number) for number in range(PERIOD)], Tracker(), pan.boxes(1)[0]
    tracker.init(frames[0], box)
    updates, corrections = [], []
    for number in range(1, 5 * PERIOD):
        updates.append(seconds(partial(tracker.update, frames[number % PERIOD])))
        if number % 60 == 0:
            corrections.append(seconds(partial(tracker.correct, _moved(pan, box, number - ago), ago)))
    return float(np.median(corrections)), ago * float(np.mean(updates))


def measure(_: Path) -> Rows:
    pan = Pan(1280, 720)
    for preset in ("default", "fast"):
        warm_up(preset)
        what, alone = f"{TARGETS} targets at 720p, `{preset}`", 1 / _times(preset, pan, False, 1).mean()
        yield what, f"{1 / _times(preset, pan, False).mean():.0f} frames/s", f"one core: {alone:.0f}"
        times = _times(preset, pan, True)
        slowest = np.percentile(times, 99) * 1000
        yield "The same, with late detections", f"{1 / times.mean():.0f} frames/s; slowest 1%: {slowest:.0f} ms", ""
    for ago in (5, 30):
        own, updates = _correction(pan, ago)
        yield f"`correct`, {ago} frames late", f"{own * 1000:.1f} ms", f"{ago} updates: {updates * 1000:.1f} ms"
    small, tracker, held = Pan(320, 240), MultiTracker("fast"), []
    frame, box = small.frame(0), small.boxes(1)[0]
    tracemalloc.start()
    for label in range(1, IDS + 1):
        tracker.update(frame, [(*box, 1, label)])
        held += [tracemalloc.get_traced_memory()[0] / 1e6] if label in (500, IDS) else []
    tracemalloc.stop()
    yield f"Memory held after 500 and {IDS:,} ids have come and gone", "{:.1f} and {:.1f} MB".format(*held), ""
