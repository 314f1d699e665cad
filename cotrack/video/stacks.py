"""TIFF files that hold many frames, read a page at a time."""

import logging
import struct
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from itertools import groupby
from pathlib import Path
from typing import Any

import cv2
import numpy as np

from cotrack.errors import BrokenSource, InputError
from cotrack.pixels import Frame

_SIGNATURES = b"II*\0", b"MM\0*", b"II+\0", b"MM\0+"
_OWN_CODECS = 1, 8, 32946  # that tifffile reads alone: none, and two names for deflate
_MAX_BUFFER_BYTES = 2**31 - 1
_AT_ONCE = 16  # pages
_SECONDS = {"sec": 1.0, "s": 1.0, "ms": 1e-3, "msec": 1e-3, "us": 1e-6, "min": 60.0}
logging.getLogger("tifffile").addHandler(logging.NullHandler())  # what it would print is raised here


def is_tiff(path: Path) -> bool:
    with path.open("rb") as file:
        return file.read(4) in _SIGNATURES


class Stack:
    """Thumbnails are not frames. `rate` is the one that ImageJ stored, if any."""

    def __init__(self, path: Path) -> None:
        self.path = path
        with self._opened() as tiff:
            self._pages = [index for index, page in enumerate(tiff.pages) if not page.is_reduced] or [0]
            self.count, self._packed_at = len(self._pages), None
            self._needs_codec = tiff.pages.first.compression not in _OWN_CODECS or tiff.pages.first.predictor > 2
            tiff.filehandle.seek(tiff.pages.next_page_offset)
            self.cut_short = any(tiff.filehandle.read(tiff.tiff.offsetsize))
            if tiff.is_imagej or tiff.is_ome or tiff.is_stk or (tiff.is_shaped and not self.cut_short):
                self._read_layout(tiff.series[0])
            described = tiff.imagej_metadata or {}
            interval = described.get("finterval", 0) * _SECONDS.get(described.get("tunit", "sec"), 0)
            self.rate: float | None = 1 / interval if interval > 0 else None

    def _read_layout(self, series: Any) -> None:
        sizes = {axis: size for axis, size in series.sizes.items() if axis not in ("Y", "X", "S")}
        if sum(size > 1 for size in sizes.values()) > 1:
            from tifffile import TIFF

            axes = " x ".join(f"{size} ({TIFF.AXES_NAMES.get(axis, axis)})" for axis, size in sizes.items())
            raise InputError(f"{self.path} holds {axes} pictures; save one channel and one plane as a stack of its own")
        if series.is_truncated:  # beyond 4 GB, ImageJ describes only the first page, and packs the rest after it
            self.count, self._packed_at = series.size // series.keyframe.size, series.dataoffset

    @contextmanager
    def _opened(self) -> Iterator[Any]:
        import tifffile

        try:
            with tifffile.TiffFile(self.path) as tiff:
                yield tiff
        except InputError:
            raise
        except OSError as error:
            raise BrokenSource(f"cannot read {self.path}: {error.strerror}") from None
        except (ValueError, LookupError, RuntimeError, struct.error) as error:
            raise BrokenSource(f"{self.path} is damaged, or not a readable image ({error})") from None

    def frames(self, numbers: list[int]) -> Iterator[Frame]:
        """Grey or BGR. OpenCV has the other codecs. It walks to a page from the file's start, so it reads several."""
        if not self._needs_codec:
            with self._opened() as tiff:
                yield from (self._frame(tiff, number) for number in numbers)
            return
        for _, run in groupby((self._pages[number] for number in numbers), lambda page: page // _AT_ONCE):
            first, count = min(pages := list(run)), max(pages) - min(pages) + 1
            images = self._decode_pages(first, count)
            for page in pages:
                if page - first >= len(images):
                    raise BrokenSource(f"page {page} of {self.path} is damaged, or compressed in an unknown way")
                yield images[page - first]

    def _decode_pages(self, first_page: int, page_count: int) -> Sequence[Frame]:
        """OpenCV cannot open a non-ASCII path on Windows, so it decodes a memory map where its size limit allows."""
        flags = cv2.IMREAD_ANYDEPTH | cv2.IMREAD_ANYCOLOR
        if self.path.stat().st_size > _MAX_BUFFER_BYTES:
            return cv2.imreadmulti(str(self.path), first_page, page_count, flags=flags)[1]
        return cv2.imdecodemulti(np.memmap(self.path, mode="r"), flags, range=(first_page, first_page + page_count))[1]

    def _frame(self, tiff: Any, number: int) -> Frame:
        page = tiff.pages[self._pages[number] if self._packed_at is None else 0]
        if self._packed_at is None:
            image = page.asarray(maxworkers=1)
        else:
            at = self._packed_at + number * page.nbytes
            image = tiff.filehandle.read_array(tiff.byteorder + page.dtype.char, page.size, at).reshape(page.shape)
        if page.photometric.name == "PALETTE" and image.dtype == np.uint8:
            image = (page.colormap.T >> 8).astype(np.uint8)[image]
        image = np.moveaxis(image, 0, 2) if page.axes == "SYX" else image
        if image.ndim == 3:
            image = image[..., 2::-1] if image.shape[2] > 2 else image[..., 0]
        return np.ascontiguousarray(image)
