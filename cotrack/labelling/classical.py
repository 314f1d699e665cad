"""Hand-made views of a clip. Most give a vector; sift and hog-hof give descriptors, to be counted as words."""

from itertools import pairwise

import cv2
import numpy as np

from cotrack.box import Pose
from cotrack.compiled.lanes import Floats
from cotrack.exposure import Exposure
from cotrack.features import lbp as patterns
from cotrack.features.gradients import Gradients
from cotrack.features.window import GREY, Layout, Window
from cotrack.labelling.media import Media, shrunk
from cotrack.pixels import Image

# Saved models depend on these, so they do not follow the tracker's.
_CLIP, _ENERGY_FLOOR = 0.19, 0.004
_MOST_DESCRIPTORS = 600
_SIFT_SIZE = 2.5
_HEIGHT_WEIGHT = 150
_ORIENTATIONS = 8
_CELL = 10  # pixels along a side of a hog-hof cell
_DEPTH = 3  # frames in one


def _window(image: Image, side: int) -> Window:
    """The whole image as the tracker's views would see it."""
    window = Window(Layout(side, 0, side, side))
    square = cv2.resize(image, (2 * side, 2 * side), interpolation=cv2.INTER_AREA)
    window.cut(Exposure(square), Pose(side, side, 2 * side, 2 * side))
    return window


def _unit(values: np.ndarray) -> Floats:
    """Square roots of shares, so that Euclidean distance is Hellinger's."""
    return np.asarray(np.sqrt(values / (values.sum(-1, keepdims=True) + 1e-9)), np.float32)


def hsv(media: Media) -> Floats:
    images = [cv2.cvtColor(still, cv2.COLOR_BGR2HSV) for still in media.stills]
    bands = zip(*(np.array_split(image, 3) for image in images), strict=True)
    counts = [cv2.calcHist([np.vstack(band)], [0, 1, 2], None, [12, 4, 4], [0, 180, 0, 256, 0, 256]) for band in bands]
    return _unit(np.ravel(counts))


def lbp(media: Media) -> Floats:
    """How often each pair of patterns, of radius 1 and 2, meet at a pixel, at two scales and in three bands."""
    counts = np.zeros((2, 3, patterns.BINS**2))
    for still in media.stills:
        for scale, side in enumerate((192, 96)):
            codes, grey = np.zeros((2, side, side), np.int32), _window(still, side).planes[GREY]
            for radius, own in enumerate(codes, 1):
                patterns.encode(grey, radius, 0.008, own)
            for band, pairs in enumerate(np.split(codes[0] * patterns.BINS + codes[1], 3)):
                counts[scale, band] += np.bincount(pairs.ravel(), minlength=patterns.BINS**2) / pairs.size
    return _unit(counts.ravel())


def hog(media: Media) -> Floats:
    gradients, sums = Gradients(96, _ENERGY_FLOOR), np.zeros((6, 3, 16))
    for still in media.stills:
        gradients.see(_window(still, 96))
        sums += (
            np.minimum(gradients.histograms * gradients.gains[:48, :48, None], _CLIP)
            .reshape(6, 8, 3, 16, 16)
            .sum((1, 3))
        )
    return _unit(sums.ravel())


def sift(media: Media) -> np.ndarray:
    """Upright descriptors on a grid, each with the colour around it and its height in the picture."""
    found = []
    for still in media.stills:
        image = shrunk(still, 200)
        spacing = (image[..., 0].size * len(media.stills) / _MOST_DESCRIPTORS) ** 0.5
        rows, columns = (np.arange(min(spacing, side) / 2, side, spacing) for side in image.shape[:2])
        points = [cv2.KeyPoint(x, y, _SIFT_SIZE, 0) for y in rows for x in columns]
        shapes = _as_bytes(cv2.SIFT.create().compute(cv2.cvtColor(image, cv2.COLOR_BGR2GRAY), points)[1])
        colours = cv2.cvtColor(cv2.blur(image, (9, 9)), cv2.COLOR_BGR2Lab)[
            np.ix_(rows.astype(int), columns.astype(int))
        ]
        colours = (colours.reshape(-1, 3) - (0, 128, 128)) * (0.5, 3, 3) + (0, 128, 128)
        found.append(np.c_[shapes, colours.clip(0, 255), np.repeat(rows / len(image), len(columns)) * _HEIGHT_WEIGHT])
    return np.vstack(found).astype(np.uint8)


def hog_hof(media: Media) -> np.ndarray:
    """Histograms of gradient, of flow and of the flow's own gradients, in the blocks where motion changes most."""
    frames = media.motion[: (len(media.motion) - 1) // _DEPTH * _DEPTH + 1]
    if len(frames) <= 2 * _DEPTH:
        return np.zeros((0, 4 * 8 * _ORIENTATIONS), np.uint8)
    flow = cv2.DISOpticalFlow.create(cv2.DISOPTICAL_FLOW_PRESET_FAST)
    flow.setFinestScale(1)
    cells = []
    for before, after in pairwise(frames):
        moved = flow.calc(before, after, None)  # type: ignore[call-overload]
        across, down = cv2.split(moved - np.median(moved[::4, ::4], (0, 1)))  # without the camera's share
        slopes = (
            (cv2.Sobel(plane, cv2.CV_32F, 1, 0), cv2.Sobel(plane, cv2.CV_32F, 0, 1)) for plane in (before, across, down)
        )
        cells.append([_oriented(*vectors) for vectors in ((across, down), *slopes)])
    blocks = [_blocks(np.array(kind)) for kind in zip(*cells, strict=True)]
    busiest = np.argsort(-(blocks[2] + blocks[3]).sum(1))[:_MOST_DESCRIPTORS]
    return np.hstack([_as_bytes(kind[busiest]) for kind in blocks])


def _oriented(across: np.ndarray, down: np.ndarray) -> np.ndarray:
    """The summed length of the vectors in each cell and direction."""
    lengths, angles = cv2.cartToPolar(across, down)
    rows, columns = (np.arange(side) // _CELL for side in lengths.shape)
    directions = (angles * (_ORIENTATIONS / (2 * np.pi)) + 0.5).astype(int) % _ORIENTATIONS
    shape = rows[-1] + 1, columns[-1] + 1, _ORIENTATIONS
    bins = (rows[:, None] * shape[1] + columns) * _ORIENTATIONS + directions
    return np.bincount(bins.ravel(), lengths.ravel(), np.prod(shape)).reshape(shape)


def _blocks(cells: np.ndarray) -> np.ndarray:
    cells = cells.reshape(-1, _DEPTH, *cells.shape[1:]).sum(1)
    return np.lib.stride_tricks.sliding_window_view(cells, (2, 2, 2), (0, 1, 2)).reshape(-1, 8 * _ORIENTATIONS)


def _as_bytes(histograms: np.ndarray) -> np.ndarray:
    return (_unit(histograms) * 255).astype(np.uint8)
