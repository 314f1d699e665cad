"""From a survey's proposals to a decision: the slow views' opinions, the policy's rows, and the last checks."""

import math

from cotrack.tracker import distractors
from cotrack.tracker.candidates import MARGIN, Candidate, Gauge
from cotrack.tracker.policy import GOOD_MATCH, JUMP, Decision, decide
from cotrack.tracker.presets import Settings
from cotrack.tracker.snapshots import Snapshot
from cotrack.tracker.state import State
from cotrack.tracker.survey import Survey
from cotrack.views.ensemble import Measurement
from cotrack.views.view import features_of

REFIT_AFTER = 10  # frames lost
JUST_COME = 0.5  # the stir from which a thing cannot have stood there before
FAR = 10.0  # in target's sides: from here on, one distance is as unlikely as another


class Vetting:
    """The `candidates`, the `decision` among them, and the `lookout` after it. It changes no state."""

    def __init__(self, settings: Settings, state: State, survey: Survey) -> None:
        self._settings, self._state, self.survey, self.lookout = settings, state, survey, survey.lookout
        self.candidates = [self._guided(*one, nearby=not index) for index, one in enumerate(survey.proposals)]
        self.decision, checked = self._decided(), set()
        # The dearest looks go to whichever candidate leads, until one has had them and still does.
        while (index := self.decision.taken) is not None and index not in checked:
            checked.add(index)
            if (candidate := self._checked(self.candidates[index], not index)) is not self.candidates[index]:
                self.candidates[index] = candidate
                self.decision = self._decided()

    def _decided(self) -> Decision:
        return decide(self._settings.policy, self._state.standing, [one.row for one in self.candidates])

    def _guided(self, seen: Measurement, snapshot: Snapshot | None, nearby: bool) -> Candidate:
        """A search often lands on a part of the target, or tries the wrong size. A slow view may see the whole."""
        candidate = self._candidate(seen, snapshot, nearby)
        for opinion in candidate.opinions.values() if self._state.standing.gap or not nearby else ():
            if opinion.better:
                other = self._gauge(seen, snapshot).look(opinion.better)
                if other.match > seen.match - MARGIN:
                    return self._candidate(other, snapshot, nearby)
        return candidate

    def _gauge(self, seen: Measurement, snapshot: Snapshot | None) -> Gauge:
        return self.survey.gauge(snapshot)._replace(exposure=seen.exposure, avoid=seen.avoided)

    def _candidate(self, seen: Measurement, snapshot: Snapshot | None, nearby: bool) -> Candidate:
        state, survey, pose = self._state, self.survey, seen.pose
        last, bounds, lost_for = survey.motion.pose, survey.motion.bounds, state.standing.lost_for
        visible, first, side = bounds.visible(pose), bounds.first, pose.side
        hopeless = seen.match < self._settings.least_match[not nearby]
        refused = hopeless or visible < bounds.least_visible or seen.features["blank"]
        doubtful = bool(seen.match < GOOD_MATCH or lost_for or not nearby)
        opinions = {} if refused else (snapshot or state).views.examine(seen.exposure, pose, doubtful)
        gains, found = seen.exposure.gains, state.standing.gap or not nearby
        row = {
            **seen.features,
            **(features_of(opinions) if opinions else state.last.opinion),
            "match": seen.match,
            "refused": refused,
            "recalled": snapshot is not None,
            "by the first": state.snapshots.only_first(snapshot),
            "distance": math.log1p(min(survey.distance(pose), FAR)),
            "growth": math.log(side / last.side),
            "visible": visible,
            "resized": abs(math.log(side / first.side)),
            "reshaped": abs(math.log(pose.w * first.h / (pose.h * first.w))),
            "relit": 0.0 if gains is state.last.gains else abs(math.log(gains[1] / state.last.gains[1])),
            "twin": state.snapshots.latest.twin if found and not refused and self._settings.distractors else 0.0,
            "stirred": survey.stir.at(pose) if survey.stir else 0.0,
        }
        return Candidate(seen, snapshot, row | survey.notes if nearby and survey.notes else row, opinions)

    def _checked(self, candidate: Candidate, nearby: bool) -> Candidate:
        settings, state, last = self._settings, self._state, self.survey.motion.pose
        seen, snapshot, (_, _, lost_for, gap, *_) = candidate.seen, candidate.snapshot, state.standing
        foreseen = nearby and not gap and self.survey.distance(seen.pose) < JUMP
        jumped = last.distance(seen.pose) > JUMP and not foreseen and candidate.row["stirred"] < JUST_COME
        stale = (lost_for if snapshot else gap) >= REFIT_AFTER
        if not settings.tiles or not (jumped or stale):
            return candidate
        gauge = self._gauge(seen, snapshot)
        if stale and (refitted := gauge.refitted(seen)) is not seen:
            seen, candidate = refitted, self._candidate(refitted, snapshot, nearby)
        if settings.distractors and jumped:
            by_first, known = candidate.row["by the first"] and not lost_for, self.lookout.distractors
            then = state.snapshots.first if by_first else state.snapshots.latest
            if found := distractors.exposed(gauge, then, known, seen, last):
                self.lookout = self.lookout._replace(distractors=(*known, found)[-settings.distractors :])
                return candidate._replace(row=candidate.row | {"refused": True})
        return candidate
