"""The semi-supervised ensemble (after Yin, Zhan and Jiang): views vote, and the surest votes become labels.

Each round, every view scores each clip as if that clip and its near-duplicates had no label, so
that a wrong guess cannot confirm itself. A least-squares SVM gives those scores in closed form.
Each class's guesses weigh the same in all, however many there are, so no size of class is favoured.
The same machines, trained on the final labels, make the model.
"""

import numpy as np

from cotrack.labelling.familiarity import even_centre, familiar
from cotrack.labelling.vectors import Arrays
from cotrack.scaling import softmax, unit

ROUNDS = 5
GROWTH = (
    1.4  # over the rounds, the surest guesses of each class are taken at this pace; above 1, all are before the end
)
GUESS_WEIGHT = 5.0  # of a class's guesses together, beside 1 for each given label
FEW_GUESSES = 3  # with this many, they have half of that
RIDGE = 0.3
TEMPERATURE = 0.09  # of the least-squares scores
DUPLICATE = 0.7  # the cosine from which two clips are taken to show one scene
VIEW_POWER = 4  # of a view's accuracy above chance, in its weight: weak views would spoil a strong one
NEIGHBOURS_SHARE = 0.3  # of the way that a clip is moved towards those like it: more evens out noise, and blurs classes
HARD_CLASS_POWER = 0.5  # how far a class that takes large weights to tell apart has its faint scores raised
MODEL_TEMPERATURE = 0.4  # of the model's decisions; saved models rely on it
MARGIN = 5.0  # between the decisions on a class and off it: more makes the model surer
MOST_GUESSED = 1200  # more clips are labelled by the model, but do not train it
MOST_GIVEN = 3000
_LARGEST_GROUP = 30


def train(vectors: Arrays, labels: np.ndarray, classes: int) -> tuple[dict[str, Arrays], np.ndarray]:
    """Each view's part of the model, and each row's chances. `labels` holds a class for each row, or -1."""
    random, given = np.random.default_rng(0), labels >= 0
    by_class = [
        random.permutation(np.flatnonzero(labels == label))[: max(MOST_GIVEN // classes, 1)] for label in range(classes)
    ]
    pool = np.sort(np.concatenate([*by_class, random.permutation(np.flatnonzero(~given))[:MOST_GUESSED]]))
    centres = {view: even_centre(own) for view, own in vectors.items()}
    neighbours = {view: unit(own[pool] - centres[view]) for view, own in vectors.items()}
    points = {view: _smoothed(own, own) for view, own in neighbours.items()}
    kernels = {view: _kernel(own, own) for view, own in points.items()}
    # Only given labels say what a class is: the guesses include every stranger among the clips.
    members = labels == np.arange(classes)[:, None]
    members = members / members.sum(1, keepdims=True)
    parts = {view: familiar(centres[view], members @ own, own[~given]) for view, own in vectors.items()}
    labels, given = labels[pool], given[pool]
    merits = {view: _merit(kernel[np.ix_(given, given)], labels[given], classes) for view, kernel in kernels.items()}
    says = {view: merit / sum(merits.values()) for view, merit in merits.items()}
    targets, weights = _guess(kernels, says, labels, classes)
    signs = MARGIN * (np.eye(classes)[targets.argmax(1)] - 1 / classes)
    for view, kernel in kernels.items():
        parts[view] |= {
            "neighbours": neighbours[view],
            "points": points[view],
            "factors": (_inverse(kernel, weights) @ signs).astype(np.float32),
            "biases": np.zeros(classes, np.float32),
            "say": np.array(says[view]),
        }
    # The model is too sure of the guesses that it was trained on, so their held-out chances count too.
    chances = probabilities(parts, vectors)
    chances[pool] = (chances[pool] + targets) / 2
    return parts, chances


def probabilities(parts: dict[str, Arrays], vectors: Arrays) -> np.ndarray:
    votes = []
    for view, part in parts.items():
        points = unit(vectors[view] - part["centre"])
        points = _smoothed(points, part["neighbours"]) if "neighbours" in part else points  # format 1 has none
        decisions = _kernel(points, part["points"]) @ part["factors"] + part["biases"]
        votes.append(part["say"] * _weighted_vote(softmax(decisions / MODEL_TEMPERATURE)))
    return _shares(np.sum(votes, 0))


def _smoothed(points: np.ndarray, neighbours: np.ndarray) -> np.ndarray:
    pull = unit((points @ neighbours.T).clip(0) ** 2 @ neighbours)
    return unit(points + NEIGHBOURS_SHARE * (pull - points))


def _inverse(kernel: np.ndarray, weights: np.ndarray) -> np.ndarray:
    return np.asarray(np.linalg.inv(kernel + np.diag(RIDGE / (weights + 1e-6))))


def _kernel(first: np.ndarray, second: np.ndarray) -> np.ndarray:
    """exp(-d^2 / mean d^2), as centred unit vectors are about 2 apart in the square."""
    return np.asarray(np.exp(first @ second.T - 1))


def _weighted_vote(chances: np.ndarray) -> np.ndarray:
    """The chances times the paper's confidence: 0.3 (best - second) + 0.7 (best - mean of the others)."""
    ordered = np.sort(chances, 1)
    confidence = ordered[:, -1] - 0.3 * ordered[:, -2] - 0.7 * ordered[:, :-1].mean(1)
    return np.asarray(chances * (confidence[:, None] + 1e-9))


def _shares(votes: np.ndarray) -> np.ndarray:
    return np.asarray(votes / votes.sum(1, keepdims=True))


def _held_out(
    kernel: np.ndarray, targets: np.ndarray, weights: np.ndarray, groups: list[np.ndarray], power: float = 0.0
) -> np.ndarray:
    """For the first clip of each group, the scores of a machine trained without that group."""
    inverse = _inverse(kernel, weights)
    centred = targets - targets.mean(1, keepdims=True)
    factors = inverse @ centred
    scores = [centred[group[0]] - np.linalg.solve(inverse[np.ix_(group, group)], factors[group])[0] for group in groups]
    norms = np.sqrt((factors * (kernel @ factors)).sum(0)) + 1e-9
    return np.asarray(scores * (norms / norms.mean()) ** power)


def _merit(kernel: np.ndarray, labels: np.ndarray, classes: int) -> float:
    scores = _held_out(kernel, np.eye(classes)[labels], np.ones(len(labels)), list(np.arange(len(labels))[:, None]))
    return float(max((scores.argmax(1) == labels).mean() - 1 / classes, 0.01) ** VIEW_POWER)


def _guess(kernels: Arrays, says: dict[str, float], labels: np.ndarray, classes: int) -> tuple[np.ndarray, np.ndarray]:
    """Each clip's chances of being in each class, and the weight of that label."""
    given, unknown = labels >= 0, np.flatnonzero(labels < 0)
    targets, weights = np.eye(classes)[labels] * given[:, None], given.astype(float)
    heard = {view: say for view, say in says.items() if say > 0.02}
    cosines = sum(say * (np.log(kernels[view]) + 1) for view, say in heard.items())[np.ix_(unknown, unknown)]  # type: ignore[index]
    np.fill_diagonal(cosines, np.inf)
    groups = [unknown[np.argsort(-row)[: min((row > DUPLICATE).sum(), _LARGEST_GROUP)]] for row in cosines]
    for round_ in range(1, ROUNDS + 1 if len(unknown) else 0):
        scores = sum(
            say * _held_out(kernels[view], targets, weights, groups, HARD_CLASS_POWER) for view, say in heard.items()
        )
        chances = softmax(np.asarray(scores) / TEMPERATURE)
        ordered = np.sort(scores, 1)
        surest_first = np.argsort(ordered[:, -2] - ordered[:, -1])
        targets[unknown], weights[unknown] = chances, 0
        for label in range(classes):  # by class: a global top list would flood one
            own = surest_first[chances[surest_first].argmax(1) == label]
            own = own[: int(np.ceil(len(own) * round_ / ROUNDS * GROWTH))]
            weights[unknown[own]] = GUESS_WEIGHT / (FEW_GUESSES + len(own))
    return targets, weights
