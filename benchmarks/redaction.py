"""How much of each true box or mask the effect `blur` hides, on clips with `video.mp4` and `truth.csv`."""

from itertools import repeat
from pathlib import Path

import click
import cv2
import numpy as np

from cotrack.box import Box
from cotrack.evaluation.boxfiles import BoxFile
from cotrack.evaluation.truth_files import read_labels
from cotrack.pixels import Image
from cotrack.project.effects import EffectOptions, create_effect
from cotrack.project.job import add_boxes, new_project, steps
from cotrack.rendering.effect import Effect
from cotrack.tracks import Table
from cotrack.video.sources import open_source

MIN_COVERAGE = 0.95
_MAX_HIDDEN_CONTRAST = 8  # of 255, between neighboring pixels of a checkerboard


def find_hidden_pixels(effect: Effect, checkerboard: Image, frame_index: int) -> Image:
    """A pixel counts as hidden where the effect removes a one-pixel checkerboard, so the faded border does not."""
    output = cv2.extractChannel(effect.apply(checkerboard, frame_index), 0)
    return cv2.morphologyEx(output, cv2.MORPH_GRADIENT, np.ones((1, 3), np.uint8)) <= _MAX_HIDDEN_CONTRAST


def measure_clip(directory: Path, preset: str, every: int, margin: float | None) -> Table:
    """Return, for each frame that shows the target, the hidden fraction of it, and the hidden and true areas."""
    truth, source = read_labels(BoxFile(directory / "truth.csv"))[1].truth, open_source(directory / "video.mp4")
    project = new_project(source, preset, every=every)
    add_boxes(project, source, truth.boxes[0].tolist())
    for _ in steps(project, source):
        pass
    effect = create_effect(project, source, EffectOptions("blur", margin=margin))
    checkerboard = cv2.merge([(np.indices(source.size[::-1]).sum(0) % 2 * 255).astype(np.uint8)] * 3)
    boxes = dict(zip(truth.frames[truth.visible].tolist(), truth.boxes[truth.visible].tolist(), strict=True))
    masks = open_source(mask_path).read() if (mask_path := directory / "masks.mkv").exists() else repeat(None)
    rows = []
    for frame_index, mask in zip(range(source.count()), masks, strict=False):
        if frame_index in boxes:
            hidden = find_hidden_pixels(effect, checkerboard, frame_index)
            x, y, width, height = map(round, Box(*boxes[frame_index]).clipped(*source.size))
            target = hidden[mask.image[..., 0] > 127] if mask else hidden[y : y + height, x : x + width]
            if target.size:
                rows.append((target.mean(), hidden.mean(), width * height / hidden.size))
    return np.array(rows)


@click.command(help=__doc__)
@click.argument("directories", type=click.Path(exists=True, path_type=Path), nargs=-1, required=True)
@click.option("--preset", default="default")
@click.option("--every", type=click.IntRange(1), default=1)
@click.option("--margin", type=float)
def main(directories: tuple[Path, ...], preset: str, every: int, margin: float | None) -> None:
    clips = {
        path.parent: measure_clip(path.parent, preset, every, margin)
        for root in directories
        for path in sorted(root.glob("*/truth.csv"))
    }
    for directory, rows in clips.items():
        if (failure_count := (rows[:, 0] < MIN_COVERAGE).sum()) > 0:
            click.echo(f"{directory.name}: {failure_count} of {len(rows)} frames, lowest {rows[:, 0].min():.0%}")
    coverage, hidden_area, true_area = np.concatenate(list(clips.values())).T
    click.echo(
        f"{len(clips)} clips, {len(coverage)} frames: {(coverage >= MIN_COVERAGE).mean():.2%} are covered; "
        f"the median hidden area is {np.median(hidden_area / true_area):.1f} true boxes, "
        f"and {(hidden_area > 0.99).mean():.1%} of frames are hidden entirely"
    )


if __name__ == "__main__":
    main()
