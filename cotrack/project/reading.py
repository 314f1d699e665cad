"""What any pass over a work reads: its frames, and the other targets in them."""

import math
from collections.abc import Container, Iterable
from typing import NamedTuple

from cotrack.box import Box
from cotrack.project.project import Project
from cotrack.video.frames import Picture, Pictures, Source, ahead


class Step(NamedTuple):
    picture: Picture
    forward: bool


def pictures_of(
    source: Source, frames: range, also: Iterable[int], low: int, high: int, forward: bool = True
) -> Pictures:
    """Those of `frames` and `also` from `low` to `high`, decoded ahead."""
    keyed = {frame for frame in also if low <= frame <= high} | {low}
    grid = (frames.step, frames.start - low) if frames else ()
    numbers = range(low, high + 1, math.gcd(*grid, *(frame - low for frame in keyed)) or 1)
    pictures = source.read(numbers if forward else numbers[::-1])
    return ahead(picture for picture in pictures if picture.number in frames or picture.number in keyed)


def others_in(project: Project, frame: int, followed: Container[int]) -> dict[int, Box]:
    return {row.id: row.box for row in project.tracks.at(frame) if row.box and row.id not in followed}
