"""How many boxes a simulated labeller needs, beside linear interpolation.

It gives the true box in the middle of the longest bad stretch, until every labelled frame's overlap exceeds 0.5.
"""

from collections.abc import Callable
from multiprocessing import Pool
from pathlib import Path

import click
import numpy as np

from cotrack.box import overlaps
from cotrack.evaluation.layouts import find_sequences
from cotrack.evaluation.sequences import Sequence
from cotrack.project.editor import Editor
from cotrack.project.job import new_project
from cotrack.project.passes import run
from cotrack.tracks import Table

RIGHT = 0.5


def _label(truth: Table, give: Callable[[int], Table]) -> tuple[int, int]:
    """The boxes given, the first included, and how many of them spoiled a frame. `give` returns the whole track."""
    right, boxes, spoiling = overlaps(give(0), truth) > RIGHT, 1, 0
    while not right.all():
        starts, stops = np.flatnonzero(np.diff(np.r_[True, right, True])).reshape(-1, 2).T
        longest = (stops - starts).argmax()
        now = overlaps(give((starts[longest] + stops[longest] - 1) // 2), truth) > RIGHT
        right, boxes, spoiling = now, boxes + 1, spoiling + bool((right & ~now).any())
    return boxes, spoiling


def _measure(task: tuple[Sequence, int]) -> tuple[int, ...]:
    sequence, seed = task
    (frames, truth), source, given = sequence.truth.rows(sequence.truth.visible), sequence.open(1), list[int]()
    editor = Editor(new_project(source, seed=seed))

    def tracked(row: int) -> Table:
        editor.place(1, int(frames[row]), truth[row])
        for _ in run(editor.project, source):
            pass
        return editor.project.tracks.of(1).boxes[frames]

    def interpolated(row: int) -> Table:
        given[:] = sorted([*given, row])
        return np.column_stack([np.interp(frames, frames[given], column) for column in truth[given].T])

    return *_label(truth, tracked), *_label(truth, interpolated)


@click.command(help=__doc__)
@click.argument("paths", type=click.Path(path_type=Path), nargs=-1, required=True)
@click.option("--seed", default=0)
def main(paths: tuple[Path, ...], seed: int) -> None:
    sequences = find_sequences(paths)[0]
    with Pool() as pool:
        counts = np.array(pool.map(_measure, [(sequence, seed) for sequence in sequences], 1))
    click.echo(", ".join(f"{sequence.name} {boxes}" for sequence, boxes in zip(sequences, counts[:, 0], strict=True)))
    for name, (boxes, spoiling) in zip(("cotrack", "linear interpolation"), counts.sum(0).reshape(2, 2), strict=True):
        click.echo(f"{name}: {boxes} boxes; {spoiling} of {boxes - len(sequences)} corrections spoiled a right frame")


if __name__ == "__main__":
    main()
