"""How a preset sees, apart from the kernels so that presets load without Numba."""

import math
from collections.abc import Mapping
from typing import Any, NamedTuple


class Seeing(NamedTuple):
    """Sizes are in window pixels, which the frame's pixels are resampled to."""

    side: int  # of the search window
    grid: int  # places scored along each side
    target: int  # the side of a square of the target's area
    keep_aspect: float  # 0 makes every target square in the window; 1 keeps its shape
    views: Mapping[str, Mapping[str, Any]]  # the options of each, by its name in `ensemble.KINDS`, in learning order
    first_looks: int  # altered copies of the first frame that the views learn from
    stay: float  # score lost by a place one target's side from the last; it grows with the square
    beyond: float = 0.0  # score lost by a place outside twice the target's box
    idle_above: float = math.inf  # the match above which every other lesson is left out
    wary_below: float = 0.0  # the match below which every lesson is: a cover may be coming over the target
