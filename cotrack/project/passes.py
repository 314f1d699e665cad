"""Tracking a work's pending stretches: one sweep forward through the source, then one backward."""

from bisect import bisect_left, bisect_right
from collections import defaultdict
from collections.abc import Generator, Iterable, Iterator
from contextlib import ExitStack, closing
from itertools import batched, chain, groupby, zip_longest
from typing import NamedTuple

import numpy as np

from cotrack.box import Box
from cotrack.errors import BrokenSource
from cotrack.multi.tracker import MOST_TARGETS, MultiTracker
from cotrack.project.join import join
from cotrack.project.project import Project, Stretch, common
from cotrack.project.reading import Step, others_in, pictures_of
from cotrack.project.refining import refine
from cotrack.project.repairs import repair
from cotrack.tracks import DOUBTFUL, EVERY_FRAME, NO_BOX, Keyframe, Table, Track, Tracks
from cotrack.video.frames import Source

# An interrupted pass shorter than this is redone from its keyframe, which gives exactly the track of
# an uninterrupted run. A longer one goes on from its last confident row.
LONGEST_REPLAY = 3000
_LONGEST_SKIP = 60  # frames: a longer gap between stretches is crossed by seeking

_Arrivals = dict[tuple[Stretch, bool], Table]  # by stretch and direction: a pass's own row at its far keyframe


class _Pass(NamedTuple):
    stretch: Stretch
    start: int
    end: int  # inclusive, and below `start` for a backward pass
    box: Box | None
    is_partial: bool = False  # it ends at a limit, so its stretch stays pending


def needs_backward_sweep(project: Project) -> bool:
    return any(stretch.goes_backward for stretch in project.pending())


def has_pending_work(project: Project, limit: range = EVERY_FRAME) -> bool:
    """Return whether `run` with this `limit` has anything to do."""
    return bool(
        project.repairs
        or project.refinements
        or project.tracks.untimed
        or any(_passes(project, forward, limit) for forward in (True, False))
    )


def expected_steps(project: Project, source: Source, limit: range = EVERY_FRAME) -> int | None:
    """About how many steps `run` will take."""
    if source.count_hint is None:
        return None
    spans = [span for forward in (True, False) for span in _spans(one[1:3] for one in _passes(project, forward, limit))]
    spans += [(job.frames.start, job.frames.stop - 1) for job in project.refinements]
    return sum(len(range(low, min(high + 1, source.count_hint), project.frames.step)) for low, high in spans)


def run(project: Project, source: Source, limit: range = EVERY_FRAME, interleave: bool = False) -> Generator[Step]:
    """Track what is pending, yielding after each frame. Stopping early leaves `project` whole and resumable.

    Args:
        limit: stretches outside these frames stay pending, and a pass with no keyframe ahead stops at their edge.
        interleave: alternate the steps of the two directions where they cover disjoint frames. The rows are the same.
    """
    _check(project, source)
    combine = _interleave_steps if interleave else _chain_steps
    for _, sides in groupby(list(project.repairs), key=lambda side: side.keyframe):
        yield from combine([repair(project, source, side) for side in sides])
    forward, backward = _passes(project, True, limit), _passes(project, False, limit)
    arrivals: _Arrivals = {}
    errors, keyframes_by_frame = list[BrokenSource](), defaultdict(list)
    for keyframe in project.keyframes.values():
        keyframes_by_frame[keyframe.frame].append(keyframe)
    keyed_frames = sorted(keyframes_by_frame)

    def sweep_batches(direction: bool, batches: Iterable[list[_Pass]]) -> Generator[Step]:
        for passes in batches:
            passes.sort(key=lambda one: one.start)
            starts = [one.start for one in passes]
            for low, high in _spans(one[1:3] for one in passes):
                in_span = slice(bisect_left(starts, low), bisect_right(starts, high))
                keyed = keyed_frames[bisect_left(keyed_frames, low) : bisect_right(keyed_frames, high)]
                pinned = {frame: keyframes_by_frame[frame] for frame in keyed}
                try:
                    yield from _sweep(project, source, passes[in_span], pinned, direction, low, high, arrivals)
                except BrokenSource as error:
                    errors.append(error)

    # Short-lived targets are all tracked back to the first frame, where together they could exceed the limit.
    backward_ids = batched(sorted({one.stretch.id for one in backward}), MOST_TARGETS, strict=False)
    backward_batches = ([one for one in backward if ids[0] <= one.stretch.id <= ids[-1]] for ids in backward_ids)
    # A backward pass reads the forward rows of its frames, so it must wait if the directions overlap.
    overlapping = max((one.start for one in backward), default=0) > min((one.start for one in forward), default=0)
    sweeps = [sweep_batches(True, [forward]), sweep_batches(False, backward_batches)]
    yield from (_chain_steps if overlapping else combine)(sweeps)
    if errors:
        raise errors[0]
    yield from _timed(project, source)
    for job in list(project.refinements):
        yield from refine(project, source, job)
    if not project.pending():
        project.outdated = Tracks()


def _chain_steps(generators: list[Generator[Step]]) -> Generator[Step]:
    for steps in generators:
        yield from steps


def _interleave_steps(generators: list[Generator[Step]]) -> Generator[Step]:
    with ExitStack() as stack:
        for steps in generators:
            stack.enter_context(closing(steps))
        yield from filter(None, chain.from_iterable(zip_longest(*generators)))


def _timed(project: Project, source: Source) -> Iterator[Step]:
    """Read the frames that have rows or keyframes, but that no pass has come through."""
    tracks = project.tracks
    unpinned = [one for one in project.keyframes.values() if one.box and not tracks.has(one.frame, one.id)]
    wanted = tracks.untimed | {keyframe.frame for keyframe in unpinned}
    for low, high in _spans((frame, frame) for frame in wanted):
        with closing(pictures_of(source, range(0), wanted, low, high)) as pictures:
            for picture in pictures:
                tracks.set_time(picture.number, picture.time)
                yield Step(picture, True)
    for keyframe in unpinned:
        project.pin(keyframe)


def _check(project: Project, source: Source) -> None:
    latest = max((frame for _, frame in project.keyframes), default=0)
    latest = max([latest, *project.tracks.untimed])
    if not np.isfinite(project.tracks.times[latest:]).any():
        source.check_frame_index(latest)


def _passes(project: Project, forward: bool, limit: range) -> list[_Pass]:
    passes = []
    for stretch in project.pending():
        first, last = stretch
        low, high = first.frame if first else project.frames.start, last.frame if last else project.frames.stop - 1
        if forward and (first or not stretch.goes_backward):
            whole = _Pass(stretch, low, high, first.box if first else None)
        elif not forward and last and stretch.goes_backward:
            whole = _Pass(stretch, high, low, last.box)
        else:
            continue
        if common(range(low, high + 1), limit) and (clipped := _clip_pass(project, whole, forward, limit)):
            passes.append(_resumed(_rows_of(project, stretch, forward), clipped))
    return passes


def _clip_pass(project: Project, whole: _Pass, forward: bool, limit: range) -> _Pass | None:
    """Return the part of `whole` up to the edge of `limit`, or None if its rows already reach that edge."""
    if all(whole.stretch) or whole.end in limit:  # between two keyframes, the directions are joined over all frames
        return whole
    grid = project.frames
    end = (
        limit[-1] - (limit[-1] - grid.start) % grid.step
        if forward
        else limit.start + (grid.start - limit.start) % grid.step
    )
    is_complete = end not in whole.stretch.inside or project.tracks.has(end, whole.stretch.id)
    return None if is_complete else whole._replace(end=end, is_partial=True)


def _rows_of(project: Project, stretch: Stretch, forward: bool) -> Tracks:
    """Where a pass writes."""
    return project.backward if stretch.first and not forward else project.tracks


def _resumed(rows: Tracks, whole: _Pass) -> _Pass:
    track = rows.of(whole.stretch.id, whole.stretch.inside)
    track = track.rows(~track.lost & (track.confidences > DOUBTFUL) & (track.frames != whole.end))
    done = np.abs(track.frames - whole.start)
    if done.max(initial=0) < LONGEST_REPLAY:
        return whole
    return whole._replace(start=int(track.frames[done.argmax()]), box=Box(*track.boxes[done.argmax()].tolist()))


def _spans(ends: Iterable[tuple[int, int]]) -> list[tuple[int, int]]:
    """The runs of frames that cover these."""
    spans: list[tuple[int, int]] = []
    for low, high in sorted(map(sorted, ends)):
        if spans and low <= spans[-1][1] + _LONGEST_SKIP:
            low, high = spans[-1][0], max(spans.pop()[1], high)
        spans.append((low, high))
    return spans


def _sweep(
    project: Project,
    source: Source,
    passes: list[_Pass],
    pinned: dict[int, list[Keyframe]],
    forward: bool,
    low: int,
    high: int,
    arrivals: _Arrivals,
) -> Iterator[Step]:
    sign = 1 if forward else -1
    waiting = sorted(passes, key=lambda one: -sign * one.start)
    active: dict[int, _Pass] = {}

    def finish(one: _Pass) -> None:
        del active[one.stretch.id]
        stretch = one.stretch
        if one.is_partial:
            return
        if stretch.first and stretch.goes_backward:
            if forward or (stretch, True) not in arrivals:
                return
            _join(project, stretch, arrivals.pop((stretch, True)), arrivals.pop((stretch, False), np.full(5, np.nan)))
        project.finished.add(stretch)

    with (
        MultiTracker(project.preset, project.seed, history=0) as tracker,
        closing(pictures_of(source, project.frames, pinned, low, high, forward)) as pictures,
    ):
        for picture in pictures:
            number = picture.number
            others = others_in(project, number, active)
            results = tracker.update(picture.image, time=picture.time, beside=others)
            project.tracks.set_time(number, picture.time)
            for target, one in list(active.items()):
                result, stretch = results.get(target), one.stretch
                box, confidence = (result.seen, result.confidence) if result else (None, 0.0)
                if number in stretch.inside:
                    _rows_of(project, stretch, forward).set(number, target, box, confidence)
                if sign * number >= sign * one.end:
                    arrivals[stretch, forward] = np.array([*(box or NO_BOX), confidence])
                    finish(one)
            ended, started = results.keys() - active.keys(), set()
            while waiting and sign * waiting[-1].start <= sign * number:
                one = waiting.pop()
                active[target := one.stretch.id] = one
                started |= {target} if one.box else set()
                if not one.box:
                    project.tracks.set(number, target, None, 0.0)
                elif target in ended and forward:
                    tracker.correct(target, one.box, exact=True)
                    ended.remove(target)
                else:  # a backward pass is a second opinion, so it starts afresh
                    if target in ended:
                        tracker.remove(target)
                        ended.remove(target)
                    tracker.add(picture.image, one.box, id=target)
            for target in ended:
                tracker.remove(target)
            for keyframe in pinned.get(number, ()):
                project.pin(keyframe)
                if keyframe.id in started and (outline := tracker.results[keyframe.id].outline):
                    project.tracks.set_outline(number, keyframe.id, outline)
            yield Step(picture, forward)
        for one in list(active.values()):
            finish(one)


def _join(project: Project, stretch: Stretch, forward_arrival: Table, backward_arrival: Table) -> None:
    first, last = stretch
    assert first and first.box and last and last.box
    own, back = project.tracks.of(first.id, stretch.inside), project.backward.of(first.id, stretch.inside)
    forward = np.vstack([(*first.box, 1), np.c_[own.boxes, own.confidences], forward_arrival])
    backward = np.vstack([backward_arrival, np.full((len(own.frames), 5), np.nan), (*last.box, 1)])
    _, rows, back_rows = np.intersect1d(own.frames, back.frames, return_indices=True)
    backward[rows + 1] = np.c_[back.boxes, back.confidences][back_rows]
    joined = join(forward, backward, first.box, last.box)[1:-1]
    project.tracks.put(first.id, Track(own.frames, joined[:, :4], joined[:, 4]).outlined_from(own, back))
    project.backward.clear(first.id, stretch.inside)
