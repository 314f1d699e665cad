"""Backgrounds."""

import cv2
import numpy as np

from cotrack.pixels import Image


def clouds(random: np.random.Generator, size: tuple[int, int], colour: tuple[int, int, int], depth: float) -> Image:
    layers = (random.normal(0, depth / 2, (size[1] // grain + 2, size[0] // grain + 2)) for grain in (80, 24, 6))
    shade = sum(cv2.resize(layer, size, interpolation=cv2.INTER_CUBIC) for layer in layers)
    return np.asarray(np.clip(np.add.outer(shade, colour), 0, 255), np.uint8)
