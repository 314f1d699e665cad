"""The default tracker with each part switched off in turn, as a Markdown table."""

from itertools import islice
from multiprocessing import Pool
from pathlib import Path

import click
import cv2
import numpy as np

from benchmarks.common import Pan
from cotrack.evaluation.layouts import find_sequences
from cotrack.evaluation.metrics import Truth, compare, scores
from cotrack.evaluation.sequences import Sequence
from cotrack.pixels import Frame
from cotrack.tracker.moment import Moment
from cotrack.tracker.presets import PRESETS, Settings
from cotrack.tracker.target import Target
from cotrack.tracks import NO_BOX

_ALL = PRESETS["default"]
_BOOSTING, _POLICY = _ALL.seeing.views["boosted"]["settings"], _ALL.policy
_COVERED, _COVER_CLIP = range(35, 60), 100
VARIANTS = {
    "nothing": _ALL,
    "the network": _ALL.with_views(network=None),
    "its teaching of the other views": _ALL.with_views(network={"teaches": False}),
    "its rests": _ALL.with_views(network={"rest": 0}),
    "the boosted views": _ALL.with_views(boosted=None),
    "co-training (each boosted view teaches itself)": _ALL.with_views(
        boosted={"settings": _BOOSTING._replace(teaching="themselves")}
    ),
    "the colour map": _ALL.with_views(colour={"weight": 0.0}),
    "the size and turn filters": _ALL.with_views(shape=None),
    "relighting": _ALL.with_views(light=None),
    "the search": _ALL._replace(tiles=0),
    "rollback": _ALL._replace(policy=_POLICY._replace(longest_doubt=0)),
    "the distractor check": _ALL._replace(distractors=0),
}


def scores_of(settings: Settings, frames: list[Frame], truth: Truth) -> dict[str, float]:
    """From the first frame, which must show the target."""
    first = truth.box_at(0)
    assert first
    target = Target(settings, Moment(frames[0]), first, 0)
    boxes = [first, *(NO_BOX if result.lost else result.box for result in map(target.update, map(Moment, frames[1:])))]
    return scores(compare(truth.rows(truth.frames < len(frames)), np.arange(len(frames)), np.array(boxes)))


def covered(frames: list[Frame], truth: Truth) -> tuple[list[Frame], Truth]:
    """The start of a clip, with a moving texture over the target's path for a while."""
    frames, boxes, hidden = frames[:_COVER_CLIP], truth.boxes.copy(), np.isin(truth.frames, _COVERED)
    left, top = np.nanmin(boxes[hidden, :2] - boxes[hidden, 2:] / 5, 0).clip(0).astype(int)
    right, bottom = np.nanmax(boxes[hidden, :2] + boxes[hidden, 2:] * 1.2, 0).astype(int)
    cover = Pan(*frames[0].shape[1::-1])
    for number in _COVERED:
        frames[number] = frames[number].copy()
        frames[number][top:bottom, left:right] = cover.frame(number)[top:bottom, left:right]
    boxes[hidden] = np.nan
    return frames, Truth(truth.frames, boxes)


def frames_of(sequence: Sequence, most: int | None = None) -> list[Frame]:
    return [picture.image for picture in islice(sequence.open(1).read(), most)]


def _measure(sequence: Sequence) -> list[list[float]]:
    cv2.setNumThreads(1)
    frames, truth = frames_of(sequence), sequence.truth
    hidden = covered(frames, truth) if len(frames) >= _COVER_CLIP else None
    return [
        [scores_of(settings, frames, truth)["auc"], scores_of(settings, *hidden)["f"] if hidden else np.nan]
        for settings in VARIANTS.values()
    ]


@click.command(help=__doc__)
@click.argument("paths", type=click.Path(path_type=Path), nargs=-1, required=True)
def main(paths: tuple[Path, ...]) -> None:
    with Pool() as pool:
        means = np.nanmean(pool.map(_measure, find_sequences(paths)[0], 1), 0)
    click.echo("| Switched off | AUC | F, covered |\n|---|---|---|")
    for name, row in zip(VARIANTS, means, strict=True):
        click.echo(f"| {name} | {' | '.join(f'{value:.3f}' for value in row)} |")


if __name__ == "__main__":
    main()
