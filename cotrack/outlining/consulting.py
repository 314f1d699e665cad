"""The two questions that are put to the model: what do this box or these clicks mean, and where has that gone?"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from cotrack.box import Box
from cotrack.compiled.lanes import Floats
from cotrack.exposure import Exposure
from cotrack.outline import Outline, corners, filled, refitted
from cotrack.outlining.crops import crop_around, cut, odds_of, traced, within
from cotrack.outlining.loading import sam
from cotrack.outlining.values import BOTTOM_RIGHT, CLOSE_SIDE, SIDE, TOP_LEFT, Mask, Memory, Point

CLOSE_CONTEXT = 1.4  # the crop's side for a prompt, in sides of its box
MEMORIES, POINTERS = 4, 7  # besides the first; more of them hold on better, and take longer
_WHOLE = Box(0, 0, 1, 1)


def agreement(first: np.ndarray, second: np.ndarray) -> float:
    """The overlap of two masks."""
    return int((first & second).sum()) / max(int((first | second).sum()), 1)


class Memories(NamedTuple):
    """The first frame's, and the latest."""

    crops: tuple[Memory, ...] = ()
    pointers: tuple[Floats, ...] = ()

    def including(self, memory: Memory) -> Memories:
        crops, pointers = (*self.crops, memory), (*self.pointers, memory.pointer)
        return Memories((crops[0], *crops[1:][-MEMORIES:]), (pointers[0], *pointers[1:][-POINTERS:]))

    @property
    def first(self) -> Memories:
        return Memories(self.crops[:1], self.pointers[:1])


class Look:
    """The model's look at one crop, which is the dear part. Each question about it then costs little."""

    def __init__(self, exposure: Exposure, crop: Box, side: int = SIDE) -> None:
        self.crop = within(crop, exposure.frame.shape[1::-1])
        self._sight = sam().see(cut(exposure, self.crop, side))

    @classmethod
    def close(cls, exposure: Exposure, box: Box) -> Look:
        return cls(exposure, crop_around(box, CLOSE_CONTEXT), CLOSE_SIDE)

    def prompted(self, points: Sequence[Point]) -> list[Mask]:
        """These are in the frame."""
        (shares,) = refitted([np.array(points, float)[:, :2]], self.crop, _WHOLE)
        return sam().prompted(
            self._sight, [(x, y, one[2]) for (x, y), one in zip(shares.tolist(), points, strict=True)]
        )

    def boxed(self, box: Box, more: Sequence[Point] = ()) -> list[Mask]:
        return self.prompted([(box.x, box.y, TOP_LEFT), (box.x + box.w, box.y + box.h, BOTTOM_RIGHT), *more])

    def recalled(self, memories: Memories, expected: Outline) -> Mask:
        """Of the model's three readings, the one that it and the expected outline together favour."""
        masks = sam().recalled(self._sight, *memories)
        shape = filled(expected, self.crop, masks[0].odds.shape) > 0
        return max(masks, key=lambda mask: mask.quality + agreement(mask.odds > 0, shape))

    def outline(self, mask: Mask, limit: Box | None = None) -> Outline:
        """Only what lies in the `limit`."""
        odds = odds_of(mask)
        if limit:
            odds[filled([corners(limit)], self.crop, odds.shape) == 0] = -1
        return traced(odds, self.crop)

    def remembered(self, outline: Outline, mask: Mask) -> Memory:
        return sam().remember(self._sight, filled(outline, self.crop, (SIDE, SIDE)).astype(np.float32), mask)
