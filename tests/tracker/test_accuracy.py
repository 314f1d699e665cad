"""An accuracy gate on real footage. Each clip needs one part of the tracker, and is shown to fail without it."""

from pathlib import Path

import numpy as np
import pytest

from benchmarks.ablation import VARIANTS, covered, scores_of
from cotrack.evaluation.layouts import find_sequences
from cotrack.evaluation.metrics import Truth

CLIPS = Path(__file__).parents[3] / "shared" / "data" / "tracking"
# A clip, its frames, whether a cover is staged, the least AUC, and the part without which that is missed.
GATES = [
    ("general/jumping", range(0, 150, 3), False, 0.745, "the colour map"),
    ("general/jogging", range(50, 150), False, 0.6, "rollback"),
    ("general/couple", range(100), True, 0.7, "the search"),
    ("training/dance-jump", range(60), False, 0.75, "the network"),
]
pytestmark = pytest.mark.skipif(not CLIPS.exists(), reason="needs the real clips")


def footage(name, numbers):
    (sequence,), _ = find_sequences([CLIPS / name])
    truth = sequence.truth.rows(np.isin(sequence.truth.frames, numbers))
    frames = [picture.image for picture in sequence.open(1).read(numbers)]
    return frames, Truth((truth.frames - numbers.start) // numbers.step, truth.boxes)


@pytest.mark.parametrize(("name", "numbers", "cover", "least", "part"), GATES, ids=[gate[0] for gate in GATES])
def test_the_default_passes_and_needs_its_parts_to(name, numbers, cover, least, part):
    clip = covered(*footage(name, numbers)) if cover else footage(name, numbers)
    assert scores_of(VARIANTS["nothing"], *clip)["auc"] > least > scores_of(VARIANTS[part], *clip)["auc"]
