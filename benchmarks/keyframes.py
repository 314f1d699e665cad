"""What a true box every 100 frames is worth: joined passes, beside forward passes alone."""

from multiprocessing import Pool
from pathlib import Path

import click
import numpy as np

from cotrack.evaluation.layouts import find_sequences
from cotrack.evaluation.metrics import compare, scores
from cotrack.evaluation.sequences import Sequence
from cotrack.project.job import add_boxes, new_project
from cotrack.project.passes import run

EVERY = 100


def _measure(sequence: Sequence) -> list[float]:
    truth, source = sequence.truth, sequence.open(1)
    project = new_project(source)
    add_boxes(
        project,
        source,
        keyframes=[
            (int(frame), 1, box) for frame, box in zip(*truth.rows(truth.visible), strict=True) if frame % EVERY == 0
        ],
    )
    forward = None
    for step in run(project, source):
        if forward is None and not step.forward:
            forward = project.tracks.of(1)
    joined = project.tracks.of(1)
    return [
        scores(compare(truth, rows.frames, rows.boxes))["auc"]
        for rows in (joined, joined if forward is None else forward)
    ]


@click.command(help=__doc__)
@click.argument("paths", type=click.Path(path_type=Path), nargs=-1, required=True)
def main(paths: tuple[Path, ...]) -> None:
    with Pool() as pool:
        click.echo(
            "AUC joined {:.3f}, forward only {:.3f}".format(
                *np.mean(pool.map(_measure, find_sequences(paths)[0], 1), 0)
            )
        )


if __name__ == "__main__":
    main()
