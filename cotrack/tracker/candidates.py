"""Measuring: from a place worth a look to the best that the views find there."""

import math
from collections.abc import Iterable, Sequence
from typing import NamedTuple

from cotrack.box import Pose
from cotrack.exposure import Exposure
from cotrack.tracker.policy import GOOD_MATCH, JUMP, POOR_MATCH
from cotrack.tracker.snapshots import Snapshot
from cotrack.views.ensemble import Ensemble, Measurement
from cotrack.views.view import Features, Opinion

TURN = 0.32  # radians
MARGIN = 0.05  # of match, that a second look must gain: a target that bends often looks a little better turned
SPIN_BONUS = 0.7  # the share taken off that margin for a turn the way it is spinning, and added for one against
FULL_SPIN = 0.11  # radians a frame
ZOOM = 1.25  # a lost target may come back at another size


class Candidate(NamedTuple):
    seen: Measurement
    snapshot: Snapshot | None  # whose views measured it, if not the present ones
    row: Features  # for the policy
    opinions: dict[str, Opinion]  # of the slow views


class Gauge(NamedTuple):
    """Measures places in one frame with one set of views. It changes nothing."""

    views: Ensemble
    exposure: Exposure
    recentre: float  # in target's sides: a place this far out in its window gets a second look
    avoid: Sequence[Pose] = ()

    def look(self, around: Pose) -> Measurement:
        """The best place in the window around a pose."""
        return self.views.measure(self.exposure, around, self.avoid)

    def centred(self, seen: Measurement) -> Measurement:
        """The window's taper dims a target far from its centre."""
        if seen.window.distance(seen.pose) > self.recentre and seen.match > POOR_MATCH:
            return self.best(seen, [(seen.pose, 0.0)])
        return seen

    def centred_look(self, around: Pose) -> Measurement:
        return self.centred(self.look(around))

    def relit_look(self, around: Pose) -> tuple[Gauge, Measurement]:
        """With this gauge, or with one for another light if that matches clearly better."""
        seen = self.look(around)
        exposure, seen = self.views.relit(seen) if seen.match < GOOD_MATCH else None, self.centred(seen)
        if exposure and seen.match < GOOD_MATCH:
            gauge = self._replace(exposure=exposure)
            if (other := gauge.centred_look(around)).match > seen.match + MARGIN:
                return gauge, other
        return self, seen

    def turned(self, seen: Measurement, spin: float) -> Measurement:
        """A spinning target matches its filter worse than the background does, and the box would stay there."""
        bonus = SPIN_BONUS * math.tanh(spin / FULL_SPIN)
        return self.best(seen, [(seen.window.turned(sign * TURN), MARGIN * (1 - sign * bonus)) for sign in (-1, 1)])

    def refitted(self, seen: Measurement) -> Measurement:
        """After a while unseen, the target may have turned, or grown so that a part passes for the whole."""
        poses = [seen.pose.zoomed(ZOOM**power) for power in (1, 2, 3)] + [seen.pose.turned(s * TURN) for s in (-1, 1)]
        best = self.best(seen, [(pose, 0.0) for pose in poses])
        return best if best.pose.distance(seen.pose) < JUMP else seen

    def best(self, seen: Measurement, trials: Iterable[tuple[Pose, float]]) -> Measurement:
        """`seen`, or the look around one of these poses if it is better by that one's margin."""
        others = [(self.look(pose), margin) for pose, margin in trials]
        return max([(seen, 0.0), *others], key=lambda trial: trial[0].match - trial[1])[0]
