"""Train the learned view: `python -m training.network --help`. It needs the extra `train`."""

import time
from pathlib import Path
from typing import Any

import click
import cv2
import numpy as np
import torch

from cotrack.evaluation.layouts import find_sequences
from cotrack.utils.outputs import write_atomically
from training.batches import Batch, Batches
from training.footage import read_clip, read_stills
from training.losses import answers, loss_and_overlap
from training.model import Network
from training.optimiser import Optimiser
from training.pretrained import load_backbone
from training.weights import export, restore

WARM_UP = 150  # steps
COOL_DOWN = 0.5  # the last share of the steps, over which the rate falls to nothing
CHECKPOINT_EVERY = 1000  # steps
AVERAGE_RATE = 0.03  # every tenth step: the weights exported are a moving average
MEASURED_BATCHES = 16
_PATH = click.Path(path_type=Path)


@click.command()
@click.option("--stills", type=_PATH, required=True, help="A folder or zip file of NAME.jpg with masks NAME.png.")
@click.option("--clips", type=_PATH, multiple=True, required=True, help="Sequences, as for `cotrack evaluate`.")
@click.option("--hold-out", required=True, metavar="A,B", help="The sequences to measure on, and not train on.")
@click.option("--start", type=_PATH, help="Weights to go on from, in place of ImageNet's.")
@click.option("--steps", default=36_000, show_default=True)
@click.option("--threads", default=1, show_default=True)
@click.option("--out", type=_PATH, required=True, help="A folder for the checkpoint and weights.npz.")
def main(
    stills: Path, clips: tuple[Path, ...], hold_out: str, start: Path | None, steps: int, threads: int, out: Path
) -> None:
    """Train the network. Run it again to go on from the last checkpoint."""
    cv2.setNumThreads(1)
    torch.set_num_threads(threads)
    torch.set_flush_denormal(True)
    torch.manual_seed(0)
    out.mkdir(parents=True, exist_ok=True)
    sequences, broken = find_sequences(clips)
    held = set(hold_out.split(","))
    if faults := [*(one.cause for one in broken), *(f"no {name}" for name in held - {one.name for one in sequences})]:
        raise click.ClickException("; ".join(faults))
    photographs, shots = read_stills(stills), {sequence.name: read_clip(sequence) for sequence in sequences}
    measuring = Batches(photographs, [shots.pop(name) for name in sorted(held)], 0, altered=False)
    run = Run(out, start)
    run.train(
        Batches(photographs, list(shots.values()), run.step), [measuring.next() for _ in range(MEASURED_BATCHES)], steps
    )


class Run:
    def __init__(self, folder: Path, start: Path | None) -> None:
        self._folder, self.step = folder, 0
        self._network, self._average = Network(), Network()
        load_backbone(self._network)
        if start:
            restore(self._network, start)
        self._average.load_state_dict(self._network.state_dict())
        self._optimiser = Optimiser(self._network)
        if (folder / "checkpoint.pt").exists():
            saved = torch.load(folder / "checkpoint.pt")
            self._network.load_state_dict(saved["network"])
            self._average.load_state_dict(saved["average"])
            self._optimiser.restore(saved["optimiser"])
            self.step = saved["step"]

    def train(self, batches: Batches, held_out: list[Batch], steps: int) -> None:
        network, overlaps, started = self._network, [], time.monotonic()
        while self.step < steps:
            batch = batches.next()
            loss, overlap = loss_and_overlap(answers(network, batch), batch)
            network.zero_grad()
            loss.backward()  # type: ignore[no-untyped-call,unused-ignore]
            self.step += 1
            self._optimiser.step(min(self.step / WARM_UP, 1, 0.01 + (1 - self.step / steps) / COOL_DOWN))
            overlaps.append(overlap.item())
            with torch.no_grad():
                if self.step % 10 == 0:
                    for average, weights in zip(self._average.parameters(), network.parameters(), strict=True):
                        average.lerp_(weights, max(AVERAGE_RATE, 30 / (self.step + 20)))
                if self.step % CHECKPOINT_EVERY == 0 or self.step == steps:
                    self._save()
                    held = [loss_and_overlap(answers(self._average, one), one)[1] for one in held_out]
                    click.echo(
                        f"step {self.step}, {(time.monotonic() - started) / 60:.1f} min: "
                        f"overlap {np.mean(overlaps):.4f} in training, {np.mean(held):.4f} held out"
                    )
                    overlaps.clear()

    def _save(self) -> None:
        state: dict[str, Any] = {"network": self._network.state_dict(), "average": self._average.state_dict()}
        with write_atomically(self._folder / "checkpoint.pt") as partial:
            torch.save(state | {"optimiser": self._optimiser.state(), "step": self.step}, partial)
        export(self._average, self._folder / "weights.npz")


if __name__ == "__main__":
    main()
