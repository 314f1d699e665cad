"""One frame, and what is worked out of it once for all targets."""

import functools
import math

from cotrack.box import Box
from cotrack.exposure import Levels
from cotrack.pixels import Frame
from cotrack.tracker.camera import Glimpse, Move, camera_move


class Moment:
    def __init__(self, frame: Frame, time: float | None = None) -> None:
        self.frame, self.time, self.levels = frame, time, Levels.of(frame)
        self._moves: dict[bytes, Move | None] = {}

    @functools.cached_property
    def thumbnail(self) -> Glimpse:
        return Glimpse.of(self.frame)

    def levels_with(self, box: Box) -> Levels:
        """A small target may be all that is bright, and must not pass for an outlier."""
        x, y, w, h = box.clipped(*self.frame.shape[1::-1])
        part = self.frame[int(y) : math.ceil(y + h), int(x) : math.ceil(x + w)]
        return self.levels.including(Levels.of(part)) if part.size else self.levels

    def camera_since(self, thumbnail: Glimpse) -> Move | None:
        """Estimated when a target first asks."""
        if (key := thumbnail.pixels.tobytes()) not in self._moves:
            self._moves[key] = camera_move(thumbnail, self.thumbnail)
        return self._moves[key]
