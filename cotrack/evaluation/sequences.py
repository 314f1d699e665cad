"""A benchmark's sequence: one target's truth, and where its frames are."""

from pathlib import Path
from typing import NamedTuple

from cotrack.box import Box
from cotrack.errors import InputError
from cotrack.evaluation.metrics import Flags, Truth
from cotrack.tracks import Table
from cotrack.video.files import VideoFile
from cotrack.video.frames import Source
from cotrack.video.images import Images


class Labels(NamedTuple):
    """One target's truth, and what its files say besides."""

    truth: Truth
    origin: int  # of the file's pixels, which bare result files share
    length: int  # the frames that the file reaches over
    complete: bool = True  # whether that must be all of them
    benchmark: str = ""  # if its layout tells
    rows: Table | None = None  # a box for each frame as the file has it, which is what official toolkits score against
    absent: Flags | None = None  # the frames that they take for absent


class Sequence(NamedTuple):
    name: str
    own_name: str  # that its benchmark knows it by
    truth_file: Path
    labels: Labels
    frames: Path | None = None  # a video, or the folder of `images`; None if they were not looked for
    images: list[str] | None = None
    size: tuple[int, int] | None = None  # of a frame, where a protocol needs it
    attributes: tuple[str, ...] = ()

    @property
    def truth(self) -> Truth:
        return self.labels.truth

    @property
    def length(self) -> int:
        return self.labels.length

    @property
    def start(self) -> int:
        """The first frame that shows the target."""
        return int(self.truth.frames[self.truth.visible.argmax()])

    @property
    def first_box(self) -> Box:
        return Box(*self.truth.boxes[self.truth.visible.argmax()].tolist())

    def check_length(self, count: int) -> None:
        rows = self.length
        if rows > count or (self.labels.complete and rows < count):
            raise InputError(f"{self.truth_file} has rows for {rows} frames, but {self.frames} has {count}")

    def open(self, threads: int = 0) -> Source:
        if self.frames is None:
            raise InputError(f"the frames of {self.name} are not at hand")
        return (
            VideoFile(str(self.frames), threads) if self.images is None else Images(self.frames, self.images, threads)
        )


class Broken(NamedTuple):
    name: str
    cause: str


def can_score(truth: Truth) -> bool:
    """The first box is given to the tracker, so it alone says nothing."""
    return bool(truth.visible.sum() > 1)
