"""Motion search: DTW beside its peers, and a round of feedback in large libraries of generated skeletons."""

import sys
from collections.abc import Callable
from contextlib import suppress
from functools import partial
from importlib import import_module
from pathlib import Path

import numpy as np

from benchmarks.common import Rows, command, seconds
from cotrack.compiled.lanes import WIDTH, aligned
from cotrack.motion import MotionLibrary
from cotrack.motion.dtw import BAND, dtw
from cotrack.motion.features import FRAMES


def _peers(rows: np.ndarray) -> dict[str, Callable[[], object]]:
    """Each compares the first series with all of them, in its own compiled loop."""
    peers: dict[str, Callable[[], object]] = {}
    with suppress(ImportError):
        peers["aeon"] = partial(
            import_module("aeon.distances").dtw_pairwise_distance, rows[:1], rows, window=BAND / FRAMES
        )
    with suppress(ImportError):
        matrix = import_module("dtaidistance.dtw").distance_matrix_fast
        peers["dtaidistance"] = partial(
            matrix, rows, window=BAND + 1, block=((0, 1), (0, len(rows))), compact=True, parallel=False
        )
    return peers


def measure(folder: Path) -> Rows:
    series = aligned(np.random.default_rng(0).normal(size=(300, 11, FRAMES, WIDTH)).cumsum(2))
    rows, distances = (
        series.transpose(0, 1, 3, 2).reshape(-1, FRAMES).astype(float),
        np.empty((300, 1, 11, WIDTH), np.float32),
    )
    own = seconds(partial(dtw, series[:1], series, np.arange(300), BAND, distances), 5)
    peers = ", ".join(f"{name} {seconds(run, 3) * 1000:.0f} ms" for name, run in _peers(rows).items())
    yield f"{len(rows):,} DTWs on one thread", f"{own * 1000:.1f} ms", peers

    sys.path.append(str(Path(__file__).parents[1] / "tests"))
    motions, files = import_module("motions"), [folder / f"{number}.bvh" for number in range(10_000)]
    for number, file in enumerate(files):
        file.write_text(motions.bvh_text(list(motions.RIG)[number % 15], number, frames=20))
    for count in (650, 10_000):
        library = MotionLibrary.from_files(files[:count])
        marks = [(0, range(15, 150 * round_, 15), [15 * at + 1 for at in range(10 * round_)]) for round_ in (1, 2, 3)]
        slowest = max(seconds(partial(library.search, *one)) for one in marks)
        yield f"The slowest of three rounds of 20 marks on {count:,} skeletons", f"{slowest * 1000:.0f} ms", ""
    taken, peak = command(
        "search",
        folder,
        files[0],
        *(f"--relevant={file}" for file in files[15:45:15]),
        *(f"--irrelevant={file}" for file in files[1:3]),
    )
    yield "`cotrack search` on those 10,000, cached", f"{taken:.0f} s, {peak:.0f} MB", ""
