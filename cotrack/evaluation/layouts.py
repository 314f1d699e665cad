"""Finding benchmark sequences, in the layout of whichever data set they come from."""

import os
import re
from collections import Counter
from collections.abc import Iterable, Iterator
from contextlib import suppress
from pathlib import Path

from cotrack.errors import InputError
from cotrack.evaluation.attributes import attributes_of
from cotrack.evaluation.boxfiles import BoxFile
from cotrack.evaluation.footage import frames_of
from cotrack.evaluation.sequences import Broken, Sequence
from cotrack.evaluation.truth_files import gathered_in, labels_of, read_labels, read_masks
from cotrack.formats.text import read_text
from cotrack.utils.ordering import names_in, natural_key
from cotrack.utils.paths import TIFF_SUFFIXES

_TRUTH_FILE = re.compile(
    r"truth\.csv|groundtruth(_rect(\.\d+)?|_(?P<object>[^_.][^.]*))?\.txt|(.+_)?gt\.txt", re.IGNORECASE
)
_ONLY_FRAMES = "data_seq", "JPEGImages"
# Where a set comes in two forms, the second is taken only if it is named, or alone.
_RATHER = {"UAV20L": "UAV123", "240": "30", "1080p": "480p", "Full-Resolution": "480p"}


def find_sequences(paths: Iterable[Path], with_frames: bool = True) -> tuple[list[Sequence], list[Broken]]:
    """Every target under the paths, and those that cannot be used, with the cause."""
    files: dict[Path, None] = {}
    for path in paths:
        if not path.exists():
            raise InputError(f"{path} does not exist")
        if not (found := list(_truth_files(Path(os.path.abspath(path))))):  # noqa: PTH100 - links keep their names
            raise InputError(f"no sequence under {path}: it has no truth in a layout that docs/evaluation.md lists")
        files |= dict.fromkeys(found)
    homes = {file: _home(file) for file in files}
    names, sequences, broken = _distinct_names(set(homes.values())), [], []
    for file, home in homes.items():
        several = (own := _TRUTH_FILE.fullmatch(file.name)) and own["object"]
        ending = f".{several}" if several else "".join(file.suffixes[:-1]) if home == file.parent else ""
        try:
            sequences += _sequences(names[home] + ending, home.name + ending, file, with_frames)
        except InputError as error:
            broken.append(Broken(names[home] + ending, str(error)))
    # A long-term set has sequences whose target never leaves, too.
    sets = {one.truth_file.parents[1] for one in sequences if one.labels.benchmark == "VOT long-term"}
    for at, one in enumerate(sequences):
        if one.labels.benchmark == "VOT" and one.truth_file.parents[1] in sets:
            sequences[at] = one._replace(labels=one.labels._replace(benchmark="VOT long-term"))
    return sequences, broken


def truth_files_in(folder: Path) -> list[Path]:
    files = [folder / name for name in names_in(folder, {".txt", ".csv"})]
    own = [file for file in files if _TRUTH_FILE.fullmatch(file.name) or gathered_in(file)]
    # Where OTB numbers its targets, one of the files may be an empty placeholder.
    return [file for file in own if len(file.suffixes) < 2 or file.stat().st_size > 2]


def _truth_files(path: Path) -> Iterator[Path]:
    """For DAVIS, the folders of masks."""
    if path.is_file() or (path.parents[1:] and path.parents[1].name == "Annotations"):
        yield path
    elif own := truth_files_in(path):
        yield from own
    else:
        children = {entry.name for entry in os.scandir(path) if entry.is_dir() and entry.name[0] != "."}
        for name in sorted(children - {*_ONLY_FRAMES}, key=natural_key):
            passed_over = _RATHER.get(name) in children and (
                name != "240" or (path / name / f"{path.name}.txt").exists()
            )
            if not passed_over and not path.resolve().is_relative_to((path / name).resolve()):
                yield from _truth_files(path / name)


def _home(file: Path) -> Path:
    """What the sequence is named after."""
    return file if file.is_dir() else file.with_suffix("") if gathered_in(file) else file.parent


def _distinct_names(folders: set[Path]) -> dict[Path, str]:
    """Each folder's name, with as many of its parents as tell it from the others."""
    names = {folder: folder.name for folder in folders}
    for depth in range(2, max((len(folder.parts) for folder in folders), default=0) + 1):
        counts = Counter(names.values())
        names |= {folder: "/".join(folder.parts[-depth:]) for folder, name in names.items() if counts[name] > 1}
    return names


def _sequences(name: str, own_name: str, file: Path, with_frames: bool) -> list[Sequence]:
    targets, sequences = read_masks(file) if file.is_dir() else read_labels(BoxFile(file)), []
    frames, images = frames_of(file, next(iter(targets.values()))) if with_frames else (None, None)
    for target, labels in targets.items():
        if not labels.truth.visible.any():
            raise InputError(f"{file} never shows target {target}")
        if labels.benchmark == "NfS" and images and labels.rows is not None and abs(len(images) - labels.length) == 1:
            images = images[: labels.length]  # some of its sequences have one image or row to spare
            labels = labels_of(labels.rows[: len(images)], labels.origin)._replace(benchmark="NfS")
        ending = f".{target}" * (len(targets) > 1)
        sequence = Sequence(name + ending, own_name + ending, file, labels, frames, images)
        # Videos and stacks are checked as they are tracked, since counting them takes a pass.
        if images is not None and Path(images[0]).suffix.lower() not in TIFF_SUFFIXES:
            sequence.check_length(len(images))
        sequences.append(sequence._replace(size=_stated_size(file), attributes=attributes_of(file, labels.benchmark)))
    return sequences


def _stated_size(file: Path) -> tuple[int, int] | None:
    for name, pattern in (
        ("meta_info.ini", r"resolution\D+(?P<w>\d+)\D+(?P<h>\d+)"),
        ("sequence", r"(?sm)\A(?=.*^width\W+(?P<w>\d+))(?=.*^height\W+(?P<h>\d+))"),
    ):
        if file.with_name(name).is_file() and (found := re.search(pattern, read_text(file.with_name(name)))):
            return int(found["w"]), int(found["h"])
    return None


def with_size(sequence: Sequence) -> Sequence:
    """That of its frames, if no file states it and they are at hand."""
    with suppress(InputError):
        if not sequence.size:
            frames, images = frames_of(sequence.truth_file, sequence.labels)
            return sequence._replace(size=sequence._replace(frames=frames, images=images and images[:1]).open(1).size)
    return sequence
