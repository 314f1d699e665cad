"""`cotrack.render` with each effect, beside decoding and encoding at the same quality."""

from collections.abc import Callable
from functools import partial
from pathlib import Path
from time import process_time
from timeit import timeit

import numpy as np

import cotrack
from benchmarks.common import PERIOD, Pan, Rows, transcode
from cotrack.project.effects import DEFAULT_CRF, EFFECT_OPTION_NAMES

_ROUND_COUNT = 2


def measure(directory: Path) -> Rows:
    pan, frame_count = Pan(1920, 1080), 2 * PERIOD
    clip = pan.write(directory / "clip.mp4", 2)
    tracks = cotrack.track(clip, pan.boxes(3), preset="fast")
    render = partial(cotrack.render, tracks, directory / "effect.mp4", video=clip)
    jobs: list[Callable[[], object]] = [
        partial(transcode, clip, DEFAULT_CRF),
        *(partial(render, name) for name in EFFECT_OPTION_NAMES),
    ]
    # CPU time of all threads, which other load on the machine disturbs far less than elapsed time.
    durations = [[timeit(job, timer=process_time, number=1) for job in jobs] for _ in range(_ROUND_COUNT)]
    floor, *rates = frame_count / np.min(durations, 0)
    yield (
        f"`cotrack.render` of {frame_count} frames of 1080p, 3 targets",
        ", ".join(f"{name} {rate:.1f}" for name, rate in zip(EFFECT_OPTION_NAMES, rates, strict=True))
        + " frames a CPU second",
        f"decoding and encoding: {floor:.1f}",
    )
