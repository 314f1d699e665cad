"""Batches of crops in pairs, each to be predicted from the other, and a few from which the target is absent."""

from random import Random
from typing import NamedTuple

import cv2
import numpy as np
import torch

from cotrack.box import Box
from cotrack.network.geometry import CELLS, CROP, UNSEEN_COLOUR
from cotrack.pixels import Image
from training.crops import Change, Crop, Cropper, edges_of, laid_over
from training.footage import Shot, ellipse

PAIRS, ABSENT = 14, 5  # in a batch
CLIP_SHARE = 0.42  # of the pairs: clips have real motion, but few objects
PART_SHARE = 0.14  # of the other pairs, whose target is any patch of a photograph
_BENT, _SLIGHT, _NONE = Change(0.25, 0.3, 0.035), Change(0.12, 0.15, 0.008), Change(0, 0, 0)
_BINS = 16**3
_MIDDLE = slice(18, 46)  # of a crop at half the resolution: most of the expected box


class Batch(NamedTuple):
    pixels: torch.Tensor  # crops, rows, columns, BGR in 0..1
    likelihood: torch.Tensor  # at half the resolution: that a pixel's colour is the target's
    reference: torch.Tensor  # for each crop, the number of the one that shows its target
    edges: torch.Tensor
    mask: torch.Tensor  # at two values a cell's side
    outlined: torch.Tensor
    present: torch.Tensor


class Batches:
    """Without `altered`, clips are only cropped: for measuring."""

    def __init__(self, stills: list[Shot], clips: list[list[Shot]], seed: int, altered: bool = True) -> None:
        self._stills, self._clips, self._altered = stills, clips, altered
        self._random, self._cropper = Random(seed), Cropper(stills, seed + 1)
        # Compact objects are soon learned; limbs are not.
        fills = [still.pixels[..., 3].sum() / 255 / (still.box.w * still.box.h) for still in stills]
        self._still_odds = np.cumsum(1.05 - np.array(fills)).tolist()
        self._clip_odds = np.cumsum([len(clip) * (3 if clip[0].outlined else 1) for clip in clips]).tolist()

    def next(self) -> Batch:
        groups = [self._group(index < ABSENT) for index in range(PAIRS)]
        crops = [crop for group in groups for crop in group[:2]] + [group[2] for group in groups[:ABSENT]]
        reference = [index ^ 1 for index in range(2 * PAIRS)] + [2 * index for index in range(ABSENT)]
        bins = [_colour_bins(crop.pixels) for crop in crops]
        likelihood = [
            self._likelihood(crops[known], bins[known], own) for own, known in zip(bins, reference, strict=True)
        ]
        masks = [cv2.resize(crop.mask, (2 * CELLS, 2 * CELLS), interpolation=cv2.INTER_AREA) for crop in crops]
        return Batch(
            torch.from_numpy(np.stack([crop.pixels for crop in crops])).float().div_(255),
            torch.from_numpy(np.stack(likelihood)),
            torch.tensor(reference),
            torch.tensor([crop.edges for crop in crops]),
            torch.from_numpy(np.stack(masks)) / 255,
            torch.tensor([float(crop.outlined) for crop in crops]),
            (torch.arange(len(crops)) < 2 * PAIRS).float(),
        )

    def _group(self, with_absent: bool) -> list[Crop]:
        """Two crops of one target, and perhaps one without it."""
        random, cropper, chance = self._random, self._cropper, self._cropper.chance
        while True:
            shots, change, still = self._shots()
            palette = cropper.palette() if self._altered else np.eye(3)
            coarse = random.randint(24, 80) if self._altered and chance(0.2) else CROP
            relit, mirrored, crops = self._altered * random.choice([0.04, 0.1, 0.25]), chance(0.5), []
            for index, shot in enumerate(shots):
                flipped = mirrored ^ (self._altered and shot.outlined and chance(0.3 if still else 0.1))
                tumbled = change._replace(turn=1.0) if change == _BENT and chance(0.1) else change
                whole = self._altered and shot.outlined
                hidden = whole and index == 1 and chance(0.22)
                miss = 2.0 if self._altered and chance(0.15) else random.uniform(0.25, 1.25)
                side = whole and not hidden and chance(0.16)
                shown = cropper.partly_hidden(shot) if hidden else shot
                pixels = cropper.warped(shown, tumbled, flipped, 0.4 if side else miss, side=side)
                if whole and chance(0.13):
                    pixels = cropper.repainted(pixels)
                if hidden or (whole and chance((0.5 if index else 0.1) if still else 0.1)):
                    pixels = cropper.moved(pixels, shot)
                if self._altered and chance(0.05):
                    pixels = cropper.cut_off(pixels)
                if edges := edges_of(pixels):
                    if self._altered and chance(0.13):
                        pixels = laid_over(pixels, cropper.cover(whole=False))
                    picture = cropper.filmed(pixels, palette, coarse, relit)
                    crops.append(Crop(picture, cv2.extractChannel(pixels, 3), edges, shot.outlined))
            if len(crops) == 2:
                if with_absent:
                    picture = cropper.filmed(self._without(shots[1], mirrored), palette, coarse, relit)
                    crops.append(Crop(picture, np.zeros((CROP, CROP), np.uint8), crops[0].edges, True))
                return crops

    def _shots(self) -> tuple[list[Shot], Change, bool]:
        """Two shots of one target, how to alter them, and whether they are one photograph."""
        random = self._random
        if not self._altered or random.random() < CLIP_SHARE:
            clip = random.choices(self._clips, cum_weights=self._clip_odds)[0]
            first, reach = random.randrange(len(clip)), random.choice([10, 30, len(clip)])
            second = random.randint(max(first - reach, 0), min(first + reach, len(clip) - 1))
            change = (_BENT if random.random() < 0.5 else _SLIGHT) if clip[0].outlined else Change(0.04, 0.12, 0)
            return [clip[first], clip[second]], change if self._altered else _NONE, False
        shot = random.choices(self._stills, cum_weights=self._still_odds)[0]
        if random.random() < PART_SHARE:
            return [self._part(shot)] * 2, _SLIGHT, True
        return [shot] * 2, _BENT if random.random() < 0.8 else _SLIGHT, True

    def _part(self, shot: Shot) -> Shot:
        random, (x, y, w, h) = self._random, shot.box
        side, stretch = (w * h) ** 0.5 * random.uniform(0.25, 0.6), random.lognormvariate(0, 0.2)
        across, down = max(side * stretch, 8), max(side / stretch, 8)
        box = Box(x + random.random() * (w - across), y + random.random() ** 2 * (h - down), across, down)
        return Shot.of(shot.pixels[..., :3], ellipse(shot.pixels.shape, box), False)

    def _without(self, shot: Shot, mirrored: bool) -> Image:
        """The target's surroundings, a cover over it, or another object in its place."""
        cropper, random, kind = self._cropper, self._random, self._random.random()
        if kind < 0.3:
            return cropper.warped(shot, _NONE, mirrored, 0.5, random.uniform(1.25, 1.6))
        if kind < 0.72:
            cover = cropper.lid() if kind < 0.6 else cropper.cover(whole=True)
            return laid_over(cropper.warped(shot, _NONE, mirrored, 0.4), cover)
        other = random.choice(random.choice(self._clips)) if cropper.chance(0.4) else None
        if kind < 0.88 or (other and not other.outlined):
            return cropper.warped(other or random.choice(self._stills), _SLIGHT, mirrored, 0.7)
        return laid_over(cropper.warped(shot, _NONE, mirrored, 0.5, 1.5), cropper.stranger(0, other))

    def _likelihood(self, crop: Crop, bins: np.ndarray, own: np.ndarray) -> np.ndarray:
        """Of each of the bins `own`. It is learned from `crop`: from its box as in a first frame, or from its mask."""
        if self._altered and self._cropper.chance(0.08):  # the light has changed, and colours say nothing
            return np.full(own.shape, 0.5, np.float32)
        if self._altered and crop.outlined and self._cropper.chance(0.5):
            target = cv2.blur(crop.mask[::2, ::2], (7, 7)) / np.float32(255)
            if self._cropper.chance(0.35):  # the tracker's own mask may have missed a side
                target *= ~self._cropper.half_plane(self._random.uniform(-0.05, 0.15))[::2, ::2] > 0
        else:
            left, top, right, bottom = (max(round((edge + 0.5) * CROP / 2), 0) for edge in crop.edges)
            target = np.zeros(bins.shape, np.float32)
            target[top:bottom, left:right] = 1
        inside, everywhere = np.bincount(bins.ravel(), target.ravel(), _BINS), np.bincount(bins.ravel(), None, _BINS)
        if self._altered and self._cropper.chance(0.25):  # whatever has been followed lately has left its colours
            share, middle = self._random.uniform(0.1, 0.7), own[_MIDDLE, _MIDDLE]
            inside = (1 - share) * inside + share * np.bincount(middle.ravel(), None, _BINS)
            everywhere = (1 - share) * everywhere + share * np.bincount(own.ravel(), None, _BINS)
        return np.asarray((inside[own] + UNSEEN_COLOUR / 2) / (everywhere[own] + UNSEEN_COLOUR), np.float32)


def _colour_bins(pixels: Image) -> np.ndarray:
    levels = np.right_shift(cv2.resize(pixels, None, fx=0.5, fy=0.5, interpolation=cv2.INTER_AREA), 4)
    return np.asarray((levels[..., 0].astype(np.intp) * 16 + levels[..., 1]) * 16 + levels[..., 2])
