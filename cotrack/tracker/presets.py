"""Presets: named settings of the one engine. Nothing here loads Numba."""

import math
from typing import Any, NamedTuple

from cotrack.boosting.settings import Boosting, Rule
from cotrack.errors import InputError
from cotrack.outlining.loading import check_installed
from cotrack.tracker.model import FITTED, Model, read_models
from cotrack.views.settings import Seeing


class Policy(NamedTuple):
    """The models give a candidate's chance of being the target. The four numbers after them are chances too."""

    following: Model  # for what is being followed
    finding: Model  # for any other candidate
    keep: float = 0.5  # asked of what is being followed: more notices more covers, and gives up on more changes
    regain: float = 0.5  # asked of any other candidate, and once the target is lost
    switch: float = 0.0  # by which another must beat what the views still hold: a wrong switch is for good
    sure: float = 0.0  # from which nothing needs reviewing, and snapshots are taken
    longest_doubt: int = 0  # frames after a dip for which its lessons can be taken back
    longest_suspicion: int = 0  # frames for which what is reported lost is still followed; only a network can clear it


class Settings(NamedTuple):
    seeing: Seeing
    policy: Policy
    recentre: float = math.inf  # in target's sides: a candidate this far out in its window gets a second look
    turn_below: float = 0.0  # the match under which a candidate is also tried turned
    least_match: tuple[float, float] = (0.0, 0.0)  # that is worth the policy's while: nearby, and elsewhere
    tiles: int = 0  # windows searched in a frame where the target is in doubt
    distractors: int = 0  # look-alikes followed while the target is lost; each costs a look a frame
    taught: bool = False  # by SAM 2, which also outlines the target

    def with_views(self, **changes: dict[str, Any] | None) -> Settings:
        """With other options for these views, or for None without them."""
        kept = {name: own for name, own in self.seeing.views.items() if changes.get(name, {}) is not None}
        views = {name: {**own, **(changes.get(name) or {})} for name, own in kept.items()}
        return self._replace(seeing=self.seeing._replace(views=views))


def _paper(**boosting: Any) -> Settings:
    views = {"boosted": {"settings": Boosting(**boosting), "weight": 1.0, "joint": True}}
    seeing = Seeing(side=80, grid=48, target=24, keep_aspect=0.7, views=views, first_looks=24, stay=0.05, beyond=0.22)
    by_vote = Model.linear({"vote": (10.0, 3.3)}, bias=(4.3, 0.4))
    return Settings(seeing, Policy(by_vote, by_vote))


_BOOSTING = Boosting(
    ("colour haar", "lbp"), learners=16, scattered=5, apart=0.4, rule=Rule(1.5, 0.3, 65.0, 60.0, 100.0)
)


def _fitted(name: str, **choices: Any) -> Policy:
    return Policy(*read_models(FITTED / f"{name}.json"), longest_doubt=100, **choices)


_DEFAULT = Settings(
    Seeing(
        side=64,
        grid=32,
        target=16,
        keep_aspect=0.9,
        views={
            "alignment": {},
            "shape": {"turns": (("size",), ("turn",))},
            "network": {"rest": 2},
            "templates": {"channels": 32},
            "edges": {},
            "light": {},
            "correlation": {"channels": 32},
            "colour": {"weight": 2.6},
            "silhouette": {},
            "boosted": {"settings": _BOOSTING, "weight": 0.0, "every": 3},
        },
        first_looks=12,
        stay=0.1,
    ),
    _fitted("default", keep=0.21, regain=0.47, switch=0.6, sure=0.94, longest_suspicion=24),
    recentre=0.4,
    turn_below=0.78,
    least_match=(0.25, 0.335),
    tiles=8,
    distractors=2,
)
_FAST = Settings(
    _DEFAULT.seeing._replace(side=48, target=12, idle_above=1.0, wary_below=0.65),
    _fitted("fast", keep=0.4, regain=0.47, switch=0.3, sure=0.85),
    0.55,
    turn_below=0.6,
    least_match=(0.45, 0.55),
    tiles=4,
    distractors=1,
)

PRESETS = {
    "default": _DEFAULT,
    "fast": _FAST.with_views(
        alignment=None,
        network=None,
        templates={"channels": 16},
        correlation={"channels": 16},
        shape={"turns": (("size",), ())},
        boosted={"settings": _BOOSTING._replace(views=("colour haar",), selectors=16), "every": 4},
    ),
    "precise": _DEFAULT._replace(taught=True),
    "co-semiboost": _paper(),
    "semiboost": _paper(teaching="themselves"),
    "semiboost-haar": _paper(teaching="themselves", views=("haar",)),
    "semiboost-lbp": _paper(teaching="themselves", views=("lbp",)),
    "oab": _paper(teaching="position"),
}


def settings_of(preset: str) -> Settings:
    if not isinstance(preset, str) or preset not in PRESETS:
        raise InputError(f"unknown preset {preset!r}; choose from {', '.join(PRESETS)}")
    if PRESETS[preset].taught:
        check_installed()
    return PRESETS[preset]
