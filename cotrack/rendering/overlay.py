"""Boxes, ids, trails and the lost state, drawn on frames."""

import re

import cv2
import numpy as np

from cotrack.box import Box
from cotrack.exposure import displayable
from cotrack.outline import corners, outline_of
from cotrack.pixels import Frame, Image
from cotrack.tracks import About, Table, Tracks

# Red, green, blue. Red itself is kept for "lost".
_COLOURS = [
    (0, 214, 120),
    (255, 190, 0),
    (60, 170, 255),
    (220, 120, 255),
    (0, 220, 220),
    (255, 140, 70),
    (190, 230, 60),
]
LOST_COLOUR = (255, 60, 60)
TRAIL_FRAMES = 45
_FRACTION_BITS = 4


def colour_of(target: int, about: About | None = None) -> tuple[int, ...]:
    if about and re.fullmatch("#[0-9a-fA-F]{6}", about.colour):
        return tuple(bytes.fromhex(about.colour[1:]))
    return _COLOURS[(target - 1) % len(_COLOURS)]


def trail(tracks: Tracks, target: int, frame: int) -> list[Table]:
    """The target's recent centres."""
    return _pieces(tracks.of(target, range(frame - TRAIL_FRAMES, frame + 1)).centres)


def _pieces(points: Table) -> list[Table]:
    """They break where the target was lost."""
    pieces = (piece[np.isfinite(piece[:, 0])] for piece in np.split(points, np.flatnonzero(np.isnan(points[:, 0]))))
    return [piece for piece in pieces if len(piece) > 1]


def draw_line(canvas: Image, points: Table, colour: tuple[int, ...], thickness: int) -> None:
    for piece in _pieces(points):
        _lines(canvas, piece, colour, thickness)


def drawn(image: Frame, tracks: Tracks, frame: int) -> Image:
    """A copy of `image` with the rows of that frame on it."""
    canvas = displayable(image).copy()
    thickness = max(round(min(canvas.shape[:2]) / 400), 1)
    for row in tracks.at(frame):
        about = tracks.about.get(row.id, About())
        colour, name = colour_of(row.id, about)[::-1], " ".join(filter(None, (about.name or str(row.id), about.label)))
        for piece in trail(tracks, row.id, frame):
            _lines(canvas, piece, colour, thickness)
        if row.box:
            polygons = outline_of(row.box) or ()
            for polygon in polygons:
                _lines(canvas, polygon, colour, thickness + 1, closed=True)
            draw_box(canvas, row.box, colour, thickness + (not polygons))
            _label(canvas, f"{name}  {row.confidence:.0%}", row.box, colour, thickness)
        elif box := tracks.last_seen(row.id, frame):
            draw_box(canvas, box, LOST_COLOUR[::-1], thickness)
            _label(canvas, f"{name}  LOST", box, LOST_COLOUR[::-1], thickness)
    return canvas


def draw_box(canvas: Image, box: Box, colour: tuple[int, ...], thickness: int) -> None:
    _lines(canvas, corners(box), colour, thickness, closed=True)


def _lines(canvas: Image, points: Table, colour: tuple[int, ...], thickness: int, closed: bool = False) -> None:
    fixed = np.round((points.clip(-1e6, 1e6) - 0.5) * 2**_FRACTION_BITS).astype(np.int32)
    cv2.polylines(canvas, [fixed], closed, colour, thickness, cv2.LINE_AA, _FRACTION_BITS)


def _label(canvas: Image, text: str, box: Box, colour: tuple[int, ...], thickness: int) -> None:
    font, scale, pad = cv2.FONT_HERSHEY_SIMPLEX, 0.25 + 0.2 * thickness, 2 * thickness
    (width, height), _ = cv2.getTextSize(text, font, scale, thickness)
    x = max(min(round(box.x) - thickness, canvas.shape[1] - width - 2 * pad), 0)
    y = min(max(round(box.y), height + 2 * pad), canvas.shape[0])
    cv2.rectangle(canvas, (x, y - height - 2 * pad), (x + width + 2 * pad, y), colour, cv2.FILLED)
    cv2.putText(canvas, text, (x + pad, y - pad), font, scale, (0, 0, 0), thickness, cv2.LINE_AA)
