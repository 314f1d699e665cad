"""RankBoost-RF (Chen, Sun, Zhang and Li, 2016): boosting over one nearest-neighbour ranker for each feature."""

import numpy as np

from cotrack.compiled.jit import kernel
from cotrack.compiled.lanes import WIDTH, Floats, if_less, load, splat, store
from cotrack.motion.space import Space, between, only
from cotrack.scaling import softmax

ROUNDS = 20
NEIGHBOURS = 3
UNMARKED = 100  # drawn at random and pushed down, since few items are relevant
RISK = 0.5  # their weight beside the irrelevant marks' 1
_CHUNK = 2048  # items whose distances are held at once


@kernel
def _nearest_share(distances: Floats, relevant: Floats, shares: Floats) -> None:
    """For each item and feature, the share of relevant among the three nearest marks."""
    items, marks, lanes = distances.shape
    for item in range(items):
        for lane in range(0, lanes, WIDTH):
            d1 = d2 = d3 = splat(np.inf)
            r1 = r2 = r3 = splat(0)
            for mark in range(marks):
                d, r = load(distances, (item * marks + mark) * lanes + lane), relevant[mark]
                r3, d3 = if_less(d, d2, r2, if_less(d, d3, r, r3)), if_less(d, d2, d2, if_less(d, d3, d, d3))
                r2, d2 = if_less(d, d1, r1, if_less(d, d2, r, r2)), if_less(d, d1, d1, if_less(d, d2, d, d2))
                r1, d1 = if_less(d, d1, r, r1), if_less(d, d1, d, d1)
            store(shares, item * lanes + lane, (r1 + r2 + r3) * (1 / NEIGHBOURS))


def weak_ranks(distances: Floats, relevant: np.ndarray) -> Floats:
    shares = np.empty((len(distances), distances.shape[2]), np.float32)
    _nearest_share(distances, relevant.astype(np.float32), shares)
    return shares


def rankboost(space: Space, marks: Floats, relevant: np.ndarray, unmarked: np.ndarray) -> np.ndarray | None:
    """Every item's score, or None with under two marks on either side. `marks` are their series."""
    if min(relevant.sum(), (~relevant).sum()) < 2:
        return None
    among = between(marks, marks)
    among[np.diag_indices(len(marks))] = np.inf  # a mark is not its own neighbour
    own = weak_ranks(among, relevant)[:, : space.features]
    groups, weights = [own[relevant], own[~relevant]], [1.0]
    if len(unmarked):
        drawn = np.random.default_rng(0).choice(unmarked, min(UNMARKED, len(unmarked)), replace=False)
        groups.append(weak_ranks(between(marks, space.series, drawn), relevant)[:, : space.features])
        weights.append(RISK)
    says = np.zeros(space.features)
    for _ in range(min(ROUNDS, space.features)):
        wanted, *others = (
            softmax(sign * group @ says) @ group for sign, group in zip((-1, 1, 1), groups, strict=False)
        )
        edges = np.where(says > 0, -1, wanted - np.average(others, 0, weights))
        if edges.max() <= 0:
            break
        says[edges.argmax()] = np.arctanh(min(edges.max(), 0.99))
    chosen = np.flatnonzero(says)
    if not len(chosen):
        return None
    marks, chunks = (
        only(marks, chosen),
        (space.series[start : start + _CHUNK] for start in range(0, space.count, _CHUNK)),
    )
    ranks = [weak_ranks(between(marks, only(chunk, chosen)), relevant)[:, : len(chosen)] for chunk in chunks]
    return np.asarray(np.vstack(ranks) @ says[chosen])
