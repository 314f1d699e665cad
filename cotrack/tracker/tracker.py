"""The public tracker: it checks what it is given, and hands it to the engine."""

import math
from collections.abc import Iterable
from numbers import Real

from cotrack.box import checked_box
from cotrack.errors import InputError, checked_count
from cotrack.pixels import Frame, checked_frame
from cotrack.tracker.corrections import FRESH, can_mend, mended, weighed
from cotrack.tracker.history import FrameBuffer, choose_row_stride
from cotrack.tracker.moment import Moment
from cotrack.tracker.presets import settings_of
from cotrack.tracker.result import Result
from cotrack.tracker.target import Target

__all__ = ["Result", "Tracker"]


class Tracker:
    """Follows one target: call `init` with its box, then `update` with each later frame.

    A frame is a NumPy array as OpenCV gives it: grey, BGR or BGRA, of any number type and range. You may draw on
    it or fill it again afterwards. A tracker can be pickled or deep-copied at any time, and the copy goes on
    identically. Several may run in threads, but only processes make them faster.

    Args:
        preset: a name in `cotrack.PRESETS`. "fast" trades some accuracy for speed; "precise" gives outlines.
        seed: of the random features. On one machine, the same seed and frames give the same track.
        history: how many frames ago a correction may be. By default 30, or as many as 256 MB hold. Until the first
            correction, the default keeps large frames of a large target at a lower resolution, which saves time. With
            0, no frame is copied, and `correct` reads the array that you passed last.
    """

    def __init__(self, preset: str = "default", seed: int = 0, history: int | None = None) -> None:
        self._settings = settings_of(preset)
        self._seed = checked_count("seed", seed)
        self._history = FrameBuffer(history)
        self._may_subsample = history is None
        self._target: Target | None = None

    def init(self, frame: Frame, box: Iterable[float], time: float | None = None) -> None:
        """Start afresh on the target in `box`: `(x, y, w, h)` in zero-based pixels.

        Raises:
            TypeError: `frame` is not an array of numbers.
            ValueError: `frame` is not a picture, or `box` is empty, not finite or wholly outside it.
        """
        frame = checked_frame(frame)
        box = checked_box(box, frame.shape[1], frame.shape[0])
        self._target = Target(self._settings, Moment(frame, time := checked_time(time)), box, self._seed)
        self._history.clear()
        self._history.append(frame, time, {0: box})

    def update(self, frame: Frame, time: float | None = None) -> Result:
        """Find the target in the next frame. After an error, the tracker is as it was.

        Give each frame's `time` in seconds, if frames can be dropped or come at uneven intervals.

        Raises:
            RuntimeError: `init` has not been called.
            TypeError: `frame` is not an array of numbers.
            ValueError: `frame` is not a picture of the first one's size, or `time` is not a finite number.
        """
        if self._target is None:
            raise RuntimeError("call init(frame, box) before update(frame)")
        frame, time = checked_frame(frame, self._target.state.motion.bounds.size), checked_time(time)
        result = self._target.update(Moment(frame, time))
        stride = choose_row_stride(frame, result.box) if self._may_subsample else 1
        self._history.append(frame, time, {} if result.lost else {0: result.box}, stride)
        return result

    def correct(self, box: Iterable[float], frames_ago: int = 0, *, exact: bool = False) -> None:
        """Say where the target is in the latest frame, or was `frames_ago` before it. What was learned is kept.

        A box near the tracker's own is weighed against that, unless it is `exact`, as a person's is. The later
        frames are tracked again.

        Raises:
            RuntimeError: `init` has not been called.
            ValueError: `box` cannot be tracked, or that frame is no longer kept.
        """
        if self._target is None:
            raise RuntimeError("call init(frame, box) before correct(box)")
        then, *later = pasts = self._history.get_entries(frames_ago)
        box = checked_box(box, *self._target.state.motion.bounds.size)
        self._may_subsample = False
        fresh = self._target.state.standing.seen_for < FRESH + frames_ago and can_mend(pasts, 0, box)
        box = box if exact else weighed(then.boxes.get(0), box)
        if fresh and not exact:
            return self._target.mend(mended(pasts, 0, box))
        self._target.reseat(Moment(then.frame, then.time), box)
        then.boxes = {0: box}
        for past in later:
            result = self._target.update(Moment(past.frame, past.time))
            past.boxes = {} if result.lost else {0: result.box}
        return None


def checked_time(time: float | None) -> float | None:
    if time is not None and not (isinstance(time, Real) and math.isfinite(time)):
        raise InputError(f"time must be a finite number or None, not {time!r}")
    return time if time is None else float(time)
