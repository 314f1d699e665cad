"""Redoing a part of a finished track with the preset "precise", whichever the work has."""

from collections.abc import Generator
from contextlib import closing

from cotrack.multi.tracker import MultiTracker
from cotrack.project.project import Project, Refinement
from cotrack.project.reading import Step, others_in, pictures_of
from cotrack.video.frames import Source


def refine(project: Project, source: Source, job: Refinement) -> Generator[Step]:
    """From the box at one end. Keyframes keep their boxes, and gain outlines."""
    tracks, target = project.tracks, job.id
    gone = [*project.gone(target).get(target, []), *project.checked.get(target, [])]
    frames = [frame for frame in tracks.of(target, job.frames).frames.tolist() if not any(frame in own for own in gone)]
    with (
        MultiTracker("precise", project.seed, history=0) as tracker,
        closing(
            pictures_of(source, range(0), frames, min(frames, default=0), max(frames, default=0), job.forward)
        ) as read,
    ):
        for picture in read if frames else ():
            number, started = picture.number, bool(tracker.results)
            keyframe = project.keyframes.get((target, number))
            results = tracker.update(picture.image, time=picture.time, beside=others_in(project, number, {target}))
            if started and not keyframe:
                tracks.set(number, target, results[target].seen, results[target].confidence)
            elif box := keyframe.box if keyframe else tracks.box(number, target):
                tracker.correct(target, box, exact=True) if started else tracker.add(picture.image, box, id=target)
                tracks.set_outline(number, target, tracker.results[target].outline)
            yield Step(picture, job.forward)
    project.refinements = [one for one in project.refinements if one != job]
