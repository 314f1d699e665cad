"""What the model says and remembers. Nothing here loads PyTorch."""

from typing import Any, NamedTuple

from numpy.typing import NDArray

SIDE = 256  # pixels of the crop; the model was made for 1024, which is sixty times slower
CLOSE_SIDE = 512  # for a prompt, which is answered once and decides all that follows
CELLS = SIDE // 16
OUTSIDE, INSIDE, TOP_LEFT, BOTTOM_RIGHT = range(4)
Point = tuple[float, float, int]  # as shares of the crop, and which of those it is


class Mask(NamedTuple):
    odds: NDArray[Any]  # logarithms, for every fourth pixel of the crop
    quality: float  # the overlap that the model expects of it
    presence: float  # the log-odds that the object is there at all
    token: NDArray[Any]

    @property
    def firmness(self) -> float:
        """How little it depends on where the line is drawn."""
        return int((self.odds > 1).sum()) / max(int((self.odds > -1).sum()), 1)


class Memory(NamedTuple):
    """Of the object in one crop."""

    cells: NDArray[Any]
    pointer: NDArray[Any]
