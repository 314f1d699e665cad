"""Selects the task of a CVAT export that annotates a source, and maps its frames and images to the source's frames."""

import re
from pathlib import Path, PureWindowsPath
from typing import NamedTuple
from xml.etree.ElementTree import Element

from cotrack.errors import InputError
from cotrack.formats.text import normalize_name
from cotrack.video.frames import Source


class Task(NamedTuple):
    tracks: list[Element]
    images: list[Element]
    frame_offset: int  # that a project export adds to the frame numbers of this task
    frame_step: int


def select_task(path: Path, root: Element, source: Source) -> Task:
    tracks, images = root.findall("track"), root.findall("image")
    project_tasks, frame_offset = root.findall("meta/project/tasks/task"), 0
    if len(project_tasks) > 1:
        metadata = _match_task(path, project_tasks, images, source)
        frame_offset = _compute_frame_offset(project_tasks, metadata, [*tracks, *images])
        if any("task_id" not in element.attrib for element in (*tracks, *images)):
            raise InputError(f"{path} is a project of several tasks, but its annotations have no task_id")
        task_id = _get_text(metadata, "id")
        tracks, images = ([one for one in group if one.get("task_id") == task_id] for group in (tracks, images))
    else:
        metadata = root
    sizes = [(_get_text(metadata, "original_size/width"), _get_text(metadata, "original_size/height"))]
    for width, height in (*sizes, *((image.get("width", ""), image.get("height", "")) for image in images)):
        if width and height and all(size := (int(width), int(height))) and size != source.size:
            raise InputError("{} was made on frames of {}x{}, but these are {}x{}".format(path, *size, *source.size))
    if tracks and _get_text(metadata, "mode") == "annotation" and not has_lexicographic_order(source):
        raise InputError(
            f"{path} numbers its frames in the task's image order, which may differ from that of {source.name}; "
            "export it as 'CVAT for images 1.1', which has the file names"
        )
    return Task(tracks, images, frame_offset, _get_frame_step(metadata))


def has_lexicographic_order(source: Source) -> bool:
    """Whether CVAT's default sorting of the source's images, if it has any, gives the order of its frames."""
    return not source.file_names or source.file_names == sorted(source.file_names)


def _get_text(metadata: Element, name: str) -> str:
    return metadata.findtext(f".//{name}", "").strip()


def _get_frame_step(metadata: Element) -> int:
    match = re.search(r"step\s*=\s*([1-9]\d*)", _get_text(metadata, "frame_filter"))
    return int(match[1]) if match else 1


def _get_name_key(name: str) -> str:
    return normalize_name(PureWindowsPath(name.strip()).name)


def _get_stem_key(name: str) -> str:
    return normalize_name(PureWindowsPath(name.strip()).stem)


def _match_task(path: Path, tasks: list[Element], images: list[Element], source: Source) -> Element:
    matches = tasks
    if source.file_names and images:
        stems = set(map(_get_stem_key, source.file_names))
        other_ids = {image.get("task_id") for image in images if _get_stem_key(image.get("name", "")) not in stems}
        if len(matches := [task for task in tasks if _get_text(task, "id") not in other_ids]) == 1:
            return matches[0]
    for get_key in (_get_name_key, _get_stem_key):
        for field in ("source", "name"):
            named = [task for task in matches if get_key(task.findtext(field, "")) == get_key(source.name)]
            if len(named) == 1:
                return named[0]
    names = ", ".join(repr(task.findtext("source") or task.findtext("name", "")) for task in tasks[:10])
    raise InputError(
        f"{path} is a project with the tasks {names}, and {Path(source.name).name!r} does not match exactly one; "
        "rename the source or export that task alone"
    )


def _compute_frame_offset(tasks: list[Element], selected: Element, elements: list[Element]) -> int:
    """CVAT numbers the frames of consecutive tasks of one subset continuously."""
    subsets = {element.get("task_id"): element.get("subset", "") for element in elements}
    offset, previous_subset = 0, None
    for task in tasks:
        subset = task.findtext("subset", subsets.get(_get_text(task, "id"), previous_subset))
        offset, previous_subset = offset if subset == previous_subset else 0, subset
        if task is selected:
            break
        offset += int(_get_text(task, "start_frame") or 0) + _get_frame_step(task) * int(_get_text(task, "size"))
    shapes = (shape for one in elements if one.get("task_id") == _get_text(selected, "id") for shape in one)
    # Earlier CVAT releases added no offset.
    return 0 if any(int(shape.get("frame", offset)) < offset for shape in shapes) else offset


def map_images_to_frames(path: Path, task: Task, source: Source) -> list[int]:
    """Return the frame index of each image. Its `id` is only a position in the task's sort order."""
    names = [image.get("name", "") for image in task.images]
    if not any(names):
        return [int(image.attrib["id"]) for image in task.images]
    video_frames = [re.fullmatch(r"frame_(\d{6,})", _get_stem_key(name)) for name in names]  # CVAT's own names
    file_names = source.file_names or []
    if file_names and not (
        all(video_frames) and {*map(_get_stem_key, names)}.isdisjoint(map(_get_stem_key, file_names))
    ):
        by_name = {_get_name_key(name): frame for frame, name in enumerate(file_names)}
        by_stem = {_get_stem_key(name): frame for frame, name in enumerate(file_names)}
        frames = [by_name.get(_get_name_key(name), by_stem.get(_get_stem_key(name), -1)) for name in names]
        if -1 in frames:
            raise InputError(f"{path} annotates the image name {names[frames.index(-1)]!r}, which {source.name} lacks")
    elif all(video_frames):
        frames = [int(match[1]) for match in video_frames if match]
        frames = [frame - task.frame_offset for frame in frames] if min(frames) >= task.frame_offset else frames
    else:  # frames that were extracted from the video
        numbers = [int((re.findall(r"\d+", _get_stem_key(name)) or [-1])[-1]) for name in names]
        frames = [number - min(numbers) for number in numbers]
        if min(numbers) not in (0, 1) or sorted(frames) != list(range(len(frames))):
            raise InputError(
                f"{path} annotates images with names such as {names[0]!r}, which are not consecutive frame numbers "
                f"of {source.name}; track the directory of those images"
            )
    if len(set(frames)) < len(frames):
        raise InputError(f"{path} has several images with the same file name; export one task, or one directory")
    return frames
