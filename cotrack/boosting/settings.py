"""The settings of the boosted views, apart from the kernels so that presets load without Numba."""

from typing import Literal, NamedTuple


class Rule(NamedTuple):
    """How patches are labelled and weighted, and how long they are remembered."""

    voice: float  # of the teacher's selectors so far, beside the evidence, in a patch's label
    focus: float  # how strongly weight moves to patches that those selectors get wrong
    target_memory: float  # the weight of patches behind a target mean, beyond which old ones fade
    background_memory: float
    error_memory: float


class Boosting(NamedTuple):
    """The settings of the boosted views."""

    views: tuple[Literal["haar", "colour haar", "lbp"], ...] = ("haar", "lbp")
    teaching: Literal["each other", "themselves", "position"] = "each other"
    selectors: int = 25
    learners: int = 100
    rivals: int = 3  # patches a frame, beside the best place, at the strongest other peaks
    scattered: int = 4  # patches anywhere else
    apart: float = 0.35  # of the target's size: how far rival and scattered patches lie from the best place
    threshold: float = 0.6  # where a prior's "no" turns to "yes", between its mean and best score in the frame
    rule: Rule = Rule(voice=1.4, focus=0.5, target_memory=130.0, background_memory=90.0, error_memory=200.0)
