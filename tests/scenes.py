"""Generated clips with exact truth."""

import os
from fractions import Fraction

import av
import cv2
import numpy as np
import pytest

from cotrack import Tracker
from cotrack.box import Pose
from cotrack.outlining.loading import is_installed, stored_weights

SIZE = 320, 240


def texture(seed, width, height, grain=6, contrast=1.0):
    random = np.random.default_rng(seed)
    coarse = random.uniform(-1, 1, (height // grain + 2, width // grain + 2, 3)) + random.uniform(
        -1, 1, (height // grain + 2, width // grain + 2, 1)
    )
    return (128 + 70 * contrast * cv2.resize(coarse, (width, height), interpolation=cv2.INTER_CUBIC)).clip(0, 255)


class Scene:
    """A textured target on a fainter background."""

    def __init__(self, seed=0, size=SIZE):
        self.size = size
        self.background = texture(seed, *size, grain=14, contrast=0.5).astype(np.float32)
        self.target = texture(seed + 100, 120, 120, grain=20).astype(np.float32)
        self.random = np.random.default_rng(seed)

    def frame(self, *boxes, noise=0, cover=None):
        image = self.background
        for x, y, w, h in boxes:
            matrix = np.array([[w / 120, 0, x + w / 240 - 0.5], [0, h / 120, y + h / 240 - 0.5]])
            sprite = cv2.warpAffine(self.target, matrix, self.size, borderMode=cv2.BORDER_REPLICATE)
            columns, rows = np.arange(self.size[0]), np.arange(self.size[1])
            across = (np.minimum(columns + 1, x + w) - np.maximum(columns, x)).clip(0, 1)
            share = np.outer((np.minimum(rows + 1, y + h) - np.maximum(rows, y)).clip(0, 1), across).astype(np.float32)
            image = cv2.blendLinear(sprite, image, share, 1 - share)
        if cover:
            x, y, w, h = cover
            image = image.copy()
            image[y : y + h, x : x + w] = texture(7, w, h, grain=9)
        if noise:
            image = image + noise * self.random.standard_normal(image.shape, np.float32)
        return image.round().clip(0, 255).astype(np.uint8)


def walk(count=30, start=(60, 80), step=(2.5, 1.0), size=(40, 40)):
    return [(start[0] + step[0] * index, start[1] + step[1] * index, *size) for index in range(count)]


def follow(frames, box, preset="default", seed=0):
    """The result for every frame but the first."""
    frames, tracker = iter(frames), Tracker(preset, seed)
    tracker.init(next(frames), box)
    return [tracker.update(frame) for frame in frames]


def errors(found, wanted):
    found, wanted = np.array(found, float), np.array(wanted, float)
    return np.hypot(*(found[:, :2] + found[:, 2:] / 2 - wanted[:, :2] - wanted[:, 2:] / 2).T)


def write_video(path, frames, codec="libx264", stamps=None, options=None, container_options=None, pixels="yuv420p"):
    """`stamps` are in milliseconds; without them the rate is 25 frames a second."""
    with av.open(str(path), "w", options=container_options or {}) as container:
        stream = container.add_stream(codec, 25, options=options or {})
        stream.codec_context.height, stream.codec_context.width = frames[0].shape[:2]
        stream.codec_context.pix_fmt = pixels
        if stamps is not None:
            stream.time_base = stream.codec_context.time_base = Fraction(1, 1000)
        for index, image in enumerate(frames):
            frame = av.VideoFrame.from_ndarray(image, "bgr24" if image.ndim == 3 else "gray16le")
            frame.pts, frame.time_base = (
                (index, Fraction(1, 25)) if stamps is None else (stamps[index], Fraction(1, 1000))
            )
            container.mux(stream.encode(frame))
        container.mux(stream.encode(None))
    return path


def herd(seed, count, length, size):
    """Frames and boxes of plain, dark bodies that wander in a pen and push each other aside."""
    random = np.random.default_rng(seed)
    places = size / 2 * (1 + 1j) + size / 4 * np.exp(2j * np.pi * np.arange(count) / count)
    headings, turning = random.uniform(0, 2 * np.pi, count), np.zeros(count)
    for _ in range(length):
        inward = size / 2 * (1 + 1j) - places
        turning = 0.8 * turning + random.normal(0, 0.03, count)
        headings += turning + 0.3 * np.sin(np.angle(inward) - headings) * (abs(inward) / (0.4 * size)) ** 2
        places = places + 2.5 * np.exp(1j * headings)
        gaps = places[:, None] - places
        places += (gaps * np.maximum(24 / np.maximum(abs(gaps), 1) - 1, 0)).sum(1) / 2
        poses = [Pose(place.real, place.imag, 42, 20, heading) for place, heading in zip(places, headings, strict=True)]
        frame = np.full((size, size, 3), (150, 200, 190), np.uint8)
        for x, y, w, h, angle in poses:
            cv2.ellipse(frame, ((x - 0.5, y - 0.5), (w, h), np.degrees(angle)), (40, 50, 80), -1, cv2.LINE_AA)
        yield cv2.add(frame, random.integers(0, 8, frame.shape, np.uint8)), [pose.box for pose in poses]


needs_sam = pytest.mark.skipif(
    not (is_installed() and (stored_weights() or os.environ.get("COTRACK_TEST_MODEL"))),
    reason="install the extra `precise`, and set COTRACK_TEST_MODEL=1 to download its model",
)
