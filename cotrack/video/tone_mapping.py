"""Tone mapping from HDR (ITU-R BT.2100, PQ or HLG) to 8-bit BT.709."""

from functools import cache

import cv2
import numpy as np
from numpy.typing import NDArray

from cotrack.pixels import Frame

PQ, HLG = 16, 18  # transfer characteristics of ITU-T H.273
REFERENCE_WHITE_NITS = 203.0  # ITU-R BT.2408
_HLG_PEAK_NITS, _HLG_SYSTEM_GAMMA = 1000.0, 1.2
_SDR_GAMMA = 2.4  # ITU-R BT.1886
_KNEE = 0.85  # fraction of reference white above which highlights are compressed
_HEADROOM = 4.0  # linear 16-bit values cover this multiple of reference white
_MAX_CODE = 2**16 - 1
_BT709_PRIMARIES = 1
# ITU-R BT.2407, with rows and columns in BGR order.
_BT2020_TO_BT709 = np.array([[1.1187, -0.1006, -0.0182], [-0.0083, 1.1329, -0.1246], [-0.0728, -0.5876, 1.6605]])


def tone_map(image: Frame, transfer: int, primaries: int) -> Frame:
    """Convert a 16-bit BGR `image` with the PQ or HLG `transfer`. The curve is static, so frames stay comparable."""
    linear = cv2.LUT(image, _build_linearization_table(transfer))
    if primaries != _BT709_PRIMARIES:
        cv2.transform(linear, _BT2020_TO_BT709, linear)
    return cv2.LUT(linear, _build_encoding_table())


@cache
def _build_linearization_table(transfer: int) -> NDArray[np.uint16]:
    signal = np.linspace(0, 1, _MAX_CODE + 1)
    if transfer == PQ:
        power = signal ** (32 / 2523)
        nits = 10_000 * ((power - 107 / 128).clip(0) / (2413 / 128 - 2392 / 128 * power)) ** (8192 / 1305)
    else:
        scene = np.where(signal <= 0.5, signal**2 / 3, (np.exp((signal - 0.55991073) / 0.17883277) + 0.28466892) / 12)
        nits = _HLG_PEAK_NITS * scene**_HLG_SYSTEM_GAMMA  # applied per channel, which a lookup table can express
    return np.asarray(((nits / REFERENCE_WHITE_NITS / _HEADROOM).clip(0, 1) * _MAX_CODE).round(), np.uint16)


@cache
def _build_encoding_table() -> NDArray[np.uint8]:
    linear = np.linspace(0, _HEADROOM, _MAX_CODE + 1)
    excess = (linear - _KNEE).clip(0)
    compressed = linear - excess + excess / (1 + excess / (1 - _KNEE))
    return np.asarray((255 * compressed ** (1 / _SDR_GAMMA)).round(), np.uint8)
