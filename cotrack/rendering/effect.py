"""The interface between a video effect and the renderer."""

from abc import ABC, abstractmethod
from collections.abc import Sequence

from cotrack.pixels import Frame, Image
from cotrack.rendering.timeline import ReviewRange


class Effect(ABC):
    """`size` is the width and height of the output. `review_ranges` covers the whole source."""

    size: tuple[int, int]
    review_ranges: Sequence[ReviewRange] = ()

    @abstractmethod
    def apply(self, image: Frame, frame_index: int) -> Image:
        """Return the output frame as 8-bit BGR, without changing `image`. Frames may come in any order."""
