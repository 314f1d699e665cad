"""Any frame of a recording on demand, for a viewer that plays, steps and jumps."""

from cotrack.errors import BrokenSource
from cotrack.video.frames import ENDLESS, Picture, Pictures, Source

_KEPT_BYTES = 128 << 20
_MOST_KEPT = 60
_LONGEST_SKIP = 30  # frames: further ahead than this, a seek is quicker than reading on


class Scrubber:
    """`damage` holds the message of a fault that reading has met. `room` is how many frames it keeps."""

    def __init__(self, source: Source, room: int | None = None) -> None:
        self._source = source
        self._room = room or min(max(_KEPT_BYTES // (3 * source.size[0] * source.size[1]), 2), _MOST_KEPT)
        self._kept: dict[int, Picture] = {}
        self._reader: Pictures | None = None
        self._next = 0
        self.damage: str | None = None

    def get(self, number: int) -> Picture | None:
        """That frame, or the next one that can be decoded. None beyond the end."""
        if number in self._kept:
            return self._kept[number]
        if self._reader is None or not self._next <= number <= self._next + _LONGEST_SKIP:
            self.close()
            # Whoever steps back once will do it again, so keep the frames before this one too.
            self._next = max(number - self._room + 1, 0) if number + 1 in self._kept else number
            self._reader = self._source.read(range(self._next, ENDLESS))
        try:
            for picture in self._reader:
                self._next, self._kept[picture.number] = picture.number + 1, picture
                if len(self._kept) > self._room:
                    del self._kept[max(self._kept, key=lambda kept: abs(kept - number))]
                if picture.number >= number:
                    return picture
        except BrokenSource as error:
            self.damage = str(error)
        self._reader = None
        return None

    def close(self) -> None:
        if self._reader:
            self._reader.close()
