"""What the network is shown, in training and in use alike."""

import numpy as np

CROP = 128  # pixels a side
CELLS = 16  # along each side of the crop
CONTEXT = 1.85  # the crop's side, in sides of the expected box
SQUARED = 0.75  # the share of the box's log aspect that the crop takes out
SHARPNESS = 12.0  # of the attention, whose logits are cosines
UNSEEN_COLOUR = 2.0  # pixels' worth of doubt about each colour: more keeps rare ones from deciding


def crop_size(width: float, height: float) -> tuple[float, float]:
    """The width and height in the frame of the crop around a box of this size."""
    side, stretch = CONTEXT * (width * height) ** 0.5, (width / height) ** (SQUARED / 2)
    return side * stretch, side / stretch


def _landmarks() -> np.ndarray:
    def square(count: int, reach: float, hollow: bool) -> list[tuple[float, float]]:
        steps = np.linspace(-reach, reach, count).tolist()
        return [(x, y) for y in steps for x in steps if not hollow or reach in (abs(x), abs(y))]

    return np.array(square(8, 7 / 16, False) + square(9, 0.62, True) + square(5, 0.85, True), np.float32)


# Where the first box is described, from its centre and in its own widths and heights: a grid inside, and two rings.
LANDMARKS = _landmarks()
INSIDE = 64  # how many of them, from the first, lie in the box
