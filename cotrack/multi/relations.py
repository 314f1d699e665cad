"""How a group's targets stand to each other: who looks alike, who may share an object, and who may have swapped."""

from collections.abc import Iterable, Mapping, Sequence

import numpy as np

from cotrack.box import Box, Pose
from cotrack.company import Company
from cotrack.compiled.lanes import Floats
from cotrack.multi.appearance import SIZE, likenesses
from cotrack.multi.shard import Report

ALIKE = 0.65  # the likeness of appearances from which the views could take one target for the other
SAME_SIZE = 2.0  # and the ratio of sides up to which they could
DRAWN_OVER = 0.4  # the share of the smaller box inside the other from which two are meant to share an object
MERGED = 0.45  # the overlap from which the picture no longer tells two look-alikes apart
MISFIT = 0.2  # the share of background from which an ellipse has lost its hold among them
UNSURE = 0.7  # what is left of a confidence after either


class Relations:
    def __init__(self) -> None:
        self._ids: dict[int, int] = {}  # and their rows
        self._appearances = np.zeros((0, SIZE), np.float32)
        self._alike = np.zeros((0, 0), bool)
        self._sharing: dict[int, set[int]] = {}
        self.mixed_up: set[int] = set()  # until the user says which is which

    def describe(self, target: int, appearance: Floats) -> None:
        if target not in self._ids:
            self._ids[target], self._sharing[target] = len(self._ids), set()
            self._appearances, self._alike = np.pad(self._appearances, ((0, 1), (0, 0))), np.pad(self._alike, (0, 1))
        row = self._ids[target]
        self._appearances[row] = appearance
        alike = likenesses(appearance[None], self._appearances)[0] > ALIKE
        alike[[row, *self._rows(self._sharing[target])]] = False
        self._alike[row] = self._alike[:, row] = alike

    def share(self, target: int, box: Box, others: Mapping[int, Box]) -> None:
        """With those of `others` that its first box is drawn over, as a face's is over a person's."""
        for other, known in others.items():
            if other != target and other in self._ids and box.inside(known) > DRAWN_OVER:
                self._sharing[target].add(other)
                self._sharing[other].add(target)
                self._alike[self._ids[target], self._ids[other]] = self._alike[self._ids[other], self._ids[target]] = (
                    False
                )

    def may_share(self, first: int, second: int) -> bool:
        return second in self._sharing[first]

    def remove(self, target: int) -> None:
        kept = np.arange(len(self._ids)) != self._ids.pop(target)
        self._ids = {id_: row for row, id_ in enumerate(self._ids)}
        self._appearances, self._alike = self._appearances[kept], self._alike[kept][:, kept]
        for other in self._sharing.pop(target):
            self._sharing[other].remove(target)
        self.mixed_up.discard(target)

    def companies(self, reports: Mapping[int, Report], others: Mapping[int, Pose]) -> dict[int, Company | None]:
        """For each reported target, its look-alikes in sight, among those and `others`."""
        poses = {**others, **{id_: report.expected for id_, report in reports.items() if report.expected}}
        if not (poses and self._alike.any()):
            return dict.fromkeys(reports)
        table, sides = np.array(list(poses.values()), float), [Pose.of(one.result.box).side for one in reports.values()]
        ratios = np.sqrt(table[:, 2] * table[:, 3]) / np.array(sides)[:, None]
        rivals = (
            self._alike[np.ix_(self._rows(reports), self._rows(poses))]
            & (ratios < SAME_SIZE)
            & (ratios > 1 / SAME_SIZE)
        )
        return {
            id_: Company(table[own], report.expected) if some else None
            for (id_, report), own, some in zip(reports.items(), rivals, rivals.any(1).tolist(), strict=True)
        }

    def note(self, reports: Mapping[int, Report], touching: Sequence[tuple[int, int]]) -> None:
        """Which of the pairs whose boxes overlap can no longer be sure who is who."""
        for pair in touching:
            first, second = reports[pair[0]], reports[pair[1]]
            if self._alike[self._ids[pair[0]], self._ids[pair[1]]] and not (first.result.lost and second.result.lost):
                merged = first.result.box.overlap(second.result.box) > MERGED
                if merged or max(first.misfit, second.misfit) > MISFIT:
                    self.mixed_up.update(pair)

    def _rows(self, ids: Iterable[int]) -> list[int]:
        return [self._ids[id_] for id_ in ids]
