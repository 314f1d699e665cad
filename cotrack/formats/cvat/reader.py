"""Reads the tracks of a CVAT export, as XML or as the ZIP archive that CVAT downloads."""

import codecs
import logging
import zipfile
import zlib
from collections import Counter
from collections.abc import Hashable
from itertools import count
from pathlib import Path
from xml.etree import ElementTree
from xml.etree.ElementTree import Element

import numpy as np
lazy from scipy.optimize import linear_sum_assignment

from cotrack.box import overlaps
from cotrack.errors import InputError
from cotrack.formats.cvat.shapes import SUPPORTED_TAGS, read_attributes, read_box, read_flag
from cotrack.formats.cvat.tasks import map_images_to_frames, select_task
from cotrack.formats.text import check_file_size
from cotrack.outline import outline_of, packed
from cotrack.tracks import LAST_FRAME, NO_BOX, About, AttributeChange, Track
from cotrack.video.frames import Source

_LOG = logging.getLogger("cotrack")


def read_tracks(path: Path, source: Source) -> tuple[dict[int, Track], dict[int, About]]:
    """Return the drawn shapes, with a lost row where a track ends. If ids start at 0, all are incremented."""
    root = _parse_xml(path)
    tracks, abouts = {}, {}
    try:
        task = select_task(path, root, source)
        skipped = Counter(
            shape.tag for parent in (*task.tracks, *task.images) for shape in parent if shape.tag not in SUPPORTED_TAGS
        )
        elements, frame_offset = task.tracks, task.frame_offset
        if not elements and task.images:
            frames = map_images_to_frames(path, task, source)
            elements, frame_offset = _link_images(dict(zip(frames, task.images, strict=True))), 0
        ids = [int(element.attrib["id"]) for element in elements]
        if len(set(ids)) < len(ids) or min(ids, default=0) < 0:
            raise ValueError("a track id is negative, or is used twice")
        id_offset = int(0 in ids)
        for track_id, element in zip(ids, elements, strict=True):
            shapes = {int(one.attrib["frame"]) - frame_offset: one for one in element if one.tag in SUPPORTED_TAGS}
            if shapes := dict(sorted(shapes.items())):
                tracks[track_id + id_offset] = _build_track(shapes, task.frame_step)
                abouts[track_id + id_offset] = _build_metadata(shapes, element.get("label", ""))
    except InputError:
        raise
    except (KeyError, ValueError) as error:
        raise InputError(f"{path} has an element with a missing or wrong attribute: {error}") from None
    if skipped:
        counts = ", ".join(f"{shape_count} {tag}" for tag, shape_count in skipped.items())
        message = f"{path}: only boxes, polygons and masks can be imported; skipped elements: {counts}"
        if not tracks:
            raise InputError(message)
        _LOG.warning("%s.", message)
    return tracks, abouts


def _parse_xml(path: Path) -> Element:
    try:
        if zipfile.is_zipfile(path):
            content = _read_archive(path)
        else:
            check_file_size(path, path.stat().st_size)
            content = path.read_bytes()
        root = ElementTree.fromstring(content.removeprefix(codecs.BOM_UTF8).lstrip())
    except InputError:
        raise
    except OSError as error:
        raise InputError(f"cannot read {path}: {error.strerror}") from None
    except (zipfile.BadZipFile, zlib.error, RuntimeError) as error:
        raise InputError(f"cannot read the archive {path}: {error}") from None
    except (ElementTree.ParseError, ValueError, LookupError) as error:
        raise InputError(f"{path} is not whole XML in its declared encoding (UTF-8 by default): {error}") from None
    for element in root.iter() if root.tag.startswith("{") else ():
        element.tag = element.tag.rpartition("}")[2]
    if root.tag != "annotations":
        raise InputError(f"{path} is XML, but not CVAT's: its root element is <{root.tag}>, not <annotations>")
    return root


def _read_archive(path: Path) -> bytes:
    with zipfile.ZipFile(path) as archive:
        names = [name for name in archive.namelist() if name.lower().endswith(".xml") and Path(name).name[0] != "."]
        if len(names := [name for name in names if Path(name).name == "annotations.xml"] or names) != 1:
            raise InputError(
                f"{path} must hold one annotations.xml, but holds {len(names)} XML files; "
                "export it as 'CVAT for video 1.1' or 'CVAT for images 1.1'"
            )
        check_file_size(path, archive.getinfo(names[0]).file_size)
        return archive.read(names[0])


def _build_track(shapes: dict[int, Element], frame_step: int) -> Track:
    """Shapes with keyframe="0" are CVAT's interpolation. They only tell until when the target is present."""
    first_frame, last_frame = min(shapes), max(shapes)
    if first_frame < 0 or last_frame > LAST_FRAME:
        raise ValueError(f"frames {first_frame} to {last_frame} are not within 0 to {LAST_FRAME}")
    boxes = {
        frame: read_box(shape)
        for frame, shape in shapes.items()
        if frame == first_frame or read_flag(shape, "keyframe", default=True) or read_flag(shape, "outside")
    }
    if last_frame not in boxes:
        boxes[last_frame + frame_step] = None
    outlines = [packed(outline, box) if box and (outline := outline_of(box)) else None for box in boxes.values()]
    return Track(
        np.fromiter(boxes, np.int64),
        np.array([box or NO_BOX for box in boxes.values()], float),
        np.array([box is not None for box in boxes.values()], float),
        np.fromiter(outlines, object) if any(outlines) else None,
    )


def _build_metadata(shapes: dict[int, Element], label: str) -> About:
    name, changes = "", list[AttributeChange]()
    for frame, shape in shapes.items():
        if changes and read_flag(shape, "outside"):
            continue
        attributes = read_attributes(shape)
        name = name or attributes.get("name", "")
        values = tuple(item for item in attributes.items() if item[0] != "name")
        if not changes or values != changes[-1].values:
            changes.append(AttributeChange(frame, values))
    return About(name, label, attributes=tuple(changes) if any(change.values for change in changes) else ())


def _link_images(images: dict[int, Element]) -> list[Element]:
    """Link the shapes of `images`, given by frame, into tracks: by `track_id` or `name`, or else by IoU."""
    tracks, previous, anonymous_keys = dict[Hashable, Element](), dict[Hashable, Element](), count()
    for frame, image in sorted(images.items()):
        current, anonymous = dict[Hashable, Element](), list[Element]()
        for shape in image:
            if shape.tag in SUPPORTED_TAGS and not read_flag(shape, "outside"):
                shape.set("frame", str(frame))
                attributes = read_attributes(shape)
                key = shape.get("label"), attributes.get("track_id") or attributes.get("name")
                if key[1] and key not in current:
                    current[key] = shape
                else:
                    anonymous.append(shape)
        open_keys = [key for key in previous if isinstance(key, int)]
        matches = _match_shapes([previous[key] for key in open_keys], anonymous)
        for index, shape in enumerate(anonymous):
            current[open_keys[matches[index]] if index in matches else next(anonymous_keys)] = shape
        for ended_key in previous.keys() - current.keys():
            tracks[ended_key].append(Element("box", frame=str(frame), outside="1"))
        for track_key, shape in current.items():
            if track_key not in tracks:
                tracks[track_key] = Element("track", id=str(len(tracks) + 1), label=shape.get("label", ""))
            tracks[track_key].append(shape)
        previous = current
    return list(tracks.values())


def _match_shapes(old: list[Element], new: list[Element]) -> dict[int, int]:
    """Map indices in `new` to those in `old`, for overlapping shapes with the same label."""
    if not (old and new):
        return {}
    old_boxes, new_boxes = (np.array([read_box(shape) for shape in shapes]) for shapes in (old, new))
    old_labels, new_labels = (np.array([shape.get("label", "") for shape in shapes]) for shapes in (old, new))
    ious = overlaps(old_boxes[:, None], new_boxes) * (old_labels[:, None] == new_labels)
    return {
        int(column): int(row) for row, column in zip(*linear_sum_assignment(-ious), strict=True) if ious[row, column]
    }
