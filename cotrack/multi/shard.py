"""The targets that one process holds for a group."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

from cotrack.box import Box, Pose
from cotrack.company import Company
from cotrack.pixels import Frame
from cotrack.tracker.moment import Moment
from cotrack.tracker.presets import Settings
from cotrack.tracker.result import Result
from cotrack.tracker.survey import Survey
from cotrack.tracker.target import Target
from cotrack.tracker.vetting import Vetting
from cotrack.views.offsets import Offsets

SAME_OBJECT = 0.5  # the overlap from which two boxes are taken to be on one object


class Claim(NamedTuple):
    pose: Pose
    surprise: float  # how far it is from where the target's own motion led


class Report(NamedTuple):
    result: Result
    expected: Pose | None  # the ellipse that it should fill in the next frame, unless it is lost
    misfit: float  # the share of background in that, while it touches a look-alike
    age: int  # frames in which it has been seen since it was seated
    lost_for: int


class Shard:
    """Each frame takes `claim`, then `claim_apart` for any target that must give way, then `commit`.

    Each method takes a mapping by id, and answers by id.
    """

    def __init__(self, settings: Settings, seed: int) -> None:
        self._settings, self._seed = settings, seed
        self.targets: dict[int, Target] = {}
        self._pending: dict[int, Vetting] = {}

    def adopt(self, targets: Mapping[int, Target]) -> dict[int, None]:
        self.targets |= targets
        return {}

    def release(self, wanted: Mapping[int, bool]) -> dict[int, Target]:
        """Let go of all these, and hand back those that are wanted."""
        return {id_: target for id_, keep in wanted.items() if (target := self.targets.pop(id_)) and keep}

    def seat(self, boxes: Mapping[int, Box], frame: Frame, time: float | None) -> dict[int, Report]:
        """Start these targets, or put them back on their objects."""
        moment = Moment(frame, time)
        for id_, box in boxes.items():
            if id_ in self.targets:
                self.targets[id_].reseat(moment, box)
            else:
                self.targets[id_] = Target(self._settings, moment, box, self._seed)
        return {id_: self._report(id_, self.targets[id_].result()) for id_ in boxes}

    def mend(self, mends: Mapping[int, Offsets]) -> dict[int, Result]:
        for id_, offsets in mends.items():
            self.targets[id_].mend(offsets)
        return {id_: self.targets[id_].result() for id_ in mends}

    def claim(
        self, orders: Mapping[int, tuple[Company | None, bool]], frame: Frame, time: float | None
    ) -> dict[int, Claim]:
        moment = Moment(frame, time)
        surveys = {id_: self.targets[id_].survey(moment, *order) for id_, order in orders.items()}
        # The network takes all targets back to back, while its weights are in the cache.
        return {id_: claim for id_, survey in surveys.items() if (claim := self._claim(id_, survey))}

    def claim_apart(self, taken: Mapping[int, Sequence[Pose]]) -> dict[int, Claim]:
        for id_, poses in taken.items():
            self._pending[id_].survey.propose_apart(poses, SAME_OBJECT)
        return {id_: claim for id_ in taken if (claim := self._claim(id_, self._pending[id_].survey))}

    def commit(self, ids: Mapping[int, object]) -> dict[int, Report]:
        return {id_: self._report(id_, self.targets[id_].commit(self._pending.pop(id_))) for id_ in ids}

    def _claim(self, id_: int, survey: Survey) -> Claim | None:
        self._pending[id_] = vetting = self.targets[id_].vet(survey)
        if vetting.decision.taken is None or vetting.decision.standing.lost_for:
            return None
        pose = vetting.candidates[vetting.decision.taken].seen.pose
        return Claim(pose, survey.motion.ahead.distance(pose))

    def _report(self, id_: int, result: Result) -> Report:
        state = self.targets[id_].state
        own, step = state.last.silhouette or Pose.of(state.last.box), state.motion.velocity
        return Report(
            result,
            None if result.lost else own.at(own.x + step.real, own.y + step.imag),
            state.last.misfit,
            state.standing.seen_for,
            state.standing.lost_for,
        )
