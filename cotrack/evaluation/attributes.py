"""What a benchmark says makes each of its sequences hard."""

import re
from itertools import compress
from pathlib import Path

from cotrack.errors import InputError
from cotrack.formats.text import read_text

# In the order of their flags.
_LASOT = (
    "illumination variation, partial occlusion, deformation, motion blur, camera motion, rotation, background clutter, "
    "viewpoint change, scale variation, full occlusion, fast motion, out of view, low resolution, aspect ratio change"
)
_UAV = (
    "scale variation, aspect ratio change, low resolution, fast motion, full occlusion, partial occlusion, "
    "out of view, background clutter, illumination variation, viewpoint change, camera motion, similar object"
)


def attributes_of(truth: Path, benchmark: str) -> tuple[str, ...]:
    if benchmark.startswith("VOT"):  # a flag for each frame
        tags = sorted(file for pattern in ("*.tag", "*.label") for file in truth.parent.glob(pattern))
        return tuple(file.stem.replace("_", " ") for file in tags if "1" in read_text(file))
    if benchmark == "OTB" and (listed := truth.with_name("attrs.txt")).is_file():
        return tuple(re.findall(r"\w+", read_text(listed).upper()))
    if benchmark == "LaSOT" or benchmark.startswith("UAV"):
        names = (_LASOT if benchmark == "LaSOT" else _UAV).split(", ")
        own = f"{truth.parent.name}.txt" if truth.name == "groundtruth.txt" else truth.name
        for file in filter(Path.is_file, (folder / "att" / own for folder in truth.parents[:3])):
            if len(flags := re.findall(r"\d", read_text(file))) != len(names):
                raise InputError(f"{file} must hold {len(names)} flags, one for each attribute")
            return tuple(compress(names, map(int, flags)))
    return ()
