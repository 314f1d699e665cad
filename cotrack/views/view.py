"""What every view can be asked."""

import copy
from dataclasses import dataclass
from typing import Any, ClassVar, NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

from cotrack.box import Box, Pose
from cotrack.compiled.lanes import Floats, copied
from cotrack.exposure import Exposure, Gains
from cotrack.features.patch import Patch

Features = dict[str, float]
KEEP_ABOVE = 0.87  # the chance of being the target from which a look is kept for later


class Peak(NamedTuple):
    """A place of the window: the nearest whole one, and exactly."""

    column: int
    row: int
    x: float
    y: float


class Start(NamedTuple):
    """What a view is made from. The patch is cut around the target."""

    exposure: Exposure
    pose: Pose
    patch: Patch
    random: np.random.Generator


class Opinion(NamedTuple):
    """A slow view's word on one candidate. `detail` comes back to it in the lesson."""

    features: Features
    detail: Any
    better: Pose | None = None  # where it sees the target, if clearly elsewhere


def features_of(opinions: dict[str, Opinion]) -> Features:
    return {name: value for opinion in opinions.values() for name, value in opinion.features.items()}


@dataclass(slots=True)
class Lesson:
    """A candidate that was taken. Views learn in their order, and each may amend it for those that follow."""

    pose: Pose
    peak: Peak
    scores: Floats  # of all views together
    features: Features
    opinions: dict[str, Opinion]
    chance: float  # that it is the target
    trust: float  # the share of the usual rates to learn at
    spin: float  # radians a frame
    gains: Gains  # for the next frame
    settled: float = 0.0  # how far the pose is exact already, from 0 to 1
    box: Box | None = None  # where the object ends, if not at the pose's edges
    resizing: float = 1.0  # the share of a change of size to believe
    silhouette: Pose | None = None  # the ellipse that its colours fill, if look-alikes are near and there is one
    misfit: float = 0.0  # the share of background in that
    chances: Floats | None = None  # for each pixel, that its colour is the target's
    evidence: Floats | None = None  # for each place, in -1..1: labels for the boosted views
    colours: Floats | None = None  # the histogram of the object's own pixels

    def place(self, patch: Patch) -> tuple[float, float]:
        """The pose's column and row in the window."""
        return patch.layout.place_of(patch.window.pose, self.pose)


class Map(NamedTuple):
    """A view's scores, to be looked at."""

    name: str
    scores: Floats
    features: NDArray[np.int64] | None = None  # left, top, right, bottom of each selector's choice, in the target
    says: Floats | None = None


class View:
    """A view does the parts that it has something to say in. Only `prime` and `learn` change what it knows.

    `describe`, `maps` and `learn` always follow `score` on the same window, and may use what that computed.
    """

    learned: ClassVar[tuple[str, ...]] = ()  # the attributes that `learn` writes into; numbers need no listing
    relative: ClassVar[tuple[str, ...]] = ()  # its features that are also given as a share of their usual value
    anchored: ClassVar[bool] = False  # whether it holds the first box's extent, and so starts anew at a correction

    def prime(self, patch: Patch, last: bool) -> None:
        """Learn from one of several altered copies of the first frame, centred on the target."""

    def score(self, patch: Patch, usual: Features, scores: Floats) -> None:
        """Add its vote for each place of the window."""

    def scan(self, patch: Patch, usual: Features, scores: Floats) -> None:
        """The same, for a search through many windows, if it is cheap enough."""

    def describe(self, patch: Patch, peak: Peak, features: Features) -> None:
        """Add its measures of the place that won."""

    def relight(self, patch: Patch, gains: Gains) -> Gains | None:
        """Other gains, if the light seems to have changed on a target in the window's centre."""
        return None

    def examine(self, patch: Patch, exposure: Exposure, pose: Pose, doubtful: bool) -> Opinion | None:
        """A slow view's look at a candidate that has some hope, unless it sees no need."""
        return None

    def learn(self, patch: Patch, lesson: Lesson) -> None:
        """From a target in the window last scored."""

    def maps(self, patch: Patch, exposure: Exposure) -> list[Map]:
        return []

    def copy(self) -> Self:
        """A view that knows the same, and learns on its own. Working memory stays shared."""
        twin = copy.copy(self)
        for name in self.learned:
            setattr(twin, name, _copied(getattr(self, name)))
        return twin


def _copied(value: Any) -> Any:
    if isinstance(value, np.ndarray):
        return copied(value)
    if isinstance(value, tuple | list):
        return getattr(type(value), "_make", type(value))(map(_copied, value))
    return value.copy() if isinstance(value, View) else value
