"""Inputs and clocks for the benchmarks."""

import os
import subprocess
import sys
import time
from collections.abc import Callable, Iterator
from contextlib import closing
from pathlib import Path

import av
import cv2
import numpy as np

from cotrack.box import Box
from cotrack.formats.row_writer import RowWriter
from cotrack.formats.track_csv import create_line_format
from cotrack.pixels import Image
from cotrack.tracks import Table, Tracks
from cotrack.video.files import VideoFile
from cotrack.video.recorder import DEFAULT_QUALITY, Recorder

Rows = Iterator[tuple[str, str, str]]
HOUR = 108_000  # frames
PERIOD = 120  # frames after which a pan repeats
# A child's peak memory includes its parent's at the fork, so a small process starts the command.
_PEAK = """
import resource, subprocess, sys
subprocess.run(sys.argv[1:], stdout=subprocess.DEVNULL, check=True)
print(resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss / 1024)
"""


class Pan:
    """A camera that circles over a textured world."""

    def __init__(self, width: int, height: int, seed: int = 0) -> None:
        self.size, self._reach = (width, height), height // 12
        random, shape = np.random.default_rng(seed), (width + 2 * self._reach, height + 2 * self._reach)
        layers = [
            cv2.resize(
                random.normal(0, 30, (rows, rows * 2, 3)).astype(np.float32), shape, interpolation=cv2.INTER_CUBIC
            )
            for rows in (20, 70, 200)
        ]
        self._world = np.clip(128 + np.sum(layers, 0), 0, 255).astype(np.uint8)

    def corner(self, frame: int) -> tuple[int, int]:
        phase = 2 * np.pi * frame / PERIOD
        return round(self._reach * (1 + np.sin(phase))), round(self._reach * (1 - np.cos(phase)))

    def frame(self, number: int) -> Image:
        (x, y), (width, height) = self.corner(number), self.size
        return np.array(self._world[y : y + height, x : x + width])

    def boxes(self, count: int) -> list[Box]:
        width, height = self.size
        return [
            Box(width * (0.1 + 0.08 * (at % 10)), height * (0.3 + 0.12 * (at // 10)), height / 9, height / 9)
            for at in range(count)
        ]

    def write(self, path: Path, periods: int) -> Path:
        """One period is encoded, and its packets are repeated."""
        once = path.with_name("once.mp4")
        with Recorder(once, self.size, 30, quality=26) as recorder:
            for number in range(PERIOD):
                recorder.write(self.frame(number), number / 30)
        with av.open(str(path), "w") as output:
            stream = None
            for period in range(periods):
                with av.open(str(once)) as source:
                    stream = stream or output.add_stream_from_template(source.streams.video[0])
                    for packet in source.demux():
                        if packet.pts is not None and packet.dts is not None:
                            shift = period * PERIOD * 3000
                            packet.pts, packet.dts, packet.stream = packet.pts + shift, packet.dts + shift, stream
                            output.mux(packet)
        return path


def transcode(clip: Path, quality: int = DEFAULT_QUALITY) -> None:
    """Decode to BGR and encode again: the floor of any render."""
    source = VideoFile(str(clip))
    with Recorder(clip.with_name("copy.mp4"), source.size, source.rate, quality) as recorder:
        for picture in source.read():
            recorder.write(picture.image, picture.time)


def write_hour(path: Path, boxes: Table) -> Path:
    frames = np.arange(HOUR)
    with closing(RowWriter(path, create_line_format())) as writer:
        writer.write(Tracks.from_array(np.c_[frames, frames / 30, np.ones(HOUR), boxes, np.ones(HOUR)]))
    return path


def seconds(work: Callable[[], object], repeats: int = 1) -> float:
    def once() -> float:
        start = time.perf_counter()
        work()
        return time.perf_counter() - start

    return min(once() for _ in range(repeats))


def command(*arguments: object, **environment: str) -> tuple[float, float]:
    """The seconds and the peak megabytes of a `cotrack` command."""
    line = [sys.executable, "-c", _PEAK, str(Path(sys.executable).with_name("cotrack")), *map(str, arguments)]
    start = time.perf_counter()
    result = subprocess.run(line, capture_output=True, text=True, env=os.environ | environment)
    if result.returncode:
        raise RuntimeError(result.stderr)
    return time.perf_counter() - start, float(result.stdout)


def box_options(boxes: list[Box]) -> list[str]:
    return [f"--box={','.join(map(str, box))}" for box in boxes]
