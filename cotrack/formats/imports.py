"""Selects the reader for a file of keyframes or tracks, and restricts its content to the frames of a project."""

import logging
from collections.abc import Collection, Iterable, Mapping
from contextlib import suppress
from itertools import pairwise
from pathlib import Path
from typing import NamedTuple

import numpy as np

from cotrack.box import checked_box
from cotrack.errors import InputError
from cotrack.formats import mot, track_csv
from cotrack.formats.numbers import NumberFile
from cotrack.tracks import EVERY_FRAME, About, Keyframe, Track, Tracks
lazy from cotrack.formats.cvat import reader as cvat_reader
lazy from cotrack.video.frames import Source

_CVAT_SUFFIXES = ".xml", ".zip"


class Imported(NamedTuple):
    keyframes: list[Keyframe]
    tracks: dict[int, tuple[Track, list[range]]]  # whole tracks, each with the frame ranges that remain to be tracked
    about: dict[int, About]


def read_tracks(path: Path) -> Tracks:
    """Read a track CSV or a MOTChallenge file without its source. Frames have times only if the file has."""
    if (file := NumberFile(path)).has_header:
        return track_csv.read_tracks(file)
    tracks = Tracks()
    by_id, tracks.about = mot.read_tracks(file)
    for target_id, track in mot.fill_absences(by_id).items():
        tracks.put(target_id, track)
    return tracks


def read_keyframes(
    path: Path,
    source: Source,
    frames: range = EVERY_FRAME,
    known: Mapping[int, About] | None = None,
    used_ids: Collection[int] = (),
) -> Imported:
    """Read the annotations from `frames.start` up to `frames.stop`, validated against `source`.

    In a CSV without ids, a name selects the `known` target of that name, or gets an id above `used_ids`.
    """
    frames = range(frames.start, frames.stop)
    if path.suffix.lower() in _CVAT_SUFFIXES or (file := NumberFile(path)).text.lstrip().startswith("<"):
        return _import_tracks(path, source, frames, *cvat_reader.read_tracks(path, source))
    if not file.has_header:
        tracks, abouts = mot.read_tracks(file)
        tracks = mot.fill_absences(_clip_tracks(path, source, frames, tracks))
        return _import_tracks(path, source, frames, tracks, abouts)
    sheet = track_csv.open_sheet(file, source.size)
    target_ids, abouts = track_csv.read_targets(sheet, known or {}, used_ids)
    if track_csv.holds_tracks(sheet):
        return _import_tracks(path, source, frames, track_csv.group_rows(sheet, target_ids), abouts, extend=True)
    keyframes = _clip_keyframes(path, frames, track_csv.read_keyframes(sheet, target_ids, source.size))
    source.check_frame_index(max(keyframe.frame for keyframe in keyframes), path)
    return Imported(keyframes, {}, {keyframe.id: abouts[keyframe.id] for keyframe in keyframes})


def _describe_range(frames: range) -> str:
    return f"frames {frames.start} to {'the end' if frames.stop == EVERY_FRAME.stop else frames.stop - 1}"


def _clip_keyframes(path: Path, frames: range, keyframes: list[Keyframe]) -> list[Keyframe]:
    kept = {keyframe[:2]: keyframe for keyframe in keyframes if keyframe.frame in frames}
    if not kept:
        raise InputError(f"{path}: every keyframe lies outside {_describe_range(frames)}")
    if skipped_count := len(keyframes) - len(kept):
        logging.getLogger("cotrack").warning(
            "%s: skipped %d keyframes outside %s.", path, skipped_count, _describe_range(frames)
        )
    kept_ids = {target_id for _, target_id in kept}
    latest = {keyframe.id: keyframe for keyframe in sorted(keyframes) if keyframe.frame < frames.start}
    for target_id in kept_ids & latest.keys():
        if latest[target_id].box is None:  # the target is still absent at the start
            kept.setdefault((frames.start, target_id), Keyframe(frames.start, target_id, None))
    return list(kept.values())


def _clip_tracks(path: Path, source: Source, frames: range, tracks: dict[int, Track]) -> dict[int, Track]:
    """Return the tracks that have a box in `frames`, without their other rows."""
    if all(track.lost.all() for track in tracks.values()):
        raise InputError(f"{path} holds no tracks for {source.name}")
    tracks = {id_: _select_rows(track, frames) for id_, track in tracks.items()}
    if not (tracks := {id_: track for id_, track in tracks.items() if not track.lost.all()}):
        raise InputError(f"{path} has no box in {_describe_range(frames)}")
    source.check_frame_index(max(int(track.frames[~track.lost][-1]) for track in tracks.values()), path)
    return {id_: _select_rows(track, range(source.count())) for id_, track in tracks.items()}


def _select_rows(track: Track, frames: range) -> Track:
    return track.rows(track.find_rows(frames))


def _split_runs(track: Track) -> list[Track]:
    starts = [0, *(np.flatnonzero(np.diff(track.frames) > 1) + 1).tolist(), len(track.frames)]
    return [track.rows(slice(*bounds)) for bounds in pairwise(starts)]


def _import_tracks(
    path: Path, source: Source, frames: range, tracks: dict[int, Track], abouts: dict[int, About], extend: bool = False
) -> Imported:
    """The ends of each run of consecutive frames become keyframes, and the gaps between runs remain to be tracked.

    With `extend`, so do the frames before and after those of the file, for targets that reach its ends.
    """
    clipped = _clip_tracks(path, source, frames, tracks)
    first_frame = min(track.frames[0] for track in tracks.values())
    last_frame = max(track.frames[-1] for track in tracks.values())
    imported = Imported([], {}, {id_: about for id_, about in abouts.items() if id_ in clipped})
    for target_id, track in tracks.items():
        gap_rows = np.flatnonzero((np.diff(track.frames) > 1) & ~track.lost[:-1])
        gaps = [range(track.frames[row] + 1, track.frames[row + 1]) for row in gap_rows]
        if extend and track.frames[0] == first_frame:
            gaps.append(range(first_frame))
        if extend and track.frames[-1] == last_frame and not track.lost[-1]:
            gaps.append(range(last_frame + 1, EVERY_FRAME.stop))
        gaps = [part for gap in gaps if (part := range(max(gap.start, frames.start), min(gap.stop, frames.stop)))]
        if target_id not in clipped:
            if gaps:
                message = "%s: skipped target %d, which has no drawn box in %s."
                logging.getLogger("cotrack").warning(message, path, target_id, _describe_range(frames))
            continue
        keyframes = [one for run in _split_runs(clipped[target_id]) for one in _find_ends(run, target_id, source.size)]
        if not any(keyframe.box for keyframe in keyframes):
            size = "x".join(map(str, source.size))
            raise InputError(f"{path}: no box of target {target_id} lies in the frame, which is {size}")
        imported.keyframes.extend(keyframes)
        imported.tracks[target_id] = clipped[target_id], gaps
    return imported


def _find_ends(run: Track, target_id: int, size: tuple[int, int]) -> Iterable[Keyframe]:
    """Return the first and last boxes that can be tracked from, and an empty keyframe if the run ends lost."""
    visible, ends = run.rows(~run.lost), []
    for direction in (1, -1):
        for frame, box in zip(visible.frames[::direction].tolist(), visible.boxes[::direction], strict=True):
            with suppress(InputError):
                ends.append(Keyframe(frame, target_id, checked_box(box, *size)))
                break
    if run.lost[-1]:
        ends.append(Keyframe(int(visible.frames[-1] + 1 if len(visible.frames) else run.frames[0]), target_id, None))
    return ends
