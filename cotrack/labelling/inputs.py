"""The clips, labels and examples that users give."""

import unicodedata
from collections.abc import Mapping
from pathlib import Path

from cotrack.errors import InputError
from cotrack.formats.tables import Sheet
from cotrack.formats.text import unescape_formula
from cotrack.utils.ordering import names_in
from cotrack.utils.paths import IMAGE_SUFFIXES
from cotrack.video.sources import VIDEO_FILE_SUFFIXES


def clips_in(folder: Path) -> list[str]:
    if not folder.is_dir():
        raise InputError(f"{folder} is not a folder")
    if not (names := names_in(folder, VIDEO_FILE_SUFFIXES, nested=True)):
        raise InputError(f"{folder} holds no clips ({', '.join(sorted(VIDEO_FILE_SUFFIXES))})")
    return names


def examples_in(folder: Path) -> dict[Path, str]:
    """Each image or clip, with the name of the folder under `folder` that it lies in."""
    if not folder.is_dir():
        raise InputError(f"{folder} is not a folder")
    names = [name for name in names_in(folder, IMAGE_SUFFIXES | VIDEO_FILE_SUFFIXES, nested=True) if "/" in name]
    if not names:
        raise InputError(f"{folder} holds no examples: it needs a folder of images or clips for each class")
    return {folder / name: name.partition("/")[0] for name in names}


def one_spelling(labels: list[str], known: list[str]) -> list[str]:
    """Labels that differ only in letter case or spacing are one class, spelled as it first was."""
    spellings: dict[str, str] = {}
    return [
        spellings.setdefault(_plain(label), " ".join(unicodedata.normalize("NFC", label).split()))
        for label in (*known, *labels)
    ][len(known) :]


def given_labels(labels: Path | Mapping[str, str], folder: Path, clips: list[str]) -> dict[str, str]:
    """By clip. A row with an empty label is a clip still to be labelled."""
    if isinstance(labels, Path):
        sheet = Sheet(labels, ("file", "label"))
        places = [f"{labels}, line {line}" for line in sheet.lines]
        rows = list(zip(places, sheet.columns["file"], sheet.columns["label"], strict=True))
    else:
        rows = [("the labels", str(file), str(label)) for file, label in labels.items()]
    rows = [row for row in rows if row[2].strip()]
    exact, alike = set(clips), dict[str, list[str]]()
    for clip in clips:
        alike.setdefault(_plain(clip), []).append(clip)
    given: dict[str, str] = {}
    for (where, file, _), label in zip(rows, one_spelling([unescape_formula(row[2]) for row in rows], []), strict=True):
        name = Path(unescape_formula(file).replace("\\", "/"))
        name = name.relative_to(folder.absolute()) if name.is_relative_to(folder.absolute()) else name
        matches = [name.as_posix()] if name.as_posix() in exact else alike.get(_plain(name.as_posix()), [])
        if len(matches) != 1:
            raise InputError(f"{where}: there is no clip {file!r} in {folder}")
        if given.setdefault(matches[0], label) != label:
            raise InputError(f"{where}: {file} is labelled both {given[matches[0]]} and {label}")
    return given


def _plain(text: str) -> str:
    """The same for any letter case, spacing, or way of composing accents."""
    return " ".join(unicodedata.normalize("NFC", text).casefold().split())
