"""What every source of frames has in common."""

import queue
import threading
from abc import ABC, abstractmethod
from collections.abc import Generator, Iterable
from contextlib import closing
from fractions import Fraction
from typing import NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

from cotrack.errors import InputError
from cotrack.pixels import Frame
lazy from cotrack.video.audio import AudioOrigin

ENDLESS = 2**62  # a frame number beyond any source's end
_LARGEST_REUSED = 31 << 20  # bytes


class Picture(NamedTuple):
    number: int
    time: float  # seconds from the source's first frame
    image: Frame


Pictures = Generator[Picture]


class Source(ABC):
    """Numbered, timed frames. Each call of `read` on a recording is independent of the others.

    Attributes:
        name: what `open_source` needs to open it again, but for any password.
        size: width and height.
        rate: the nominal frames a second.
        rate_assumed: whether the times rest on a rate that neither the source nor the user gave.
        stated_rate: the capture rate, if the user gave it.
        slowed: how many times slower than life it plays, as slow motion does.
        pixel_aspect: a pixel's width over its height, as shown.
        count_hint: the length that the source claims, good for a progress bar only.
        trouble: why a live source gives no frames just now.
        audio: where a video file's audio can be read, if it has any.
        file_names: for an image directory, the name of the file that holds each frame.
    """

    name: str
    size: tuple[int, int]
    rate: float
    rate_assumed = False
    stated_rate: float | None = None
    slowed = 1.0
    pixel_aspect = Fraction(1)
    count_hint: int | None = None
    live = False
    trouble: str | None = None
    audio: AudioOrigin | None = None
    file_names: list[str] | None = None

    @abstractmethod
    def read(self, numbers: range = range(ENDLESS)) -> Pictures:
        """The frames with these numbers, as far as they exist. A recording can be read backward."""

    @abstractmethod
    def count(self) -> int:
        """The true number of frames, which may take a pass through the source. ENDLESS if it is live."""

    def read_frame_times(self) -> NDArray[np.float64] | None:
        """Return each frame's time in seconds, if the source stores timestamps. Otherwise `rate` gives the times."""
        return None

    def check_frame_index(self, frame_index: int, origin: object = None) -> None:
        """Raise if the source ends before `frame_index`. `origin` is the file that refers to that frame."""
        if frame_index and not self.live and frame_index >= (frame_count := self.count()):
            prefix = f"{origin}: " if origin else ""
            raise InputError(f"{prefix}there is no frame {frame_index}: {self.name} ends at frame {frame_count - 1}")

    def content(self) -> Generator[bytes]:
        """What is stored of each frame. A live source has none."""
        yield from ()

    def close(self) -> None:  # noqa: B027 - only live sources hold anything open
        """Let go of the device or the connection."""

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()


class Retimed(Source):
    """A source whose frames were captured evenly, at a rate that the user states."""

    def __init__(self, source: Source, rate: float) -> None:
        self._source, self.rate, self.stated_rate = source, rate, rate
        self.name, self.size, self.live = source.name, source.size, source.live
        self.count_hint, self.pixel_aspect = source.count_hint, source.pixel_aspect
        self.audio, self.file_names = None if source.rate_assumed else source.audio, source.file_names
        self.slowed = 1.0 if source.rate_assumed else rate / source.rate

    def read(self, numbers: range = range(ENDLESS)) -> Pictures:
        with closing(self._source.read(numbers)) as pictures:
            for picture in pictures:
                yield picture._replace(time=picture.number / self.rate)

    def count(self) -> int:
        return self._source.count()

    def content(self) -> Generator[bytes]:
        return self._source.content()

    def close(self) -> None:
        self._source.close()


def ahead[Item](items: Iterable[Item], depth: int = 4) -> Generator[Item]:
    """`items`, made on another thread up to `depth` ahead. Its errors are raised here, in order."""
    made: queue.Queue[tuple[Item] | BaseException | None] = queue.Queue(depth)
    abandoned = threading.Event()
    # Once it has freed so large a block, glibc keeps the memory of frames, and need not fault it in for each.
    np.empty(_LARGEST_REUSED, np.uint8)

    def make() -> None:
        try:
            for item in items:
                made.put((item,))
                if abandoned.is_set():
                    return
            made.put(None)
        except BaseException as error:
            made.put(error)

    maker = threading.Thread(target=make, daemon=True)
    maker.start()
    try:
        while (entry := made.get()) is not None:
            if isinstance(entry, BaseException):
                raise entry
            yield entry[0]
    finally:
        abandoned.set()
        while not made.empty():
            made.get()
        maker.join()
