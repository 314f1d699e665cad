"""From a source and boxes to finished tracks: what `cotrack.track`, the command and the viewer share."""

import warnings
from collections.abc import Generator, Iterable, Mapping, Sequence
from itertools import cycle
from os import PathLike
from pathlib import Path

import numpy as np

from cotrack.box import Box, checked_box
from cotrack.errors import InputError, checked_count
from cotrack.formats.detections import read_detections
from cotrack.formats.imports import Imported, read_keyframes
from cotrack.multi.detections import Rows
from cotrack.multi.tracker import MOST_TARGETS
from cotrack.project.calibration import Calibration
from cotrack.project.editor import Editor
from cotrack.project.onward import run_onward
from cotrack.project.passes import run
from cotrack.project.project import Project
from cotrack.project.reading import Step
from cotrack.tracker.presets import settings_of
from cotrack.tracker.warm_up import warm_up
from cotrack.tracks import Keyframe, Tracks
from cotrack.utils.paths import FileName
from cotrack.video.frames import ENDLESS, Source
from cotrack.video.live import RECONNECT
from cotrack.video.sources import SourceName, may_be_live, open_source, rate_notice

Boxes = Sequence[float] | Sequence[Sequence[float]]
Keyframes = FileName | Iterable[tuple[int, int, Iterable[float] | None]]


def frames_between(start: int, end: int | None, every: int) -> range:
    stop = ENDLESS if end is None else checked_count("end", end, checked_count("start", start)) + 1
    return range(checked_count("start", start), stop, checked_count("every", every, 1))


def checked_boxes(boxes: Boxes, size: tuple[int, int]) -> list[Box]:
    several: Sequence[Sequence[float]] = [boxes] if len(boxes) and np.ndim(boxes[0]) == 0 else boxes  # type: ignore[list-item,assignment]
    return [checked_box(box, *size) for box in several]


def new_project(
    source: Source, preset: str = "default", seed: int = 0, start: int = 0, end: int | None = None, every: int = 1
) -> Project:
    settings_of(preset)
    frames = frames_between(start, end, every)
    project = Project(source.name, source.size, preset, checked_count("seed", seed), frames, source.stated_rate)
    project.calibration = Calibration(pixel_aspect=float(source.pixel_aspect))
    return project


def open_warm(
    name: SourceName,
    preset: str,
    size: tuple[int, int] | None = None,
    fps: float | None = None,
    reconnect: float = RECONNECT,
) -> Source:
    """`open_source`, with the kernels loaded first if frames could go by while they load."""
    if may_be_live(name):
        warm_up(preset)
    return open_source(name, size, fps, reconnect)


def add_boxes(
    project: Project, source: Source, boxes: Boxes = (), keyframes: Keyframes = (), labels: Sequence[str] = ()
) -> None:
    """`boxes` are new targets in the work's first frame, numbered after those that it holds.

    `labels` are their classes: one for all, or one each.
    """
    if isinstance(keyframes, str | PathLike):
        imported = read_keyframes(Path(keyframes), source, project.frames, project.tracks.about, project.ids)
    else:
        imported = Imported(
            [
                Keyframe(
                    checked_count("frame", frame),
                    checked_count("id", target, 1),
                    None if box is None else checked_box(box, *project.size),
                )
                for frame, target, box in keyframes
            ],
            {},
            {},
        )
    given = imported.keyframes
    numbered = enumerate(checked_boxes(boxes, project.size), max([0, *project.ids, *imported.tracks]) + 1)
    starts = [Keyframe(project.frames.start, target, box) for target, box in numbered]
    given_by_key = {keyframe[:2]: keyframe for keyframe in given}
    for start in starts:
        if given_by_key.get(start[:2], start) != start:
            raise InputError(f"target {start.id} has both a box and a different keyframe in frame {start.frame}")
    source.check_frame_index(max((keyframe.frame for keyframe in (*starts, *given)), default=0))
    _check_target_count(keyframe for keyframe in (*starts, *given) if keyframe.id not in imported.tracks)
    if len(labels) not in (0, min(1, len(starts)), len(starts)):
        raise InputError(f"there are {len(labels)} classes for {len(starts)} boxes; give one for all, or one each")
    editor = Editor(project)
    editor.take_in(imported._replace(keyframes=[*starts, *given]))
    for start, label in zip(starts, cycle(labels), strict=False):
        editor.describe(start.id, label=label)


def _check_target_count(keyframes: Iterable[Keyframe]) -> None:
    """A target counts from a keyframe with a box until one without."""
    present_ids = set[int]()
    for frame, target_id, box in sorted(keyframes, key=lambda keyframe: (keyframe.frame, keyframe.box is not None)):
        (present_ids.add if box else present_ids.discard)(target_id)
        if len(present_ids) > MOST_TARGETS:
            raise InputError(f"there are too many targets at one time in frame {frame}; the limit is {MOST_TARGETS}")


def steps(project: Project, source: Source, detections: Mapping[int, Rows] | None = None) -> Generator[Step]:
    if not (detections or any(keyframe.box for keyframe in project.keyframes.values())):
        raise InputError("there is nothing to track: give a box, a keyframe with a box, or detections")
    project.tracks.pixel_aspect = float(source.pixel_aspect)
    return run_onward(project, source, detections or {}) if source.live or detections else run(project, source)


def track(
    source: SourceName,
    boxes: Boxes = (),
    *,
    keyframes: Keyframes = (),
    detections: FileName | Mapping[int, Rows] | None = None,
    preset: str = "default",
    seed: int = 0,
    start: int = 0,
    end: int | None = None,
    every: int = 1,
    fps: float | None = None,
    reconnect: float = RECONNECT,
) -> Tracks:
    """Track targets through a video file, a TIFF stack, a folder of images, a camera, a stream, or arrays.

    Args:
        boxes: one `(x, y, w, h)` in frame `start`, or several; they get the ids 1, 2, ...
        keyframes: a keyframe file, or `(frame, id, box)` triples. A box of None means "gone from here".
        detections: a file or a YOLO `labels` directory of them, or by frame the rows that `MultiTracker.update` takes.
        end: the last frame to track. A live source needs one, or it is tracked until it ends.
        every: track only every Nth frame.
        fps: the rate to ask of a camera, or at which any other source's frames were really taken. Without
            it, a source that stores no rate gives a warning.
        reconnect: for how many seconds a camera or a stream that has broken off is tried again.

    Raises:
        ValueError: the source, a box or an option cannot be used. If tracking had begun, as with a
            damaged file, this or any other error's `tracks` attribute holds the rows so far.
    """
    with open_warm(source, preset, fps=fps, reconnect=reconnect) as opened:
        project = new_project(opened, preset, seed, start, end, every)
        add_boxes(project, opened, boxes, keyframes)
        found = read_detections(Path(detections), opened) if isinstance(detections, str | PathLike) else detections
        if notice := rate_notice(opened):
            warnings.warn(f"{notice}; state the real one with fps=", stacklevel=2)
        try:
            for _ in steps(project, opened, found):
                pass
        except BaseException as error:
            vars(error)["tracks"] = project.tracks
            raise
    return project.tracks
