"""Whether a clip belongs to any known class. The classifiers only say which class is nearest."""

import numpy as np

from cotrack.labelling.vectors import Arrays
from cotrack.scaling import unit

DENSITY_WIDTH = 0.2  # in cosines: clips this alike share one vote on where the centre is
FEW_CLASSES = 0.3  # added to a likeness, over their number: the centre of few classes removes much that each shares
# The likeness at even odds, where the unlabelled clips show no strangers and where they show many. A higher value
# also empties correct labels.
THRESHOLD_RANGE = -0.05, 0.2
UNLIKE = 0.25
COMMON = 0.14, 0.28  # the shares of clips with a likeness below UNLIKE between which the bar rises
SLOPE = 9.0  # of the log-odds, on the likeness
FAR = 1.4, 2.5  # in reaches from the nearest class: between these, a clip becomes unlike all that were seen
FAR_COST = 1.2  # in likeness
_LEAST_COMPARED, _MOST_COMPARED = 5, 2000


def even_centre(vectors: np.ndarray) -> np.ndarray:
    """A mean in which many clips of one kind count little more than a few of another."""
    sample = vectors[:: -(-len(vectors) // _MOST_COMPARED)]
    directions = unit(sample)
    weights = 1 / np.exp((directions @ directions.T - 1) / DENSITY_WIDTH).sum(1)
    return np.asarray(weights @ sample / weights.sum())


def familiar(
    centre: np.ndarray,
    means: np.ndarray,
    unlabelled: np.ndarray,
    threshold_range: tuple[float, float] = THRESHOLD_RANGE,
) -> Arrays:
    """What `known_chance` needs of one view: the classes' `means`, and how near to them clips usually are."""
    if len(unlabelled) < _LEAST_COMPARED:
        return {"centre": centre, "means": means, "reach": np.array(np.inf), "bar": np.array(threshold_range[0])}
    reach, unlike = np.quantile(_distances(means, unlabelled), 0.95), _likeness(centre, means, unlabelled) < UNLIKE
    return {
        "centre": centre,
        "means": means,
        "reach": np.array(reach),
        "bar": np.array(np.interp(unlike.mean(), COMMON, threshold_range)),
    }


def known_chance(parts: dict[str, Arrays], vectors: Arrays) -> np.ndarray:
    """By clip. Each view counts by its `say`."""
    odds = np.zeros(len(next(iter(vectors.values()))))
    if not (parts := {view: part for view, part in parts.items() if "means" in part}):  # format 1 did not keep them
        return odds + 1
    for view, part in parts.items():
        far = np.interp(_distances(part["means"], vectors[view]) / (part["reach"] + 1e-9), FAR, (0, FAR_COST))
        odds += part["say"] * SLOPE * (_likeness(part["centre"], part["means"], vectors[view]) - far - part["bar"])
    return np.asarray(0.5 + np.tanh(odds / 2) / 2)


def _likeness(centre: np.ndarray, means: np.ndarray, vectors: np.ndarray) -> np.ndarray:
    """The cosine with the nearest class, as seen from the centre."""
    return np.asarray((unit(vectors - centre) @ unit(means - centre).T).max(1) + FEW_CLASSES / len(means))


def _distances(means: np.ndarray, vectors: np.ndarray) -> np.ndarray:
    squares = (vectors**2).sum(1)[:, None] - 2 * vectors @ means.T + (means**2).sum(1)
    return np.asarray(np.sqrt(squares.min(1).clip(0)))
