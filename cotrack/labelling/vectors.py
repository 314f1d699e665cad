"""From a view's features to one vector for each file."""

from typing import Any

import numpy as np

from cotrack.errors import MissingExtra

Arrays = dict[str, np.ndarray]

WORDS = 400
_MOST_CLUSTERED = 40_000  # descriptors


def scikit_learn() -> Any:
    try:
        import sklearn.cluster
    except ImportError as error:
        raise MissingExtra("labelling", "label", error) from None
    return sklearn


def vocabulary(descriptors: list[np.ndarray]) -> np.ndarray:
    random, each = np.random.default_rng(0), -(-_MOST_CLUSTERED // max(sum(len(own) > 0 for own in descriptors), 1))
    sample = np.vstack([random.permutation(own)[:each] for own in descriptors]).astype(np.float32)
    if len(sample) <= WORDS:
        return sample
    return np.asarray(
        scikit_learn()
        .cluster.MiniBatchKMeans(WORDS, n_init=1, batch_size=2048, random_state=0)
        .fit(sample)
        .cluster_centers_
    )


def as_vectors(features: list[np.ndarray], words: np.ndarray | None) -> np.ndarray:
    """With a vocabulary, descriptors are counted by their nearest word. A file without any gives zeros."""
    if words is None:
        return np.array(features, np.float32)
    counts, lengths = np.zeros((len(features), WORDS), np.float32), (words**2).sum(1)
    for row, own in zip(counts, features, strict=True):
        if len(own) and len(words):
            row += np.bincount((lengths - 2 * own.astype(np.float32) @ words.T).argmin(1), minlength=WORDS) / len(own)
    return np.sqrt(counts)
