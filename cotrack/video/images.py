"""Folders of images, and stacks of them."""

from collections.abc import Generator
from itertools import groupby
from pathlib import Path

import cv2
import numpy as np

from cotrack.errors import BrokenSource, InputError
from cotrack.parallel import in_order
from cotrack.pixels import Frame
from cotrack.utils.ordering import in_time_order, names_in
from cotrack.utils.paths import IMAGE_SUFFIXES, TIFF_SUFFIXES
from cotrack.video.decoding import USUAL_RATE
from cotrack.video.frames import ENDLESS, Picture, Pictures, Source
from cotrack.video.stacks import Stack


def images_in(folder: Path) -> list[str]:
    return in_time_order(folder, names_in(folder, IMAGE_SUFFIXES))


def _content(path: Path) -> bytes:
    try:
        return path.read_bytes()
    except OSError as error:
        raise BrokenSource(f"cannot read {path}: {error.strerror}") from None


def read_image(path: Path, only_still: bool = False) -> Frame:
    """Upright, and with all its bits."""
    data = _content(path)
    if only_still and (data[37:41] == b"acTL" or data[30:34] == b"ANIM"):
        raise BrokenSource(f"{path} is an animation, not one frame; convert it to a video, or move it out")
    try:
        image = cv2.imdecode(np.frombuffer(data, np.uint8), cv2.IMREAD_ANYDEPTH | cv2.IMREAD_ANYCOLOR) if data else None
    except cv2.error as error:
        if error.code == cv2.Error.StsNoMem:
            raise MemoryError from None
        image = None
    if image is None:
        raise BrokenSource(f"{path} is not a readable image")
    return image


class Images(Source):
    """One TIFF file, or a folder. `names` picks a folder's files; by default they are all its images.

    `threads` decode each read; 0 means one for each core.
    """

    def __init__(self, place: Path, names: list[str] | None = None, threads: int = 0) -> None:
        self._threads = threads
        self.name, self._folder = str(place), place if place.is_dir() else place.parent
        self._names = names or (images_in(place) if place.is_dir() else [place.name])
        if not self._names:
            raise InputError(f"{place} holds no images ({', '.join(sorted(IMAGE_SUFFIXES))})")
        self._stacks: dict[int, Stack] = {}
        for index, name in enumerate(self._names):
            if name[name.rfind(".") :].lower() in TIFF_SUFFIXES or self._folder is not place:
                self._add_stack(index, self._folder / name)
        counts = [self._stacks[index].count if index in self._stacks else 1 for index in range(len(self._names))]
        self._starts = np.cumsum([0, *counts])
        self.count_hint = self.count()
        if place.is_dir():
            self.file_names = [name for name, count in zip(self._names, counts, strict=True) for _ in range(count)]
        rate = self._stacks[0].rate if 0 in self._stacks else None
        self.rate, self.rate_assumed = rate or USUAL_RATE, rate is None
        self.size = next(self._images(range(1)))[2].shape[1::-1]

    def _add_stack(self, index: int, path: Path) -> None:
        try:
            stack = Stack(path)
        except BrokenSource:  # it is reported when its turn comes, so that the frames before it are tracked
            return
        if stack.count > 1 or stack.cut_short:
            self._stacks[index] = stack

    def count(self) -> int:
        return int(self._starts[-1])

    def read(self, numbers: range = range(ENDLESS)) -> Pictures:
        for number, path, image in self._images(numbers):
            if image.shape[1::-1] != self.size:
                found, wanted = "x".join(map(str, image.shape[1::-1])), "x".join(map(str, self.size))
                raise BrokenSource(f"frame {number}, in {path}, is {found}, but the first image is {wanted}")
            yield Picture(number, number / self.rate, image)

    def content(self) -> Generator[bytes]:
        for index, name in enumerate(self._names):
            if index in self._stacks:
                yield from (image.tobytes() for *_, image in self._images(range(*self._starts[index : index + 2])))
            else:
                yield _content(self._folder / name)

    def _images(self, numbers: range) -> Generator[tuple[int, Path, Frame]]:
        rising = numbers if numbers.step > 0 else numbers[::-1]
        rising = range(rising.start, min(rising.stop, self.count()), rising.step)
        existing = rising if numbers.step > 0 else rising[::-1]
        by_file = groupby(existing, lambda number: int(self._starts.searchsorted(number, "right")) - 1)
        for stacked, files in groupby(by_file, lambda entry: entry[0] in self._stacks):
            if not stacked:
                stills = ((next(own), self._folder / self._names[index]) for index, own in files)
                yield from in_order(
                    lambda still: (*still, read_image(still[1], only_still=True)), stills, self._threads
                )
                continue
            for index, own in files:
                yield from self._pages(index, list(own), numbers)

    def _pages(self, index: int, wanted: list[int], numbers: range) -> Generator[tuple[int, Path, Frame]]:
        stack, first = self._stacks[index], int(self._starts[index])
        for number, image in zip(wanted, stack.frames([number - first for number in wanted]), strict=True):
            yield number, stack.path, image
        if stack.cut_short and wanted[-1] - first == stack.count - 1 and numbers.step > 0 and numbers[-1] > wanted[-1]:
            raise BrokenSource(f"{stack.path} is cut short after {stack.count} of its pages")
