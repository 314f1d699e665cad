"""Ultralytics' YOLO layout: a text file per image, with rows of `class cx cy w h` relative to the image size."""

import json
import math
import re
from collections.abc import Sequence
from pathlib import Path

import numpy as np

from cotrack.errors import InputError
from cotrack.formats.rows import SPLITS, AnnotatedImage, DetectionRow
from cotrack.formats.text import read_text
from cotrack.utils.ordering import names_in
from cotrack.video.frames import Source


def read_detections(directory: Path, source: Source) -> dict[int, list[DetectionRow]]:
    """Read the `labels` directory of `yolo predict save_txt=True`, which has no file for a frame without detections."""
    directory = directory / "labels" if (directory / "labels").is_dir() else directory
    stems = {Path(name).stem: directory / name for name in names_in(directory, {".txt"})}
    if source.file_names:
        expected_name = f"{Path(source.file_names[0]).stem}.txt"
        image_stems = (Path(name).stem for name in source.file_names)
        paths = {frame: stems[stem] for frame, stem in enumerate(image_stems) if stem in stems}
    else:
        video_stem = Path(source.name).stem
        expected_name, pattern = f"{video_stem}_1.txt", re.compile(rf"{re.escape(video_stem)}_([1-9]\d*)")
        paths = {int(match[1]) - 1: path for stem, path in stems.items() if (match := pattern.fullmatch(stem))}
    if not paths:
        found = f", but has {next(iter(stems))}.txt" if stems else ""
        raise InputError(f"{directory} has no label file for {source.name}, such as {expected_name}{found}")
    source.check_frame_index(max(paths), paths[max(paths)])
    frames = range(0 if source.live else source.count())
    return {frame: [] for frame in frames} | {
        frame: _read_label_file(path, source.size) for frame, path in paths.items()
    }


def _read_label_file(path: Path, size: tuple[int, int]) -> list[DetectionRow]:
    rows: list[DetectionRow] = []
    for line_number, line in enumerate(read_text(path).splitlines(), 1):
        if not (cells := line.split()):
            continue
        try:
            class_id, x, y, w, h, *extra = values = list(map(float, cells))
            if len(extra) > 2 or not all(map(math.isfinite, values)) or not class_id.is_integer():
                raise ValueError
            if not all(0 <= value <= 1.001 for value in (x, y, w, h)) or (extra[1:] and not extra[1].is_integer()):
                raise ValueError
        except ValueError:
            raise InputError(
                f"{path}, line {line_number}: expected `class cx cy w h [confidence] [track id]` with coordinates "
                f"from 0 to 1, got {line[:60]!r}"
            ) from None
        score = min(extra[0], 1.0) if extra else 1.0  # without save_conf, this column is the track id
        rows.append(((x - w / 2) * size[0], (y - h / 2) * size[1], w * size[0], h * size[1], score, int(class_id)))
    return rows


def write_boxes(directory: Path, images: Sequence[AnnotatedImage], classes: list[str], size: tuple[int, int]) -> None:
    _write_annotations(directory, images, classes, size, polygons=False)


def write_polygons(
    directory: Path, images: Sequence[AnnotatedImage], classes: list[str], size: tuple[int, int]
) -> None:
    _write_annotations(directory, images, classes, size, polygons=True)


def _write_annotations(
    directory: Path, images: Sequence[AnnotatedImage], classes: list[str], size: tuple[int, int], polygons: bool
) -> None:
    """Write `labels/` and `data.yaml`. With `polygons`, rows hold outlines instead of boxes."""
    for split in SPLITS:
        (directory / "labels" / split).mkdir(parents=True)
    for image in images:
        lines = []
        for _, class_index, box, polygon in image.objects:
            points = polygon if polygons and polygon is not None else (box.centre, box[2:])
            fractions = np.divide(points, size).ravel().tolist()
            lines.append(f"{class_index} {' '.join(f'{fraction:.6f}' for fraction in fractions)}\n")
        (directory / "labels" / image.split / f"{image.stem}.txt").write_text("".join(lines))
    # Without a `path` key, Ultralytics resolves these relative to the file.
    lines = ["train: images/train", "val: images/val", "names:"]
    lines += [f"  {index}: {json.dumps(name, ensure_ascii=False)}" for index, name in enumerate(classes)]
    (directory / "data.yaml").write_text("\n".join(lines) + "\n", "utf-8")
