"""Header cells of tables: column names, their aliases, and their units."""

import re
from typing import NamedTuple

from cotrack.formats.text import normalize_name

CENTER, FAR_EDGE = "center", "far edge"
_CENTER_UNITS = {"center", "centre", "centroid", "mid", "middle"}
_PIXEL_UNITS = {"px", "pix", "pixel", "pixels"}
FRACTION_SCALES = {"%": 0.01, "percent": 0.01, "pct": 0.01} | dict.fromkeys(
    ("normalized", "normalised", "norm", "relative", "rel", "fraction", "0-1", "0..1"), 1.0
)
_TIME_SCALES = {
    unit: seconds
    for units, seconds in (
        ("s sec secs second seconds", 1.0),
        ("ms msec millis millisecond milliseconds", 1e-3),
        ("us \u03bcs usec microsecond microseconds", 1e-6),
        ("ns nanoseconds", 1e-9),
        ("min mins minute minutes", 60.0),
        ("h hr hour hours", 3600.0),
    )
    for unit in units.split()
}
_COORDINATE_SCALES = dict.fromkeys((*_PIXEL_UNITS, CENTER, FAR_EDGE), 1.0) | FRACTION_SCALES
# By column, the factor for each accepted unit. The units of other columns are comments.
UNIT_SCALES = {
    "frame": dict.fromkeys(("#", "no", "nr", "number", "index", "frame", "frames", "0-based", "1-based"), 1.0),
    "time": _TIME_SCALES,
    "x": _COORDINATE_SCALES | {"left": 1.0, "top": 1.0, "top-left": 1.0},
    "y": _COORDINATE_SCALES | {"left": 1.0, "top": 1.0, "top-left": 1.0, "down": 1.0, "downward": 1.0},
    "w": _COORDINATE_SCALES,
    "h": _COORDINATE_SCALES,
    "confidence": FRACTION_SCALES,
}
# A pattern, the column that it stands for, and the unit that it implies. Earlier entries take precedence.
_ALIASES = [
    (re.compile(pattern.replace("_", "[ _.-]?")), name, units)
    for pattern, name, units in (
        ("frame_(index|idx|number|num|no\\.?|nr|id|#)", "frame", ()),
        ("(x_(min|1|tl|left)|min_x|left)", "x", ()),
        ("(y_(min|1|tl|top)|min_y|top)", "y", ()),
        ("(cx|xc|x_cent(er|re)|cent(er|re)_x)", "x", (CENTER,)),
        ("(cy|yc|y_cent(er|re)|cent(er|re)_y)", "y", (CENTER,)),
        ("width", "w", ()),
        ("height", "h", ()),
        ("(x_(max|2|br|right)|max_x|right)", "w", (FAR_EDGE,)),
        ("(y_(max|2|br|bottom)|max_y|bottom)", "h", (FAR_EDGE,)),
        ("score", "confidence", ()),
        ("conf", "confidence", ()),
        ("prob(ability)?", "confidence", ()),
        ("class_name", "label", ()),
        ("(class|category|cls)", "label", ()),
    )
]
_BRACKETED_UNIT = re.compile(r"(.*?)\s*[(\[](.*)[)\]]")
_SUFFIXED_UNIT = re.compile(r"(.+?)(?:\s+in\s+|\s*[/_ ]\s*)([^\s/_]+)")
_SUFFIX_UNITS = {*_TIME_SCALES, *_PIXEL_UNITS, *FRACTION_SCALES} - {"min", "h"}  # x_min and img_h are names


class Column(NamedTuple):
    name: str
    units: tuple[str, ...]


def parse_header(cells: list[str]) -> list[Column]:
    """Return one column per cell. An alias gets its standard name only if no other column has that name."""
    columns = [_parse_cell(cell) for cell in cells]
    for pattern, name, units in _ALIASES:
        if all(column.name != name for column in columns):
            columns = [
                Column(name, column.units + units) if pattern.fullmatch(column.name) else column for column in columns
            ]
    return columns


def _parse_cell(cell: str) -> Column:
    text = " ".join(normalize_name(cell).split()).lstrip("# ")
    if match := _BRACKETED_UNIT.fullmatch(text):
        words = re.findall(r"[^\s,;/()\[\]]+", match[2])
        return Column(match[1], tuple(CENTER if word in _CENTER_UNITS else word for word in words if word != "in"))
    if (match := _SUFFIXED_UNIT.fullmatch(text)) and (match[2] in _SUFFIX_UNITS or match[1] == "time"):
        is_alias = any(pattern.fullmatch(match[1]) for pattern, _, _ in _ALIASES)
        if match[2] in UNIT_SCALES.get(match[1], ()) or is_alias:
            return Column(match[1], (match[2],))
    return Column(text, ())
