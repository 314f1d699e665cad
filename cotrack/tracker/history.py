"""The latest frames and the targets' boxes in them, to which late corrections are applied."""

from collections import deque
from collections.abc import Iterable
from dataclasses import dataclass
from itertools import islice, product

import numpy as np

from cotrack.box import Box
from cotrack.errors import InputError, checked_count
from cotrack.pixels import Frame

DEFAULT_LENGTH = 30
MAX_BYTES = 256 << 20
_MIN_FRAME_ROWS, _MIN_TARGET_ROWS = 360, 32  # that a subsampled copy keeps


@dataclass(slots=True)
class BufferedFrame:
    rows: Frame  # of the frame: the middle one of every `stride`
    time: float | None
    boxes: dict[int, Box]  # of the targets that are not lost, by id
    stride: int = 1
    height: int = 0  # of the frame, if `stride` is above 1

    @property
    def frame(self) -> Frame:
        if self.stride == 1:
            return self.rows
        return self.rows.take(np.arange(self.height) // self.stride, 0, mode="clip")


def choose_row_stride(frame: Frame, box: Box) -> int:
    """Return the largest odd stride that keeps enough rows of both. An even one would shift the restored frame."""
    limit = int(min(len(frame) / _MIN_FRAME_ROWS, box.h / _MIN_TARGET_ROWS))
    return max(limit - 1 + limit % 2, 1)


class FrameBuffer:
    """The latest frame and `length` earlier ones: by default `DEFAULT_LENGTH`, or as many as `MAX_BYTES` hold.

    The caller may overwrite its arrays, so they are copied, unless `length` is 0 or they are immutable.
    """

    def __init__(self, length: int | None = None) -> None:
        self._length = None if length is None else checked_count("history", length)
        self._entries: deque[BufferedFrame] = deque()
        self._max_age = 0

    def __len__(self) -> int:
        return len(self._entries)

    def clear(self) -> None:
        self._entries.clear()

    def append(self, frame: Frame, time: float | None, boxes: dict[int, Box], stride: int = 1) -> None:
        """A copy takes only every `stride`th row, and reuses the memory of the entry that it evicts."""
        self._max_age = min(DEFAULT_LENGTH, MAX_BYTES // frame.nbytes) if self._length is None else self._length
        buffer = None
        while len(self._entries) > self._max_age:
            buffer = self._entries.popleft().rows
        if self._length == 0 or (frame.flags.owndata and not frame.flags.writeable):
            self._entries.append(BufferedFrame(frame, time, boxes))
            return
        rows = frame[stride // 2 :: stride]
        if buffer is not None and buffer.flags.writeable and (buffer.shape, buffer.dtype) == (rows.shape, rows.dtype):
            np.copyto(buffer, rows)
        else:
            buffer = rows.copy()
        self._entries.append(BufferedFrame(buffer, time, boxes, stride, len(frame)))

    def remove_targets(self, target_ids: Iterable[int]) -> None:
        for target_id, entry in product(target_ids, self._entries):
            entry.boxes.pop(target_id, None)

    def validate_age(self, frames_ago: int, pending_count: int = 0) -> None:
        """Raise an error unless the frame `frames_ago` is available after `pending_count` more are appended."""
        if not (self._entries or pending_count):
            raise InputError("there has been no frame yet")
        count = len(self._entries) - 1 + pending_count
        if self._entries and pending_count:
            count = min(count, self._max_age)
        if checked_count("frames_ago", frames_ago) > count:
            raise InputError(
                f"frames_ago is {frames_ago}, but only {count} earlier frames are kept; history= sets the maximum"
            )

    def get_entries(self, frames_ago: int) -> list[BufferedFrame]:
        """Return the frame `frames_ago` and all later ones."""
        self.validate_age(frames_ago)
        return list(islice(self._entries, len(self._entries) - 1 - frames_ago, None))
