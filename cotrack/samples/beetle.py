"""The generated sample: a target that moves, turns, grows, changes light and passes behind a pillar."""

import math
from collections.abc import Iterator
from pathlib import Path

import cv2
import numpy as np

from cotrack.box import Box, Pose
from cotrack.formats.text import format_number
from cotrack.pixels import Image
from cotrack.samples.scenery import clouds
from cotrack.utils.outputs import write_atomically
from cotrack.video.recorder import Recorder

SIZE = 640, 360
RATE = 30
FRAMES = 300
_PILLAR = 372, 512  # its left and right edge
_SPRITE = 160
_LEAST_VISIBLE = 0.5  # of the target's width, for it to have a true box


def write_sample(folder: Path) -> tuple[Path, Path]:
    """Write `video.mp4` and `truth.csv`, and return their paths. Partly hidden frames have no row of truth."""
    folder.mkdir(parents=True, exist_ok=True)
    video, truth = folder / "video.mp4", folder / "truth.csv"
    lines = ["frame,x,y,w,h"]
    with write_atomically(video) as partial, Recorder(partial, SIZE, RATE, quality=17) as recorder:
        for number, (image, box, visible) in enumerate(sample_frames()):
            recorder.write(image, number / RATE)
            if visible >= _LEAST_VISIBLE:
                lines.append(f"{number},{','.join(map(format_number, box))}")
            elif not visible:
                lines.append(f"{number},,,,")
    with write_atomically(truth) as partial:
        partial.write_text("\n".join(lines) + "\n")
    return video, truth


def sample_frames() -> Iterator[tuple[Image, Box, float]]:
    """Each frame, the target's exact box, and the share of its width that is in view."""
    random = np.random.default_rng(0)
    meadow = clouds(random, SIZE, (70, 105, 80), 26)
    for _ in range(45):
        centre, axes = random.integers(0, SIZE).tolist(), random.integers(5, 22, 2).tolist()
        colour = (random.normal((85, 115, 100), 12) + random.normal(0, 28)).tolist()
        cv2.ellipse(meadow, centre, axes, random.uniform(0, 180), 0, 360, colour, cv2.FILLED, cv2.LINE_AA)
    pillar = clouds(random, (_PILLAR[1] - _PILLAR[0], SIZE[1]), (150, 145, 140), 12)
    pillar[::40] = pillar[:, :3] = pillar[:, -3:] = 85
    sprite, shape = _beetle()
    for number in range(FRAMES):
        phase = number / (FRAMES - 1)
        pose = _pose(phase)
        cos, sin, scale = math.cos(pose.angle), math.sin(pose.angle), pose.w / _SPRITE
        matrix = scale * np.array([[cos, -sin], [sin, cos]])
        origin = np.array(pose[:2]) - 0.5 - matrix @ (np.array(shape.shape[::-1]) - 1) / 2
        target, cover = (cv2.warpAffine(part, np.c_[matrix, origin], SIZE) for part in (sprite, shape))
        scene = cv2.blendLinear(target, meadow, cover, 1 - cover)
        scene[:, slice(*_PILLAR)] = pillar
        box = pose.box
        hidden = max(min(box.x + box.w, _PILLAR[1]) - max(box.x, _PILLAR[0]), 0) / box.w
        light = 1 - 0.3 * math.sin(2 * math.pi * phase)
        yield np.asarray(cv2.convertScaleAbs(scene, alpha=light)), box, round(1 - hidden, 9)


def _pose(phase: float) -> Pose:
    width = 56 + 26 * phase
    x = 70 + 510 * phase + 45 * math.sin(4 * math.pi * phase) * (1 - phase)
    return Pose(x, 180 - 95 * math.sin(3 * math.pi * phase), width, width * 0.75, 0.5 * math.sin(2.5 * math.pi * phase))


def _beetle() -> tuple[Image, np.ndarray]:
    """Its picture, and the ellipse that it covers."""
    width, height = _SPRITE, _SPRITE * 3 // 4
    sprite = np.full((height, width, 3), (40, 70, 200), np.uint8)
    cv2.circle(sprite, (width, height // 2), 44, (35, 30, 30), cv2.FILLED, cv2.LINE_AA)
    cv2.line(sprite, (0, height // 2), (width, height // 2), (35, 30, 30), 5)
    for x, y, radius in ((34, 38, 11), (72, 24, 13), (100, 42, 8), (44, 88, 13), (86, 92, 11), (68, 72, 6)):
        cv2.circle(sprite, (x, y), radius, (35, 30, 30), cv2.FILLED, cv2.LINE_AA)
    for y in (44, 76):
        cv2.circle(sprite, (138, y), 7, (200, 200, 200), cv2.FILLED, cv2.LINE_AA)
    down, across = np.ogrid[-1 : 1 : height * 1j, -1 : 1 : width * 1j]
    shape = np.clip((1 - np.hypot(down, across)) * 25 + 0.5, 0, 1).astype(np.float32)
    return np.asarray(cv2.GaussianBlur(sprite, (0, 0), 1.2)), shape
