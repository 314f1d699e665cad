"""cotrack's CSV, whose columns `frame,x,y,w,h` hold tracks, keyframes or detections."""

import math
from collections.abc import Collection, Mapping, Sequence
from pathlib import Path

import numpy as np

from cotrack.box import checked_box
from cotrack.errors import InputError
from cotrack.formats.numbers import NumberFile
from cotrack.formats.row_writer import LineFormat
from cotrack.formats.rows import DetectionRow, group_by_target
from cotrack.formats.tables import Sheet
from cotrack.formats.text import format_number, normalize_name, quote_cell, unescape_formula
from cotrack.tracks import COLUMNS, About, Keyframe, Row, Track, Tracks
from cotrack.utils.paths import IMAGE_SUFFIXES

BOX_COLUMNS = "frame", "x", "y", "w", "h"


def create_line_format(
    about: Mapping[int, About] | None = None, text_columns: Sequence[str] = (), pixel_aspect: float = 1.0
) -> LineFormat:
    """`text_columns` are the fields of `about` to write. `about` may grow between rows."""
    abouts = {} if about is None else about
    aspect_cell = "" if pixel_aspect == 1 else f",{format_number(pixel_aspect, 6)}"

    def format_row(row: Row) -> str:
        box = ",".join(map(format_number, row.box)) if row.box else ",,,"
        texts = "".join("," + quote_cell(getattr(abouts.get(row.id, About()), column)) for column in text_columns)
        time, confidence = format_number(row.time, 6), format_number(row.confidence)
        return f"{row.frame},{time},{row.id},{box},{confidence}{texts}{aspect_cell}\n"

    return LineFormat(format_row, ",".join([*COLUMNS, *text_columns, *["pixel_aspect"] * bool(aspect_cell)]) + "\n")


def open_sheet(file: NumberFile, frame_size: tuple[int, int] | None = None) -> Sheet:
    optional = "id", "name", "label", "time", "confidence", "pixel_aspect"
    sheet = Sheet(file.path, BOX_COLUMNS, optional, file.text, frame_size)
    if not sheet.lines:
        raise InputError(f"{file.path} has no boxes below its header")
    return sheet


def holds_tracks(sheet: Sheet) -> bool:
    """Whether it has the columns of a tracker's output, as opposed to those of keyframes."""
    return {"time", "confidence"} <= sheet.columns.keys()


def read_tracks(file: NumberFile) -> Tracks:
    sheet, tracks = open_sheet(file), Tracks()
    target_ids, tracks.about = read_targets(sheet, {}, ())
    by_id = group_rows(sheet, target_ids)
    if any(sheet.columns.get("time", ())):
        sheet.refuse(np.isnan(times := sheet.numbers("time")), lambda _: "it has no time")
        tracks.set_times(sheet.numbers("frame").astype(np.int64), times)
    if any(sheet.columns.get("pixel_aspect", ())):
        tracks.pixel_aspect = float(np.nanmax(aspects := sheet.numbers("pixel_aspect")))
        sheet.refuse(
            (aspects <= 0) | (aspects < tracks.pixel_aspect), lambda _: "pixel_aspect must be one positive number"
        )
    for target_id, track in by_id.items():
        tracks.put(target_id, track)
    return tracks


def group_rows(sheet: Sheet, target_ids: list[int]) -> dict[int, Track]:
    boxes, frames = sheet.boxes(), np.array(sheet.whole_numbers("frame", 0))
    sheet.refuse((boxes[:, 2:] <= 0).any(1), lambda _: "the box has no width or height")
    return group_by_target(sheet.path, frames, np.array(target_ids), boxes, _read_confidences(sheet).clip(0, 1))


def _read_confidences(sheet: Sheet) -> np.ndarray:
    if "confidence" not in sheet.columns:
        return np.ones(len(sheet.lines))
    return np.nan_to_num(sheet.numbers("confidence"), nan=1)


def read_keyframes(sheet: Sheet, target_ids: list[int], size: tuple[int, int]) -> list[Keyframe]:
    keyframes: dict[tuple[int, int], tuple[int, Keyframe]] = {}
    rows = zip(sheet.lines, sheet.whole_numbers("frame", 0), target_ids, sheet.boxes().tolist(), strict=True)
    for line, frame, target_id, box in rows:
        try:
            keyframe = Keyframe(frame, target_id, None if math.isnan(box[0]) else checked_box(box, *size))
        except InputError as error:
            raise sheet.error(line, str(error)) from None
        first_line, earlier = keyframes.setdefault((frame, target_id), (line, keyframe))
        if earlier != keyframe:
            hint = "" if sheet.has_ids else "; add an id column for several targets"
            raise sheet.error(line, f"line {first_line} gives target {target_id} another box in frame {frame}{hint}")
    return [keyframe for _, keyframe in keyframes.values()]


def read_detections(file: NumberFile, frame_size: tuple[int, int]) -> list[tuple[int, DetectionRow]]:
    """The class is the first of `label`, `name` and `class_id` that holds text, or else the first with numbers."""
    class_columns = "label", "name", "class_id"
    sheet = Sheet(file.path, BOX_COLUMNS, ("confidence", *class_columns), file.text, frame_size)
    boxes = sheet.boxes()
    sheet.refuse((boxes[:, 2:] < 0).any(1), lambda _: "the box has a negative width or height")
    candidates = {name: sheet.columns[name] for name in class_columns if any(sheet.columns.get(name, ()))}
    if candidates.keys() == {"name"}:  # it names a class only beside the class's number
        candidates = {}
    cells = min(candidates.values(), key=lambda column: "".join(column).isdecimal(), default=[""] * len(boxes))
    spellings: dict[str, str] = {}
    labels = [spellings.setdefault(normalize_name(cell), unescape_formula(cell)) or None for cell in cells]
    rows = zip(sheet.whole_numbers("frame", 0), np.c_[boxes, _read_confidences(sheet)].tolist(), labels, strict=True)
    return [(frame, (*values, label)) for frame, values, label in rows]


def read_targets(
    sheet: Sheet, known: Mapping[int, About], used_ids: Collection[int]
) -> tuple[list[int], dict[int, About]]:
    """Return each row's target id, and each target's name and class, which only one of its rows needs to give."""
    names, labels = (
        list(map(unescape_formula, sheet.columns.get(column, ()))) or [""] * len(sheet.lines)
        for column in ("name", "label")
    )
    targets = sheet.targets(1)
    if any(names) and not sheet.has_ids:
        ids = {normalize_name(about.name): target for target, about in known.items() if about.name}
        if len(set(map(normalize_name, names)) - {""}) > 1:
            sheet.refuse(np.array(names) == "", lambda _: "it has neither a name nor an id")
            is_image_name = np.array([Path(name).suffix.lower() in IMAGE_SUFFIXES for name in names])
            sheet.refuse(
                is_image_name, lambda row: f"the name {names[row]!r} is an image's, not a target's; add a column id"
            )
        default_name = next(filter(None, names))
        targets = [
            ids.get(key := normalize_name(name or default_name))
            or ids.setdefault(key, max([0, *used_ids, *ids.values()]) + 1)
            for name in names
        ]
    abouts, spellings = dict[int, About](), dict[str, str]()
    lines: dict[tuple[int, str, str], int] = {}
    for line, values in zip(sheet.lines, zip(targets, names, labels, strict=True), strict=True):
        lines.setdefault(values, line)
    for (target, name, label), line in lines.items():
        old = abouts.get(target, About())
        for field, first, second in (("name", old.name, name), ("class", old.label, label)):
            if first and second and normalize_name(first) != normalize_name(second):
                raise sheet.error(line, f"target {target} has the {field} {second!r}, but also {first!r}")
        abouts[target] = About(old.name or name, old.label or spellings.setdefault(normalize_name(label), label))
    return targets, abouts
