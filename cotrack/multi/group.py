"""Several targets in one picture, deciding together: no two may take the same object."""

from collections.abc import Collection, Iterator, Mapping

from cotrack.box import Box, Pose
from cotrack.multi.appearance import appearances
from cotrack.multi.relations import UNSURE, Relations
from cotrack.multi.shard import SAME_OBJECT, Claim, Report
from cotrack.multi.shards import Shards
from cotrack.pixels import Frame
from cotrack.tracker.policy import LOST_BELOW
from cotrack.tracker.result import Result
from cotrack.views.offsets import Offsets

SEARCHERS = 3  # lost targets that search at one time: each costs as much as four in sight
SPELL = 8  # frames that a turn lasts, in which all of a target's snapshots have theirs


class Group:
    """The engine of a `MultiTracker`. It checks nothing, and keeps no frame."""

    def __init__(self, preset: str, seed: int, cores: int) -> None:
        self.shards, self.relations = Shards(preset, seed, cores), Relations()
        self._reports: dict[int, Report] = {}
        self._strangers: set[int] = set()
        self._frames = 0

    def __contains__(self, target: int) -> bool:
        return target in self._reports

    def __len__(self) -> int:
        return len(self._reports)

    def __iter__(self) -> Iterator[int]:
        return iter(self._reports)

    def result(self, target: int) -> Result:
        result = self._reports[target].result
        unsure = target in self.relations.mixed_up and not result.lost
        return result.with_confidence(max(UNSURE * result.confidence, LOST_BELOW)) if unsure else result

    def age(self, target: int) -> int:
        return self._reports[target].age

    def seat(self, boxes: Mapping[int, Box], frame: Frame, time: float | None) -> None:
        """Start these targets, or put them back on their objects."""
        self._reports |= self.shards.ask("seat", boxes, frame, time)
        self._strangers -= boxes.keys()
        self._describe(boxes, frame)

    def mend(self, mends: Mapping[int, Offsets]) -> None:
        for target, result in self.shards.ask("mend", mends).items():
            report = self._reports[target]
            self._reports[target] = report._replace(result=result.with_confidence(report.result.confidence))

    def remove(self, targets: Collection[int]) -> None:
        self.shards.remove(targets)
        for target in targets:
            del self._reports[target]
            self.relations.remove(target)

    def close(self) -> None:
        self.shards.close()
        self._reports, self._strangers, self.relations = {}, set(), Relations()

    def step(
        self, frame: Frame, time: float | None, beside: Mapping[int, Box], only: Collection[int] | None = None
    ) -> dict[int, Result]:
        """Follow all targets into a frame, or `only` some, `beside` other objects whose boxes in it are known."""
        moving = self._reports if only is None else {target: self._reports[target] for target in only}
        fixed = {target: Pose.of(box) for target, box in beside.items() if target not in moving}
        self._meet({target: box for target, box in beside.items() if target not in self._reports}, frame)
        self._frames += only is None
        companies, waiting = self.relations.companies(moving, fixed), self._waiting(moving)
        orders = {target: (company, target not in waiting) for target, company in companies.items()}
        claims: dict[int, Claim] = self.shards.ask("claim", orders, frame, time)
        claims |= {target: Claim(pose, -1.0) for target, pose in fixed.items()}
        losers = sorted(set(self._losers(claims)) - set(fixed))
        poses = {target: claim.pose for target, claim in claims.items() if target not in losers}
        for target in losers:
            taken = [pose for other, pose in poses.items() if not self.relations.may_share(target, other)]
            poses |= {id_: claim.pose for id_, claim in self.shards.ask("claim_apart", {target: taken}).items()}
        reports: dict[int, Report] = self.shards.ask("commit", dict.fromkeys(moving))
        self._reports |= reports
        self.relations.note(reports, list(_touching({target: report.result.box for target, report in reports.items()})))
        return {target: report.result for target, report in reports.items()}

    def _waiting(self, reports: Mapping[int, Report]) -> set[int]:
        """The lost targets whose turn it is not to search. They still look where they were expected."""
        lost = [target for target, report in reports.items() if report.lost_for > SPELL]
        first = self._frames // SPELL * SEARCHERS
        return {lost[(first + place) % len(lost)] for place in range(SEARCHERS, len(lost))}

    def _meet(self, strangers: Mapping[int, Box], frame: Frame) -> None:
        """Objects that are not followed here are known to the relations while they are in sight."""
        for target in self._strangers - strangers.keys():
            self.relations.remove(target)
        new = {target: box for target, box in strangers.items() if target not in self._strangers}
        self._describe(new, frame)
        self._strangers = set(strangers)
        for target, box in new.items():
            self.relations.share(
                target, box, {id_: one.result.box for id_, one in self._reports.items() if not one.result.lost}
            )

    def _describe(self, boxes: Mapping[int, Box], frame: Frame) -> None:
        for target, appearance in zip(boxes, appearances(frame, list(boxes.values())), strict=True):
            self.relations.describe(target, appearance)

    def _losers(self, claims: dict[int, Claim]) -> Iterator[int]:
        """Of two targets on one object, the one whose own motion led there less well."""
        boxes = {target: claim.pose.box for target, claim in claims.items()}
        for pair in _touching(boxes):
            if boxes[pair[0]].overlap(boxes[pair[1]]) > SAME_OBJECT and not self.relations.may_share(*pair):
                yield max(sorted(pair), key=lambda target: claims[target].surprise)


def _touching(boxes: Mapping[int, Box]) -> Iterator[tuple[int, int]]:
    ordered = sorted((box, target) for target, box in boxes.items())
    for index, ((x, y, w, h), first) in enumerate(ordered):
        for other, second in ordered[index + 1 :]:
            if other.x >= x + w:
                break
            if other.y < y + h and y < other.y + other.h:
                yield first, second
