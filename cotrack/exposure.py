"""From a frame's values, of any type and range, to brightness between black and white."""

from typing import NamedTuple

import numpy as np

from cotrack.company import Company
from cotrack.pixels import Frame, Image, to_bgr

Gains = tuple[float, ...]  # of blue, green and red
NO_GAINS = 1.0, 1.0, 1.0
GLIDE = 0.02  # of the range: the most that an end moves in a frame, so that a passing outlier hardly counts
SAME_BULK = 0.5  # the overlap of two frames' bulks, below which the camera's own scale has changed
_SAMPLES = 48  # along each side of the picture
_RANKS = np.array([0.002, 0.998, 0.1, 0.9])  # hot pixels must not flatten the picture


class Levels(NamedTuple):
    """The values that count as black and white, and those between which most pixels lie. 8-bit frames need none."""

    low: float = 0.0
    high: float = 0.0
    bulk_low: float = 0.0
    bulk_high: float = 0.0

    @classmethod
    def of(cls, picture: Frame) -> Levels:
        if picture.dtype == np.uint8:
            return cls()
        rows, columns = (max(side // _SAMPLES, 1) for side in picture.shape[:2])
        sample = np.atleast_3d(picture[::rows, ::columns])[..., :3].astype(np.float64)
        sample = np.sort(sample[np.isfinite(sample)])
        return cls(*sample[(_RANKS * sample.size).astype(int)].tolist()) if sample.size else cls()

    def including(self, other: Levels) -> Levels:
        return self._replace(low=min(self.low, other.low), high=max(self.high, other.high))

    def matched_to(self, own: Levels) -> Levels:
        """For a frame with these levels of its own: the same, unless its values have shifted or scaled all at once."""
        (low, high, start, end), (*_, new_start, new_end) = self, own
        if not high > low:
            return own
        common, both = min(end, new_end) - max(start, new_start), max(end, new_end) - min(start, new_start)
        if start == end or new_start == new_end or common > SAME_BULK * both:
            return self
        scale = (new_end - new_start) / (end - start)
        return Levels(new_start + (low - start) * scale, new_start + (high - start) * scale, new_start, new_end)

    def towards(self, own: Levels) -> Levels:
        most = GLIDE * (self.high - self.low)
        low, high = (end + min(max(goal - end, -most), most) for end, goal in zip(self[:2], own[:2], strict=True))
        return Levels(low, high, *own[2:])

    def to_8_bits(self, picture: Frame) -> Image:
        if picture.dtype == np.uint8:
            return np.asarray(picture, np.uint8)
        if not self.high > self.low:
            return np.zeros(picture.shape, np.uint8)
        with np.errstate(all="ignore"):
            scaled = (picture - np.float64(self.low)) * (255 / (self.high - self.low)) + 0.5
        return np.asarray(np.fmin(np.fmax(scaled, 0), 255).astype(np.uint8))  # fmax makes NaN black


class Exposure(NamedTuple):
    """A frame as the views see it. The gains undo a change of light, and the company is painted out."""

    frame: Frame
    levels: Levels = Levels()
    gains: Gains = NO_GAINS
    company: Company | None = None


def displayable(frame: Frame) -> Image:
    """`frame` as 8-bit BGR, stretched to its own range if it has more bits. It may be `frame` itself."""
    return to_bgr(Levels.of(frame).to_8_bits(frame))
