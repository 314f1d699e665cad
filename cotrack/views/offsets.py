"""Where an object's box lies beside the pose that the views follow."""

import math
from typing import NamedTuple

from cotrack.box import Box, Pose


class Offsets(NamedTuple):
    """A box, relative to a pose's: its centre in that one's widths and heights, and the logarithms of its size."""

    x: float = 0.0
    y: float = 0.0
    w: float = 0.0
    h: float = 0.0

    @classmethod
    def between(cls, pose: Pose, box: Box) -> Offsets:
        (_, _, w, h), (x, y) = pose.box, box.centre
        return cls((x - pose.x) / w, (y - pose.y) / h, math.log(box.w / w), math.log(box.h / h))

    def around(self, pose: Pose) -> Box:
        _, _, w, h = pose.box
        width, height = w * math.exp(self.w), h * math.exp(self.h)
        return Box(pose.x + self.x * w - width / 2, pose.y + self.y * h - height / 2, width, height)

    def under(self, box: Box, like: Pose) -> Pose:
        """The pose of this shape around which they give a box of that place and area."""
        pose = like.zoomed(Pose.of(box).side / Pose.of(self.around(like)).side)
        (x, y), (_, _, w, h) = box.centre, pose.box
        return pose.at(x - self.x * w, y - self.y * h)

    def times(self, share: float) -> Offsets:
        return Offsets(share * self.x, share * self.y, share * self.w, share * self.h)

    def within(self, shift: float, size: float) -> Offsets:
        limits = shift, shift, size, size
        return Offsets(*(min(max(one, -most), most) for one, most in zip(self, limits, strict=True)))
