"""The boosted views: their priors, the patches they learn from, and who teaches whom."""

import copy

import cv2
import numpy as np
from numpy.typing import NDArray

from cotrack.boosting.selectors import Committee, Selectors, elect, replace_worst, train, vote
from cotrack.boosting.settings import Boosting, Rule
from cotrack.compiled.jit import kernel, step
from cotrack.compiled.lanes import Floats, aligned, padded, zeros
from cotrack.compiled.maps import blend
from cotrack.exposure import Exposure
from cotrack.features.haar import Haar
from cotrack.features.lbp import Lbp
from cotrack.features.patch import Patch
from cotrack.features.window import Layout
from cotrack.views.view import Features, Lesson, Map, Peak, Start, View

Places = NDArray[np.int64]

_RESERVE = 64  # random features, used in turn as replacements
_CHANCES = 251  # sets of random places, used in turn
REPLACEMENTS = 2  # a frame and view: more explores faster, but leaves a newcomer less time to prove itself
SMOOTHING = 1.3  # of the joint score map, in places
SCAN_PRIOR = 0.5  # the weight of the prior in a search
FAMILIAR = 0.8  # the templates' likeness above which the last votes stand, unless a lesson is due
FIRM_TRUST = 0.5  # these views, which remember longest, learn only above this
SPREAD_FLOOR = 0.05  # keeps a prior that cannot tell a frame's patches apart from sounding sure


@step
def _is_apart(column: int, row: int, places: Places, apart_x: float, apart_y: float) -> bool:
    apart = True
    for other in range(len(places)):
        apart &= abs(column - places[other, 0]) >= apart_x or abs(row - places[other, 1]) >= apart_y
    return apart


@kernel
def _pick_places(scores: Floats, rivals: int, apart_x: float, apart_y: float, chance: Floats, places: Places) -> None:
    """Fill `places` after the first: `rivals` other peaks, and the rest at random."""
    grid = len(scores)
    for patch in range(1, len(places)):
        x, y = int(chance[patch, 0] * grid), int(chance[patch, 1] * grid)
        if not _is_apart(x, y, places[:1], apart_x, apart_y):
            x = (x + grid // 2) % grid
        if patch <= rivals:
            best, first_column = -np.inf, x % 2
            for v in range(y % 2, grid, 2):
                for u in range(first_column, grid, 2):
                    if scores[v, u] > best and _is_apart(u, v, places[:patch], apart_x, apart_y):
                        best, x, y = scores[v, u], u, v
        places[patch, 0], places[patch, 1] = x, y


@kernel
def _weigh(evidence: Floats, floor: float, threshold: float, outside: Floats, places: Places) -> None:
    """Turn each prior's scores into evidence: centred on the frame's patches, and joined by `outside`."""
    for view in range(len(evidence)):
        mean, best = 0.0, -1.0
        for patch in range(len(places)):
            mean, best = mean + evidence[view, patch] / len(places), max(best, evidence[view, patch])
        for patch in range(len(places)):
            own = (evidence[view, patch] - mean) / (best - mean + floor) - threshold
            evidence[view, patch] = own + outside[places[patch, 1], places[patch, 0]]


class Classifier(View):
    """One kind of feature, its online selectors, and the prior that they were at the first frame."""

    learned = "features", "selectors", "committee"

    def __init__(self, kind: Haar | Lbp, settings: Boosting, layout: Layout, random: np.random.Generator) -> None:
        self.kind = kind
        count, lanes = settings.selectors, padded(settings.learners)
        self.features = aligned(kind.draw(random, count * lanes).reshape(count, lanes, -1).transpose(0, 2, 1))
        self.selectors = Selectors.untrained(count, settings.learners, kind.dimensions)
        self.committee = Committee.empty(count, self.features.shape[1], kind.dimensions)
        self.prior = self.committee
        self.scores = zeros(layout.grid, layout.grid)
        self.values = zeros(1 + settings.rivals + settings.scattered, count, lanes, kind.dimensions)
        self._chosen_values = zeros(len(self.values), 1, padded(count), kind.dimensions)
        self._reserve = kind.draw(random, count * _RESERVE).reshape(count, _RESERVE, -1)
        self._replaced = 0

    def map_of(self, committee: Committee) -> Floats:
        """At every place of the window last seen. The array is reused."""
        self.kind.score(committee, self.scores)
        return self.scores

    def score_at(self, committee: Committee, places: Places, scores: Floats) -> None:
        self.kind.measure(committee.features, places, self._chosen_values)
        vote(committee, self._chosen_values, scores)

    def replace_a_learner(self) -> None:
        turn, selector = divmod(self._replaced, len(self.features))
        fresh = self._reserve[selector, turn % _RESERVE]
        replace_worst(self.selectors, self.features, selector, fresh)
        self._replaced += 1


class Boosted(View):
    """One or two boosted classifiers, trained in step every so many lessons.

    The first one's map has this `weight`; or if `joint`, their smoothed mean has.
    """

    learned = ("views",)

    def __init__(self, start: Start, settings: Boosting, weight: float, every: int = 1, joint: bool = False) -> None:
        layout, random = start.patch.layout, start.random
        self._weight, self._every, self._joint, self._offered = weight, every, joint, 0
        self._last: tuple[float, ...] = ()
        kinds = [Lbp(layout) if name == "lbp" else Haar(layout, name == "colour haar") for name in settings.views]
        self.views = [Classifier(kind, settings, layout, random) for kind in kinds]
        self._settings, self._layout = settings, layout
        self._places = np.zeros((len(self.views[0].values), 2), np.int64)
        self._own = np.arange(len(kinds))
        self._teachers = self._own[::-1].copy() if settings.teaching == "each other" else self._own
        self._possible = (np.arange(len(self._places)) == 0).astype(np.int64)
        self._by_position = aligned(np.tile(2 * self._possible - 1, (len(kinds), 1)))
        self._chances, self._lessons = random.random((_CHANCES, *self._places.shape), np.float32), 0
        self._evidence, self._tallies = zeros(*self._by_position.shape), zeros(3, len(kinds))
        self._place, self._score, self._silent = np.zeros((1, 2), np.int64), zeros(1), zeros(layout.grid, layout.grid)

    def prime(self, patch: Patch, last: bool) -> None:
        """The priors are what the labelled first frame teaches."""
        places = self._patches(self._joint_map(patch), self._layout.grid // 2, self._layout.grid // 2)
        self._train(places, self._by_position, self._own, self._settings.rule._replace(voice=0.0))
        for view in self.views if last else ():
            view.prior = copy.deepcopy(view.committee)

    def score(self, patch: Patch, usual: Features, scores: Floats) -> None:
        if not self._weight:
            return
        first = self.views[0]
        patch.seen_by(first.kind)
        own = (
            cv2.GaussianBlur(self._joint_map(patch), (5, 5), SMOOTHING)
            if self._joint
            else first.map_of(first.committee)
        )
        blend(scores, 1.0, own, self._weight)  # type: ignore[arg-type]

    def scan(self, patch: Patch, usual: Features, scores: Floats) -> None:
        first = self.views[0]
        patch.seen_by(first.kind)
        blend(scores, 1.0, first.map_of(first.prior), SCAN_PRIOR)
        blend(scores, 1.0, first.map_of(first.committee), 1.0)

    def describe(self, patch: Patch, peak: Peak, features: Features) -> None:
        """The joint vote of the online selectors, and that of the priors, in -1..1."""
        if self._last and features.get("likeness", 0) > FAMILIAR and (self._offered + 1) % self._every:
            features["vote"], features["prior"] = self._last
            return
        place, score = self._place, self._score
        place[0, 0], place[0, 1] = peak.column, peak.row
        online = prior = 0.0
        for view in self.views:
            patch.seen_by(view.kind)
            view.score_at(view.committee, place, score)
            online += score.item()
            view.score_at(view.prior, place, score)
            prior += score.item()
        features["vote"], features["prior"] = online / len(self.views), prior / len(self.views)

    def maps(self, patch: Patch, exposure: Exposure) -> list[Map]:
        maps = []
        for view in self.views:
            chosen, name = view.committee, view.kind.name
            outlines = view.kind.outlines(chosen.features[0, :, : len(chosen.says)].T)
            maps.append(Map(name, view.map_of(chosen).copy(), outlines, chosen.says.copy()))
            maps.append(Map(f"{name} prior", view.map_of(view.prior)))
        return maps

    def learn(self, patch: Patch, lesson: Lesson) -> None:
        """From unlabelled patches at the peak, at its rivals and at random. Other views' evidence joins the priors'."""
        self._offered, self._last = self._offered + 1, (lesson.features["vote"], lesson.features["prior"])
        if self._offered % self._every or lesson.trust <= FIRM_TRUST:
            return
        places, rule = self._patches(lesson.scores, lesson.peak.column, lesson.peak.row), self._settings.rule
        for view in self.views:
            for _ in range(REPLACEMENTS):
                view.replace_a_learner()
        if self._settings.teaching == "position":
            self._train(places, self._by_position, self._own, rule._replace(voice=0.0))
            return
        for number, view in enumerate(self.views):
            view.score_at(view.prior, places, self._evidence[number])
        heard = self._silent if lesson.evidence is None or self._settings.teaching != "each other" else lesson.evidence
        _weigh(self._evidence, SPREAD_FLOOR, self._settings.threshold, heard, places)
        self._train(places, self._evidence, self._teachers, rule)

    def _joint_map(self, patch: Patch) -> Floats:
        for view in self.views:
            patch.seen_by(view.kind)
        first, *others = (view.map_of(view.committee) for view in self.views)
        return (first + others[0]) / 2 if others else first

    def _patches(self, scores: Floats, column: int, row: int) -> Places:
        settings, layout = self._settings, self._layout
        self._places[0, 0], self._places[0, 1] = column, row
        self._lessons += 1
        chance = self._chances[self._lessons % _CHANCES]
        apart = settings.apart * layout.target_w, settings.apart * layout.target_h
        _pick_places(scores, settings.rivals, *apart, chance, self._places)
        return self._places

    def _train(self, places: Places, evidence: Floats, teachers: NDArray[np.int64], rule: Rule) -> None:
        for view in self.views:
            view.kind.measure(view.features, places, view.values)
        first, last = self.views[0], self.views[-1]
        selectors, values = (first.selectors, last.selectors), (first.values, last.values)
        train(selectors, values, evidence, self._possible, teachers, rule, self._tallies)
        for view in self.views:
            elect(view.selectors, view.features, view.committee)
