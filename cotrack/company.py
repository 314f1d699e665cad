"""Ellipses that say which pixels each of several look-alikes holds."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from cotrack.box import Pose


class Company(NamedTuple):
    """Where a target and its look-alikes are expected in one frame. Each is the ellipse inside a pose."""

    others: NDArray[np.float64]  # rows of x, y, w, h, angle
    own: Pose | None  # none while it is lost

    def scaled(self, factor: float) -> Company:
        return Company(self.others * (factor, factor, factor, factor, 1), self.own and self.own.scaled(factor))
