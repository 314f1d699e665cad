"""A work as a data set to train a detector on, in Ultralytics' YOLO layout or as COCO."""

import os
import re
import shutil
from collections.abc import Callable, Generator, Iterator, Sequence
from contextlib import closing
from pathlib import Path
from typing import NamedTuple

import cv2
import numpy as np

from cotrack.box import Box
from cotrack.errors import InputError, checked_count
from cotrack.exposure import displayable
from cotrack.formats.rows import SPLITS, AnnotatedImage
from cotrack.outline import Polygon, as_one, outline_of
from cotrack.parallel import in_order
from cotrack.project.project import Project
from cotrack.project.reading import pictures_of
from cotrack.tracks import EVERY_FRAME
from cotrack.video.frames import Picture, Source

AnnotationWriter = Callable[[Path, Sequence[AnnotatedImage], list[str], tuple[int, int]], None]
BLOCK = 1500  # frames of the video that give one stretch for validation: more stretches are more varied, and leak more
QUALITY = 95


class Selection(NamedTuple):
    keep_every: int = 1  # of the tracked frames
    skip_doubtful: bool = False
    validation: float = 0.2
    frames: range = EVERY_FRAME

    def check(self, source: Source) -> None:
        checked_count("keep_every", self.keep_every, 1)
        if not 0 <= self.validation < 1:
            raise InputError(f"validation must be a share from 0 to below 1, not {self.validation!r}")
        if source.live:
            raise InputError(f"{source.name} is live, so its frames are gone; record it, and export the recording")


def check_folder(folder: Path) -> None:
    if folder.exists() and not (folder.is_dir() and not any(folder.iterdir())):
        raise InputError(f"cannot write a data set to {folder}: it must be a new or an empty folder")
    if not os.access(folder.resolve().parent, os.W_OK):
        raise InputError(f"cannot write {folder}: the folder {folder.parent} does not exist, or is read-only")


class DataSet:
    """A lost target excludes its whole frame: an object without a box would be learned as background."""

    def __init__(self, project: Project, source: Source, selection: Selection, format_: str) -> None:
        selection.check(source)
        self._project, self._source = project, source
        if format_ == "yolo-seg" and not project.tracks.has_outlines:
            raise InputError("yolo-seg needs outlines, which the preset precise makes; this work has none")
        bare, lost = np.zeros((2, project.tracks.stop), bool)
        tracked, doubtful, gone = (
            np.zeros(project.tracks.stop, bool),
            np.zeros(project.tracks.stop, bool),
            project.gone(),
        )
        for target in project.tracks.ids:
            track = project.tracks.of(target, selection.frames)
            unsure = np.zeros_like(doubtful)
            tracked[track.frames], unsure[track.frames] = True, track.doubtful
            for span in (*gone.get(target, ()), *project.checked.get(target, ())):
                unsure[span.start : span.stop] = False
            doubtful |= unsure
            lost[track.frames] |= track.lost & unsure[track.frames]
            if format_ == "yolo-seg":
                bare[track.frames] |= ~track.lost & (True if track.outlines is None else ~track.outlines.astype(bool))
        for stretch in project.pending():
            # Rows between two keyframes are provisional until both directions are joined; the others are final.
            final_frames = [] if all(stretch) else project.tracks.of(stretch.id, stretch.inside).frames.tolist()
            was_tracked = tracked[final_frames]
            tracked[stretch.inside.start : stretch.inside.stop] = False
            tracked[final_frames] = was_tracked
        chosen = np.flatnonzero(tracked & ~bare)[:: selection.keep_every]
        frames = chosen[~(doubtful if selection.skip_doubtful else lost)[chosen]]
        if not len(frames):
            raise InputError(
                "no frame is left for the data set: none is fully tracked, or all have a lost or doubtful target"
            )
        self.frames = _split(frames, selection.validation)
        self.classes = sorted({project.about(target).kind for target in project.tracks.ids})
        held, unsure_count = (
            sum(split == "val" for split in self.frames.values()),
            int((doubtful & ~lost)[chosen].sum()),
        )
        self.summary = f"Wrote {len(frames) - held} images for training and {held} for validation."
        if left_out := int((tracked & bare).sum()):
            self.summary += f" {left_out} in which a target has no outline were left out."
        if lost_count := int(lost[chosen].sum()):
            self.summary += f" {lost_count} with a lost target were left out."
        if unsure_count:
            fate = "were left out" if selection.skip_doubtful else "are among them"
            self.summary += f" {unsure_count} with a doubtful target {fate}."
        if not held:
            self.summary += " Add validation images to images/val before training."

    def write(self, folder: Path, write_annotations: AnnotationWriter) -> Generator[int]:
        """Yields after each image. The folder appears only once it is whole."""
        check_folder(folder)
        partial = folder.resolve().with_name(f".{folder.resolve().name[:40]}.{os.getpid()}.part")
        stem = re.sub(r"[^\w-]+", "_", Path(self._source.name).stem)[:60]
        names = {frame: f"{stem}_{frame:06d}" for frame in self.frames}
        try:
            for split in SPLITS:
                (partial / "images" / split).mkdir(parents=True)
            yield from self._images(
                {frame: partial / "images" / self.frames[frame] / f"{name}.jpg" for frame, name in names.items()}
            )
            images = [
                AnnotatedImage(frame, names[frame], split, self._objects(frame)) for frame, split in self.frames.items()
            ]
            write_annotations(partial, images, self.classes, self._project.size)
            if folder.exists():  # it may be someone's working directory
                for part in list(partial.iterdir()):
                    part.rename(folder / part.name)
            else:
                partial.rename(folder.resolve())
        finally:
            shutil.rmtree(partial, ignore_errors=True)

    def _images(self, paths: dict[int, Path]) -> Generator[int]:
        def save(picture: Picture) -> int:
            encoded = cv2.imencode(".jpg", displayable(picture.image), (cv2.IMWRITE_JPEG_QUALITY, QUALITY))[1]
            paths[picture.number].write_bytes(encoded.tobytes())
            return picture.number

        left = set(paths)
        with (
            closing(pictures_of(self._source, range(0), paths, min(paths), max(paths))) as pictures,
            closing(in_order(save, pictures)) as saved,
        ):
            for number in saved:
                left.remove(number)
                yield number
        if left:
            raise InputError(f"frame {min(left)} of {self._source.name} cannot be read")

    def _objects(self, frame: int) -> Iterator[tuple[int, int, Box, Polygon | None]]:
        """Each id, class, box and outline, clipped to the frame."""
        project = self._project
        for row in project.tracks.at(frame):
            if row.box and min((box := row.box.clipped(*project.size))[2:]) >= 1:
                polygon = as_one(outline).clip(0, project.size) if (outline := outline_of(row.box)) else None
                yield row.id, self.classes.index(project.about(row.id).kind), box, polygon


def _split(frames: np.ndarray, share: float) -> dict[int, str]:
    """The end of each block is for validation. Neighbouring frames on both sides would test nothing."""
    splits: dict[int, str] = {}
    for block in np.array_split(frames, min(max(round((frames[-1] - frames[0]) / BLOCK), 1), -(-len(frames) // 10))):
        held = min(max(round(share * len(block)), share > 0), len(block) - 1)
        splits |= {frame: SPLITS[index >= len(block) - held] for index, frame in enumerate(block.tolist())}
    return splits
