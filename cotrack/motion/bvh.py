"""Biovision hierarchy files."""

import re
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np

from cotrack.formats.text import read_text
from cotrack.motion.skeleton import MOST_JOINTS, Capture, fault, numbers, rotations, sound
from cotrack.tracks import Table

_CHANNEL = re.compile("[xyz](position|rotation)")


@dataclass
class _Joint:
    name: str
    parent: int
    offset: list[float] | None = None
    channels: list[str] = field(default_factory=list)


def read_bvh(path: Path) -> Capture:
    lines = read_text(path).rstrip().split("\n")
    joints, start = _hierarchy(path, lines)
    values, rate = _motion(path, lines, start, sum(len(joint.channels) for joint in joints))
    positions, turns, column = np.empty((len(values), len(joints), 3)), list[Table](), 0
    for index, joint in enumerate(joints):
        own, column = values[:, column : column + len(joint.channels)], column + len(joint.channels)
        offsets = np.tile(joint.offset or (0.0, 0.0, 0.0), (len(values), 1))
        turning = [at for at, channel in enumerate(joint.channels) if channel.endswith("rotation")]
        for at in set(range(len(joint.channels))) - set(turning):  # a position channel takes the offset's place
            offsets[:, "xyz".index(joint.channels[at][0])] = own[:, at]
        turn = rotations("".join(joint.channels[at][0] for at in turning), np.radians(own[:, turning]))
        if joint.parent >= 0:
            offsets = positions[:, joint.parent] + (turns[joint.parent] @ offsets[..., None])[..., 0]
            turn = turns[joint.parent] @ turn
        positions[:, index] = offsets
        turns.append(turn)
    return Capture([joint.name for joint in joints], [joint.parent for joint in joints], positions, rate)


def _hierarchy(path: Path, lines: list[str]) -> tuple[list[_Joint], int]:
    """The joints, and the index of the line after MOTION."""
    joints: list[_Joint] = []
    open_joints: list[int] = []
    for number, line in enumerate(lines, 1):
        words = line.replace("{", " ").replace("}", " ").split()
        keyword = words[0].upper() if words else ""
        if keyword == "MOTION":
            if open_joints or not joints:
                raise fault(path, number, "the hierarchy before MOTION is incomplete")
            return joints, number
        if keyword in ("ROOT", "JOINT", "END") and (open_joints or keyword == "ROOT"):
            if len(joints) == MOST_JOINTS:
                raise fault(path, number, f"it has more joints than the limit of {MOST_JOINTS}")
            name = f"{joints[open_joints[-1]].name} end" if keyword == "END" else " ".join(words[1:])
            joints.append(_Joint(name, open_joints[-1] if open_joints else -1))
            open_joints.append(len(joints) - 1)
        elif keyword == "OFFSET" and open_joints:
            joints[open_joints[-1]].offset = numbers(path, number, words[1:], 3)
        elif keyword == "CHANNELS" and open_joints:
            channels = joints[open_joints[-1]].channels = [word.lower() for word in words[2:]]
            if words[1:2] != [str(len(channels))] or not all(map(_CHANNEL.fullmatch, channels)):
                raise fault(path, number, f"{line.strip()[:80]!r} is not a count and that many channels")
        elif keyword not in ("", "HIERARCHY"):
            raise fault(path, number, f"{line.strip()[:40]!r} does not belong here in a BVH file")
        for _ in range(line.count("}")):
            if not open_joints or joints[open_joints.pop()].offset is None:
                raise fault(path, number, "this brace closes no joint, or one without an OFFSET")
    raise fault(path, len(lines), "the file ends before MOTION")


def _motion(path: Path, lines: list[str], start: int, channels: int) -> tuple[Table, float]:
    rows = [(number, line) for number, line in enumerate(lines[start:], start + 1) if line.strip()]
    if len(rows) < 3:
        raise fault(path, len(lines), "the file ends before its first frame")
    (count,), (seconds,) = (numbers(path, number, line.partition(":")[2].split(), 1) for number, line in rows[:2])
    if seconds < 1e-6:
        raise fault(path, rows[1][0], "the frame time must be positive")
    try:
        values = np.loadtxt([line for _, line in rows[2:]], ndmin=2, comments=None)
        if values.shape[1] != channels or not sound(values):
            raise ValueError
    except ValueError:  # go line by line, to name the line
        values = np.array([numbers(path, number, line.split(), channels) for number, line in rows[2:]])
    if len(values) < count - 1:  # writers disagree on whether the first row counts; fewer still means cut short
        raise fault(path, len(lines), f"the file has {len(values)} frames, but declares {count:g}")
    return values, 1 / seconds
