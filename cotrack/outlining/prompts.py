"""From what the user shows to an outline: a box, a click on an object, or a click on a piece to add or take away."""

import cv2
import numpy as np

from cotrack.box import Box, Pose
from cotrack.errors import InputError
from cotrack.exposure import Exposure, Levels
from cotrack.outline import Outline, bounds, contains, filled, oval
from cotrack.outlining.consulting import Look, agreement
from cotrack.outlining.crops import crop_around, odds_of, traced
from cotrack.outlining.values import CLOSE_SIDE, INSIDE, Mask
from cotrack.pixels import Frame
from cotrack.views.extent import Sketch

FITS = 0.55  # the overlap of a mask's box with another, from which it is a mask of that box
MARGIN = 1.1  # the factor by which a mask may outgrow the box that prompted it
FIRM = 0.75  # the firmness from which the model's plain reading of a box needs no rivals
CUT = 0.8  # the overlap of a mask's box with that of what the margin leaves, below which the box is on a part
SMALL = 0.15  # of the first look's side: a smaller object that was clicked gets a closer one
LARGEST_PIECE = 1.5, 0.6  # in areas of the outline, if it is to be added and if taken away


def outline_in(exposure: Exposure, box: Box, sketch: Sketch) -> tuple[Outline, float, bool]:
    """With its quality, and whether the box is on a part. If no mask fits the box, it is the box's oval."""
    look, limit = Look.close(exposure, box), Pose.of(box).zoomed(MARGIN).box

    def merit(mask: Mask) -> float:
        outline = look.outline(mask, limit)
        if not outline or (fit := bounds(outline).overlap(box)) < FITS:
            return 0.0
        own = filled(outline, sketch.place, sketch.chances.shape) > 0
        return mask.quality + mask.firmness + fit / 2 + agreement(own, sketch.chances > 0.5)

    best, *others = look.boxed(box)
    if best.firmness < FIRM or not merit(best):
        best = max([best, *others, *look.boxed(box, [(*sketch.heart, INSIDE)])], key=merit)
    if not merit(best):
        return oval(box), 0.0, True
    outline = look.outline(best, limit)
    return outline, best.quality, bounds(look.outline(best)).overlap(bounds(outline)) < CUT


def clicked(frame: Frame, x: float, y: float, old: Outline | None = None) -> Outline:
    """Of the object at this point. With an `old` one, the piece there is added to that, or taken from it."""
    exposure, (height, width) = Exposure(frame, Levels.of(frame)), frame.shape[:2]
    if not (0 <= x < width and 0 <= y < height):
        raise InputError(f"the point ({x:g}, {y:g}) lies outside the frame, which is {width}x{height}")
    outline = _changed(exposure, x, y, old) if old else _object(exposure, x, y)
    if not outline:
        raise InputError("no outline was found there")
    return outline


def _object(exposure: Exposure, x: float, y: float) -> Outline:
    side = 1.3 * min(exposure.frame.shape[:2])
    look = Look(exposure, Box(x - side / 2, y - side / 2, side, side), CLOSE_SIDE)
    outline = look.outline(max(look.prompted([(x, y, INSIDE)])[1:], key=lambda mask: mask.quality))
    if outline and Pose.of(box := bounds(outline)).side < SMALL * side:
        closer = Look(exposure, crop_around(box))
        return closer.outline(closer.boxed(box, [(x, y, INSIDE)])[0]) or outline
    return outline


def _changed(exposure: Exposure, x: float, y: float, old: Outline) -> Outline:
    look, removing = Look.close(exposure, bounds([*old, np.array([(x, y)])])), contains(old, x, y)
    shape, masks = filled(old, look.crop, (CLOSE_SIDE,) * 2), look.prompted([(x, y, INSIDE)])[1:]
    pieces = [(odds_of(mask) > 0).view(np.uint8) for mask in masks]
    changes = [np.count_nonzero(piece & shape if removing else piece > shape) for piece in pieces]
    fitting = [at for at, change in enumerate(changes) if 0 < change < LARGEST_PIECE[removing] * int(shape.sum())]
    if not fitting:
        raise InputError(f"no piece was found there to {'take away' if removing else 'add'}")
    # A little wider, or a seam would be left between the two.
    piece, seam = pieces[max(fitting, key=lambda at: masks[at].quality)], np.ones((5, 5), np.uint8)
    new = shape > cv2.dilate(piece, seam) if removing else cv2.morphologyEx(shape | piece, cv2.MORPH_CLOSE, seam)
    return traced(np.asarray(cv2.blur(np.asarray(new, np.float32), (3, 3)) - 0.5, np.float32), look.crop)
