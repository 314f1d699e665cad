"""MOTChallenge text files: `frame,id,x,y,w,h` from 1, and then

- in ground truth, `flag,class,visibility`, where a flag of 0 marks a row to ignore;
- in results and detections, `confidence,-1,-1,-1`.
"""

import math
from collections import Counter
from collections.abc import Iterable, Mapping
from glob import escape
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from cotrack.errors import InputError
from cotrack.formats.numbers import NumberFile, are_rectangles
from cotrack.formats.rows import DetectionRow, group_by_target
from cotrack.formats.text import format_number, read_text
from cotrack.tracks import LAST_FRAME, About, Row, Table, Track
from cotrack.utils.outputs import write_atomically

FRAME, ID, CONFIDENCE, CLASS = 0, 1, 6, 7
BOX = slice(2, 6)
_BOX_ORIGIN = 1, 1, 0, 0


def has_mot_layout(file: NumberFile) -> bool:
    """Distinguish MOTChallenge rows from the 8 or 10 coordinates of a polygon."""
    rows = None if file.has_header else file.table
    if rows is None or not 7 <= (width := rows.shape[1]) <= 10 or not np.isfinite(rows[:, :7]).all():
        return False
    indices = rows[:, :2]
    if not ((indices == indices.round()).all() and (indices >= (1, -1)).all() and (rows[:, 4:6] >= 0).all()):
        return False
    if (rows[:, ID] == -1).all() or (width == 10 and (rows[:, CLASS:] == -1).all()):
        return True
    if width == 8 and (are_rectangles(rows) or (rows[:, CLASS] != rows[:, CLASS].round()).any()):
        return False
    return bool((abs(rows[:, [CONFIDENCE, 8] if width == 9 else CONFIDENCE]) <= 1).all())


def read_rows(file: NumberFile) -> Table:
    """Return the validated rows, with frames and pixels converted to count from 0."""
    if file.table is None or not np.isfinite(file.table[:, :7]).all():
        widths = Counter(len(line.split()) for line in file.lines if line.strip())
        if widths and (width := widths.most_common(1)[0][0]) >= 7:
            lines = (number for number, line in enumerate(file.lines, 1) if line.strip() and not _is_row(line, width))
            raise InputError(f"{file.path}, line {next(lines, 1)}: it is not {width} numbers, as the other rows are")
    if file.table is None or not has_mot_layout(file):
        raise InputError(
            f"{file.path} has no header line with the columns frame,x,y,w,h, "
            "nor MOTChallenge's frame,id,x,y,w,h,confidence,… in every row, with frames from 1"
        )
    rows = file.table.copy()
    rows[:, FRAME] -= 1
    rows[:, BOX] -= _BOX_ORIGIN
    if (last_frame := rows[:, FRAME].max()) > LAST_FRAME:
        raise InputError(f"{file.path}: frame {last_frame + 1:.0f} is past the limit of {LAST_FRAME}")
    return rows


def _read_unambiguous_rows(file: NumberFile) -> Table:
    """Outside a benchmark, 7 or 8 columns with ids could as well be `frame,x,y,w,h,score,class`."""
    rows = read_rows(file)
    if rows.shape[1] < 9 and (rows[:, ID] != -1).any():
        raise InputError(
            f"{file.path} has no header line, and {rows.shape[1]} numbers a row, whereas MOTChallenge has 9 or 10; "
            "add a header such as frame,id,x,y,w,h,confidence"
        )
    return rows


def _is_row(line: str, width: int) -> bool:
    try:
        return len(cells := line.split()) == width and all(math.isfinite(float(cell)) for cell in cells)
    except ValueError:
        return False


def find_ignored(rows: Table) -> NDArray[np.bool_]:
    """Return the mask of rows flagged 0. The seventh column is a flag only if it has ones, and nothing but zeros."""
    is_zero, is_one = rows[:, CONFIDENCE] == 0, rows[:, CONFIDENCE] == 1
    return np.asarray(is_zero & is_one.any() & (is_zero | is_one).all())


def group_rows(path: Path, rows: Table) -> dict[int, Track]:
    """Return the rows that are not ignored, by the id that they have in the file."""
    rows = rows[~find_ignored(rows)]
    confidences = np.where(rows[:, CONFIDENCE] < 0, 1, rows[:, CONFIDENCE]).clip(0, 1)
    return group_by_target(path, rows[:, FRAME].astype(np.int64), rows[:, ID].astype(int), rows[:, BOX], confidences)


def read_tracks(file: NumberFile) -> tuple[dict[int, Track], dict[int, About]]:
    """Return each target's rows and class. If ids start at 0, all are incremented."""
    rows = _read_unambiguous_rows(file)
    if (rows[:, ID] < 0).any():
        raise InputError(f"{file.path} has no ids, so it holds detections, not tracks; give it as --detections")
    rows[:, ID] += rows[:, ID].min() == 0
    tracks, rows = group_rows(file.path, rows), rows[~find_ignored(rows)]
    if rows.shape[1] != 9:
        return tracks, {}
    names_path = _find_class_list(file.path)
    names = dict(enumerate(_read_class_list(names_path), 1)) if names_path else {}
    if not names and (rows[:, CLASS] == 1).all():  # the class of an export without labels
        return tracks, {}
    classes = dict(rows[:, [ID, CLASS]].astype(int).tolist())
    return tracks, {id_: About(label=names.get(index) or str(index)) for id_, index in classes.items() if index > 0}


def fill_absences(tracks: Mapping[int, Track]) -> dict[int, Track]:
    """Add a lost row for each frame inside a track that has no row, at the frame stride of the file."""
    if not tracks:
        return {}
    frames = np.concatenate([track.frames for track in tracks.values()])
    stride = int(np.gcd.reduce(frames - frames.min())) or 1
    return {id_: track.at(np.arange(track.frames[0], track.frames[-1] + 1, stride)) for id_, track in tracks.items()}


def read_detections(file: NumberFile) -> list[tuple[int, DetectionRow]]:
    """A score of -1 in every row means that the detector gave none."""
    rows = _read_unambiguous_rows(file)
    scores = np.ones(len(rows)) if (rows[:, CONFIDENCE] == -1).all() else rows[:, CONFIDENCE]
    values = np.c_[rows[:, BOX], scores].tolist()
    return [(int(frame), (*row, None)) for frame, row in zip(rows[:, FRAME], values, strict=True)]


def format_result_row(row: Row) -> str:
    return _format_row(row, f"{format_number(row.confidence)},-1,-1,-1")


def _format_row(row: Row, last_columns: str) -> str:
    if row.box is None:
        return ""
    x, y, w, h = row.box
    return f"{row.frame + 1},{row.id},{','.join(map(format_number, (x + 1, y + 1, w, h)))},{last_columns}\n"


def _get_class_list_path(path: Path) -> Path:
    return path.with_name(f"{path.stem}.labels.txt")


def _find_class_list(path: Path) -> Path | None:
    return next(filter(Path.is_file, (_get_class_list_path(path), path.with_name("labels.txt"))), None)


def _read_class_list(path: Path) -> list[str]:
    return [" ".join(line.split()) for line in read_text(path).splitlines()]


class GroundTruthFormatter:
    """Formats ground truth rows for the file `path`, and maintains its class list `NAME.labels.txt`.

    An existing list that may belong to another file is never modified: its numbering is used instead.
    `about` may grow between rows.
    """

    def __init__(self, path: Path | None, about: Mapping[int, About]) -> None:
        self._path, self._about = path, about
        self._class_numbers: dict[str, int] = {}
        self._foreign_list: Path | None = None
        if path and _get_class_list_path(path).is_file() and not _owns_class_list(path):
            self._foreign_list = _get_class_list_path(path)
            self._class_numbers = {name: n for n, name in enumerate(_read_class_list(self._foreign_list), 1)}

    def check_classes(self, target_ids: Iterable[int]) -> None:
        for target_id in target_ids if self._foreign_list else ():
            self._get_class_number(target_id)

    def format_row(self, row: Row) -> str:
        return _format_row(row, f"1,{self._get_class_number(row.id)},1") if row.box else ""

    def write_class_list(self) -> None:
        if self._foreign_list or not (self._class_numbers and self._path and self._path.is_file()):
            return
        if any(about.label for about in self._about.values()) or _find_class_list(self._path):
            with write_atomically(_get_class_list_path(self._path)) as temporary_path:
                temporary_path.write_text("".join(f"{name}\n" for name in self._class_numbers), "utf-8")

    def _get_class_number(self, target_id: int) -> int:
        name = " ".join(self._about.get(target_id, About()).kind.split())
        if self._foreign_list and name not in self._class_numbers:
            raise InputError(
                f"cannot write {self._path}: {self._foreign_list} belongs to another file and lacks the class "
                f"{name!r}; choose another output name"
            )
        return self._class_numbers.setdefault(name, len(self._class_numbers) + 1)


def _owns_class_list(path: Path) -> bool:
    """Whether `path` exists and no other MOTChallenge file has the same stem."""
    for sibling in path.parent.glob(f"{escape(path.stem)}.*"):
        if sibling.stem == path.stem and sibling.name != path.name and sibling.is_file():
            suffix = sibling.suffix.lower()
            if suffix in (".txt", ".mot") or (suffix == ".csv" and not NumberFile(sibling).has_header):
                return False
    return path.is_file()
