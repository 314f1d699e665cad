"""Fit the policy's models: `python -m training.policy --help`. It needs the extra `train`."""

from pathlib import Path
from random import Random

import click
import cv2
import numpy as np
import torch

from cotrack.evaluation.layouts import find_sequences
from cotrack.evaluation.sequences import Sequence
from cotrack.tracker.model import read_models, write_models
from cotrack.tracker.presets import PRESETS, Settings
from cotrack.utils.outputs import write_atomically
from training.episodes import tables_of
from training.fitting import fitted, report
from training.scenes import Scene

NAMES = "default", "fast"
UNSEEN_ODDS = 3.0  # of a clip that the network was not trained on: on the others it is surer than it will be in use
_PATH = click.Path(exists=True, path_type=Path)


@click.command()
@click.option("--seen", type=_PATH, multiple=True, help="Sequences that the network was trained on.")
@click.option("--unseen", type=_PATH, multiple=True, required=True, help="Sequences that it was not.")
@click.option("--hold-out", type=_PATH, multiple=True, required=True, help="Sequences to report on, and not fit on.")
@click.option("--rounds", default=4, show_default=True, help="Each tracks with the last one's models, and fits on all.")
@click.option("--scenes", default=600, show_default=True, help="In a round.")
@click.option("--out", type=click.Path(path_type=Path), required=True, help="A folder for the logs and the models.")
def main(
    seen: tuple[Path, ...], unseen: tuple[Path, ...], hold_out: tuple[Path, ...], rounds: int, scenes: int, out: Path
) -> None:
    """Fit the models, starting from the shipped ones. A sequence that is named twice counts as the later kind.

    Run it again to go on from the last round.
    """
    cv2.setNumThreads(1)
    torch.set_num_threads(1)
    out.mkdir(parents=True, exist_ok=True)
    found: dict[Path, tuple[Sequence, float]] = {}
    for paths, weight in ((seen, 1.0), (unseen, UNSEEN_ODDS), (hold_out, 0.0)):
        sequences, broken = find_sequences(paths)
        if broken:
            raise click.ClickException("; ".join(one.cause for one in broken))
        found |= {one.truth_file: (one, weight) for one in sequences}
    clips = [(Scene.read(sequence), weight) for sequence, weight in found.values()]
    fitting, odds = zip(*((clip, weight * len(clip.boxes) ** 0.5) for clip, weight in clips if weight), strict=True)
    for number in range(rounds):
        if not (log := out / f"round-{number}.npz").exists():
            with write_atomically(log) as partial:
                np.savez(
                    partial, allow_pickle=False, **tables_of(fitting, odds, presets_in(out), scenes, Random(number))
                )
            refit(out)
    held = [clip for clip, weight in clips if not weight]
    for name, table in tables_of(held, [1] * len(held), presets := presets_in(out), scenes // 3, Random(0)).items():
        click.echo(f"{name}, held out: {report(*presets[name].policy[:2], table)}")


def presets_in(folder: Path) -> dict[str, Settings]:
    """With the folder's models, where it has them."""
    presets = {name: PRESETS[name] for name in NAMES}
    for name, settings in presets.items():
        if (file := folder / f"{name}.json").exists():
            following, finding = read_models(file)
            presets[name] = settings._replace(policy=settings.policy._replace(following=following, finding=finding))
    return presets


def refit(folder: Path) -> None:
    for name in NAMES:
        table = np.concatenate([np.load(log)[name] for log in sorted(folder.glob("round-*.npz"))])
        write_models(folder / f"{name}.json", *(models := fitted(table)))
        click.echo(f"{name}, {len(table):,} candidates: {report(*models, table)}")


if __name__ == "__main__":
    main()
