"""The colour histograms that the network is given, and that its masks teach."""

import numpy as np

from cotrack.compiled.jit import kernel
from cotrack.compiled.lanes import WIDTH, Floats, if_less, load, load_one, splat, store
from cotrack.network.geometry import CELLS, CROP, UNSEEN_COLOUR
from cotrack.network.inference import Bins


@kernel
def learn_colours(bins: Bins, mask: Floats, rate: float, counts: Floats, known: Floats, by_colour: Floats) -> None:
    """`counts` receives, by colour, the pixels under the mask and all pixels. `known` follows them at this rate.

    `by_colour` is then the chance that a pixel is the target's. Bins in its last vector are left as they are.
    """
    for at in range(0, counts.size, WIDTH):
        store(counts, at, splat(0))
    for row in range(CROP // 2):
        for column in range(CROP // 2):
            colour = np.uint32(load_one(bins, row * (CROP // 2) + column))
            counts[0, colour] += load_one(mask, row // 2 * 2 * CELLS + column // 2)
            counts[1, colour] += 1
    second = counts.shape[1]
    for at in range(0, len(by_colour) - WIDTH, WIDTH):
        own = load(known, at) * (1 - rate) + load(counts, at) * rate
        everywhere = load(known, second + at) * (1 - rate) + load(counts, second + at) * rate
        # Colours long gone are dropped before they become denormal numbers, which are slow.
        store(known, at, if_less(own, 1e-9, 0, own))
        store(known, second + at, if_less(everywhere, 1e-9, 0, everywhere))
        store(by_colour, at, (own + UNSEEN_COLOUR / 2) / (everywhere + UNSEEN_COLOUR))
