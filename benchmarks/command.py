"""`cotrack track`, from the shell, start-up included."""

from collections import deque
from pathlib import Path

from benchmarks.common import PERIOD, Pan, Rows, box_options, command, seconds
from cotrack.tracker.tracker import Tracker
from cotrack.video.files import VideoFile


def _decoding(clip: Path) -> float:
    return seconds(lambda: deque(VideoFile(str(clip), threads=1).read(), 0))


def _update(pan: Pan) -> float:
    frames, tracker = [pan.frame(number) for number in range(PERIOD)], Tracker()
    tracker.init(frames[0], pan.boxes(1)[0])
    return seconds(lambda: deque(map(tracker.update, frames), 0), 2) / PERIOD


def measure(folder: Path) -> Rows:
    small = Pan(160, 120)
    brief = "track", small.write(folder / "brief.mp4", 1), *box_options(small.boxes(1)), "--end=9"
    yield "`cotrack --help`", f"{command('--help')[0]:.2f} s", ""
    cold, warm = (command(*brief, NUMBA_CACHE_DIR=str(folder / "kernels"))[0] for _ in range(2))
    yield "Ten frames: the first run, and later ones", f"{cold:.0f} s, {warm:.1f} s", ""
    command(*brief)
    for (width, height), targets, periods in (
        ((1920, 1080), 1, 25),
        ((3840, 2160), 1, 4),
        ((1280, 720), 10, 10),
        ((1280, 720), 50, 4),
    ):
        pan, frames = Pan(width, height), periods * PERIOD
        clip = pan.write(folder / "clip.mp4", periods)
        taken, peak = command("track", clip, *box_options(pan.boxes(targets)))
        what = f"{frames:,} frames of {height}p to CSV, {targets} target{'s' * (targets > 1)}"
        floor = f"one thread decoding: {frames / _decoding(clip):.0f}"
        if targets > 1:
            floor += f"; tracking: {1 / targets / _update(pan):.0f}"
        yield what, f"{frames / taken:.0f} frames/s, {peak:.0f} MB", floor
    peaks = []
    for minutes in (2, 60):
        frames, keyframes = minutes * 1800, folder / "keyframes.csv"
        keyframes.write_text(f"frame,x,y,w,h\n{frames - PERIOD},{','.join(map(str, small.boxes(1)[0]))}")
        peaks.append(
            command(
                "track", small.write(folder / "clip.mp4", frames // PERIOD), "--keyframes", keyframes, "--preset=fast"
            )[1]
        )
    yield "Peak memory tracking 2 and 60 minutes backward (160x120)", "{:.0f} and {:.0f} MB".format(*peaks), ""
