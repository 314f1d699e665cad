"""Frames that the caller already has."""

from collections.abc import Iterable, Sequence
from itertools import chain

import numpy as np

from cotrack.errors import InputError
from cotrack.pixels import Frame, checked_frame
from cotrack.video.decoding import USUAL_RATE
from cotrack.video.frames import ENDLESS, Picture, Pictures, Source


class Arrays(Source):
    """A list or a stack is a recording. Any other iterable counts as live, though it loses no frame."""

    name, rate, rate_assumed = "the sequence of arrays", USUAL_RATE, True

    def __init__(self, frames: Iterable[Frame]) -> None:
        if isinstance(frames, np.ndarray) and (frames.ndim < 3 or frames.shape[2:] in ((1,), (3,), (4,))):
            raise InputError(f"an array of shape {frames.shape} is one frame, not a sequence of them")
        self._stored = frames if isinstance(frames, Sequence | np.ndarray) else None
        rest = iter(frames)
        if (first := next(rest, None)) is None:
            raise InputError(f"{self.name} is empty")
        height, width = checked_frame(first).shape[:2]
        self._coming, self.size, self.live = enumerate(chain([first], rest)), (width, height), self._stored is None
        self.count_hint = None if self._stored is None else len(self._stored)

    def count(self) -> int:
        return self.count_hint or ENDLESS

    def read(self, numbers: range = range(ENDLESS)) -> Pictures:
        if self._stored is not None:
            rising = numbers if numbers.step > 0 else numbers[::-1]
            rising = range(rising.start, min(rising.stop, self.count()), rising.step)
            for number in rising if numbers.step > 0 else rising[::-1]:
                yield Picture(number, number / self.rate, checked_frame(self._stored[number]))
            return
        for number, frame in self._coming:
            if number in numbers:
                yield Picture(number, number / self.rate, checked_frame(frame))
            if number + 1 >= numbers.stop:
                return
