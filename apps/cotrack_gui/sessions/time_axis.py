"""Conversion between frame numbers and seconds."""

from typing import NamedTuple

import numpy as np

from cotrack.tracks import Table


class TimeAxis(NamedTuple):
    """`frame_times`, in seconds by frame, takes precedence over a constant `rate` with time 0 at frame `origin`."""

    rate: float
    origin: int = 0
    frame_times: Table | None = None

    def get_time(self, frame: int) -> float:
        if self.frame_times is None:
            return (frame - self.origin) / self.rate
        return float(self.frame_times.take(frame, mode="clip"))

    def get_frame(self, time: float) -> float:
        if self.frame_times is None:
            return self.origin + time * self.rate
        start = max(int(self.frame_times.searchsorted(time)) - 1, 0)
        neighbors = self.frame_times[start : start + 2]
        return start + float(np.interp(time, neighbors, range(len(neighbors))))
