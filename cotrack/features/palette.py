"""The few colours that best describe a target and its surroundings in the first frame."""

import cv2
import numpy as np

from cotrack.compiled.lanes import WIDTH, Floats, zeros
from cotrack.features.window import COLOUR_BINS, COLOUR_LEVELS, OUTSIDE, Window

COLOURS = 7
LIGHTNESS_SHARE = 0.29  # of lightness beside hue: less survives shadows, more tells greys apart
SOFTNESS = 0.72  # of a colour's border, in distances between neighbouring colours
LEAST_SPREAD = 6.0  # in Lab units: closer colours than this differ by noise
_ROUNDS = 6


def colour_table(window: Window) -> Floats:
    """A vector for each colour bin: eight zeros, lightness, and its share in each palette colour."""
    levels = (np.indices((COLOUR_LEVELS,) * 3).reshape(3, -1).T + 0.5) / COLOUR_LEVELS
    lab = _lab(levels)
    points = lab * np.array([LIGHTNESS_SHARE, 1, 1])
    layout, middle = window.layout, window.layout.side // 2
    counts = np.zeros(COLOUR_BINS)
    for reach in (0.5, 1.25):  # the target and its surroundings count equally
        w, h = min(int(reach * layout.target_w), middle), min(int(reach * layout.target_h), middle)
        bins = window.bins[middle - h : middle + h, middle - w : middle + w].ravel()
        counts += np.bincount(bins, minlength=OUTSIDE + 1)[:OUTSIDE] / len(bins)
    counts[0] += 1e-9  # there is a colour even if the frame is smaller than a pixel of the window
    palette = _cluster(points[counts > 0], counts[counts > 0])
    spread = max(np.sqrt(np.sort(_squared_distances(palette, palette))[:, 1]).mean(), LEAST_SPREAD) * SOFTNESS
    distances = _squared_distances(points, palette)
    shares = np.exp((distances.min(1, keepdims=True) - distances) / (2 * spread**2))
    table = zeros(OUTSIDE + 1, WIDTH)
    table[:OUTSIDE, -COLOURS - 1] = lab[:, 0] / 100
    table[:OUTSIDE, -COLOURS:] = shares / shares.sum(1, keepdims=True)
    table[OUTSIDE] = counts @ table[:OUTSIDE] / counts.sum()
    return table


def _lab(bgr: np.ndarray) -> np.ndarray:
    return np.asarray(cv2.cvtColor(bgr[None].astype(np.float32), cv2.COLOR_BGR2Lab)[0], np.float64)


def _squared_distances(points: np.ndarray, centres: np.ndarray) -> np.ndarray:
    return np.asarray(((points[:, None] - centres) ** 2).sum(2))


def _cluster(points: np.ndarray, weights: np.ndarray) -> np.ndarray:
    """Weighted k-means, started from the points that the centres so far explain worst."""
    centres = points[[weights.argmax()]]
    while len(centres) < COLOURS:
        centres = np.vstack([centres, points[(weights * _squared_distances(points, centres).min(1)).argmax()]])
    for _ in range(_ROUNDS):
        members = (_squared_distances(points, centres).argmin(1) == np.arange(COLOURS)[:, None]) * weights
        mass = members.sum(1, keepdims=True)
        centres = np.where(mass > 0, members @ points / np.maximum(mass, 1e-12), centres)
    return centres
