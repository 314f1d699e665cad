"""`cotrack evaluate`: the gain from a second job, and a large report from saved results."""

import os
from pathlib import Path

import numpy as np

from benchmarks.common import PERIOD, Pan, Rows, command, seconds
from cotrack.evaluation.layouts import find_sequences
from cotrack.evaluation.store import Store
from cotrack.evaluation.trial import Run, Trial


def _benchmark(folder: Path, sequences: int, periods: int) -> np.ndarray:
    """Returns the rows of a perfect track."""
    pan, frames = Pan(320, 240), np.arange(periods * PERIOD)
    folder.mkdir()
    clip = pan.write(folder / "clip.mp4", periods)
    boxes = np.add(
        pan.boxes(5)[-1], [(*np.subtract(pan.corner(0), pan.corner(frame)), 0, 0) for frame in frames.tolist()]
    )
    np.savetxt(folder / "rows", boxes, "%.2f", ",")
    for number in range(sequences):
        (folder / str(number)).mkdir()
        os.link(clip, folder / str(number) / "video.mp4")
        os.link(folder / "rows", folder / str(number) / "groundtruth.txt")
    return np.asarray(np.c_[frames, frames / 30, np.ones(len(frames)), boxes, np.ones(len(frames))])


def measure(folder: Path) -> Rows:
    _benchmark(folder / "small", 12, 20)
    one, two = (
        command("evaluate", folder / "small", f"--jobs={jobs}", "--out", folder / str(jobs), "--no-pictures")[0]
        for jobs in (1, 2)
    )
    yield "Evaluating 12 sequences of 2,400 frames with two jobs", f"{two:.1f} s", f"one job: {one:.1f} s"
    rows, store = _benchmark(folder / "large", 280, 21), Store(folder / "saved")
    for sequence in find_sequences([folder / "large"])[0]:
        store.save(Trial("default", 0, sequence), Run(rows, 1.0, {}))
    taken, peak = command("evaluate", folder / "large", "--out", folder / "saved", "--no-pictures")
    reading = seconds(lambda: [np.loadtxt(file, delimiter=",") for file in 2 * [*folder.glob("large/*/*.txt")]])
    yield (
        "Scoring and reporting 280 saved sequences of 2,520 frames",
        f"{taken:.1f} s, {peak:.0f} MB",
        f"`loadtxt` of as many rows: {reading:.1f} s",
    )

    random = np.random.default_rng(0)
    for number in range(280):
        (place := folder / "lasot" / "thing" / f"thing-{number}").mkdir(parents=True)
        os.link(folder / "large" / "rows", place / "groundtruth.txt")
        for name in ("full_occlusion.txt", "out_of_view.txt"):
            (place / name).write_text(",".join(map(str, random.binomial(1, 0.02, len(rows)))))
    for tracker in range(10):
        (results := folder / f"tracker{tracker}").mkdir()
        np.savetxt(
            folder / f"rows{tracker}", rows[:, 3:7] + random.normal(0, 1 + tracker / 2, (len(rows), 4)), "%.3f", ","
        )
        for number in range(280):
            os.link(folder / f"rows{tracker}", results / f"thing-{number}.txt")
    options = [f"--results={results}" for results in folder.glob("tracker?")]
    taken, peak = command("evaluate", folder / "lasot", *options, "--out", folder / "ten")
    reading = seconds(lambda: [np.loadtxt(file, delimiter=",") for file in folder.glob("tracker?/*.txt")])
    yield (
        "Ten trackers' results on them, by LaSOT's protocol",
        f"{taken:.1f} s, {peak:.0f} MB",
        f"`loadtxt`: {reading:.1f} s",
    )
