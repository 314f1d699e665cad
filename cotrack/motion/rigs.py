"""From any skeleton to the same fifteen joints, upright and in units of leg length."""

from collections.abc import Mapping
from pathlib import Path

import numpy as np

from cotrack.errors import InputError
from cotrack.formats.tables import Sheet
from cotrack.motion.anatomy import Anatomy
from cotrack.motion.skeleton import Capture
from cotrack.tracks import Table

_LIMBS = "shoulder", "elbow", "wrist", "hip", "knee", "ankle"
JOINTS = ("pelvis", "neck", "head", *(f"{side}_{limb}" for side in ("left", "right") for limb in _LIMBS))
PELVIS, NECK, HEAD = range(3)
SHOULDERS, ELBOWS, WRISTS, HIPS, KNEES, ANKLES = ([3 + limb, 9 + limb] for limb in range(6))
BONES = [(PELVIS, NECK), (NECK, HEAD)] + [
    (chain[at], chain[at + 1])
    for side in (0, 1)
    for chain in ((NECK, SHOULDERS[side], ELBOWS[side], WRISTS[side]), (PELVIS, HIPS[side], KNEES[side], ANKLES[side]))
    for at in range(3)
]
_NEARLY_ALL = 13  # a file that has this many of a map's joints is meant by it, and the rest are slips
_Y_BONUS = 0.1  # most files have y up, which settles a close call


def read_joint_map(path: Path) -> dict[str, str]:
    sheet = Sheet(path, ("joint", "name"))
    return dict(zip(sheet.columns["joint"], sheet.columns["name"], strict=True))


def checked_joint_map(joints: Mapping[str, str]) -> dict[str, str]:
    rig = {joint.strip().lower().replace(" ", "_"): name.strip().lower() for joint, name in joints.items()}
    if set(rig) != set(JOINTS):
        wrong = ", ".join(sorted(set(rig) ^ set(JOINTS)))
        raise InputError(f"a joint map names exactly these joints: {', '.join(JOINTS)}. Missing or unknown: {wrong}")
    return rig


def body(capture: Capture, path: Path, joint_map: dict[str, str] | None) -> Table:
    """(frames, JOINTS, 3), with y up."""
    points = _mapped(capture, path, joint_map) if joint_map else None
    if points is None and (points := Anatomy(capture).points()) is None:
        raise InputError(
            f"{path}: its skeleton ({', '.join(capture.names[:6])}, ...) does not show two arms and two legs;"
            " give a joint map with its names"
        )
    leg = np.linalg.norm(points[:, HIPS + KNEES] - points[:, KNEES + ANKLES], axis=2).mean() * 2
    if not leg > 1e-9:
        raise InputError(f"{path}: its legs have no length")
    points = points / leg
    axis, sign = _up(points)
    return np.asarray(np.roll(points, 1 - axis, 2) * (sign, sign, 1))


def _mapped(capture: Capture, path: Path, joint_map: dict[str, str]) -> Table | None:
    """None if the map is for another rig."""
    whole = [name.lower() for name in capture.names]
    plain = [name.rpartition(":")[2] for name in whole]  # as in mixamorig:Hips
    names = max(whole, plain, key=lambda known: sum(known.count(name) == 1 for name in joint_map.values()))
    missing = [name for name in joint_map.values() if names.count(name) != 1]
    if len(JOINTS) - len(missing) < _NEARLY_ALL:
        return None
    if missing:
        raise InputError(f"{path} does not have exactly one joint named {missing[0]}, which the joint map asks for")
    indices = [names.index(joint_map[joint]) for joint in JOINTS]
    if len(set(indices)) < len(indices):
        raise InputError(f"{path}: the joint map uses one joint twice")
    for upper, lower in BONES:
        if upper > HEAD and not capture.hangs_from(indices[lower], indices[upper]):
            raise InputError(
                f"{path}: {joint_map[JOINTS[lower]]} does not hang from {joint_map[JOINTS[upper]]},"
                f" so it is not the {JOINTS[lower]}"
            )
    return capture.positions[:, indices]


def _up(points: Table) -> tuple[int, int]:
    """The axis along which the body stands at times, while its lowest point stays on a floor near zero."""
    spine = points[:, NECK] - points[:, ANKLES].mean(1)
    spine /= np.linalg.norm(spine, axis=1).max() + 1e-9

    def merit(candidate: tuple[int, int]) -> float:
        axis, sign = candidate
        lowest, standing = (points[..., axis] * sign).min(1), spine[:, axis] * sign
        floor = min(lowest.std(), 0.4) + 0.5 * min(abs(np.median(lowest)), 1)
        return float(max(standing.max(), 0) + 0.3 * standing.mean() - floor + _Y_BONUS * (candidate == (1, 1)))

    return max(((axis, sign) for axis in range(3) for sign in (1, -1)), key=merit)
