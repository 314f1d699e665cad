"""`cotrack.follow`: each frame with its results, as they come."""

from contextlib import ExitStack, closing

from cotrack.multi.tracker import MultiTracker
from cotrack.project.job import Boxes, checked_boxes, frames_between, open_warm
from cotrack.project.onward import Detect, Followed, followed
from cotrack.video.frames import ahead
from cotrack.video.live import RECONNECT
from cotrack.video.sources import SourceName


def follow(
    source: SourceName,
    boxes: Boxes = (),
    *,
    detect: Detect | None = None,
    tracker: MultiTracker | None = None,
    start: int = 0,
    end: int | None = None,
    every: int = 1,
    size: tuple[int, int] | None = None,
    fps: float | None = None,
    reconnect: float = RECONNECT,
) -> Followed:
    """Yield `(picture, results)` for each frame of a file, a folder, a camera, a stream, or any iterable of arrays.

    A picture has a `number`, a `time` and an `image`; the results are a `MultiTracker`'s. Nothing is stored, so
    this can run for ever. Where the source has no rate and `fps` gives none, velocities are in pixels a frame.

    Args:
        boxes: one `(x, y, w, h)` in the first frame, or several.
        detect: is given each picture, and returns its detections or None.
        tracker: your own, to choose its preset, or to add, correct and remove targets inside the loop.
        start, end, every, fps, reconnect: as for `track`.
        size: the width and height to ask of a camera.
    """
    frames = frames_between(start, end, every)
    with ExitStack() as stack:
        tracker = tracker or stack.enter_context(MultiTracker(history=0))
        opened = stack.enter_context(open_warm(source, tracker.preset, size, fps, reconnect))
        starts = [(None, box) for box in checked_boxes(boxes, opened.size)]
        pictures = stack.enter_context(closing(opened.read(frames) if opened.live else ahead(opened.read(frames))))
        yield from followed(tracker, pictures, starts, detect or (lambda _: None), not opened.rate_assumed)
