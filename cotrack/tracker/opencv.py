"""The interface of OpenCV's trackers."""

from collections.abc import Iterable

from cotrack.pixels import Frame
from cotrack.tracker.tracker import Tracker


class OpenCVTracker:
    """Takes the place of `cv2.TrackerCSRT_create()` and its like in an unchanged loop."""

    def __init__(self, preset: str = "default", seed: int = 0) -> None:
        self._tracker, self._confidence = Tracker(preset, seed, history=0), 0.0

    def init(self, image: Frame, boundingBox: Iterable[float]) -> bool:
        """Returns True, for loops that were written for OpenCV 3."""
        self._tracker.init(image, boundingBox)
        self._confidence = 1.0
        return True

    def update(self, image: Frame) -> tuple[bool, tuple[int, int, int, int]]:
        """Whether the target is in sight, and its box in whole pixels. If it is not, the box is the last one."""
        (x, y, w, h), self._confidence, lost = self._tracker.update(image)
        left, top = round(x), round(y)
        return not lost, (left, top, max(round(x + w) - left, 1), max(round(y + h) - top, 1))

    def getTrackingScore(self) -> float:
        return self._confidence
