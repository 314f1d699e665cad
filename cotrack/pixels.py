"""Checks on the frames that callers pass, and their bytes."""

from typing import Any

import cv2
import numpy as np
from numpy.lib.stride_tricks import as_strided
from numpy.typing import NDArray

from cotrack.errors import InputError

Frame = NDArray[Any]  # grey, BGR or BGRA, of any number type
Image = NDArray[Any]  # 8 bits a channel

LARGEST_SIDE = 16384
_LEAST_BYTES = 8


def checked_frame(frame: object, size: tuple[int, int] | None = None) -> Frame:
    """`frame` as (height, width) grey or (height, width, 3 or 4) colour, or an error that says why not.

    `size` is the width and height of the first frame, if there has been one.
    """
    if not isinstance(frame, np.ndarray):
        hint = " (did reading it fail?)" if frame is None else ""
        raise TypeError(f"frame must be a NumPy array, not {type(frame).__name__}{hint}")
    if frame.dtype.kind not in "buif":
        raise TypeError(f"frame must hold integers or floats, not {frame.dtype}")
    if frame.ndim == 3 and frame.shape[2] == 1:
        frame = frame[..., 0]
    if frame.ndim < 2 or frame.shape[2:] not in ((), (3,), (4,)) or frame.size == 0:
        raise InputError(f"frame must be height x width with 1, 3 or 4 channels, not of shape {frame.shape}")
    if max(frame.shape) > LARGEST_SIDE:
        raise InputError(f"frame is {frame.shape[1]}x{frame.shape[0]}; the limit is {LARGEST_SIDE} pixels a side")
    if size and frame.shape[1::-1] != size:
        raise InputError("frame is {}x{}, but the first was {}x{}".format(*frame.shape[1::-1], *size))
    return np.asarray(frame)


def has_plain_rows(frame: Frame) -> bool:
    """Whether it has 8 bits a channel and its rows lie whole and in order, as in a crop or a padded frame."""
    plain = frame.flags.c_contiguous or (frame[0].flags.c_contiguous and frame.strides[0] >= frame[0].size)
    return frame.dtype == np.uint8 and plain


def flat_bytes(image: Image) -> tuple[NDArray[np.uint8], int, int]:
    """The bytes from its first pixel to its last, and how many there are to a row and to a pixel.

    They are read-only, so that one compiled kernel serves every frame, and never fewer than a kernel reads at once.
    """
    pixel_bytes = image.shape[2] if image.ndim == 3 else 1
    row_bytes = image.shape[1] * pixel_bytes
    if image.size < _LEAST_BYTES:
        flat = np.resize(image, _LEAST_BYTES)
    elif image.flags.c_contiguous or not has_plain_rows(image):
        flat = image.ravel()
    else:
        flat, row_bytes = as_strided(image, ((len(image) - 1) * image.strides[0] + row_bytes,), (1,)), image.strides[0]
    flat.setflags(write=False)
    return flat, row_bytes, pixel_bytes


def to_bgr(image: Image) -> Image:
    if image.shape[2:] == (3,):
        return image
    return np.asarray(cv2.cvtColor(image, cv2.COLOR_GRAY2BGR if image.ndim == 2 else cv2.COLOR_BGRA2BGR))


def thinned(frame: Frame, skip: int) -> Frame:
    """A copy of every `skip`th pixel."""
    height, width = frame.shape[:2]
    if 1 < skip <= min(height, width) and has_plain_rows(frame):  # the same pixels, several times sooner
        whole = frame[: height // skip * skip, : width // skip * skip]
        return cv2.resize(whole, None, None, 1 / skip, 1 / skip, cv2.INTER_NEAREST)
    return frame[::skip, ::skip].copy()
