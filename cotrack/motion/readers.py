"""Any supported file, as motions of points."""

from pathlib import Path
from typing import NamedTuple

import numpy as np

from cotrack.errors import InputError
from cotrack.formats.columns import CENTER, FAR_EDGE
from cotrack.formats.tables import Sheet
from cotrack.motion.acclaim import read_amc
from cotrack.motion.bvh import read_bvh
from cotrack.motion.rigs import body
from cotrack.tracks import Table

SKELETON_SUFFIXES = {".bvh", ".amc"}
SUFFIXES = SKELETON_SUFFIXES | {".csv"}
USUAL_RATE = 120.0  # of AMC files, which seldom state one: that of HDM05 and most of CMU
_MOST_PATH_POINTS = 4096


class Motion(NamedTuple):
    points: Table  # (frames, 15, 3) for a skeleton, (frames, 1, 2) for a path; evenly spaced in time
    seconds: float  # 1 for a path: only its shape and rhythm count
    id: int = 0  # in a file of several tracks
    rate_assumed: bool = False


def kind_of(path: Path) -> str:
    return "skeleton" if path.suffix.lower() in SKELETON_SUFFIXES else "path"


def read_motions(
    path: Path, skeleton: Path | None = None, joint_map: dict[str, str] | None = None, rate: float | None = None
) -> list[Motion]:
    """`skeleton` is the ASF file of an AMC file. `rate` overrules a skeleton's own."""
    if path.suffix.lower() not in SUFFIXES:
        raise InputError(f"{path} is not a motion file ({', '.join(sorted(SUFFIXES))})")
    if kind_of(path) == "path":
        return _read_paths(path)
    capture = read_amc(path, skeleton) if skeleton else read_bvh(path)
    if len(capture.positions) < 2:
        raise InputError(f"{path} has only one frame")
    rate = rate or capture.rate
    seconds = (len(capture.positions) - 1) / (rate or USUAL_RATE)
    return [Motion(body(capture, path, joint_map), seconds, rate_assumed=rate is None)]


def _read_paths(path: Path) -> list[Motion]:
    """A box stands for its centre. Lost stretches are bridged by a straight line, or dropped at the ends."""
    sheet = Sheet(path, ("frame", "x", "y"), ("id", "w", "h"))
    if len(units := {sheet.units.get(name, sheet.units["x"]) for name in "xywh"}) == 1 and {
        CENTER,
        FAR_EDGE,
    }.isdisjoint(*units):
        sheet.units |= dict.fromkeys("xywh", ())  # paths are compared without scale, so any common unit will do
    targets, motions = sheet.rows_by_target(0), []
    if {"w", "h"} <= sheet.columns.keys():
        boxes = sheet.boxes()
        points = boxes[:, :2] + boxes[:, 2:] / 2
    else:
        points = np.column_stack([sheet.numbers("x"), sheet.numbers("y")])
        sheet.refuse(np.isnan(points).sum(1) == 1, lambda _: "it has only one of x and y")
    for target, own in targets.items():
        rows = np.column_stack([np.array(sorted(own), float), points[[own[frame] for frame in sorted(own)]]])
        frames, x, y = rows[np.isfinite(rows[:, 1])].T
        if len(frames) > 1:  # a target seen once has not moved anywhere
            times = np.linspace(
                frames[0], frames[-1], int(min(np.ptp(frames) / np.diff(frames).min() + 1, _MOST_PATH_POINTS))
            )
            motions.append(
                Motion(np.stack([np.interp(times, frames, x), np.interp(times, frames, y)], 1)[:, None], 1.0, target)
            )
    if not motions:
        raise InputError(f"{path} has no path of two points or more")
    return motions
