"""From a name to what the viewer shows: a source, its work, and its truth if it is a benchmark sequence."""

import re
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple
from urllib.parse import urlsplit

from platformdirs import user_data_path

from cotrack.errors import InputError
from cotrack.evaluation.layouts import find_sequences, truth_files_in
from cotrack.evaluation.metrics import Truth
from cotrack.evaluation.sequences import Sequence
from cotrack.project.job import add_boxes, new_project
from cotrack.project.project import Project, ViewState
from cotrack.project.reopening import reopen
from cotrack.project.workfile import is_work_file, load_project
from cotrack.samples.beetle import write_sample
from cotrack.video.frames import Source
from cotrack.video.images import images_in
from cotrack.video.sources import open_source


class Opened(NamedTuple):
    source: Source
    project: Project
    truths: dict[int, Truth]  # by target id
    file: Path | None = None  # the work file that it came from


def open_anything(name: str, preset: str, size: tuple[int, int] | None = None, fps: float | None = None) -> Opened:
    path = Path(name)
    if is_work_file(path):
        project = load_project(path)
        if fps:
            project.retime(fps)
        return Opened(reopen(project), project, {}, path)
    if path.is_dir() and truth_files_in(path):
        sequences, broken = find_sequences([path])
        if broken:
            raise InputError(broken[0].cause)
        return _benchmark(sequences, preset, fps)
    if path.is_file() and not size and (sequences := _find_sequences_of_video(path)):
        return _benchmark(sequences, preset, fps)
    source = open_source(name, size, fps)
    return Opened(source, new_project(source, preset), {})


def get_source_title(source: Source) -> str:
    """Return a short name without credentials: "camera 0", "stream HOST" or a file name."""
    if "://" in source.name:
        return f"stream {urlsplit(source.name).hostname or ''}".strip()
    device = re.fullmatch(r"(?:/dev/video)?(\d+)", source.name)
    return f"camera {device[1]}" if device else Path(source.name).name


def prepare_sample() -> Path:
    """Return the directory of the sample sequence, which is generated on first use."""
    directory = user_data_path("cotrack") / "sample"
    if not all((directory / name).is_file() for name in ("video.mp4", "truth.csv")):
        write_sample(directory)
    return directory


def _find_sequences_of_video(video_path: Path) -> list[Sequence]:
    """Return the sequences whose ground truth lies beside this video. An unusable truth file is ignored."""
    with suppress(InputError, OSError):
        sequences, _ = find_sequences(truth_files_in(video_path.absolute().parent))
        return [sequence for sequence in sequences if sequence.frames and sequence.frames.samefile(video_path)]
    return []


def _benchmark(sequences: list[Sequence], preset: str, fps: float | None) -> Opened:
    """Frames keep the numbers that they have in the whole folder, so that saved work opens anywhere."""
    frames, images = sequences[0].frames, sequences[0].images
    assert frames
    source = open_source(frames, fps=fps)
    some = images if images and images != (everything := images_in(frames)) else None
    start = everything.index(some[0]) if some else 0
    project = new_project(source, preset, start=start, end=start + len(some) - 1 if some else None)
    add_boxes(
        project, source, keyframes=[(start + one.start, id_, one.first_box) for id_, one in enumerate(sequences, 1)]
    )
    project.view_state = ViewState(selected_id=1)
    truths = {id_: Truth(one.truth.frames + start, one.truth.boxes) for id_, one in enumerate(sequences, 1)}
    return Opened(source, project, truths)
