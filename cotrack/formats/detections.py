"""Selects the reader for a detector's output: a CSV, MOTChallenge's `det.txt`, or a YOLO `labels` directory."""

import math
from collections import Counter
from itertools import pairwise
from pathlib import Path

from cotrack.errors import InputError
from cotrack.formats import mot, track_csv, yolo
from cotrack.formats.numbers import NumberFile
from cotrack.formats.rows import DetectionRow
from cotrack.video.frames import Source


def read_detections(path: Path, source: Source) -> dict[int, list[DetectionRow]]:
    """Return the detections of each frame of `source` that the detector ran on.

    A file has no row for a frame without detections, so if its frames have one stride, its gaps count as run.
    """
    if path.is_dir():
        return yolo.read_detections(path, source)
    file, by_frame = NumberFile(path), dict[int, list[DetectionRow]]()
    for frame, row in track_csv.read_detections(file, source.size) if file.has_header else mot.read_detections(file):
        by_frame.setdefault(frame, []).extend([] if math.isnan(row[0]) else [row])
    if not by_frame:
        raise InputError(f"{path} holds no detections")
    source.check_frame_index(max(by_frame), path)
    gaps = Counter(later - earlier for earlier, later in pairwise(sorted(by_frame)))
    if gaps and not source.live and 2 * gaps[stride := math.gcd(*gaps)] > gaps.total():
        return {frame: by_frame.get(frame, []) for frame in range(min(by_frame), max(by_frame) + 1, stride)}
    return by_frame
