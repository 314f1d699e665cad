"""Geometry and attributes of CVAT shape elements."""

import math
from xml.etree.ElementTree import Element

import cv2
import numpy as np

from cotrack.box import Box
from cotrack.formats.cvat import SHAPE_PROPERTIES
from cotrack.outline import bounds, corners, outlined, refitted

SUPPORTED_TAGS = "box", "polygon", "mask"
_MAX_MASK_PIXELS = 16_384**2


def read_flag(shape: Element, name: str, default: bool = False) -> bool:
    value = shape.get(name, str(default)).strip().lower()
    if value not in ("0", "1", "false", "true"):
        raise ValueError(f"{name}={value!r} is neither 0 nor 1")
    return value in ("1", "true")


def read_attributes(shape: Element) -> dict[str, str]:
    """Return the user attributes, and the shape properties that differ from their defaults."""
    properties = {"occluded": str(int(read_flag(shape, "occluded"))), "z_order": str(int(shape.get("z_order", 0)))}
    attributes = {child.attrib["name"]: (child.text or "").strip() for child in shape.findall("attribute")}
    return attributes | {name: value for name, value in properties.items() if value != SHAPE_PROPERTIES[name]}


def read_box(shape: Element) -> Box | None:
    """Return the upright bounding box, with the outline of a polygon or mask attached; None if it is `outside`."""
    if read_flag(shape, "outside"):
        return None
    if shape.tag == "mask":
        return _read_mask(shape)
    if shape.tag == "polygon":
        points = np.array([pair.split(",") for pair in shape.attrib["points"].strip("; \n").split(";")], float)
        if points.shape[1:] != (2,) or len(points) < 3 or not np.isfinite(points).all():
            raise ValueError(f"a polygon in frame {shape.get('frame')} is not three or more points")
        return outlined(bounds([points]), [points])
    left, top, right, bottom = (float(shape.attrib[edge]) for edge in ("xtl", "ytl", "xbr", "ybr"))
    if not (0 < (w := right - left) < math.inf and 0 < (h := bottom - top) < math.inf):
        raise ValueError(f"a box in frame {shape.get('frame')} has no width or height")
    if angle := math.radians(float(shape.get("rotation", 0))):
        cos, sin = abs(math.cos(angle)), abs(math.sin(angle))
        outer_w, outer_h = w * cos + h * sin, w * sin + h * cos
        return Box(left + (w - outer_w) / 2, top + (h - outer_h) / 2, outer_w, outer_h)
    return Box(left, top, w, h)


def _read_mask(shape: Element) -> Box:
    """`rle` holds the lengths of alternating runs of 0 and 1, row by row."""
    left, top, width, height = (int(shape.attrib[name]) for name in ("left", "top", "width", "height"))
    runs = list(map(int, shape.attrib["rle"].split(",")))
    if sum(runs) != width * height or min(runs) < 0 or not any(runs[1::2]) or sum(runs) > _MAX_MASK_PIXELS:
        raise ValueError(f"the rle of a mask in frame {shape.get('frame')} is empty or does not fill {width}x{height}")
    mask = np.repeat(np.resize(np.array([0, 1], np.uint8), len(runs)), runs).reshape(height, width)
    x, y, w, h = cv2.boundingRect(mask)
    box = Box(float(left + x), float(top + y), float(w), float(h))
    contours = cv2.findContours(mask, cv2.RETR_LIST, cv2.CHAIN_APPROX_SIMPLE)[0]
    polygons = [contour[:, 0].astype(float) for contour in contours[::-1] if len(contour) >= 3]
    # Contours pass through pixel centres, so they are stretched to the pixels' outer edges.
    outline = refitted(polygons, Box(x, y, max(w - 1, 1), max(h - 1, 1)), box)
    return outlined(box, outline or [corners(box)])
