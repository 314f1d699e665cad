"""What the motion-capture readers share: a skeleton's joint positions, and rotations."""

import math
from pathlib import Path
from typing import NamedTuple

import numpy as np

from cotrack.errors import InputError
from cotrack.tracks import Table

MOST_JOINTS = 1000
_LARGEST_VALUE = 1e12


class Capture(NamedTuple):
    names: list[str]
    parents: list[int]  # -1 for the root; a parent comes before its children
    positions: Table  # (frames, joints, 3), in the file's own units and axes
    rate: float | None  # frames a second, if the file says
    names_bones: bool = False  # whether a position is the far end of the bone of its name, and not a joint's

    def hangs_from(self, joint: int, ancestor: int) -> bool:
        while joint > ancestor:
            joint = self.parents[joint]
        return joint == ancestor


def fault(path: Path, line: int, cause: str) -> InputError:
    return InputError(f"{path}, line {line}: {cause}")


def numbers(path: Path, line: int, words: list[str], count: int) -> list[float]:
    try:
        values = [float(word) for word in words]
        if not all(math.isfinite(value) and abs(value) < _LARGEST_VALUE for value in values):
            raise ValueError
    except ValueError:
        raise fault(path, line, f"{' '.join(words)[:60]!r} is not a list of numbers") from None
    if len(values) != count:
        raise fault(path, line, f"it has {len(values)} numbers, where {count} are needed")
    return values


def sound(values: Table) -> bool:
    return bool((np.abs(values) < _LARGEST_VALUE).all())


def rotations(axes: str, angles: Table) -> Table:
    """For each row of `angles`, the product of the rotations about `axes`, left to right."""
    product = np.broadcast_to(np.eye(3), (len(angles), 3, 3)).copy()
    for axis, cos, sin in zip(axes, np.cos(angles.T)[..., None], np.sin(angles.T)[..., None], strict=True):
        first, second = ("xyz".index(axis) + 1) % 3, ("xyz".index(axis) + 2) % 3
        a, b = product[:, :, first], product[:, :, second]
        product[:, :, first], product[:, :, second] = a * cos + b * sin, b * cos - a * sin
    return product
