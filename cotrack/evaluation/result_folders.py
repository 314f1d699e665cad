"""Other trackers' results, in the folders that pysot, pytracking, got10k, the VOT toolkit and cotrack write."""

import os
import re
import struct
from collections import Counter, defaultdict
from collections.abc import Iterator
from itertools import product
from pathlib import Path

import numpy as np

from cotrack.errors import InputError
from cotrack.evaluation.boxfiles import BoxFile, without_empty
from cotrack.evaluation.metrics import carried_on
from cotrack.evaluation.protocols import Answers
from cotrack.evaluation.sequences import Sequence
from cotrack.evaluation.trial import Failure, Run
from cotrack.formats.imports import read_tracks
from cotrack.formats.text import read_text
from cotrack.tracks import NO_BOX, Table
from cotrack.utils.ordering import names_in

_PREFIXES = "", "uav_", "nfs_"  # pytracking's
_LEFT_OUT = {"tiger1": 5}  # first frames that OTB's own toolkit skips
_VOT_HEADER, _VOT_SHAPES = struct.Struct("<hI"), (struct.Struct("<I"), struct.Struct("<4f"))


def named(folders: list[Path]) -> dict[str, Path]:
    """Each by its name, with its parent's if that is needed to tell them apart."""
    paths = list(dict.fromkeys(Path(os.path.abspath(folder)) for folder in folders))  # noqa: PTH100 - links keep names
    for path in paths:
        if not path.is_dir():
            raise InputError(f"{path} is not a folder of results")
    for depth in range(1, max((len(path.parts) for path in paths), default=1) + 1):
        if len(names := {"/".join(path.parts[-depth:]): path for path in paths}) == len(paths):
            break
    return names


class ResultFolder:
    """Assigns each result file under `folder` to at most one of `sequences`."""

    def __init__(self, folder: Path, sequences: list[Sequence]) -> None:
        self._folder, self._ambiguous_files = folder, dict[str, Path]()
        self._files = defaultdict[str, dict[int, list[Path]]](dict)  # by sequence name and rank of the match
        indexes = _index_sequences(sequences)
        for file in (folder / name for name in names_in(folder, {".txt", ".csv", ".bin"}, nested=True)):
            for rank, names in enumerate(_find_candidates(file, indexes)):
                if len(names) == 1:
                    self._files[min(names)].setdefault(rank, []).append(file)
                elif names:
                    self._ambiguous_files |= dict.fromkeys(names, file)
                if names:
                    break

    @property
    def is_empty(self) -> bool:
        return not (self._files or self._ambiguous_files)

    def runs(self, sequence: Sequence) -> list[Run | Failure]:
        """One for each repetition."""
        if sequence.name not in self._files:
            if file := self._ambiguous_files.get(sequence.name):
                expected_path = self._folder / f"{sequence.name}{file.suffix}"
                return [Failure(f"{file} could belong to several sequences; name this one's result {expected_path}")]
            return [Failure(f"{self._folder} has no result for it")]
        _, files = min(self._files[sequence.name].items())
        if other := next((file for file in files if file.parent != files[0].parent), None):
            return [Failure(f"both {files[0]} and {other} are results for it; name only one's folder")]
        try:
            return [_run(sequence, file) for file in files]
        except InputError as error:
            return [Failure(str(error))]


def _index_sequences(sequences: list[Sequence]) -> list[dict[str, set[str]]]:
    """Map keys to sequence names: by unique name, by the benchmark's name, and by the toolkits' case-folded names."""
    by_name, by_own_name, by_alias = indexes = [dict[str, set[str]]() for _ in range(3)]
    target_counts = Counter(sequence.truth_file.parent for sequence in sequences)
    for sequence in sequences:
        by_name.setdefault(sequence.name, set()).add(sequence.name)
        by_own_name.setdefault(sequence.own_name, set()).add(sequence.name)
        base, _, target = sequence.own_name.rpartition(".")
        aliases = [sequence.own_name]
        if base:  # a second target is NAME.2, NAME-2 or NAME_2, and an only target may go without its number
            aliases += [
                f"{base}-{target}",
                f"{base}_{target}",
                *[base] * (target_counts[sequence.truth_file.parent] == 1),
            ]
        for prefix, alias in product(_PREFIXES, aliases):
            by_alias.setdefault((prefix + alias).casefold(), set()).add(sequence.name)
    return indexes


def _find_candidates(file: Path, indexes: list[dict[str, set[str]]]) -> Iterator[set[str]]:
    """Yield the names of the sequences that `file` may belong to, from the most to the least specific match."""
    by_name, by_own_name, by_alias = indexes
    repeated = re.fullmatch(rf"({re.escape(file.parent.name)}(?:_.+)?)_\d{{3}}|(.+)\.seed\d+", file.stem)
    for stem in (file.stem, *([repeated[1] or repeated[2]] if repeated else ())):
        stem = stem.replace("%2F", "/").replace("%25", "%")
        parents = file.parent.parts[: -1 if repeated and file.parent.name == stem else None]
        paths = ("/".join([*parents[depth:], stem]) for depth in range(len(parents) + 1))
        yield next(filter(None, map(by_name.get, paths)), set())
        yield by_own_name.get(stem, set())
        yield by_alias.get(stem.casefold(), set())


def _run(sequence: Sequence, path: Path) -> Run:
    labels, file = sequence.labels, None if path.suffix == ".bin" else BoxFile(path)
    if file and file.has_header:
        rows = read_tracks(path).to_numpy()
        if len(np.unique(rows[:, 2])) != 1 or rows[-1, 0] < labels.length - 1:
            raise InputError(f"{path} must hold one target, up to frame {labels.length - 1}")
        return Run(rows, 0.0, {})
    given = file.rows() if file else _binary(path)
    first = _LEFT_OUT.get(sequence.own_name.lower(), 0)
    first *= labels.benchmark == "OTB" and len(given) == labels.length - first
    # LaSOT and NfS each cut some of their truth short, and their toolkits drop the rows beyond it.
    spare = len(given) + first - labels.length
    if spare < 0 or (spare and labels.complete and labels.benchmark not in ("LaSOT", "NfS")):
        raise InputError(f"{path} has {len(given)} rows, but {sequence.truth_file} has {labels.length}")
    given = given[: labels.length] if labels.complete else given
    boxes = without_empty(given, labels.origin)
    confidences = _values(path.with_name(f"{path.stem}_confidence.value"), len(given))
    frames, zeros = np.arange(len(given)) + first, np.zeros(len(given))
    if np.isnan(boxes[0, 0]) and not sequence.start:  # the VOT toolkit writes a code for the start
        boxes[0] = sequence.truth.boxes[0]
    rows = np.c_[frames, zeros, zeros + 1, boxes, np.isfinite(boxes[:, 0]) if confidences is None else confidences]
    return Run(
        rows, _seconds(path, len(given)), {}, Answers(given, zeros if confidences is None else confidences, first)
    )


def answers_of(sequence: Sequence, run: Run) -> Answers:
    """As a result file would hold them. A lost target's box is its last, and the given one has no confidence."""
    if run.answers:
        return run.answers
    rows, origin = np.full((max(sequence.length, int(run.rows[-1, 0]) + 1), 5), np.nan), sequence.labels.origin
    rows[run.rows[:, 0].astype(np.int64)] = run.rows[:, 3:]
    rows = rows[: sequence.length] if sequence.labels.complete or sequence.length > 1 else rows
    return Answers(carried_on(rows[:, :4]) + np.array([origin, origin, 0, 0]), np.r_[0, np.nan_to_num(rows[1:, 4])])


def _values(path: Path, count: int) -> Table | None:
    """A number for each frame, or an empty line."""
    if not path.is_file():
        return None
    try:
        values = np.array([float(line.strip() or 0) for line in read_text(path).splitlines()])
    except ValueError as error:
        raise InputError(f"{path} must hold a number in each line: {error}") from None
    if len(values) < count:
        raise InputError(f"{path} has {len(values)} lines, but there are {count} frames")
    return values[:count]


def _seconds(path: Path, count: int) -> float:
    """For all updates, or 0 if no file says."""
    name = f"{re.sub(r'_[0-9]{3}$', '', path.stem)}_time.txt"
    places = path.with_name(name), path.parent / "times" / name, path.with_name(f"{path.stem}_time.value")
    for file in filter(Path.is_file, places):
        if (times := BoxFile(file).table) is not None and (known := times[1:][times[1:] > 0]).size:
            return float(known.mean() * (count - 1))
    return 0.0


def _binary(path: Path) -> Table:
    """The VOT toolkit's: each frame is a byte for its kind, and then a code or a rectangle."""
    content, rows, at = path.read_bytes(), [], _VOT_HEADER.size
    try:
        for _ in range(_VOT_HEADER.unpack_from(content)[1]):
            shape = _VOT_SHAPES[content[at]]
            rows.append(shape.unpack_from(content, at + 1) if content[at] else NO_BOX)
            at += 1 + shape.size
    except struct.error, IndexError:
        raise InputError(f"{path} is damaged, or holds other shapes than rectangles") from None
    return np.reshape(rows, (-1, 4))
