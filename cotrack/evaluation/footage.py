"""Finding the frames that a truth file is for."""

import os
import re
from pathlib import Path

import numpy as np

from cotrack.errors import InputError
from cotrack.evaluation.boxfiles import BoxFile
from cotrack.evaluation.sequences import Labels
from cotrack.evaluation.truth_files import gathered_in
from cotrack.utils.ordering import names_in
from cotrack.video.images import images_in
from cotrack.video.sources import VIDEO_FILE_SUFFIXES

_LAST_NUMBER = re.compile(r"(\d+)[^\d\n]*\.\w+$", re.MULTILINE)
_IMAGE_FOLDERS = ("img", "imgs", "color", "images", "frames")
# OTB and UAV123 publish no data file that says which images these sequences' rows belong to.
_OTB_SPANS = {"david": (300, 770), "football1": (1, 74), "freeman3": (1, 460), "freeman4": (1, 283), "diving": (1, 215)}
_UAV_STARTS = {  # of NAME_2, NAME_3 and so on
    **{"bird1": (775, 1573), "car1": (751, 1627), "car6": (487, 1807, 2953, 3925), "car8": (1357,), "car16": (415,)},
    **{"group1": (1333, 2515, 3925), "group2": (907, 1771), "group3": (1567, 2827, 4369), "person2": (1189,)},
    **{"person4": (1501,), "person5": (877,), "person7": (1249,), "person8": (1075,), "person12": (601,)},
    **{"person14": (847, 1813), "person17": (1501,), "person19": (1243, 2791), "truck4": (577,), "uav1": (1555, 2473)},
}


def frames_of(file: Path, labels: Labels) -> tuple[Path, list[str] | None]:
    """A video, or a folder and its images."""
    if file.is_dir():
        return _images(file.parents[2] / "JPEGImages" / file.parent.name / file.name)
    if (benchmark := gathered_in(file)).upper().startswith("UAV"):
        return _uav(file, labels.length)
    if benchmark == "LaSOT":
        raise InputError(f"{file} is the toolkit's copy, without frames; to run a tracker, name the data set itself")
    if benchmark:
        return _images(file.with_suffix("") if benchmark == "NfS" else file.parents[1] / "frames" / file.stem)
    folder = file.parent
    inner = [Path(entry) for entry in os.scandir(folder) if entry.name.lower() in _IMAGE_FOLDERS and entry.is_dir()]
    videos = [name for name in names_in(folder, VIDEO_FILE_SUFFIXES) if Path(name).stem.lower() != "masks"]
    if not inner and len(videos) == 1:
        return folder / videos[0], None
    for place in (*sorted(inner), folder):
        if images := images_in(place):
            return place, _labelled(place, images, _span(file))
    raise InputError(f"{folder} must hold images or exactly one video")


def _images(folder: Path, span: tuple[int, int] | None = None) -> tuple[Path, list[str]]:
    if not (folder.is_dir() and (images := images_in(folder))):
        raise InputError(f"there are no images in {folder}")
    return folder, _labelled(folder, images, span)


def _uav(file: Path, length: int) -> tuple[Path, list[str]]:
    slow = "10fps" in file.parent.name
    root, (whole, _, part) = file.parents[2] / "data_seq" / ("UAV123" + "_10fps" * slow), file.stem.rpartition("_")
    if (root / file.stem).is_dir() or not part.isdecimal():
        return _images(root / file.stem, (1, length))
    if not 0 < int(part) <= len(starts := (1, *_UAV_STARTS.get(whole, ()))):
        raise InputError(
            f"UAV123 has no part {file.stem}, so it is not known at which image of {root / whole} it starts"
        )
    start = (starts[int(part) - 1] - 1) // (3 if slow else 1) + 1
    return _images(root / whole, (start, start + length - 1))


def _span(file: Path) -> tuple[int, int] | None:
    if file.name.lower().endswith("_gt.txt") and (span_file := file.with_name(file.name[:-6] + "frames.txt")).exists():
        if (listed := BoxFile(span_file).rows((2,))).shape != (1, 2):
            raise InputError(f"{span_file} must hold the first and the last frame's number")
        return int(listed[0, 0]), int(listed[0, 1])
    return _OTB_SPANS.get(file.parent.name.lower()) if "_rect" in file.name.lower() else None


def _labelled(folder: Path, images: list[str], span: tuple[int, int] | None) -> list[str]:
    numbers = np.array(_LAST_NUMBER.findall("\n".join(images)), float)
    if len(numbers) != len(images) or re.search(r"\d[.,]\d|(^|_)-\d", " ".join(images[:100])):  # times do not count up
        return images
    # A copy of the set may have been cut to its truth, and renumbered, already.
    if span and len(images) != span[1] - span[0] + 1 and span[0] in numbers:
        kept = np.flatnonzero((span[0] <= numbers) & (numbers <= span[1]))
        images, numbers = [images[index] for index in kept], numbers[kept]
    steps = np.diff(numbers)
    if 1 in steps and len(gaps := np.flatnonzero(steps != 1)):
        raise InputError(
            f"{folder}: an image is missing or doubled between {images[gaps[0]]} and {images[gaps[0] + 1]}"
        )
    return images
