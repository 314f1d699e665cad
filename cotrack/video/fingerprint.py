"""Knowing a recording by its content, wherever it lies and whatever it is called."""

import hashlib
from itertools import islice
from typing import NamedTuple

from cotrack.video.frames import Source

_REORDERED = 16  # a video may store a frame this much later than it shows it


class Fingerprint(NamedTuple):
    """Of a recording's first `frames` frames, as they are stored."""

    frames: int
    digest: str


class Fingerprinter:
    """Reads each frame once, however often it is asked."""

    def __init__(self, source: Source) -> None:
        self._content, self._hash, self._frames = source.content(), hashlib.sha256(), 0

    def covering(self, frames: int) -> Fingerprint:
        return self._of(frames + _REORDERED)

    def matches(self, known: Fingerprint) -> bool:
        return self._of(known.frames) == known

    def _of(self, frames: int) -> Fingerprint:
        for piece in islice(self._content, max(frames - self._frames, 0)):
            self._hash.update(piece)
            self._frames += 1
        return Fingerprint(self._frames, self._hash.hexdigest()[:32])
