"""Writes tracks as CVAT for video 1.1."""

import logging
import re
from bisect import bisect_right
from collections.abc import Iterator
from pathlib import Path
from xml.sax.saxutils import escape

from cotrack.box import Box
from cotrack.formats.cvat import SHAPE_PROPERTIES
from cotrack.formats.cvat.tasks import has_lexicographic_order
from cotrack.outline import as_one, corners, unpacked
from cotrack.tracks import About, Track, Tracks
from cotrack.utils.outputs import write_atomically
from cotrack.video.frames import Source

_INVALID_XML_CHARACTERS = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\ud800-\udfff\ufffe\uffff]")


def write_tracks(path: Path, tracks: Tracks, source: Source, tracked_frames: range) -> None:
    """The task has the start and the step of `tracked_frames`, and ends with the source. Other frames are omitted."""
    frame_count = tracks.stop if source.live else source.count()
    task_frames = range(tracked_frames.start, frame_count, 1 if source.live else tracked_frames.step)
    name = _escape_text(source.name if "://" in source.name else Path(source.name).name)
    abouts = {target_id: tracks.about.get(target_id, About()) for target_id in tracks.ids}
    labels = _format_labels(list(abouts.values()), "any" if tracks.has_outlines else "rectangle")
    with write_atomically(path) as temporary_path, temporary_path.open("w", encoding="utf-8") as file:
        file.write(f"""<?xml version="1.0" encoding="utf-8"?>
<annotations>
  <version>1.1</version>
  <meta>
    <task>
      <name>{name}</name>
      <size>{len(task_frames)}</size>
      <mode>interpolation</mode>
      <overlap>0</overlap>
      <start_frame>{task_frames.start}</start_frame>
      <stop_frame>{task_frames[-1]}</stop_frame>
      <frame_filter>{f"step={task_frames.step}" * (task_frames.step > 1)}</frame_filter>
      <labels>{labels}</labels>
      <original_size><width>{source.size[0]}</width><height>{source.size[1]}</height></original_size>
    </task>
    <source>{name}</source>
  </meta>
""")
        for target_id, about in abouts.items():
            track = tracks.of(target_id, task_frames)
            track = track.rows((track.frames - task_frames.start) % task_frames.step == 0)
            if not track.lost.all():
                file.write(f'  <track id="{target_id}" label="{_escape_text(about.kind)}" source="semi-auto">\n')
                file.writelines(_format_shapes(track, about, task_frames))
                file.write("  </track>\n")
        file.write("</annotations>\n")
    if not has_lexicographic_order(source):
        logging.getLogger("cotrack").warning(
            "Create the CVAT task for %s with natural sorting: the default gives another frame order.", path
        )


def _escape_text(text: str) -> str:
    return escape(_INVALID_XML_CHARACTERS.sub("\ufffd", text), {'"': "&quot;"})


def _format_labels(abouts: list[About], shape_type: str) -> str:
    attribute_names: dict[str, dict[str, None]] = {}  # by label, as ordered sets
    for about in abouts:
        names = ["name"] * bool(about.name) + [name for change in about.attributes for name, _ in change.values]
        attribute_names.setdefault(about.kind, {}).update(dict.fromkeys(names))
    return "".join(
        f"<label><name>{_escape_text(label)}</name><type>{shape_type}</type><attributes>"
        + "".join(
            f"<attribute><name>{_escape_text(name)}</name><mutable>{name != 'name'}</mutable>"
            "<input_type>text</input_type><default_value></default_value><values></values></attribute>"
            for name in names
            if name not in SHAPE_PROPERTIES
        )
        + "</attributes></label>"
        for label, names in attribute_names.items()
    )


def _format_shapes(track: Track, about: About, task_frames: range) -> Iterator[str]:
    """Every shape is a keyframe, since CVAT discards the others. A track with any outline has only polygons."""
    templates = [_format_attributes(about.name, dict(change.values)) for change in about.attributes]
    templates = templates or [_format_attributes(about.name, {})]
    change_frames = [change.frame for change in about.attributes]

    def format_shape(frame: int, row: int, outside: bool) -> str:
        x, y, w, h = box = Box(*track.boxes[row].round(3).tolist())
        tag, geometry = "box", f'xtl="{x:.3f}" ytl="{y:.3f}" xbr="{x + w:.3f}" ybr="{y + h:.3f}"'
        if track.outlines is not None:
            points = as_one(unpacked(outline, box)) if (outline := track.outlines[row]) else corners(box)
            tag, geometry = "polygon", 'points="{}"'.format(";".join(f"{x:.2f},{y:.2f}" for x, y in points.tolist()))
        properties, children = templates[max(bisect_right(change_frames, track.frames[row]) - 1, 0)]
        ending = f">{children}</{tag}>" if children else "/>"
        return f'    <{tag} frame="{frame}" keyframe="1" outside="{outside:d}" {geometry} {properties}{ending}\n'

    visible_row, frame = None, 0
    for row, (frame, lost) in enumerate(zip(track.frames.tolist(), track.lost, strict=True)):
        if not lost:
            yield format_shape(frame, visible_row := row, False)
        elif visible_row is not None:
            yield format_shape(frame, visible_row, True)
            visible_row = None
    if visible_row is not None and frame + task_frames.step in task_frames:  # CVAT holds an open track to the end
        yield format_shape(frame + task_frames.step, visible_row, True)


def _format_attributes(target_name: str, values: dict[str, str]) -> tuple[str, str]:
    """Return the XML attributes and the child elements of a shape."""
    properties = (f'{name}="{_escape_text(values.pop(name, default))}"' for name, default in SHAPE_PROPERTIES.items())
    return " ".join(properties), "".join(
        f'<attribute name="{_escape_text(name)}">{_escape_text(value)}</attribute>'
        for name, value in (({"name": target_name} if target_name else {}) | values).items()
    )
