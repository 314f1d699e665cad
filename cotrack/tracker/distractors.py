"""Distractors: whatever was in view at the same time as the target is not the target."""

from collections.abc import Sequence

from cotrack.box import Pose
from cotrack.tracker.candidates import MARGIN, Gauge
from cotrack.tracker.policy import FAIR_MATCH, JUMP
from cotrack.tracker.snapshots import Snapshot
from cotrack.tracker.state import Distractor
from cotrack.views.ensemble import Measurement

ALIKE = 0.65  # the match from which a thing in a snapshot passes for the same; the light may have changed since
NEIGHBOUR = 3.0  # in target's sides


def followed(gauge: Gauge, known: Sequence[Distractor]) -> tuple[Distractor, ...]:
    looks = [(gauge.look(now), then) for now, then in known]
    return tuple(Distractor(seen.pose, then) for seen, then in looks if seen.match > FAIR_MATCH)


def exposed(
    gauge: Gauge, then: Snapshot, known: Sequence[Distractor], seen: Measurement, last: Pose
) -> Distractor | None:
    """The candidate as a distractor, if it was already there."""
    now, places = seen.pose, [seen.pose]
    if last.distance(now) < NEIGHBOUR:  # the camera may be following the target, and its neighbours with it
        places.append(now.at(now.x + then.pose.x - last.x, now.y + then.pose.y - last.y))
    found = (_found(gauge, then, known, place, min(max(seen.match - MARGIN, FAIR_MATCH), ALIKE)) for place in places)
    return next((Distractor(now, pose) for pose in found if pose), None)


def stood_beside(gauge: Gauge, then: Snapshot, known: Sequence[Distractor], pose: Pose) -> bool:
    """Whether the views have slid onto something that was there already, such as what now hides the target."""
    return bool(_found(gauge, then, known, pose, ALIKE))


def _found(gauge: Gauge, then: Snapshot, known: Sequence[Distractor], place: Pose, above: float) -> Pose | None:
    """Where the views find their object near this place in the snapshot's picture, apart from the target."""
    # A look-alike that is being followed is accounted for, and cannot also be this one.
    taken = [pose.scaled(1 / then.skip) for pose in (then.pose, *(one.then for one in known))]
    seen = gauge._replace(exposure=then.picture, avoid=taken).centred_look(place.scaled(1 / then.skip))
    return seen.pose.scaled(then.skip) if seen.match > above and taken[0].distance(seen.pose) > JUMP else None
