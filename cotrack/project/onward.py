"""Tracking that only goes forward: on a camera or a stream, beside a detector, or for a caller's own loop."""

from collections.abc import Callable, Generator, Iterable, Mapping
from contextlib import closing

from cotrack.box import Box
from cotrack.errors import InputError
from cotrack.multi.detections import Rows
from cotrack.multi.tracker import MultiTracker
from cotrack.project.log import Log
from cotrack.project.project import Project
from cotrack.project.reading import Step, pictures_of
from cotrack.tracker.result import Result
from cotrack.video.frames import Picture, Source

Detect = Callable[[Picture], Rows | None]
Followed = Generator[tuple[Picture, dict[int, Result]]]


def followed(
    tracker: MultiTracker,
    pictures: Iterable[Picture],
    boxes: Iterable[tuple[int | None, Box]],
    detect: Detect,
    timed: bool = True,
) -> Followed:
    """`boxes`, each with its id if it has one, are in the first picture."""
    for picture in pictures:
        results = tracker.update(picture.image, time=picture.time if timed else None)
        for id_, box in boxes:
            tracker.add(picture.image, box, id=id_)
        if (detections := detect(picture)) is not None:
            tracker.confirm(detections)
        yield picture, tracker.results if boxes or detections is not None else results
        boxes = ()


def rows_of(results: Mapping[int, Result]) -> dict[int, tuple[Box | None, float]]:
    return {id_: (result.seen, result.confidence) for id_, result in results.items()}


def run_onward(project: Project, source: Source, detections: Mapping[int, Rows]) -> Generator[Step]:
    """Like `run`. The keyframes all belong to the first frame, whichever number that turns out to have."""
    starts = [(id_, box) for frame, id_, box in project.keyframes.values() if box and frame == project.frames.start]
    if source.live and detections:
        raise InputError(f"{source.name} is live, so its frames cannot be those of the detections")
    if len(starts) < len(project.keyframes):
        cause = f"{source.name} is live, so it can" if source.live else "with detections, the tracker can"
        raise InputError(f"{cause} take boxes only for its first frame")
    source.check_frame_index(max(detections, default=0), "detections")
    log, frames = Log(project, to_the_end=source.live), project.frames
    project.keyframes.clear()
    pictures = (
        source.read(frames) if source.live else pictures_of(source, frames, detections, frames.start, frames.stop - 1)
    )
    with MultiTracker(project.preset, project.seed, history=0) as tracker, closing(pictures):
        for picture, results in followed(tracker, pictures, starts, lambda picture: detections.get(picture.number)):
            log.add(picture.number, picture.time, rows_of(results))
            for id_, result in results.items():
                if result.label is not None and not project.about(id_).label:
                    project.describe(id_, label=str(result.label))
            yield Step(picture, True)
    log.end()
