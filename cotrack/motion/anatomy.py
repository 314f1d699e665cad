"""Finding a body's fifteen joints in any skeleton, from its shape. Names are only hints."""

import math
import re
from itertools import combinations
from typing import NamedTuple

import numpy as np

from cotrack.motion.skeleton import Capture
from cotrack.tracks import Table

_SAMPLED_FRAMES = 16
_MOST_UNEVEN = 0.3  # the log ratio of two branches' lengths, beyond which they are no pair
_MOST_PAIRS = 6
_LONGEST_CHAIN = 24  # joints: more make a tail or a rope
_WORST_FIT = 25.0  # beyond this misfit, a chain is no limb
_HINT = 6.0  # the misfit that a telling name makes up for
_LEG_OVER_ARM = 1.55


class _Kind(NamedTuple):
    """What is usual for a limb. Lengths are shares of its two long bones."""

    before: float  # from where it branches to its first joint
    middle: re.Pattern[str]
    end: re.Pattern[str]


_ARM = _Kind(0.4, re.compile("elbow|fore.?arm|lo(w|wer)?.?arm|radius"), re.compile("wrist|hand"))
_LEG = _Kind(0.13, re.compile("knee|shin|calf|lo(w|wer)?.?leg|tibia|(left|right).?leg"), re.compile("ankle|foot"))
_BEYOND = 0.25  # a hand or a foot


class _Limb(NamedTuple):
    misfit: float
    length: float
    joints: tuple[int, int, int]
    tip: int


class Anatomy:
    def __init__(self, capture: Capture) -> None:
        self._capture, count = capture, len(capture.parents)
        self._poses = capture.positions[:: -(-len(capture.positions) // _SAMPLED_FRAMES)]
        parents = [joint if parent < 0 else parent for joint, parent in enumerate(capture.parents)]
        self._bones = np.median(np.linalg.norm(self._poses - self._poses[:, parents], axis=2), 0).tolist()
        self._children: list[list[int]] = [[] for _ in range(count)]
        self._reach, self._bulk = (
            list(self._bones),
            list(self._bones),
        )  # from the parent: to the furthest tip, and in all
        for joint in reversed(range(count)):
            if (parent := capture.parents[joint]) >= 0:
                self._children[parent].append(joint)
                self._reach[parent] = max(self._reach[parent], self._bones[parent] + self._reach[joint])
                self._bulk[parent] += self._bulk[joint]

    def points(self) -> Table | None:
        """By frame: pelvis, neck, head, and the left and then the right arm and leg. None if it is no body."""
        pairs = self._pairs()
        limbs = {(pair, kind): [self._limb(one, kind) for one in pair] for pair in pairs for kind in (_ARM, _LEG)}
        fits = {key: (own[0], own[1]) for key, own in limbs.items() if own[0] and own[1]}
        longest = max((one.length for own in fits.values() for one in own), default=0.0)

        def misfit(choice: tuple[tuple[int, int], tuple[int, int]]) -> float:
            arms, legs = fits[choice[0], _ARM], fits[choice[1], _LEG]
            build = math.log(legs[0].length / arms[0].length / _LEG_OVER_ARM) / 0.15
            return sum(one.misfit for one in (*arms, *legs)) + build**2 + 40 * (1 - legs[0].length / longest)

        choices = [
            (arms, legs)
            for arms in pairs
            for legs in pairs
            if (arms, _ARM) in fits and (legs, _LEG) in fits and not self._nested(arms, legs)
        ]
        if not choices:
            return None
        upper, lower = min(choices, key=misfit)
        arms, legs = self._left_first(fits[upper, _ARM], fits[lower, _LEG])
        positions, pelvis = self._capture.positions, self._capture.parents[lower[0]]
        shoulders = positions[:, [arm.joints[0] for arm in arms]].mean(1)
        neck, head = self._neck_and_head(upper, lower, shoulders, positions[:, pelvis])
        sides = [joint for arm, leg in zip(arms, legs, strict=True) for joint in (*arm.joints, *leg.joints)]
        return np.concatenate([np.stack([positions[:, pelvis], neck, head], 1), positions[:, sides]], 1)

    def _pairs(self) -> list[tuple[int, int]]:
        """The longest branches that leave one joint and mirror each other."""

        def mirrored(first: int, second: int) -> bool:
            return min(self._reach[first], self._reach[second]) > 0 and all(
                abs(math.log(sizes[first] / sizes[second])) < _MOST_UNEVEN for sizes in (self._reach, self._bulk)
            )

        longest = (sorted(own, key=lambda child: -self._reach[child])[:8] for own in self._children)
        pairs = [pair for own in longest for pair in combinations(sorted(own), 2) if mirrored(*pair)]
        return sorted(pairs, key=lambda pair: -self._reach[pair[0]])[:_MOST_PAIRS]

    def _nested(self, first: tuple[int, int], second: tuple[int, int]) -> bool:
        return any(self._capture.hangs_from(max(one, other), min(one, other)) for one in first for other in second)

    def _chain(self, joint: int) -> list[int]:
        chain = [joint]
        while children := self._children[chain[-1]]:
            chain.append(max(children, key=self._reach.__getitem__))
        return chain

    def _names(self, chain: list[int]) -> list[str]:
        """Of the joints along a chain. In Acclaim's files, a joint has the name of the bone that starts at it."""
        names = ["" if name.endswith(" end") else name for name in map(self._capture.names.__getitem__, chain)]
        return [*names[1:], ""] if self._capture.names_bones else names

    def _limb(self, branch: int, kind: _Kind) -> _Limb | None:
        """The three joints along a branch that are most like the ends of a limb's two rigid bones."""
        chain = self._chain(branch)
        if not 3 <= len(chain) <= _LONGEST_CHAIN:
            return None
        along, poses = np.cumsum([self._bones[joint] for joint in chain]), self._poses[:, chain]
        spans = np.linalg.norm(poses[:, :, None] - poses[:, None], axis=3) + 1e-12
        straight = spans.mean(0)
        slack = (np.abs(along - along[:, None]) - straight + 2 * spans.std(0)) / straight
        first, middle, last = np.array(list(combinations(range(len(chain)), 3))).T
        upper, lower = straight[first, middle], straight[middle, last]
        misfit = (np.log(upper / lower) / 0.25) ** 2 + 30 * (slack[first, middle] + slack[middle, last])
        misfit += ((along[first] / (upper + lower) - kind.before) / 0.25) ** 2
        misfit += (((along[-1] - along[last]) / (upper + lower) - _BEYOND) / 0.2) ** 2
        for pattern, places in ((kind.middle, middle), (kind.end, last)):
            misfit -= _HINT * np.array([bool(pattern.search(name.lower())) for name in self._names(chain)])[places]
        best = int(misfit.argmin())
        joints = chain[first[best]], chain[middle[best]], chain[last[best]]
        return _Limb(misfit[best], upper[best] + lower[best], joints, chain[-1]) if misfit[best] < _WORST_FIT else None

    def _left_first(self, arms: tuple[_Limb, _Limb], legs: tuple[_Limb, _Limb]) -> list[tuple[_Limb, _Limb]]:
        """By name if the names say; or else the knees and toes point forward."""
        hips, knees, ankles = (self._poses[:, [leg.joints[at] for leg in legs]] for at in range(3))
        shoulders = self._poses[:, [arm.joints[0] for arm in arms]]
        forward = (2 * knees - hips - 2 * ankles + self._poses[:, [leg.tip for leg in legs]]).mean(1)
        across = hips[:, 0] - hips[:, 1] + 0.1 * (knees[:, 0] - knees[:, 1])
        leftward = (np.cross(shoulders.mean(1) - hips.mean(1), forward) * across).sum()
        agree = ((shoulders[:, 0] - shoulders[:, 1]) * across).sum() > 0
        named = self._side(legs) or self._side(arms) * (1 if agree else -1)
        legs = legs if (named or leftward) >= 0 else legs[::-1]
        in_order = self._side(arms) or (1 if agree == ((named or leftward) >= 0) else -1)
        return [arms if in_order > 0 else arms[::-1], legs]

    def _side(self, pair: tuple[_Limb, _Limb]) -> int:
        """1 if the names say that the first is the left, -1 if the right, and 0 if they do not say."""
        first, second = (self._capture.names[limb.joints[1]].lower() for limb in pair)
        if first.replace("left", "right") == second != first or second.replace("left", "right") == first != second:
            return 1 if "left" in first else -1
        differences = [one + other for one, other in zip(first, second, strict=False) if one != other]
        return {"lr": 1, "rl": -1}.get("".join(differences), 0)

    def _neck_and_head(
        self, arms: tuple[int, int], legs: tuple[int, int], shoulders: Table, pelvis: Table
    ) -> tuple[Table, Table]:
        """What is missing is put where it would be."""
        positions, chest = self._capture.positions, self._capture.parents[arms[0]]
        others = [
            child
            for child in self._children[chest]
            if child not in (*arms, *legs) and not self._capture.hangs_from(legs[0], child)
        ]
        chains = [[chest, *self._chain(child)] for child in others]
        chain = max(chains, key=lambda own: (self._named(own, "head") is not None, self._bulk[own[1]]), default=[chest])
        neck, head = self._named(chain, "neck"), self._named(chain, "head")
        base = shoulders if neck is None else positions[:, neck]
        usual = base + 0.25 * (base - pelvis)
        if head is None and chain[1:]:
            head = min(chain[1:], key=lambda joint: float(np.linalg.norm(positions[:, joint] - usual, axis=1).mean()))
        return base, usual if head is None else positions[:, head]

    def _named(self, chain: list[int], word: str) -> int | None:
        return next(
            (joint for joint, name in zip(chain, self._names(chain), strict=True) if word in name.lower()), None
        )
