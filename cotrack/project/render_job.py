"""From stored tracks to a video with an effect: what `cotrack.render`, the command and the viewer share."""

import csv
import math
from collections.abc import Callable, Iterable
from pathlib import Path

import numpy as np

from cotrack.errors import InputError
from cotrack.formats.imports import read_tracks
from cotrack.parallel import Progress, no_progress
from cotrack.project.effects import DEFAULT_CRF, EffectOptions, create_effect, list_review_ranges
from cotrack.project.exports import EXPORT_FORMATS, Export
from cotrack.project.project import Project
from cotrack.project.rendering import EffectRequest
from cotrack.project.reopening import reopen
from cotrack.project.workbench import Workbench
from cotrack.project.workfile import is_work_file, load_project
from cotrack.rendering.timeline import ReviewRange
from cotrack.tracks import Tracks
from cotrack.utils.outputs import check_name, lock_outputs, write_atomically
from cotrack.utils.paths import FileName
from cotrack.video.frames import ENDLESS, Source
from cotrack.video.sources import open_source


def render(
    work: FileName | Workbench | Tracks,
    out: FileName,
    effect: str,
    *,
    video: FileName | None = None,
    targets: int | str | Iterable[int | str] | None = None,
    classes: str | Iterable[str] | None = None,
    margin: float | None = None,
    hold: float | None = None,
    aspect: str | float | None = None,
    zoom: float | None = None,
    start: int = 0,
    end: int | None = None,
    crf: int = DEFAULT_CRF,
    review: FileName | None = None,
) -> list[ReviewRange]:
    """Write the video with an effect on its targets, and return the frame ranges to review.

    Args:
        work: a saved work, a `Workbench`, a track CSV, or what `cotrack.track` returned.
        out: the H.264 video to write: .mp4, .m4v, .mov or .mkv.
        effect: "blur", "pixelate", "follow" or "label".
        video: the source of the tracks. A work knows its own, unless that has moved.
        targets: ids or names. Without `targets` and `classes`, the effect applies to every target.
        classes: adds every target of these classes.
        margin: for blur and pixelate, the padding on each side as a fraction of the target's size (0.35).
        hold: for blur and pixelate, stop hiding a target this many seconds from its nearest box (never).
        aspect: for follow, the output's width to height ("9:16").
        zoom: for follow, how many times smaller the crop is than the largest that fits (1).
        start: the first frame to write.
        end: the last frame to write; by default the video's last.
        crf: x264's constant rate factor, from 1 to 51. Lower is better and larger.
        review: a CSV file for the returned ranges.

    Raises:
        ValueError: an input, an output or an option cannot be used. Nothing is written.
    """
    options = EffectOptions(
        effect,
        _list_names("targets", targets),
        _list_names("classes", classes),
        margin,
        hold,
        aspect,
        zoom,
        start,
        end,
        crf,
    )
    project, source, input_paths = open_work(work, video)
    with source:
        review_ranges = write_effect(project, source, options, Path(out), Path(review) if review else None, input_paths)
    assert review_ranges is not None
    return review_ranges


def _list_names(parameter: str, values: int | str | Iterable[int | str] | None) -> list[str]:
    if values is None:
        return []
    names = list(map(str, values if isinstance(values, Iterable) and not isinstance(values, str) else [values]))
    if not names:
        raise InputError(f"{parameter} is empty; leave it out to select every target")
    return names


def open_work(work: FileName | Workbench | Tracks, video: FileName | None) -> tuple[Project, Source, list[Path]]:
    """Return the project, its open source, and the other files that were read. A `Workbench` finishes tracking."""
    if isinstance(work, Workbench):
        work.track()
        return work.project, reopen(work.project, video), work.input_paths
    input_paths = [] if isinstance(work, Tracks) else [Path(work)]
    if input_paths and is_work_file(input_paths[0]):
        project = load_project(input_paths[0])
        return project, reopen(project, video), input_paths
    tracks = work if isinstance(work, Tracks) else read_tracks(input_paths[0])
    if video is None:
        raise InputError("tracks alone do not name their video; give it with --video, or video= in Python")
    source = open_source(video)
    if source.live:
        source.close()
        raise InputError(f"video={source.name} is live; render needs a recording")
    tracked_frames = np.unique(tracks.to_numpy()[:, 0]).astype(int).tolist() or [0]
    frames = range(tracked_frames[0], ENDLESS, math.gcd(*np.diff(tracked_frames).tolist()) or 1)
    return Project(source.name, source.size, frames=frames, tracks=tracks), source, input_paths


def write_effect(
    project: Project,
    source: Source,
    options: EffectOptions,
    path: Path,
    review_path: Path | None = None,
    input_paths: Iterable[Path | None] = (),
    progress: Progress = no_progress,
    is_cancelled: Callable[[], bool] = lambda: False,
) -> list[ReviewRange] | None:
    """Return the frame ranges to review, or None if it was cancelled and wrote nothing."""
    with lock_outputs([path, review_path], [Path(source.name), *input_paths]):
        EXPORT_FORMATS["video"].check_path(path)
        check_name(review_path, "CSV", ".csv")
        request = EffectRequest(create_effect(project, source, options), options.frames, options.crf)
        if Export(project, source, path, "video", None, progress, is_cancelled, request).write() is None:
            return None
        review_ranges = list_review_ranges(request.effect, request.frames)
        if review_path:
            with write_atomically(review_path) as partial_path, partial_path.open("w", newline="") as file:
                csv.writer(file, lineterminator="\n").writerows([ReviewRange._fields, *review_ranges])
    return review_ranges
