"""The default ranking: several learners on the marks, whose scores are added in units of their spread."""

from typing import NamedTuple

import numpy as np

from cotrack.compiled.lanes import Floats

RIDGE = 0.1
SUMMARY_WEIGHT = 1.5  # beside the graph's 1
BOOST_WEIGHT = 2.0
FULL_BOOST = 6  # marks on the smaller side at which RankBoost has its full weight; with fewer, it overfits


class Marks(NamedTuple):
    """Each array is (items + marks, marks): the library's items, and then the marks themselves."""

    relevant: np.ndarray
    summarised: Floats  # squared distances between summaries
    diffused: Floats


def combined(marks: Marks, boosted: np.ndarray | None) -> np.ndarray:
    relevant, count = marks.relevant, len(marks.relevant)

    def regression(similarities: np.ndarray) -> np.ndarray:
        """Kernel ridge towards 1 and 0. Far from every mark the score is 0, as most items are irrelevant."""
        among = similarities[-count:].astype(np.float64)
        weights = np.linalg.solve(among + RIDGE * among.diagonal().mean() * np.eye(count), relevant.astype(float))
        return _standard(similarities[:-count] @ weights)

    scores = regression(marks.diffused)
    scores += SUMMARY_WEIGHT * regression(np.exp(-np.sqrt(marks.summarised)))
    if boosted is not None:
        scores += BOOST_WEIGHT * min(min(relevant.sum(), (~relevant).sum()) / FULL_BOOST, 1) * _standard(boosted)
    return scores


def _standard(scores: np.ndarray) -> np.ndarray:
    return np.asarray((scores - scores.mean()) / (scores.std() + 1e-12))
