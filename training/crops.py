"""Crops as the tracker would cut them, of targets that are warped, moved to other scenes, covered and relit."""

import math
from random import Random
from typing import NamedTuple

import cv2
import numpy as np

from cotrack.network.geometry import CROP, crop_size
from cotrack.pixels import Image
from training.footage import Shot

_KNOTS = 5  # along each side of the grid that bends a crop
_PIXEL_PLACES = np.stack(np.meshgrid(*[(np.arange(CROP) + 0.5) / CROP - 0.5] * 2), -1).astype(np.float32)
_LEAST_SIDE = 14  # pixels of the crop


class Crop(NamedTuple):
    pixels: Image  # blue, green, red
    mask: Image  # of what shows of the target
    edges: tuple[float, float, float, float]  # left, top, right, bottom, as shares of the crop from its centre
    outlined: bool


class Change(NamedTuple):
    """How far a target's shape is altered: each is a standard deviation."""

    turn: float  # radians
    stretch: float  # in log aspect, along a random direction
    bend: float  # as a share of the crop


class Cropper:
    def __init__(self, stills: list[Shot], seed: int) -> None:
        self._stills, self._random, self._noise = stills, Random(seed), np.random.default_rng(seed)

    def chance(self, share: float) -> bool:
        return self._random.random() < share

    def warped(
        self, shot: Shot, change: Change, mirrored: bool, miss: float, away: float = 0.0, side: bool = False
    ) -> Image:
        """The shot around its target, `miss` times as far off as usual and another `away` boxes aside.

        With `side`, it is around one side of the target, as when that has turned and the box has stayed behind.
        """
        gauss, random = self._random.gauss, self._random
        direction, stretch = random.uniform(0, math.pi), math.exp(gauss(0, change.stretch) / 2)
        shape = _turn(gauss(0, change.turn) - direction) @ np.diag([stretch, 1 / stretch]) @ _turn(direction)
        shape[0] *= -1 if mirrored else 1
        hull = shot.hull @ shape.T
        low, high = hull.min(0) - 0.5, hull.max(0) + 0.5
        if side:
            left_out = (high - low) * np.eye(2)[random.randrange(2)] * random.uniform(0.15, 0.42)
            low, high = (low + left_out, high) if self.chance(0.5) else (low, high - left_out)
        heading, zoom = random.uniform(0, math.tau), gauss(-0.03 * miss**2, 0.13 * miss)
        offset = [gauss(0, 0.11 * miss) + away * along(heading) for along in (math.cos, math.sin)]
        size = (high - low) * np.exp([zoom + gauss(0, 0.12 * miss), zoom + gauss(0, 0.12 * miss)])
        back = np.linalg.inv(shape)
        matrix = np.c_[back * crop_size(*size), back @ ((low + high) / 2 + (high - low) * offset)]
        places: np.ndarray = _PIXEL_PLACES
        if change.bend:
            knots = self._noise.normal(0, change.bend, (_KNOTS, _KNOTS, 2)).astype(np.float32)
            coarse = cv2.resize(knots, (CROP // 4, CROP // 4), interpolation=cv2.INTER_CUBIC)
            places = places + cv2.resize(coarse, (CROP, CROP))
        places = cv2.transform(places, matrix)
        height, width = shot.pixels.shape[:2]
        x, y, w, h = shot.box
        clear = min(x, y, width - x - w, height - y - h) > 4 and self.chance(0.75)
        border = cv2.BORDER_REFLECT if clear else cv2.BORDER_REPLICATE
        pixels: Image = cv2.remap(shot.pixels, places, None, cv2.INTER_LINEAR, borderMode=border)
        pixels[..., 3] &= cv2.inRange(places, (-0.5, -0.5), (width - 0.5, height - 0.5))
        return np.asarray(pixels)

    def scenery(self, empty: bool = False) -> Image:
        """Some part of some photograph; if `empty`, one with as little of its object as a few tries find."""

        def part() -> Image:
            pixels = self._random.choice(self._stills).pixels
            height, width = (round(side * self._random.uniform(0.3, 0.8 if empty else 1)) for side in pixels.shape[:2])
            top, left = self._random.randint(0, len(pixels) - height), self._random.randint(0, pixels.shape[1] - width)
            return pixels[top : top + height, left : left + width]

        best = min((part() for _ in range(12 if empty else 1)), key=lambda one: float(one[::6, ::6, 3].mean()))
        if empty:  # mirrored outward, as enlarging alone would blur it
            best = cv2.copyMakeBorder(  # type: ignore[call-overload]
                best, *(max(96 - best.shape[at // 2], 0) // 2 for at in range(4)), cv2.BORDER_REFLECT
            )
        return cv2.resize(best, (CROP, CROP))

    def stranger(self, away: float, shot: Shot | None = None) -> Image:
        """Another object, `away` of its own sizes from the middle."""
        return self.warped(shot or self._random.choice(self._stills), Change(0.5, 0.3, 0), self.chance(0.5), 1.5, away)

    def moved(self, target: Image, shot: Shot) -> Image:
        """The target in another scene, at times before another object or a twin."""
        # Always before another object, it would teach that what stands out beside the target is no part of it.
        scene = self.scenery(empty=self.chance(0.85))
        if self.chance(0.25):
            scene = laid_over(scene, self.stranger(self._random.uniform(0.6, 1.1), shot if self.chance(0.4) else None))
        scene = laid_over(scene, target)
        scene[..., 3] = target[..., 3]
        return scene

    def partly_hidden(self, shot: Shot) -> Shot:
        """Only one side of the object, as before it turns. It must be moved to another scene."""
        heading, (height, width) = self._random.uniform(0, math.tau), shot.pixels.shape[:2]
        across, down = math.cos(heading), math.sin(heading)
        reach = shot.hull @ (across, down)
        limit = reach.min() + np.ptp(reach) * self._random.uniform(0.35, 0.85)
        mask = shot.pixels[..., 3] * (np.arange(width) * across + np.arange(height)[:, None] * down < limit)
        return Shot.of(shot.pixels[..., :3], mask, True) if (mask > 127).sum() > 200 else shot

    def repainted(self, pixels: Image) -> Image:
        """With other colours and markings on one side of the object, as when it has turned."""
        order, gain, share = self._noise.permutation(3), self._random.uniform(0.4, 1.5), self._random.uniform(0, 0.5)
        mixing = np.eye(4)[[*order, 3]] * gain
        paint = cv2.addWeighted(cv2.transform(pixels, mixing), 1 - share, self.scenery(), share, 0)
        paint[..., 3] = pixels[..., 3] & self.half_plane(self._random.uniform(-0.25, 0.1))
        painted = laid_over(pixels, paint)
        painted[..., 3] = pixels[..., 3]
        return painted

    def cover(self, whole: bool) -> Image:
        """Something to lay over part of the target, or over all of it."""
        if not whole and self.chance(0.6):
            return self.stranger(self._random.uniform(0.55, 0.95))
        cover = self.scenery()
        cover[..., 3] = self.half_plane(self._random.uniform(-0.6, -0.33) if whole else self._random.uniform(0, 0.25))
        if not whole and self.chance(0.4):  # a pole
            cover[..., 3] &= ~np.roll(cover[..., 3], self._random.choice([-1, 1]) * self._random.randint(6, 24), 1)
        return cover

    def lid(self) -> Image:
        """Something that hides the target, and leaves its surroundings in view."""
        cover, mask = self.scenery(empty=self.chance(0.5)), np.zeros((CROP, CROP), np.uint8)
        left, top, right, bottom = (self._random.randint(0, CROP // 5) for _ in range(4))
        mask[top : CROP - bottom, left : CROP - right] = self._random.choice([255, 255, 225])
        cover[..., 3] = mask
        return cover

    def cut_off(self, pixels: Image) -> Image:
        """As at the frame's edge, beyond which the last pixel is repeated."""
        turned, edge = np.rot90(pixels, self._random.randrange(4)), self._random.randint(CROP // 8, CROP * 3 // 7)
        turned[:edge] = turned[edge]
        turned[:edge, :, 3] = 0
        return pixels

    def palette(self) -> np.ndarray:
        """A mixing of colours that the crops of one target share."""
        if self.chance(0.1):
            return np.full((3, 3), 1 / 3)
        order = self._noise.permutation(3) if self.chance(0.25) else [0, 1, 2]
        colourful, gain = self._random.uniform(0.4, 1.2), self._random.uniform(0.7, 1.15)
        return np.asarray(gain * (colourful * np.eye(3)[order] + (1 - colourful) / 3))

    def filmed(self, pixels: Image, palette: np.ndarray, coarse: int, relit: float) -> Image:
        """Through a camera that resolves `coarse` pixels across the crop, in light that differs by about `relit`."""
        gauss = self._random.gauss
        grey = bool(palette[0, 0] == palette[0, 1] == palette[0, 2] == palette[1, 0])
        gains = np.exp(gauss(0, relit) + self._noise.normal(0, 0 if grey else relit / 5, (3, 1)))
        picture = cv2.transform(
            cv2.cvtColor(pixels, cv2.COLOR_BGRA2BGR), np.c_[palette * gains, [gauss(0, 60 * relit)] * 3]
        )
        if relit and self.chance(0.1):  # a shadow's edge
            shadow = cv2.blur(self.half_plane(self._random.uniform(-0.3, 0.3)), (self._random.randint(1, 20),) * 2)
            light = cv2.bitwise_not(cv2.convertScaleAbs(shadow, alpha=self._random.uniform(0.3, 0.7)))
            picture = cv2.multiply(picture, cv2.merge([light] * 3), scale=1 / 255)
        if self.chance(0.15):
            length = self._random.choice([3, 5, 7, 9])
            picture = cv2.blur(picture, (length, 1) if self.chance(0.6) else (1, length))
        if coarse < CROP:
            picture = cv2.resize(cv2.resize(cv2.GaussianBlur(picture, (3, 3), 0), (coarse, coarse)), (CROP, CROP))
        return picture

    def half_plane(self, distance: float) -> Image:
        """All that lies beyond this distance from the crop's centre, in some direction."""
        heading = self._random.uniform(0, math.tau)
        along = cv2.transform(_PIXEL_PLACES, np.array([[math.cos(heading), math.sin(heading)]]))
        return np.asarray(cv2.inRange(along, distance, 2))


def laid_over(scene: Image, thing: Image) -> Image:
    """`thing` where its mask is, with soft edges. The scene's own mask keeps only what still shows."""
    share = cv2.blur(cv2.extractChannel(thing, 3), (3, 3))
    shares = cv2.merge([share] * 4)
    front = cv2.multiply(thing, shares, scale=1 / 255)
    front[..., 3] = 0
    return cv2.add(front, cv2.multiply(scene, cv2.bitwise_not(shares), scale=1 / 255))


def edges_of(pixels: Image) -> tuple[float, float, float, float] | None:
    """Of the mask, unless too little of it is left."""
    x, y, w, h = cv2.boundingRect(np.right_shift(cv2.extractChannel(pixels, 3), 7))
    left, top, right, bottom = (edge / CROP - 0.5 for edge in (x, y, x + w, y + h))
    return None if min(w, h) < _LEAST_SIDE else (left, top, right, bottom)


def _turn(angle: float) -> np.ndarray:
    return np.array([[math.cos(angle), -math.sin(angle)], [math.sin(angle), math.cos(angle)]])
