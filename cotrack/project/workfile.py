"""Work files: the rows, and a header with everything else."""

import os
import zipfile
from io import BytesIO
from itertools import islice
from pathlib import Path
from typing import Any

import numpy as np

from cotrack.box import Box
from cotrack.outline import outline_of
from cotrack.passwords import public_name
from cotrack.project.calibration import Calibration
from cotrack.project.project import Project, Refinement, Repair, ViewState
from cotrack.tracks import COLUMNS, LAST_FRAME, About, AttributeChange, Keyframe, Tracks
from cotrack.utils.archives import opened_archive, save_archive
from cotrack.video.fingerprint import Fingerprint

SUFFIX = ".cotrack"
VERSION = 2
_TARGET_FIELDS = "name", "label", "colour", "hidden", "locked"


def save_project(project: Project, path: Path, origin: str | None = None) -> None:
    """`origin` marks the unedited result of one command; see `cotrack.project.overwriting`."""
    header = {
        "source": public_name(project.source),
        "relative_source": _relative(project.source, path),
        "fingerprint": project.fingerprint,
        "columns": COLUMNS,
        "size": project.size,
        "preset": project.preset,
        "seed": project.seed,
        "frames": [project.frames.start, project.frames.stop, project.frames.step],
        "fps": project.fps,
        "keyframes": sorted(project.keyframes.values()),
        "finished": [index for index, stretch in enumerate(project.stretches()) if stretch in project.finished],
        "origin": origin,
        "targets": {
            target: {field: getattr(about, field) for field in _TARGET_FIELDS}
            for target, about in project.tracks.about.items()
        },
        "attributes": {target: about.attributes for target, about in project.tracks.about.items() if about.attributes},
        "checked": [[target, span.start, span.stop] for target, spans in project.checked.items() for span in spans],
        "repairs": [[keyframe.id, keyframe.frame, forward] for keyframe, forward in project.repairs],
        "refinements": [[id_, frames.start, frames.stop, forward] for id_, frames, forward in project.refinements],
        "outlined_keyframes": [key for key, keyframe in project.keyframes.items() if outline_of(keyframe.box)],
        "calibration": project.calibration._asdict(),
        "view": _encode_view_state(project.view_state),
    }
    save_archive(path, "work", VERSION, header, _arrays("rows", project.tracks) | _arrays("backward", project.backward))


def is_work_file(path: Path) -> bool:
    return path.suffix.lower() == SUFFIX or (path.is_file() and zipfile.is_zipfile(path))


def read_origin(path: Path) -> str | None:
    with opened_archive(path, "work", VERSION) as (header, _):
        origin: str | None = header.get("origin")
        return origin


def load_project(path: Path) -> Project:
    """A source that has moved together with the file is found again."""
    with opened_archive(path, "work", VERSION) as (header, arrays):
        (width, height), known = header["size"], header.get("fingerprint")
        beside = header["relative_source"] and (path.resolve().parent / header["relative_source"]).resolve()
        keyframes = [Keyframe(int(f), int(i), box and Box(*map(float, box))) for f, i, box in header["keyframes"]]
        project = Project(
            str(beside if beside and beside.exists() else header["source"]),
            (int(width), int(height)),
            str(header["preset"]),
            int(header["seed"]),
            range(*header["frames"]),
            header["fps"] and float(header["fps"]),
            {(keyframe.id, keyframe.frame): keyframe for keyframe in keyframes},
            _tracks("rows", arrays),
            backward=_tracks("backward", arrays) if "backward" in arrays else Tracks(),
            fingerprint=known and Fingerprint(int(known[0]), str(known[1])),
        )
        project.calibration = Calibration.from_json(header.get("calibration", {}))
        project.view_state = _decode_view_state(header.get("view", {}))
        for id_, frame in header.get("outlined_keyframes", ()):
            project.keyframes[id_, frame] = Keyframe(
                frame, id_, project.tracks.box(frame, id_) or project.keyframes[id_, frame].box
            )
        project.refinements = [
            Refinement(int(id_), range(start, stop), bool(forward))
            for id_, start, stop, forward in header.get("refinements", ())
        ]
        stretches = project.stretches()
        project.finished = {stretches[index] for index in header["finished"]}
        for target, about in header.get("targets", {}).items():
            changes = header.get("attributes", {}).get(target, ())
            attributes = tuple(AttributeChange(int(frame), tuple(map(tuple, values))) for frame, values in changes)
            project.tracks.describe(int(target), About(**about)._replace(attributes=attributes))
        for target, start, stop in header.get("checked", ()):
            project.checked.setdefault(int(target), []).append(range(start, stop))
        project.repairs = [
            Repair(project.keyframes[id_, frame], bool(forward)) for id_, frame, forward in header.get("repairs", ())
        ]
    return project


def _encode_view_state(state: ViewState) -> dict[str, Any]:
    marked = state.marked_frames
    return {
        "playhead": state.playhead,
        "selected": state.selected_id,
        "marked": [marked.start, marked.stop] if marked else None,
    }


def _decode_view_state(view: dict[str, Any]) -> ViewState:
    marked = view.get("marked")
    return ViewState(int(view.get("playhead", 0)), view.get("selected"), range(*marked) if marked else None)


def _arrays(name: str, tracks: Tracks) -> dict[str, np.ndarray]:
    """The rows. If they have outlines, also those one after another by id and frame, and the bytes that each takes."""
    arrays: dict[str, np.ndarray] = {name: tracks.to_numpy()}
    if tracks.has_outlines:
        own = (tracks.of(target) for target in tracks.ids)
        outlines = [
            one or b""
            for track in own
            for one in ([b""] * len(track.frames) if track.outlines is None else track.outlines)
        ]
        arrays[f"{name}_outlines"] = np.frombuffer(b"".join(outlines), np.uint8)
        arrays[f"{name}_outline_sizes"] = np.fromiter(map(len, outlines), np.uint32)
    return arrays


def _tracks(name: str, arrays: dict[str, np.ndarray]) -> Tracks:
    rows = arrays[name]
    if rows.shape[1] != len(COLUMNS) or not np.all((rows[:, 0] >= 0) & (rows[:, 0] <= LAST_FRAME)):
        raise ValueError
    tracks = Tracks.from_array(rows)
    if f"{name}_outlines" in arrays:
        content, sizes = BytesIO(arrays[f"{name}_outlines"].tobytes()), iter(arrays[f"{name}_outline_sizes"].tolist())
        for target in tracks.ids:
            track = tracks.of(target)
            outlines = np.fromiter(map(content.read, islice(sizes, len(track.frames))), object, len(track.frames))
            tracks.put(target, track._replace(outlines=outlines))
    return tracks


def _relative(source: str, path: Path) -> str | None:
    here = path.resolve().parent
    if not Path(source).is_absolute() or Path(source).anchor != here.anchor:
        return None
    return Path(os.path.relpath(Path(source).resolve(), here)).as_posix()
