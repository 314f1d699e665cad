"""Deciding: which candidate is the target, if any, and what follows from that. Pure functions of rows of features."""

import math
from collections.abc import Mapping, Sequence
from enum import Enum, auto
from typing import NamedTuple

from cotrack.ramp import logistic
from cotrack.tracker.perceptron import odds
from cotrack.tracker.presets import Policy

Row = Mapping[str, float]

JUMP = 0.7  # in target's sides: a candidate this far from the last may be something else
MOMENT = 3  # frames lost, within which the cause may be a sudden change of the target itself
GOOD_MATCH = 0.8  # a lower one is a dip
FIRM_MATCH = 0.62  # the views still hold the same thing, whatever it is
FAIR_MATCH = 0.42  # a target that has changed may be as low
POOR_MATCH = 0.25  # no second look would mend it
SHORTEST_DOUBT = 12  # frames
RECENT_RATE, USUAL_RATE = 0.15, 0.01  # at which the two memories follow the features; a slow cover fools the first
LOST_BELOW = 0.25  # the confidence that is promised to divide lost from found
REMEMBERED = (
    *("match", "response", "likeness", "first likeness", "colours", "first colours", "contrast", "lead"),
    *("edge strength", "vote", "prior", "presence", "later presence", "overlap", "sharpness", "fill"),
    *("agreement", "fit"),
)
NO_DOUBT = {"lowest match": 1.0, "lowest presence": 1.0, "longest gap": 0.0, "longest jump": 0.0, "review": 1.0}
_MEMORIES = [(name, f"recent {name}", f"usual {name}") for name in REMEMBERED]


class Status(Enum):
    TRACKING = auto()
    DOUBTFUL = auto()  # followed and learned from, while a snapshot's views review it
    SUSPECT = auto()  # reported lost, but still followed: it may be the target after all
    LOST = auto()


class Standing(NamedTuple):
    """All that the policy remembers."""

    memory: Row  # the recent and the usual value of each feature in REMEMBERED
    seen_for: int = 0  # frames, in all
    lost_for: int = 0  # frames reported lost
    gap: int = 0  # frames in which nothing has been followed
    doubted_for: int = 0  # frames since the dip or the return
    chance: float = 1.0  # of the candidate last taken, or else of the one nearby
    doubt: Row = NO_DOUBT  # the worst signs since this doubt began, and the match at its last review

    @classmethod
    def first(cls, row: Row) -> Standing:
        return cls({memory: row[name] for name, *both in _MEMORIES if name in row for memory in both})

    @property
    def status(self) -> Status:
        if self.lost_for:
            return Status.LOST if self.gap else Status.SUSPECT
        return Status.DOUBTFUL if self.doubted_for else Status.TRACKING


class Decision(NamedTuple):
    standing: Standing
    taken: int | None  # the index of the row to follow
    confidence: float


def inputs(standing: Standing, rows: Sequence[Row], index: int) -> Row:
    """All that the model is told of one candidate. The first row is the one nearby."""
    lost_for, row = standing.lost_for, rows[index]
    return {
        **standing.memory,
        **standing.doubt,
        **row,
        "elsewhere": index > 0,
        "followed": not index and not standing.gap,
        "rival": max(one["match"] for one in rows if one is not row) if len(rows) > 1 else 0.0,
        "review": rows[0].get("review", standing.doubt["review"]),
        "youth": 1 / math.sqrt(1 + standing.seen_for),
        "time lost": math.log1p(min(lost_for, 100)),
        "gap": math.log1p(min(standing.gap, 100)),
        "time in doubt": math.log1p(min(standing.doubted_for, 100)),
    }


def decide(policy: Policy, standing: Standing, rows: Sequence[Row]) -> Decision:
    """A row that is `refused` cannot be taken. With a `bystander` in the first, none can."""
    nearby, asked = rows[0], policy.regain if standing.lost_for else policy.keep
    verdicts = [
        (0.0, 0.0) if row["refused"] or nearby.get("bystander") else _verdict(policy, inputs(standing, rows, index))
        for index, row in enumerate(rows)
    ]
    chance, fits = verdicts[0]
    # What the views have never let go of may be the target, however it looks by now.
    hope = chance > (0 if standing.doubt["lowest match"] > FIRM_MATCH else policy.keep / 2)
    held = standing.lost_for < policy.longest_suspicion and not standing.gap and nearby["match"] > FIRM_MATCH and hope
    taken = 0 if chance > asked else None
    best = chance + policy.switch * (held or (chance > asked and not standing.gap))
    for index, (own, own_fits) in enumerate(verdicts[1:], 1):
        if own > max(best, policy.regain):
            taken, best, chance, fits = index, own, own, own_fits
    if taken is not None:
        return Decision(_found(policy, standing, rows[taken], chance), taken, max(fits, LOST_BELOW))
    lost = standing._replace(
        lost_for=standing.lost_for + 1,
        gap=0 if held else standing.gap + 1,
        doubted_for=standing.doubted_for + bool(policy.longest_doubt),
        chance=chance,
        doubt=_worse(standing, nearby) if held else standing.doubt,
    )
    return Decision(lost, 0 if held else None, LOST_BELOW * min(max(verdicts)[0], 0.999))


def _verdict(policy: Policy, told: Row) -> tuple[float, float]:
    on, fits = odds(policy.following if told["followed"] else policy.finding, told)
    return logistic(on), logistic(on) * logistic(fits)


def _found(policy: Policy, standing: Standing, row: Row, chance: float) -> Standing:
    known, seen_for, lost_for, _, doubted_for, *_ = standing
    cleared = row.get("review", 0) > GOOD_MATCH or (chance > policy.sure and doubted_for >= SHORTEST_DOUBT)
    if lost_for or (doubted_for and not cleared) or row["match"] < GOOD_MATCH or chance < policy.sure:
        doubted_for = (1 if lost_for else doubted_for + 1) % max(policy.longest_doubt, 1)
    else:
        doubted_for = 0
    early, memory = 1 / (seen_for + 1.5), {}
    recent_rate, usual_rate = max(RECENT_RATE, early), max(USUAL_RATE, early) * chance
    for name, recent, usual in _MEMORIES:
        if recent in known:
            memory[recent] = known[recent] + recent_rate * (row[name] - known[recent])
            memory[usual] = known[usual] + usual_rate * (row[name] - known[usual])
    return Standing(memory, seen_for + 1, 0, 0, doubted_for, chance, _worse(standing, row) if doubted_for else NO_DOUBT)


def _worse(standing: Standing, row: Row) -> Row:
    doubt = standing.doubt
    return {
        "lowest match": min(doubt["lowest match"], row["match"]),
        "lowest presence": min(doubt["lowest presence"], row.get("later presence", 1.0)),
        "longest gap": max(doubt["longest gap"], math.log1p(min(standing.gap, 100))),
        "longest jump": max(doubt["longest jump"], row["distance"]),
        "review": row["match"] if row["recalled"] else row.get("review", doubt["review"]),
    }
