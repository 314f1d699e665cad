"""Incremental transfer (after Wang, Song and Wu): example images and clips teach unlabelled clips.

Each class has three groups: its images, its labelled clips, and the clips guessed to be in it. Only
their sums, counts and common scatter outlive a batch. The hyperplanes follow from those (linear
discriminants), so an update stays as near the old ones as the old evidence warrants.
"""

import numpy as np

from cotrack.labelling.familiarity import even_centre, familiar, known_chance
from cotrack.labelling.vectors import Arrays
from cotrack.scaling import softmax, unit

IMAGES, CLIPS, GUESSES = range(3)
IMAGE_WORTH = 1.0  # of an image beside a labelled clip, in a class's mean
GUESS_WORTH = 0.35  # more gains within one batch, and lets an early batch's mistakes last
SHRINKAGE = 30.0  # of the scatter towards a sphere, in mean variances
FEW = 1.0  # a class with this many clips has half a say in where the centre is
ROUNDS = 3
TEMPERATURE = 0.3  # of the scores, which have a spread of 1
NEAR_IMAGES = 2.0  # how strongly an image counts for more when it is like the unlabelled clips
THRESHOLD_RANGE = 0.1, 0.2  # stricter than `familiarity.THRESHOLD_RANGE`: a stranger's class may come in a later batch
SAYS = {"embedding": 3.0, "hog-hof": 2.0}  # beside 1 for each other view


def update(
    parts: dict[str, Arrays], vectors: Arrays, labels: np.ndarray, kinds: np.ndarray, classes: int
) -> dict[str, Arrays]:
    """The parts after one more batch. Rows of the kind GUESSES are unlabelled; new classes come last."""
    vectors, unlabelled = {view: unit(own) for view, own in vectors.items()}, kinds == GUESSES
    taught = {}
    for view, own in vectors.items():
        part = _grown(parts.get(view), classes, own.shape[1])
        for kind in (IMAGES, CLIPS):
            rows = own[kinds == kind]
            weights = _nearness(rows, own[unlabelled]) if kind == IMAGES else np.ones(len(rows))
            part = _added(part, kind, rows, np.eye(classes)[labels[kinds == kind]] * weights[:, None])
        taught[view] = part
    targets = {view: own[unlabelled] for view, own in vectors.items()}
    # To begin with, the clips only say where their own centre is, and count for no more than one of each class.
    even = np.full((1, classes), float(unlabelled.any()))
    first = {view: even_centre(own)[None] if len(own) else vectors[view][:1] for view, own in targets.items()}
    parts = {view: _solved(_added(part, GUESSES, first[view], even), guessing=False) for view, part in taught.items()}
    for _ in range(ROUNDS if unlabelled.any() else 0):
        known = known_chance(_with_familiar(parts, targets), targets)  # a stranger's class may come in a later batch
        chances = softmax(_scores(parts, targets) / TEMPERATURE) * known[:, None]
        parts = {
            view: _solved(_added(part, GUESSES, targets[view], chances), guessing=True) for view, part in taught.items()
        }
    return _with_familiar(parts, targets)


def probabilities(parts: dict[str, Arrays], vectors: Arrays) -> np.ndarray:
    return softmax(_scores(parts, {view: unit(own) for view, own in vectors.items()}) / TEMPERATURE)


def _with_familiar(parts: dict[str, Arrays], clips: Arrays) -> dict[str, Arrays]:
    """The view with most say tells strangers, by the classes as the examples alone show them."""
    view = max(parts, key=lambda name: SAYS.get(name, 1.0) * (name != "hog-hof"))  # images have no motion
    part, centre = parts[view], parts[view]["centre"]
    known = familiar(centre, centre + _typical(part, centre, guessing=False), clips[view], THRESHOLD_RANGE)
    return parts | {view: part | known | {"say": np.array(1.0)}}


def _grown(part: Arrays | None, classes: int, length: int) -> Arrays:
    if part is None:
        return {
            "sums": np.zeros((3, classes, length)),
            "counts": np.zeros((3, classes)),
            "squares": np.zeros((length, length)),
        }
    new = classes - part["counts"].shape[1]
    return part | {
        "sums": np.pad(part["sums"], ((0, 0), (0, new), (0, 0))),
        "counts": np.pad(part["counts"], ((0, 0), (0, new))),
    }


def _nearness(images: np.ndarray, clips: np.ndarray) -> np.ndarray:
    if len(images) < 2 or not len(clips):
        return np.ones(len(images))
    likeness = np.sort(images @ clips.T, 1)[:, -3:].mean(1)
    return np.asarray(2 / (1 + np.exp(-NEAR_IMAGES * (likeness - likeness.mean()) / (likeness.std() + 1e-9))))


def _added(part: Arrays, kind: int, rows: np.ndarray, shares: np.ndarray) -> Arrays:
    shares = shares * np.any(rows, 1, keepdims=True)  # images have no motion
    sums, counts = part["sums"].copy(), part["counts"].copy()
    sums[kind] += shares.T @ rows
    counts[kind] += shares.sum(0)
    return part | {"sums": sums, "counts": counts, "squares": part["squares"] + (rows.T * shares.sum(1)) @ rows}


def _means(part: Arrays) -> np.ndarray:
    return np.asarray(part["sums"] / (part["counts"][..., None] + 1e-9))


def _typical(part: Arrays, centre: np.ndarray, guessing: bool) -> np.ndarray:
    """Each class's mean, from the centre. Images and clips differ as a whole, so images have a centre of their own."""
    means, shown = _means(part), part["counts"][IMAGES] > 1e-6
    offsets = means - np.array([means[IMAGES][shown].mean(0) if shown.sum() > 1 else centre, centre, centre])[:, None]
    worth = part["counts"] * np.array([IMAGE_WORTH, 1, GUESS_WORTH * guessing])[:, None]
    return np.asarray((offsets * worth[..., None]).sum(0) / (worth.sum(0)[:, None] + 1e-9))


def _centre(part: Arrays) -> np.ndarray:
    """Midway between the classes' clips, however many each has; or between their images, if there are no clips."""
    for kinds in (slice(CLIPS, None), slice(None)):
        sums, counts = part["sums"][kinds].sum(0), part["counts"][kinds].sum(0)
        if counts.any():
            break
    return np.asarray((sums / (counts[:, None] + FEW)).sum(0) / ((counts / (counts + FEW)).sum() + 1e-9))


def _solved(part: Arrays, guessing: bool) -> Arrays:
    sums, counts, centre = part["sums"], part["counts"], _centre(part)
    scatter = (part["squares"] - np.einsum("kci,kcj->ij", sums, _means(part), optimize=True)) / max(counts.sum(), 1)
    typical = _typical(part, centre, guessing)
    planes = np.linalg.solve(scatter + (SHRINKAGE * scatter.diagonal().mean() + 1e-9) * np.eye(len(scatter)), typical.T)
    planes /= np.sqrt(np.abs((typical.T * planes).sum(0))) + 1e-9
    planes -= planes.mean(1, keepdims=True)
    spread = np.sqrt(((typical @ planes) ** 2).mean() + (planes * (scatter @ planes)).sum(0).mean())
    return part | {"centre": centre, "planes": planes / (spread + 1e-9)}


def _scores(parts: dict[str, Arrays], vectors: Arrays) -> np.ndarray:
    says = {view: SAYS.get(view, 1.0) for view in parts}
    scores = [
        says[view] * np.any(vectors[view], 1, keepdims=True) * ((vectors[view] - part["centre"]) @ part["planes"])
        for view, part in parts.items()
    ]
    return np.asarray(np.sum(scores, 0) / sum(says.values()))
