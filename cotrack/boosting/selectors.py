"""Selectors of nearest-mean learners, and the exchange of labels and weights between views.

A learner keeps the mean of its feature over the target and over the background, and votes for the
nearer one. In one dimension that is a threshold at the midpoint; in sixteen it is the nearest
neighbour among two histograms. The vote is soft: +1 at the target's mean, -1 at the background's,
linear between them and clipped beyond.
"""

import math
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from cotrack.boosting.settings import Rule
from cotrack.compiled.jit import kernel, step
from cotrack.compiled.lanes import (
    LANE_NUMBERS,
    WIDTH,
    Floats,
    absolute,
    if_less,
    load,
    load_one,
    lowest,
    maximum,
    minimum,
    padded,
    row_totals,
    splat,
    store,
    zeros,
)

BACKGROUND, TARGET = 0, 1
CHANCE = 0.5
_TINY = 1e-6  # keeps a learner whose two means coincide at a vote of zero
_NEVER_CHOSEN = 9.0  # the error of the lanes that pad a selector to whole vectors
_LEAST_ERROR = 0.02  # bounds the say of a learner that has made no mistake yet


class Selectors(NamedTuple):
    """One view's online classifier. A first axis of two is indexed by BACKGROUND and TARGET."""

    means: Floats  # (2, selectors, lanes, dimensions)
    seen: Floats  # (2, selectors, lanes): the weight behind each mean
    errors: Floats  # (2, selectors, lanes)
    judged: Floats  # (2, selectors): the weight behind the errors
    chosen: NDArray[np.int64]  # (selectors,)
    says: Floats  # (selectors,): the paper's alpha
    learners: int
    scratch: Floats

    @classmethod
    def untrained(cls, selectors: int, learners: int, dimensions: int) -> Selectors:
        lanes = padded(learners)
        errors = zeros(2, selectors, lanes)
        errors[...] = CHANCE
        return cls(
            zeros(2, selectors, lanes, dimensions),
            zeros(2, selectors, lanes),
            errors,
            zeros(2, selectors),
            np.zeros(selectors, np.int64),
            zeros(selectors),
            learners,
            zeros(2 * WIDTH * WIDTH + WIDTH + 2 * lanes),
        )


class Committee(NamedTuple):
    """The chosen learners as linear rules: the score is `says @ clip(slopes . values + biases)`."""

    features: Floats  # (1, numbers that describe a feature, lanes): laid out like a single selector's
    slopes: Floats  # (selectors, dimensions)
    biases: Floats
    says: Floats  # they sum to one, so a score lies in -1..1

    @classmethod
    def empty(cls, selectors: int, description: int, dimensions: int) -> Committee:
        features = zeros(1, description, padded(selectors))
        return cls(features, zeros(selectors, dimensions), zeros(selectors), zeros(selectors))


@step
def _votes(view: Selectors, values: Floats, at: int, first: int) -> Any:
    """The votes of sixteen learners from number `first`, on the patch whose values start at `at`."""
    means, scratch = view.means, view.scratch
    dimensions, to_target = means.shape[3], means.size // 2
    lean = gap = splat(0)
    for row in range(dimensions):
        offset = first * dimensions + row * WIDTH
        background, target = load(means, offset), load(means, to_target + offset)
        apart = target - background
        lean, gap = apart * (2 * load(values, at + offset) - target - background), apart * apart
        store(scratch, row * WIDTH, lean)
        store(scratch, (WIDTH + row) * WIDTH, gap)
    if dimensions > 1:
        lean, gap = row_totals(scratch, 0), row_totals(scratch, WIDTH * WIDTH)
    return maximum(minimum(lean / (gap + _TINY), 1), -1)


@step
def _update(view: Selectors, selector: int, values: Floats, at: int, label: int, weight: float, rule: Rule) -> float:
    """Train a selector's learners on one patch, choose the best, and return its vote."""
    means, seen, errors, scratch = view.means, view.seen, view.errors, view.scratch
    _, selectors, lanes, dimensions = means.shape
    steps_at = 2 * WIDTH * WIDTH
    votes_at, errors_at = steps_at + WIDTH, steps_at + WIDTH + lanes
    memory = rule.target_memory if label == TARGET else rule.background_memory
    judged = min(view.judged[label, selector] + weight, rule.error_memory)
    view.judged[label, selector] = judged
    error_step = weight / (judged + 1)
    own, other = label * selectors * lanes, (1 - label) * selectors * lanes
    least = splat(_NEVER_CHOSEN)
    for lane in range(0, lanes, WIDTH):
        first = selector * lanes + lane
        # The vote comes before the lesson, so that errors are measured on unseen patches.
        votes = _votes(view, values, at, first)
        error = load(errors, own + first)
        error += error_step * (absolute(votes - (2 * label - 1)) * 0.5 - error)
        store(errors, own + first, error)
        balanced = (error + load(errors, other + first)) * 0.5
        balanced = if_less(load(LANE_NUMBERS, 0) + lane, view.learners, balanced, _NEVER_CHOSEN)
        least = minimum(least, balanced)
        store(scratch, votes_at + lane, votes)
        store(scratch, errors_at + lane, balanced)

        behind = minimum(load(seen, own + first) + weight, memory)
        store(seen, own + first, behind)
        steps = minimum(weight / (behind + _TINY), 1)
        store(scratch, steps_at, steps)
        for row in range(dimensions):
            offset = first * dimensions + row * WIDTH
            mean = load(means, own * dimensions + offset)
            share = steps if dimensions == 1 else splat(load_one(scratch, steps_at + row))
            store(means, own * dimensions + offset, mean + share * (load(values, at + offset) - mean))

    best = lowest(least)
    chosen = view.chosen[selector]
    if load_one(scratch, errors_at + chosen) != best:
        for chosen in range(view.learners):
            if load_one(scratch, errors_at + chosen) == best:
                break
    view.chosen[selector] = chosen
    best = max(best, _LEAST_ERROR)
    view.says[selector] = max(math.log((1 - best) / best), 0.0)
    return float(load_one(scratch, votes_at + chosen))


@kernel
def train(
    views: tuple[Selectors, Selectors],
    values: tuple[Floats, Floats],
    evidence: Floats,
    possible: NDArray[np.int64],
    teachers: NDArray[np.int64],
    rule: Rule,
    tallies: Floats,
) -> None:
    """Train the views in step, on one patch at a time.

    Selector n of view v takes its label and weight from view `teachers[v]`: from that view's
    `evidence` for the patch (its prior's score, P) and the vote of its selectors before n (H).
    `values[v]` is (patches, selectors, lanes, dimensions), and `evidence` is (views, patches).
    A frame holds one target, so each patch has one `possible` label; any other gets no weight.
    Only the first `len(teachers)` views are trained. `tallies` is (3, views) of scratch.
    """
    count = len(teachers)
    selectors = len(views[0].chosen)
    partial_score, partial_say, opinions = tallies[0], tallies[1], tallies[2]
    for patch in range(evidence.shape[1]):
        for v in range(count):
            partial_score[v], partial_say[v] = 0.0, 1.0
        for selector in range(selectors):
            for v in range(count):
                opinions[v] = partial_score[v] / partial_say[v]
            for v in range(count):
                view, opinion = views[v], opinions[teachers[v]]
                belief = evidence[teachers[v], patch] + rule.voice * opinion
                label = TARGET if belief > 0 else BACKGROUND
                sample_weight = min(abs(belief), 1.0) * math.exp(-rule.focus * (2 * label - 1) * opinion)
                if label != possible[patch]:
                    sample_weight = 0.0
                chosen_vote = _update(
                    view, selector, values[v], patch * (view.means.size // 2), label, sample_weight, rule
                )
                partial_score[v] += view.says[selector] * chosen_vote
                partial_say[v] += view.says[selector]


@kernel
def elect(view: Selectors, features: Floats, committee: Committee) -> None:
    """Write the chosen learners into `committee`. `features` is (selectors, description, lanes)."""
    all_says = _TINY
    for selector in range(len(view.chosen)):
        all_says += view.says[selector]
    for selector in range(len(view.chosen)):
        chosen = view.chosen[selector]
        gap, middle = _TINY, 0.0
        for d in range(view.means.shape[3]):
            background, target = view.means[BACKGROUND, selector, chosen, d], view.means[TARGET, selector, chosen, d]
            committee.slopes[selector, d] = target - background
            gap += (target - background) * (target - background)
            middle += (target - background) * (target + background)
        for d in range(view.means.shape[3]):
            committee.slopes[selector, d] *= 2 / gap
        committee.biases[selector] = -middle / gap
        committee.says[selector] = view.says[selector] / all_says
        for number in range(features.shape[1]):
            committee.features[0, number, selector] = features[selector, number, chosen]


@kernel
def vote(committee: Committee, values: Floats, scores: Floats) -> None:
    """The committee's score for each patch, from the (patches, 1, lanes, dimensions) values of its features."""
    for patch in range(len(scores)):
        score = np.float32(0)
        for learner in range(len(committee.says)):
            lean = committee.biases[learner]
            for d in range(values.shape[3]):
                lean += committee.slopes[learner, d] * values[patch, 0, learner, d]
            score += committee.says[learner] * min(max(lean, np.float32(-1)), np.float32(1))
        scores[patch] = score


@kernel
def replace_worst(view: Selectors, features: Floats, selector: int, fresh: Floats) -> None:
    """Give the worst learner of a selector the feature `fresh`, and make it forget all it knew."""
    worst, worst_error = -1, -1.0
    for learner in range(view.learners):
        error = view.errors[BACKGROUND, selector, learner] + view.errors[TARGET, selector, learner]
        if error > worst_error and learner != view.chosen[selector]:
            worst, worst_error = learner, error
    for label in range(2):
        view.seen[label, selector, worst] = 0
        view.errors[label, selector, worst] = CHANCE
    for number in range(len(fresh)):
        features[selector, number, worst] = fresh[number]
