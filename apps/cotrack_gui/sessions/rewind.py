"""The last seconds of a live source."""

import math
from bisect import bisect_right
from collections.abc import Callable
from operator import attrgetter

from cotrack.video.decoding import USUAL_RATE
from cotrack.video.frames import Picture
from cotrack_gui.sessions.time_axis import TimeAxis

REWIND_SECONDS = 10.0
MAX_BYTES = 300 << 20


class RewindBuffer:
    """Frames of the last `REWIND_SECONDS`. Beyond `MAX_BYTES`, frames are evicted where they are densest.

    `frames` is replaced on each change, so other threads can keep and read it without a lock.
    """

    def __init__(self) -> None:
        self.frames: tuple[Picture, ...] = ()

    def append(self, frame: Picture) -> None:
        frames = [*(old for old in self.frames if frame.time - old.time <= REWIND_SECONDS), frame]
        if len(frames) > max(MAX_BYTES // frame.image.nbytes, 2):
            del frames[min(range(1, len(frames) - 1), key=lambda i: frames[i + 1].time - frames[i - 1].time)]
        self.frames = tuple(frames)


def find_frame_index(frames: tuple[Picture, ...], frame_number: int) -> int:
    """Return the index of the last frame at or before `frame_number`, or 0 if there is none."""
    return max(bisect_right(frames, frame_number, key=attrgetter("number")) - 1, 0)


class LivePlayer:
    """Pauses and rewinds the display of a live source. Tracking and recording continue meanwhile."""

    marked = None  # a live source has no in and out points

    def __init__(self, buffer: RewindBuffer, show_frame: Callable[[Picture], None]) -> None:
        self._buffer, self._show_frame = buffer, show_frame
        self._paused_frames: tuple[Picture, ...] = ()
        self._index = -1

    @property
    def playing(self) -> bool:
        return not self._paused_frames

    @property
    def available_frames(self) -> tuple[Picture, ...]:
        return self._paused_frames or self._buffer.frames

    @property
    def position(self) -> int:
        return self.available_frames[self._index].number

    @property
    def delay(self) -> float:
        """Seconds between the displayed frame and the newest."""
        return self._buffer.frames[-1].time - self.available_frames[self._index].time

    @property
    def time_axis(self) -> TimeAxis:
        """Time 0 is the newest available frame. The rate is measured, since a nominal one is often wrong."""
        first, last = (frames := self.available_frames)[0], frames[-1]
        duration = last.time - first.time
        return TimeAxis((last.number - first.number) / duration if duration > 0.2 else USUAL_RATE, last.number)

    @property
    def frames(self) -> range:
        """The frame numbers of the `REWIND_SECONDS` up to the newest available frame. They may start below 0."""
        axis = self.time_axis
        return range(round(axis.get_frame(-REWIND_SECONDS)), axis.origin + 1)

    def play(self) -> None:
        """Return to the newest frame."""
        self._paused_frames, self._index = (), -1
        self._show_frame(self._buffer.frames[-1])

    def pause(self) -> None:
        self.step(0)

    def seek(self, frame: int) -> None:
        self._paused_frames = self.available_frames
        self._index = find_frame_index(self._paused_frames, frame)
        self._show_frame(self._paused_frames[self._index])

    def step(self, frames: int) -> None:
        """Move by this many available frames."""
        available = self._paused_frames = self.available_frames
        self.seek(available[min(max(self._index % len(available) + frames, 0), len(available) - 1)].number)

    def get_frames_after(self, frame: Picture, max_count: int) -> list[Picture]:
        """Return evenly spaced frames after `frame`, which end with the newest."""
        by_number = {later.number: later for later in (*self._paused_frames, *self._buffer.frames)}
        frames = [by_number[number] for number in sorted(by_number, reverse=True) if number > frame.number]
        return frames[:: max(math.ceil(len(frames) / max_count), 1)][::-1]
