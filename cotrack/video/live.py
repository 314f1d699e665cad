"""What cameras and streams share. Only the newest frame is kept, so a slow reader never falls behind."""

import logging
import threading
import time
from collections.abc import Callable, Generator
from contextlib import closing

from cotrack.errors import BrokenSource, InputError
from cotrack.pixels import Frame
from cotrack.video.frames import ENDLESS, Picture, Pictures, Source

# Seconds on any clock and an image, or None as a sign of life. It ends only if the source has said that it is over.
Feed = Generator[tuple[float, Frame] | None]

RECONNECT = 30.0  # seconds for which a source that has broken off is tried again
FIRST_PAUSE, LONGEST_PAUSE = 0.25, 4.0  # seconds between tries
CLOSED_SHARE = 1 / 3  # of that time, after which one that may have meant to end has ended
CLOCK_JUMP = 30.0  # seconds by which a time stamp may run ahead of its arrival
_LOG = logging.getLogger("cotrack")


class Closed(BrokenSource):
    """The server ended the stream in good order. It is retried briefly, since a restarting server does the same."""


class GivenUp(BrokenSource):
    """A break that is not, or no longer, worth trying to mend."""


class LiveSource(Source):
    """Numbers count captured frames, so those that a reader missed show as gaps.

    When `feed` breaks off, `reopen` is asked for another until `reconnect` seconds have passed.
    """

    live = True

    def __init__(self, name: str, feed: Feed, reopen: Callable[[], Feed], reconnect: float, patience: float) -> None:
        self.name, self._reconnect, self._patience = name, reconnect, patience
        self._newest: Picture | None = None
        self._first: Picture | None = None
        self._fault: Exception | None = None
        self._ended, self._closed = False, threading.Event()
        self._arrived = self._heard = time.monotonic()
        self._changed = threading.Condition()
        self._capturer = threading.Thread(target=self._capture, args=(feed, reopen), daemon=True)
        self._capturer.start()
        try:
            self._after(-1)
        except BaseException:
            self.close()
            raise
        if self._first is None:
            raise InputError(f"{name} ended before its first frame")
        self.size = self._first.image.shape[1], self._first.image.shape[0]

    def count(self) -> int:
        return ENDLESS

    def read(self, numbers: range = range(ENDLESS)) -> Pictures:
        """The newest frame each time, at least `numbers.step` after the one before.

        Frame 0 is never skipped, because boxes given in advance belong to it.
        """
        seen = numbers.start - 1
        if self._first and 0 in numbers:
            yield self._first
            seen = numbers.step - 1
        while seen + 1 < numbers.stop and (picture := self._after(seen)) and picture.number < numbers.stop:
            yield picture
            seen = picture.number + numbers.step - 1

    def close(self) -> None:
        with self._changed:
            self._closed.set()
            self._changed.notify_all()
        self._capturer.join(0.5)  # a stalled device must not hold the program up

    def _after(self, number: int) -> Picture | None:
        with self._changed:
            while not self._closed.is_set():
                if self._newest is not None and self._newest.number > number:
                    return self._newest
                if self._fault:
                    raise self._fault
                if self._ended:
                    break
                # A feed notices silence itself, unless it is stuck in a driver or on a pipe.
                if time.monotonic() - self._heard > self._patience + 1 + (self._reconnect if self._first else 0):
                    raise silent(self.name, self._patience)
                self._changed.wait(0.5)
        return None

    def _capture(self, feed: Feed, reopen: Callable[[], Feed]) -> None:
        try:
            while True:
                try:
                    return self._publish(feed)
                except GivenUp:
                    raise
                except InputError as fault:
                    feed = self._reconnected(reopen, fault)
        except Exception as error:
            self._fault = error
        finally:
            with self._changed:
                self._ended, self.trouble = True, None
                self._changed.notify_all()

    def _reconnected(self, reopen: Callable[[], Feed], fault: InputError) -> Feed:
        """The next feed that gives a frame. It is empty if the source has ended, or been closed."""
        meant, pause = isinstance(fault, Closed), FIRST_PAUSE
        deadline = time.monotonic() + (wait := self._reconnect * (CLOSED_SHARE if meant else 1) if self._first else 0)
        if wait:
            self.trouble = f"{fault}. Reconnecting…"
            _LOG.warning(self.trouble)
        while (left := deadline - time.monotonic()) > 0 and not self._closed.wait(min(pause, left)):
            self._heard, pause = time.monotonic(), min(2 * pause, LONGEST_PAUSE)
            try:
                yield from reopen()
                return
            except InputError as error:
                if not self.trouble:  # it was back, so this is a new break
                    raise
                fault = error
        if not (meant or self._closed.is_set()):
            raise GivenUp(f"{self.name} stayed away for {wait:g} s: {fault}" if wait else str(fault))

    def _publish(self, feed: Feed) -> None:
        """Where the clock jumps, as a new connection's does, the times go on by how long the frame took to come."""
        start = None
        with closing(feed):
            for captured in feed:
                self._heard = now = time.monotonic()
                if self._closed.is_set():
                    return
                if captured is None:
                    continue
                (clock, image), last = captured, self._newest
                if start is None or not (last and 0 < clock - start - last.time < now - self._arrived + CLOCK_JUMP):
                    start = clock - (last.time + now - self._arrived if last else 0)
                if self.trouble:
                    _LOG.warning("%s is back after %.1f s.", self.name, now - self._arrived)
                with self._changed:
                    self._newest = Picture(last.number + 1 if last else 0, clock - start, image)
                    self._first, self._arrived, self.trouble = self._first or self._newest, now, None
                    self._changed.notify_all()


def silent(name: str, seconds: float) -> BrokenSource:
    return BrokenSource(f"{name} sent no frame for {seconds:g} s")
