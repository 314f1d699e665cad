"""Whether a new run may replace an existing work file."""

import hashlib
import os
from pathlib import Path

from cotrack.errors import InputError
from cotrack.project.calibration import Calibration
from cotrack.project.project import Project
from cotrack.project.workfile import load_project, read_origin


def compute_origin(keyframes_path: Path | None) -> str:
    """Identify the hand-made input of a run that starts a new work. It is empty if there is no keyframe file."""
    return hashlib.sha256(os.fsencode(keyframes_path.resolve())).hexdigest()[:16] if keyframes_path else ""


def check_work_replaceable(path: Path, project: Project, origin: str | None) -> None:
    """Raise if saving `project` to `path` would discard manual edits. `origin` is None for a resumed project."""
    if not path.is_file() or not path.stat().st_size:
        return
    try:
        existing, existing_origin = load_project(path), read_origin(path)
    except InputError as error:
        raise InputError(f"cannot replace {path}: {error}") from None
    if existing_origin is not None and existing_origin in ("", origin):  # unedited, and its inputs still exist
        return
    losses = {
        "keyframes": any(project.keyframes.get(key) != keyframe for key, keyframe in existing.keyframes.items()),
        "checked frames": any(spans and project.checked.get(id_) != spans for id_, spans in existing.checked.items()),
        "target names or classes": any(
            any(one) and project.about(id_) != one for id_, one in existing.tracks.about.items()
        ),
        "a calibration": existing.calibration
        not in (project.calibration, Calibration(pixel_aspect=existing.calibration.pixel_aspect)),
    }
    if lost := [name for name, is_lost in losses.items() if is_lost]:
        raise InputError(
            f"cannot replace {path}: it has {' and '.join(lost)} that this run lacks; "
            f"continue it with --resume {path}, or choose another name for --save"
        )
