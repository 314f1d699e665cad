"""Scenes to fit the policy on: stretches of labelled clips, and cut-outs that move over them."""

import functools
import math
from collections.abc import Callable
from itertools import islice
from random import Random
from typing import NamedTuple

import cv2
import numpy as np

from cotrack.evaluation.sequences import Sequence
from cotrack.exposure import displayable
from cotrack.pixels import Image

MOST_FRAMES = 900  # of a clip
MOST_PIXELS = 200_000  # of a frame as kept, unless that would leave the target less than LEAST_SIDE
LEAST_SIDE = 20
LONGEST_GAP = 8  # frames between labels, across which boxes are interpolated


class Scene(NamedTuple):
    frame: Callable[[int], Image]
    boxes: np.ndarray  # x, y, w, h by frame
    shown: np.ndarray  # the share of the target that shows; NaN where that is not known

    @classmethod
    def read(cls, sequence: Sequence) -> "Scene":
        truth, start = sequence.truth, sequence.start
        numbers = np.arange(start, min(truth.frames[-1] + 1, start + MOST_FRAMES))
        seen = truth.rows(truth.visible)
        boxes = np.column_stack([np.interp(numbers, seen.frames, column) for column in seen.boxes.T])
        gaps = (
            truth.frames[truth.frames.searchsorted(numbers)]
            - truth.frames[truth.frames.searchsorted(numbers, "right") - 1]
        )
        shown = np.where(gaps > LONGEST_GAP, np.nan, np.interp(numbers, truth.frames, truth.visible))
        frames, zoom, least = [], 0.0, LEAST_SIDE / np.median(boxes[:, 2] * boxes[:, 3]) ** 0.5
        for picture in islice(sequence.open(1).read(), start, numbers[-1] + 1):
            image = displayable(picture.image)
            zoom = zoom or min(max((3 * MOST_PIXELS / image.size) ** 0.5, least), 1.0)
            frames.append(cv2.resize(image, None, None, zoom, zoom))
        return cls(frames.__getitem__, zoom * boxes[: len(frames)], shown[: len(frames)])

    @property
    def size(self) -> tuple[int, int]:
        return self.frame(0).shape[1::-1]

    def at(self, times: np.ndarray) -> "Scene":
        """At these times. Beyond its ends, it plays back and forth."""
        last = len(self.boxes) - 1
        order = last - abs(times.astype(int) % (2 * last) - last)
        return Scene(lambda number: self.frame(order[number]), self.boxes[order], self.shown[order])

    def changed(self, change: Callable[[int, Image], Image]) -> "Scene":
        """`change` makes a new frame of each, and leaves that one as it is."""
        return self._replace(frame=lambda number: change(number, self.frame(number)))

    def cut_out(self, number: int, rounded: bool) -> Image:
        """The target, with a fourth channel for its shape."""
        x, y, w, h = self.boxes[number]
        size = max(round(w), 4), max(round(h), 4)
        return sprite(cv2.getRectSubPix(self.frame(number), size, (x + w / 2, y + h / 2)), rounded)


def sprite(picture: Image, rounded: bool) -> Image:
    height, width = picture.shape[:2]
    shape = np.full((height, width), 0 if rounded else 255, np.uint8)
    cv2.ellipse(shape, ((width / 2 - 0.5, height / 2 - 0.5), (width, height), 0), 255, cv2.FILLED)
    return np.dstack([picture, shape])


def texture(random: Random, width: int, height: int) -> Image:
    """Blotches of some size, colour and strength."""
    noise, grain = np.random.default_rng(random.getrandbits(32)), random.uniform(3, 25)
    blotches = noise.normal(0, random.uniform(8, 60), (int(height / grain) + 2, int(width / grain) + 2, 4))
    blotches = blotches[..., :3] * random.random() + blotches[..., 3:] + noise.normal(128, 25, 3)
    return cv2.resize(blotches.clip(0, 255).astype(np.uint8), (width, height), interpolation=cv2.INTER_CUBIC)


def pasted(frame: Image, thing: Image, boxes: np.ndarray, angle: float = 0.0) -> Image:
    """With a sprite that is in each of these boxes for an equal share of the exposure."""
    reach = 0.25 * boxes[:, 2:].max() * bool(angle) + 1
    left, top = (boxes[:, :2].min(0) - reach).clip(0).astype(int)
    right, bottom = ((boxes[:, :2] + boxes[:, 2:]).max(0) + reach + 1).clip(0).astype(int)
    frame = frame.copy()
    if (area := frame[top:bottom, left:right]).size:
        turn, sides = cv2.getRotationMatrix2D((0, 0), math.degrees(angle), 1)[:, :2], np.array(thing.shape[1::-1])
        mean = area
        for count, box in enumerate(boxes):
            shape = turn * (box[2:] / sides)
            matrix = np.c_[shape, box[:2] + box[2:] / 2 - (left + 0.5, top + 0.5) - shape @ (sides / 2 - 0.5)]
            warp = functools.partial(cv2.warpAffine, M=matrix, dsize=area.shape[1::-1])
            share = warp(cv2.extractChannel(thing, 3)) / np.float32(255)
            front = warp(cv2.cvtColor(thing, cv2.COLOR_BGRA2BGR), borderMode=cv2.BORDER_REPLICATE)
            layer = cv2.blendLinear(front, area, share, 1 - share)
            mean = cv2.addWeighted(mean, count / (count + 1), layer, 1 / (count + 1), 0)
        area[...] = mean
    return frame


def noisy(scene: Scene, random: Random) -> Scene:
    width, height = scene.size
    noise = np.random.default_rng(random.getrandbits(32)).normal(0, random.uniform(0.5, 5), (height + 32, width, 3))
    grains = noise.round().astype(np.int8)
    return scene.changed(lambda number, frame: cv2.add(frame, grains[number * 7 % 32 :][:height], dtype=cv2.CV_8U))


def toy(ground: Scene, other: Scene, random: Random) -> Scene:
    """A ball, a card or another clip's target, which is thrown or wanders over a picture, a pattern or a clip."""
    (width, height), count, thrown = (
        ground.size,
        len(ground.boxes),
        random.random() < (0.8 if len(ground.boxes) < 50 else 0.3),
    )
    if (kind := random.random()) < 0.65:
        still = ground.frame(0) if kind < 0.4 else texture(random, width, height)
        ground = ground._replace(frame=lambda _: still)
    plain = np.full((32, 32, 3), [random.choice([random.randint(0, 255), 235]) for _ in range(3)], np.uint8)
    things = [sprite(plain, True), sprite(texture(random, 64, 64), random.random() < 0.3), other.cut_out(0, True)]
    thing = random.choices(things, (5, 1, 1) if thrown else (1, 3, 2))[0]
    side = random.uniform(7, 24) if thrown else random.uniform(14, 60)
    speed = min(side * random.uniform(0.5, 5), 45) if thrown else side * random.choice([0, 0.03, 0.1, 0.25])
    place, room = (
        np.array([random.random(), random.random()]) * (width - side, height - side),
        np.array([width, height]) - side,
    )
    heading, wait, fall = (
        random.uniform(0, math.tau),
        random.choice([0, 0, 2, 4, 7]),
        thrown * random.uniform(0, 0.1) * speed,
    )
    velocity, places = speed * np.array([math.cos(heading), math.sin(heading)]), []
    for number in range(count + 1):
        places.append(place)
        if number >= wait:
            velocity = velocity + (0, fall) + [random.gauss(0, 0.01 * side * (speed > 0)) for _ in range(2)]
            velocity = np.where((place + velocity < 0) | (place + velocity > room), -0.85 * velocity, velocity)
            place = place + velocity
    sides = side * np.exp(
        np.linspace(0, 1, count + 1)[:, None] * [random.gauss(0, 0.2) for _ in range(2)] * (not thrown)
    )
    boxes, shutter = (
        np.c_[places, sides],
        random.uniform(0, 0.5) * np.linspace(-0.5, 0.5, 5 if thrown else 1)[:, None] * thrown,
    )
    steps, spin = np.gradient(boxes, axis=0), random.choice([0, 0, random.gauss(0, 0.15)])
    scene = ground.changed(lambda at, frame: pasted(frame, thing, boxes[at] + shutter * steps[at], spin * at))
    return noisy(Scene(scene.frame, boxes[:count], np.ones(count)), random)
