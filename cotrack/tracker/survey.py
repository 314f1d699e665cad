"""Proposing: the places in one frame that are worth measuring. Dear looks are taken only when cheap ones leave doubt.

After a dip, the views as they were before it review what is followed every few frames. If they find the target
elsewhere, all that was learned since is taken back. That makes it safe to go on learning through a dip, which is most
often only a change of appearance.
"""

from collections.abc import Sequence

from cotrack.box import Pose
from cotrack.company import Company
from cotrack.tracker import distractors
from cotrack.tracker.camera import Stir
from cotrack.tracker.candidates import MARGIN, ZOOM, Gauge
from cotrack.tracker.moment import Moment
from cotrack.tracker.policy import FAIR_MATCH, FIRM_MATCH, JUMP, MOMENT, POOR_MATCH
from cotrack.tracker.presets import Settings
from cotrack.tracker.snapshots import Snapshot
from cotrack.tracker.state import State
from cotrack.views.ensemble import Measurement
from cotrack.views.view import Features

REVIEW_EVERY = 4  # frames; half as many while the target is lost, and twice as many for the first frame's views
SAME_FIT = 0.6  # the overlap below which another box is worth a look of its own
FARTHER = 0.03  # scan score lost for each target's side from where the target was
TILES_A_LOOK = 4  # windows scanned for each place that all views then look at
_ZOOM_POWERS = 0, 0, -1, 1, 0, -2, 2, 0, -3, 3


class Survey:
    """One frame's `proposals` for one target, the first of which is the one nearby. It changes no state.

    Attributes:
        clock, motion, lookout: as they are after this frame, if the target is not seen.
        carried: where the camera's move has taken the last pose, if that was asked.
        stir: what has moved around a small target, likewise.
        notes: features of the proposal nearby that come from other looks.
    """

    def __init__(self, settings: Settings, state: State, moment: Moment, company: Company | None) -> None:
        self._settings, self._state, self.moment = settings, state, moment
        self.clock, self.lookout = state.clock.at(moment.time), state.lookout
        self.motion = state.motion.after(self.clock.steps)
        self._exposure = state.last.exposure_of(moment, company)
        self.proposals: list[tuple[Measurement, Snapshot | None]] = []
        self.carried: Pose | None = None
        self.stir: Stir | None = None
        self.notes: Features = {}

    def propose(self, searching: bool = True) -> None:
        """Unless it is `searching`, only the place nearby."""
        settings, motion, gap = self._settings, self.motion, self._state.standing.gap
        if known := self.lookout.distractors:
            known = distractors.followed(self.gauge()._replace(avoid=()), known)
            self.lookout = self.lookout._replace(distractors=known)
        gauge, here = self.gauge().relit_look(motion.expected)
        if not searching:
            self.proposals.append((here, None))
            return
        if here.match < FIRM_MATCH and settings.tiles:
            here = self._elsewhere(gauge, here)
        if here.match < settings.turn_below and gap < MOMENT:
            here = gauge.turned(here, motion.spin)
        self.proposals.append((here, None))
        if snapshot := self._reviewer():
            self._review(snapshot, here)
        if settings.tiles and (gap or here.match < FIRM_MATCH):
            if gap <= MOMENT and (surroundings := self._state.last.surroundings):
                self.stir = Stir(surroundings, self.moment.frame)
                if looks := [gauge.look(place) for place in self.stir.places(motion.pose)]:
                    self._add(max(looks, key=lambda seen: seen.match), None)
            if not (snapshot and gap):
                self._search(gauge, None, motion.pose, here)

    def propose_apart(self, taken: Sequence[Pose], same_object: float) -> None:
        """Start again, only nearby, and not on an object that another target holds."""
        seen = self.gauge()._replace(avoid=taken).look(self.motion.expected)
        shared = any(seen.pose.box.overlap(one.box) > same_object for one in taken)
        self.proposals = [(seen, None)]
        self.notes = {"refused": True} if shared or self.distance(seen.pose) >= JUMP else {}

    def gauge(self, snapshot: Snapshot | None = None) -> Gauge:
        avoid = [one.now for one in self.lookout.distractors]
        return Gauge((snapshot or self._state).views, self._exposure, self._settings.recentre, avoid)

    def distance(self, pose: Pose) -> float:
        """From the nearest place where the target could be expected."""
        own = self.motion.distance(pose)
        if self._state.standing.lost_for:
            own = min(own, Pose.of(self._state.last.box).distance(pose))
        return min(own, self.carried.distance(pose)) if self.carried else own

    def _elsewhere(self, gauge: Gauge, here: Measurement) -> Measurement:
        """The target may have sped on or stopped, and the camera may have moved."""
        motion, gap, (thumbnail, then) = self.motion, self._state.standing.gap, self._state.last.view
        guesses, tried = [motion.ahead, motion.pose] if gap <= MOMENT else [], [motion.expected]
        if (gap < MOMENT or gap % REVIEW_EVERY == 1) and (move := self.moment.camera_since(thumbnail)):
            self.carried = move.carried(then)
            guesses.append(self.carried)
        for guess in guesses:
            if all(one.box.overlap(guess.box) < SAME_FIT for one in tried):
                other = gauge.centred_look(guess)
                here, tried = other if other.match > here.match + MARGIN else here, [*tried, guess]
        return here

    def _reviewer(self) -> Snapshot | None:
        standing, snapshots = self._state.standing, self._state.snapshots
        if not standing.doubted_for or standing.chance > self._settings.policy.sure:
            return None
        if standing.doubted_for % (2 * REVIEW_EVERY) == 2 * REVIEW_EVERY - 1:
            return snapshots.first
        return None if standing.doubted_for % (REVIEW_EVERY // (2 if standing.lost_for else 1)) else snapshots.earlier

    def _review(self, snapshot: Snapshot, followed: Measurement) -> None:
        """What a snapshot's views make of what is followed; and if it is not theirs, where else they find it."""
        motion, snapshots, gauge = self.motion, self._state.snapshots, self.gauge(snapshot)
        standing, (x, y) = self._state.standing, self._state.last.box.centre
        # What is still followed while the target is lost may be its cover, and lead away.
        place = (x, y) if standing.lost_for > standing.gap else motion.expected[:2]
        around = snapshot.pose.at(*place).zoomed(snapshots.side / snapshot.pose.side)
        gauge, here = gauge.relit_look(around)
        held = followed.pose.distance(here.pose) < JUMP
        if snapshot is snapshots.earlier:
            self.notes["review"] = here.match if held else POOR_MATCH
        # No rival can beat what is likely enough, so none is looked for.
        unlikely = standing.chance + self._settings.policy.switch < 1
        contested = unlikely or followed.match < FIRM_MATCH
        if standing.lost_for or (contested and (not held or here.pose.box.overlap(followed.pose.box) < SAME_FIT)):
            self.proposals.append((here, snapshot))
        if standing.lost_for or (contested and (not held or here.match < FAIR_MATCH)):
            self._search(gauge, snapshot, around.at(x, y), here)
        disowned = self.notes.get("review", 1) <= POOR_MATCH and unlikely and not standing.lost_for
        if disowned and self._settings.distractors:
            known = self.lookout.distractors
            self.notes["bystander"] = distractors.stood_beside(self.gauge(), snapshot, known, motion.pose)

    def _search(self, gauge: Gauge, snapshot: Snapshot | None, last: Pose, here: Measurement) -> None:
        """Each frame tries one size, on the best places of a scan and on the best nearby."""
        _, _, motion, standing, snapshots, *_ = self._state
        zoom = ZOOM ** _ZOOM_POWERS[standing.lost_for // 2 % len(_ZOOM_POWERS)]
        name = "first_sweep" if snapshots.only_first(snapshot) else "sweep"
        layout, count = gauge.views.patch.layout, self._settings.tiles // TILES_A_LOOK
        windows, sweep = getattr(self.lookout, name).windows(self._settings.tiles, last, layout, motion.bounds.size)
        self.lookout = self.lookout._replace(**{name: sweep})
        scans = [gauge.views.scan(gauge.exposure, window, [*gauge.avoid, here.pose]) for window in windows]
        scans.sort(key=lambda scan: FARTHER * min(last.distance(scan[1]), 10) - scan[0])
        places = [place for _, place in scans[:count]] + [here.pose] * (zoom != 1)
        looks = sorted((gauge.centred_look(place.zoomed(zoom)) for place in places), key=lambda seen: -seen.match)
        if looks and FAIR_MATCH < looks[0].match < self._settings.turn_below:
            looks[0] = gauge.turned(looks[0], 0.0)
        for seen in looks[:count]:
            self._add(seen, snapshot)

    def _add(self, seen: Measurement, snapshot: Snapshot | None) -> None:
        """Unless the same views have already found the same."""
        same = (one for one, own in self.proposals if own is snapshot and one.match > seen.match - MARGIN)
        if not any(one.pose.box.overlap(seen.pose.box) > SAME_FIT for one in same):
            self.proposals.append((seen, snapshot))
