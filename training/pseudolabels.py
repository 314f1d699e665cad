"""Turn any videos into model-labelled sequences to train on: `python -m training.pseudolabels --help`."""

import time
from collections.abc import Sequence
from pathlib import Path
from random import Random

import click
import cv2
import numpy as np
import torch

from cotrack.box import Box
from cotrack.exposure import displayable
from cotrack.pixels import Image
from cotrack.video.files import VideoFile
from cotrack.video.sources import VIDEO_FILE_SUFFIXES
from training.footage import MASKS
from training.teacher import Teacher

STEPS = 13  # labelled frames of one object
CHECK_EVERY = 6  # steps
AGREEMENT = 0.8  # the overlap that is asked of the two models' boxes
STRIDES = 4, 5, 6, 8  # frames in a step
STRETCH = 300  # frames within which a sequence lies
LEAST_SIDE = 24  # pixels
MOUNTS = {"bicycle", "horse", "motorcycle", "skateboard", "surfboard"}  # often boxed together with their rider


@click.command()
@click.argument("folders", nargs=-1, required=True, type=click.Path(exists=True, path_type=Path))
@click.option("--rounds", default=1, show_default=True, help="Objects to label in each video.")
@click.option("--skip", default="", metavar="A,B", help="Folders whose videos are held out.")
@click.option("--out", type=click.Path(path_type=Path), required=True, help="A folder for the sequences.")
def main(folders: tuple[Path, ...], rounds: int, skip: str, out: Path) -> None:
    """Label objects in the videos under FOLDERS. Run it again to go on."""
    cv2.setNumThreads(1)
    torch.set_num_threads(1)
    found = (
        file for folder in folders for file in sorted(folder.rglob("*")) if file.parent.name not in skip.split(",")
    )
    videos = [file for file in found if file.suffix.lower() in VIDEO_FILE_SUFFIXES and file.name != MASKS]
    Random(0).shuffle(videos)  # so that a run cut short has some of every kind
    teacher = Teacher()
    for turn in range(rounds):
        for video in videos:
            if not (folder := out / f"{video.parent.name}-{video.stem}-{turn}").exists():
                started, count = time.monotonic(), _label(teacher, video, folder, Random(folder.name))
                click.echo(f"{folder.name}: {count} frames in {time.monotonic() - started:.1f} s")


def _label(teacher: Teacher, video: Path, folder: Path, random: Random) -> int:
    source, stride = VideoFile(str(video), 1), random.choice(STRIDES)
    first = random.randrange(max(min(source.count(), STRETCH) - STEPS * stride, 1))
    frames = [displayable(picture.image) for picture in source.read(range(first, first + STEPS * stride, stride))]
    box = _chosen(_boxes(teacher.objects(frames[0])), frames[0], random)
    masks = dict(zip(range(first, STRETCH, stride), _confirmed(teacher, frames, box) if box else (), strict=False))
    folder.mkdir(parents=True)
    if len(masks) > 1:
        (folder / video.name).symlink_to(video.resolve())
        blank = np.zeros_like(masks[first])
        writer = cv2.VideoWriter(str(folder / MASKS), cv2.VideoWriter.fourcc(*"FFV1"), 30, blank.shape[::-1], False)
        for number in range(max(masks) + 1):
            writer.write(masks.get(number, blank))
        writer.release()
        rows = [(number, *cv2.boundingRect(mask)) for number, mask in masks.items()]
        np.savetxt(folder / "truth.csv", rows, "%d", ",", header="frame,x,y,w,h", comments="")
    return len(masks)


def _confirmed(teacher: Teacher, frames: Sequence[Image], box: Box) -> list[Image]:
    """The masks up to the last one whose box the detector agrees with. In poor footage, masks lose limbs."""
    masks, kept = [], 0
    for step, mask in enumerate(teacher.masks(frames, box)):
        masks.append(mask)
        if step % CHECK_EVERY == 0:
            own, found = Box(*cv2.boundingRect(mask)), _boxes(teacher.objects(frames[step])) if step else [box]
            if not any(own.overlap(one) > AGREEMENT for one in found):
                break
            kept = step + 1
    return masks[:kept]


def _boxes(objects: Sequence[tuple[str, Box]]) -> list[Box]:
    boxes = [box for _, box in objects]
    for mount in (box for kind, box in objects if kind in MOUNTS):
        boxes += [_union(mount, box) for kind, box in objects if kind == "person" and box.overlap(mount) > 0.1]
    return boxes


def _chosen(boxes: Sequence[Box], frame: Image, random: Random) -> Box | None:
    """Most likely a large one near the middle: the camera follows what moves."""
    height, width = frame.shape[:2]
    boxes = [box for box in boxes if LEAST_SIDE**2 < box.w * box.h < 0.5 * width * height]
    odds = [(box.w * box.h) ** 0.5 / (0.03 + (box.centre[0] / width - 0.5) ** 2) for box in boxes]
    return random.choices(boxes, odds)[0] if boxes else None


def _union(one: Box, other: Box) -> Box:
    x, y = min(one.x, other.x), min(one.y, other.y)
    return Box(x, y, max(one.x + one.w, other.x + other.w) - x, max(one.y + one.h, other.y + other.h) - y)


if __name__ == "__main__":
    main()
