"""Acclaim files: a skeleton in ASF, and its motion in AMC."""

import re
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np

from cotrack.errors import InputError
from cotrack.formats.text import read_text
from cotrack.motion.skeleton import MOST_JOINTS, Capture, fault, numbers, rotations, sound
from cotrack.tracks import Table
from cotrack.utils.ordering import names_in

_RATE = re.compile(r"^:samples-per-second\s+(\d*[1-9]\d*\.?\d*)", re.MULTILINE)
_FREEDOMS = {"rx", "ry", "rz", "tx", "ty", "tz", "l"}


@dataclass
class _Bone:
    name: str = "root"
    direction: list[float] = field(default_factory=lambda: [0.0] * 3)
    length: float = 0.0
    axis: list[float] = field(default_factory=lambda: [0.0] * 3)
    order: str = "xyz"
    freedoms: list[str] = field(default_factory=list)
    parent: int = -1


class Skeletons:
    """Finds an AMC file's skeleton: the ASF file whose name is the longest start of its own."""

    def __init__(self) -> None:
        self._near: dict[Path, list[Path]] = {}
        self._inside: dict[Path, list[Path]] = {}

    def of(self, motion: Path) -> Path:
        folder = motion.absolute().parent
        if folder not in self._near:
            siblings = sorted(child for child in folder.parent.iterdir() if child != folder)
            self._near[folder] = [file for place in (folder, folder.parent, *siblings) for file in self._files(place)]
        stem = motion.stem.lower()
        named = [file for file in self._near[folder] if re.match(re.escape(file.stem.lower()) + r"($|[\W_])", stem)]
        if named:
            return max(named, key=lambda file: len(file.stem))
        if len(beside := self._files(folder)) == 1:
            return beside[0]
        raise InputError(
            f"{motion} has no skeleton: it needs an .asf file named like the start of its own name,"
            " in its folder, the one above, or one beside it"
        )

    def _files(self, folder: Path) -> list[Path]:
        if folder not in self._inside:
            try:
                self._inside[folder] = [folder / name for name in names_in(folder, {".asf"})]
            except OSError:
                self._inside[folder] = []
        return self._inside[folder]


def read_amc(path: Path, skeleton: Path) -> Capture:
    """A bone's position is that of its far end."""
    bones = _read_asf(skeleton)
    text = read_text(path, "backslashreplace").lower()
    channels, frames = _channels(path, text, {bone.name: bone for bone in bones}, skeleton)
    positions, turns = np.empty((frames, len(bones), 3)), list[Table]()
    for index, bone in enumerate(bones):
        values, basis = (
            channels.get(bone.name, np.zeros((frames, len(bone.freedoms)))),
            _turn(bone.order, np.array([bone.axis]), "xyz")[0],
        )
        turning = [at for at, freedom in enumerate(bone.freedoms) if freedom[0] == "r"]
        axes = "".join(bone.freedoms[at][1] for at in turning)
        turn = basis @ _turn(axes, values[:, turning], axes) @ basis.T
        if bone.parent < 0:
            moves = {freedom[1]: values[:, at] for at, freedom in enumerate(bone.freedoms) if freedom[0] == "t"}
            positions[:, index] = np.stack([moves.get(axis, np.zeros(frames)) for axis in "xyz"], 1)
        else:
            turn = turns[bone.parent] @ turn
            positions[:, index] = positions[:, bone.parent] + turn @ np.multiply(bone.direction, bone.length)
        turns.append(turn)
    rate = float(stated[1]) if (stated := _RATE.search(text, 0, 2000)) else None
    return Capture([bone.name for bone in bones], [bone.parent for bone in bones], positions, rate, names_bones=True)


def _turn(order: str, angles: Table, columns: str) -> Table:
    """Acclaim lists rotations in the order that they are applied."""
    return rotations(order[::-1], angles[:, [columns.index(axis) for axis in order[::-1]]])


def _read_asf(path: Path) -> list[_Bone]:
    """The bones, parents first, with angles in radians."""
    lines, section, to_radians = read_text(path, "backslashreplace").rstrip().lower().split("\n"), "", np.pi / 180
    bones, ordered = [_Bone()], {"root": 0}
    placed = [bones[0]]
    for number, line in enumerate(lines, 1):
        keyword, *words = line.partition("#")[0].split() or [""]
        bone = bones[-1] if section == ":bonedata" else bones[0]
        if keyword.startswith(":"):
            section = keyword
        elif section == ":units" and keyword == "angle":
            to_radians = 1.0 if words == ["rad"] else to_radians
        elif section == ":bonedata" and keyword == "begin":
            if len(bones) == MOST_JOINTS:
                raise fault(path, number, f"it has more bones than the limit of {MOST_JOINTS}")
            bones.append(_Bone(name=""))
        elif section in (":root", ":bonedata"):
            _set_field(bone, keyword, words, to_radians, path, number)
        elif section == ":hierarchy" and keyword == "end":
            return placed
        elif section == ":hierarchy" and words:
            for name in words:
                child = next((other for other in bones if other.name == name), None)
                if child is None or name in ordered or keyword not in ordered:
                    raise fault(path, number, f"{name} cannot hang from {keyword}: one is unknown, or out of order")
                child.parent, ordered[name] = ordered[keyword], len(placed)
                placed.append(child)
    raise fault(path, len(lines), "the file ends before its hierarchy does")


def _set_field(bone: _Bone, keyword: str, words: list[str], to_radians: float, path: Path, line: int) -> None:
    if keyword == "name":
        bone.name = " ".join(words)
    elif keyword == "direction":
        bone.direction = numbers(path, line, words, 3)
    elif keyword == "length":
        (bone.length,) = numbers(path, line, words, 1)
    elif keyword in ("axis", "orientation"):
        if keyword == "axis":
            bone.order = words.pop() if words else ""
        if sorted(bone.order) != list("xyz"):
            raise fault(path, line, f"{bone.order!r} is not an order of x, y and z")
        if words:
            bone.axis = [angle * to_radians for angle in numbers(path, line, words, 3)]
    elif keyword in ("order", "dof"):
        if not _FREEDOMS.issuperset(words):
            raise fault(path, line, f"{' '.join(words)[:60]!r} is not a list of degrees of freedom")
        bone.freedoms = words


def _channels(path: Path, text: str, bones: dict[str, _Bone], skeleton: Path) -> tuple[dict[str, Table], int]:
    """Each moving bone's values by frame, with angles in radians; and the number of frames."""
    words = re.sub(r"[#:].*", "", text).split()
    layout, width = {}, 1
    while width < len(words) and words[width] in bones and words[width] not in layout:
        layout[words[width]] = width
        width += 1 + len(bones[words[width]].freedoms)
    frames = len(words) // width
    try:
        if not layout or len(words) % width or any(words[at::width] != [name] * frames for name, at in layout.items()):
            raise ValueError
        for at in layout.values():
            words[at::width] = ["0"] * frames
        values = np.array(words, float).reshape(frames, width)
        if not sound(values) or any(
            bone.freedoms and name not in layout for name, bone in bones.items() if frames == 1
        ):
            raise ValueError
    except ValueError:
        raise _first_fault(path, text, bones, skeleton) from None
    scale = 1.0 if ":radians" in text else np.pi / 180
    return {
        name: values[:, at + 1 :][:, : len(bones[name].freedoms)]
        * [scale if one[0] == "r" else 1 for one in bones[name].freedoms]
        for name, at in layout.items()
    }, frames


def _first_fault(path: Path, text: str, bones: dict[str, _Bone], skeleton: Path) -> InputError:
    frames: list[list[str]] = []
    lines = text.rstrip().split("\n")
    for number, line in enumerate(lines, 1):
        name, *words = re.sub(r"[#:].*", "", line).split() or [""]
        if name.isdecimal() and not words:
            if frames and frames[-1] != frames[0]:
                return fault(path, number, "the frame before this line does not list the first frame's bones")
            frames.append([])
        elif name and (name not in bones or not frames):
            return fault(path, number, f"{name[:40]!r} is neither a frame number nor a bone of {skeleton.name}")
        elif name:
            numbers(path, number, words, len(bones[name].freedoms))
            frames[-1].append(name)
    return fault(path, len(lines), "the file ends in the middle of a frame" if frames else "it has no frames")
