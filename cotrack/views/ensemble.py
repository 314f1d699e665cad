"""All the views of one target: where they agree it is, what they measure there, and what they learn."""

import copy
from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import Any, NamedTuple, Self

import numpy as np

from cotrack.box import Pose
from cotrack.compiled.lanes import Floats, aligned, zeros
from cotrack.exposure import Exposure
from cotrack.features.patch import Patch
from cotrack.features.window import Layout
from cotrack.views.alignment import Alignment
from cotrack.views.boosted import Boosted
from cotrack.views.colour import Colour
from cotrack.views.correlation import Correlation
from cotrack.views.edges import Edges
from cotrack.views.extent import Extent
from cotrack.views.light import Light
from cotrack.views.peaks import best_place
from cotrack.views.settings import Seeing
from cotrack.views.shape import Shape
from cotrack.views.silhouette import Silhouette
from cotrack.views.templates import Templates
from cotrack.views.view import Features, Lesson, Map, Opinion, Peak, Start, View

KINDS: Mapping[str, Callable[..., View]] = {
    "alignment": Alignment,
    "boosted": Boosted,
    "colour": Colour,
    "correlation": Correlation,
    "edges": Edges,
    "light": Light,
    "network": Extent,
    "shape": Shape,
    "silhouette": Silhouette,
    "templates": Templates,
}
LEAST_TRUST = 0.5  # the share of their rates at which the views learn what is surely not the target
JITTER = 0.03  # of the first frame's altered copies, as a share of the size; twice this in radians of turn
RESEATING_LOOKS = 2  # at a corrected pose: more moves the filters there further, and forgets more
AVOIDED = 0.6  # in sizes of the target: how far around a pose to avoid no place is chosen
BLANK = 0.006  # a window whose grey varies less than this shows nothing to vote on
RIVAL_REACH = 0.55  # in target's sides: peaks nearer than this are one peak
USUAL_RATE = 0.08  # at which a feature's usual value follows it: faster forgives change, and slow occlusion too
FIRST_USUAL = 0.75  # later frames match the first less well than it matches itself
LEAST_USUAL = 0.1  # keeps a feature that has always been faint from seeming strong
MOST_USUAL = 0.9  # keeps a spell of stillness from making ordinary motion seem like loss
HEMMED_IN = (
    0.1  # the share of a change of size that is believed while a look-alike touches: one would swallow the other
)
MOST_SHARE = 1.1  # keeps one feature from outvoting the rest


class Measurement(NamedTuple):
    """The best place in one window."""

    pose: Pose
    features: Features
    match: float  # the mean of its relative features: about 1 for the target as it has been lately
    exposure: Exposure
    window: Pose
    avoided: Sequence[Pose]
    peak: Peak
    serial: int  # of the patch that it was made on


def layout_for(seeing: Seeing, pose: Pose) -> Layout:
    most = (seeing.side - seeing.grid) / seeing.target
    stretch = min(max((pose.w / pose.h) ** (seeing.keep_aspect / 2), 1 / most), most)
    width, height = (2 * round(seeing.target * factor / 2) for factor in (stretch, 1 / stretch))
    return Layout(seeing.side, seeing.grid, width, height)


class Ensemble:
    """Only `learn` changes it, so an old copy can measure a new frame."""

    def __init__(self, seeing: Seeing, exposure: Exposure, pose: Pose, seed: int) -> None:
        layout, random = layout_for(seeing, pose), np.random.default_rng(seed)
        self.patch = Patch(layout)
        self.patch.cut(exposure, pose)
        start = Start(exposure, pose, self.patch, random)
        self._hold({name: KINDS[name](start, **options) for name, options in seeing.views.items()})
        offsets = np.arange(layout.grid) - layout.grid / 2
        across, down = offsets / layout.target_w, offsets[:, None] / layout.target_h
        squared_distance, beyond = (
            across**2 * pose.w / pose.h + down**2 * pose.h / pose.w,
            np.maximum(abs(across), abs(down)) > 0.5,
        )
        self._penalty = aligned(seeing.stay * squared_distance + seeing.beyond * beyond)
        self.scores, self._no_penalty = zeros(layout.grid, layout.grid), zeros(layout.grid, layout.grid)
        self._reach, self._lessons, self._seeing = RIVAL_REACH * layout.target_side, 0, seeing
        for left in reversed(range(seeing.first_looks)):
            wider, taller, turn = random.normal(0, JITTER, 3).tolist() if left > 1 else (0, 0, 0)
            self.patch.cut(exposure, Pose(pose.x, pose.y, pose.w * (1 + wider), pose.h * (1 + taller), 2 * turn))
            for view in self.views.values():
                view.prime(self.patch, last=not left)
        self._usual = dict.fromkeys(["lead", *(name for view in self.views.values() for name in view.relative)], 1.0)
        first = self.measure(exposure, pose).features
        self._usual = {name: max(FIRST_USUAL * first[name], LEAST_USUAL) for name in self._usual}

    def measure(self, exposure: Exposure, around: Pose, avoid: Sequence[Pose] = ()) -> Measurement:
        """The best place in the window around a pose, by all the fast views."""
        patch = self.patch
        column, row, x, y, lead = self._best(exposure, around, avoid, self._doing["score"], self._penalty)
        peak, features = Peak(column, row, x, y), {"lead": lead, "blank": float(patch.window.contrast < BLANK)}
        for describe in self._doing["describe"]:
            describe(patch, peak, features)
        match = 0.0
        for name, usual in self._usual.items():
            features["relative " + name] = share = min(max(features[name], 0) / min(usual, MOST_USUAL), MOST_SHARE)
            match += share / len(self._usual)
        pose = patch.layout.pose_at(around, x, y)
        return Measurement(pose, features, match, exposure, around, avoid, peak, patch.serial)

    def relit(self, seen: Measurement) -> Exposure | None:
        """With other gains, if the light seems to have changed on a target in the middle of that window."""
        for relight in self._doing["relight"]:
            if seen.serial != self.patch.serial:
                self.patch.cut(seen.exposure, seen.window)
            if gains := relight(self.patch, seen.exposure.gains):
                return seen.exposure._replace(gains=gains)
        return None

    def scan(self, exposure: Exposure, around: Pose, avoid: Sequence[Pose]) -> tuple[float, Pose]:
        """A cheaper look, for searching: the best place's score and pose."""
        column, row, *_ = self._best(exposure, around, avoid, self._doing["scan"], self._no_penalty)
        return self.scores.item(row, column), self.patch.layout.pose_at(around, column, row)

    def examine(self, exposure: Exposure, pose: Pose, doubtful: bool) -> dict[str, Opinion]:
        """What the slow views that want to look say of a pose."""
        opinions = ((name, self.views[name].examine(self.patch, exposure, pose, doubtful)) for name in self._slow)
        return {name: opinion for name, opinion in opinions if opinion}

    def learn(self, taken: Measurement, opinions: dict[str, Opinion], chance: float, spin: float) -> Lesson:
        """From what has this chance of being the target. Returns the lesson as the views have amended it."""
        trust, gains, self._lessons = min(LEAST_TRUST + chance, 1), taken.exposure.gains, self._lessons + 1
        lesson = Lesson(taken.pose, taken.peak, self.scores, taken.features, opinions, chance, trust, spin, gains)
        if taken.match < self._seeing.wary_below or (self._lessons % 2 and taken.match > self._seeing.idle_above):
            return lesson
        if taken.serial != self.patch.serial:
            self.measure(taken.exposure, taken.window, taken.avoided)
        lesson.resizing = HEMMED_IN if self.patch.window.contact > 0 else 1.0
        rate, features = max(USUAL_RATE, 1 / (self._lessons + 2)), taken.features
        self._usual = {
            name: max(usual + rate * (features[name] - usual), LEAST_USUAL) for name, usual in self._usual.items()
        }
        for learn in self._doing["learn"]:
            learn(self.patch, lesson)
        return lesson

    def reseated(self, exposure: Exposure, pose: Pose) -> Self:
        """A copy that knows the same looks, and takes this pose for the target's true extent."""
        twin, patch = self.copy(), self.patch
        patch.cut(exposure, pose)
        start = Start(exposure, pose, patch, np.random.default_rng(0))
        anchored = (name for name, view in self.views.items() if view.anchored)
        twin._hold(twin.views | {name: KINDS[name](start, **self._seeing.views[name]) for name in anchored})
        for left in reversed(range(RESEATING_LOOKS)):
            for view in twin.views.values():
                view.prime(patch, last=not left)
        return twin

    def maps(self, exposure: Exposure, around: Pose) -> list[Map]:
        self.measure(exposure, around)
        own = (one for view in self.views.values() for one in view.maps(self.patch, exposure))
        return [Map("All views", self.scores.copy()), *(one._replace(scores=one.scores.copy()) for one in own)]

    def copy(self) -> Self:
        twin = copy.copy(self)
        twin._hold({name: view.copy() for name, view in self.views.items()})
        return twin

    def _hold(self, views: dict[str, View]) -> None:
        """A call that does nothing still takes time, so each part is asked only of the views that have it."""

        def having(part: str) -> list[str]:
            return [name for name, view in views.items() if getattr(type(view), part) is not getattr(View, part)]

        self.views, self._slow = views, having("examine")
        self._doing = {
            part: [getattr(views[name], part) for name in having(part)]
            for part in ("score", "scan", "describe", "relight", "learn")
        }

    def _best(
        self,
        exposure: Exposure,
        around: Pose,
        avoid: Sequence[Pose],
        voters: Iterable[Callable[..., Any]],
        penalty: Floats,
    ) -> tuple[int, int, float, float, float]:
        patch, scores, layout = self.patch, self.scores, self.patch.layout
        patch.cut(exposure, around)
        scores.fill(0)
        for vote in voters:
            vote(patch, self._usual, scores)
        reach_x, reach_y = AVOIDED * layout.target_w, AVOIDED * layout.target_h
        for pose in avoid:
            column, row = layout.place_of(around, pose)
            rows = slice(max(round(row - reach_y), 0), max(round(row + reach_y) + 1, 0))
            scores[rows, max(round(column - reach_x), 0) : max(round(column + reach_x) + 1, 0)] -= 100
        return best_place(scores, penalty, self._reach)
