"""Separates an edit from the tracking progress of the targets that it did not change, for undo."""

import numpy as np

from cotrack.project.project import Project


def find_changed_targets(before: Project, after: Project) -> set[int]:
    """Return the ids whose keyframes, rows or pending work differ. `after` is an edited copy of `before`."""
    ids = {*before.ids, *after.ids}
    if (before.preset, before.seed) != (after.preset, after.seed):
        return ids
    return {
        *(target for target in ids if before.tracks.versions.get(target) is not after.tracks.versions.get(target)),
        *(target for target in ids if before.checked.get(target) != after.checked.get(target)),
        *(keyframe.id for keyframe in {*before.keyframes.values()} ^ {*after.keyframes.values()}),
        *(stretch.id for stretch in before.finished ^ after.finished),
        *(repair.keyframe.id for repair in {*before.repairs} ^ {*after.repairs}),
        *(job.id for job in {*before.refinements} ^ {*after.refinements}),
    }


def copy_progress(source: Project, destination: Project, ids: set[int]) -> None:
    """Copy the rows and the pending work of the targets `ids`, which have the same keyframes in both projects."""
    if len(timed_frames := np.flatnonzero(np.isfinite(source.tracks.times))):
        destination.tracks.set_times(timed_frames, source.tracks.times[timed_frames])
        destination.tracks.untimed.difference_update(timed_frames.tolist())
    for source_rows, destination_rows in (
        (source.tracks, destination.tracks),
        (source.backward, destination.backward),
        (source.outdated, destination.outdated),
    ):
        for target in ids:
            if source_rows.versions.get(target) is not destination_rows.versions.get(target):
                destination_rows.clear(target)
                destination_rows.put(target, source_rows.of(target))
    destination.finished = {stretch for stretch in destination.finished if stretch.id not in ids}
    destination.finished |= {stretch for stretch in source.finished if stretch.id in ids}
    destination.repairs = [repair for repair in destination.repairs if repair.keyframe.id not in ids]
    destination.repairs += [repair for repair in source.repairs if repair.keyframe.id in ids]
    destination.refinements = [job for job in destination.refinements if job.id not in ids]
    destination.refinements += [job for job in source.refinements if job.id in ids]
