"""The policy, on plain rows of features."""

import math

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from cotrack import PRESETS
from cotrack.tracker.model import Model, read_models, write_models
from cotrack.tracker.perceptron import odds
from cotrack.tracker.policy import REMEMBERED, Standing, Status, decide, inputs
from cotrack.tracker.presets import Policy

TOLD = Model.linear({"on": (1.0, 0.0), "fits": (0.0, 1.0)}, bias=(0.0, 0.0))
POLICY = Policy(TOLD, TOLD, keep=0.25, regain=0.6, switch=0.2, sure=0.95, longest_doubt=100, longest_suspicion=24)
PLAIN = Standing({}, seen_for=50)
DOUBTING, LOST = PLAIN._replace(doubted_for=4), PLAIN._replace(lost_for=12, gap=12, doubted_for=12)
SUSPECT = LOST._replace(gap=0)


def row(on, fits=0.9, **features):
    usual = {"match": 1.0, "distance": 0.1, "refused": False, "recalled": False}
    return usual | {"on": math.log(on / (1 - on)), "fits": math.log(fits / (1 - fits))} | features


@pytest.mark.parametrize(
    ("standing", "rows", "status", "taken"),
    [
        (PLAIN, [row(0.99)], Status.TRACKING, 0),
        (PLAIN, [row(0.99, match=0.6)], Status.DOUBTFUL, 0),
        (PLAIN, [row(0.3)], Status.DOUBTFUL, 0),
        (PLAIN, [row(0.2, match=0.5)], Status.LOST, None),
        (PLAIN, [row(0.2)], Status.SUSPECT, 0),
        (PLAIN, [row(0.05)], Status.SUSPECT, 0),
        (DOUBTING._replace(doubt=PLAIN.doubt | {"lowest match": 0.5}), [row(0.05)], Status.LOST, None),
        (SUSPECT, [row(0.5)], Status.SUSPECT, 0),
        (SUSPECT._replace(lost_for=24), [row(0.5)], Status.LOST, None),
        (SUSPECT, [row(0.7)], Status.DOUBTFUL, 0),
        (SUSPECT, [row(0.2), row(0.7)], Status.DOUBTFUL, 1),
        (PLAIN, [row(0.99, refused=True)], Status.LOST, None),
        (PLAIN, [row(0.2), row(0.5)], Status.SUSPECT, 0),
        (PLAIN, [row(0.6), row(0.7)], Status.DOUBTFUL, 0),
        (PLAIN, [row(0.6), row(0.7), row(0.9)], Status.DOUBTFUL, 2),
        (LOST, [row(0.5)], Status.LOST, None),
        (LOST, [row(0.7), row(0.99)], Status.DOUBTFUL, 1),
        (LOST, [row(0.7), row(0.99, refused=True)], Status.DOUBTFUL, 0),
        (DOUBTING, [row(0.99)], Status.DOUBTFUL, 0),
        (DOUBTING, [row(0.99, review=0.9)], Status.TRACKING, 0),
        (DOUBTING._replace(doubted_for=30), [row(0.99)], Status.TRACKING, 0),
        (DOUBTING, [row(0.99, bystander=True), row(0.9)], Status.LOST, None),
    ],
)
def test_decisions(standing, rows, status, taken):
    decision = decide(POLICY, standing, rows)
    assert (decision.standing.status, decision.taken) == (status, taken)


@given(st.floats(1e-6, 1 - 1e-6), st.floats(1e-6, 1 - 1e-6), st.sampled_from([PLAIN, LOST]))
def test_the_confidence_is_the_chance_of_fitting_and_below_a_quarter_exactly_when_lost(on, fits, standing):
    standing, _, confidence = decide(POLICY, standing, [row(on, fits)])
    assert 0 <= confidence < 0.25 if standing.lost_for else confidence == pytest.approx(max(on * fits, 0.25))


def test_a_doubt_remembers_its_worst_signs_until_it_ends():
    standing = LOST
    for rows in [row(0.1), row(0.9, match=0.5, distance=2.0)], [row(0.9, review=0.6)], [row(0.9)]:
        standing = decide(POLICY, standing, rows).standing
    wanted = {"lowest match": 0.5, "longest jump": 2.0, "longest gap": math.log(13), "review": 0.6}
    assert wanted.items() <= inputs(standing, [row(0.9)], 0).items()
    assert decide(POLICY, standing, [row(0.99, review=0.9)]).standing.doubt == PLAIN.doubt


def test_a_slow_change_fools_the_recent_memory_but_not_the_usual_one():
    standing = Standing.first({"match": 1.0, "prior": 0.8})._replace(seen_for=200)
    for prior in np.linspace(0.8, 0, 40):
        standing = decide(POLICY, standing, [row(0.9, prior=prior)]).standing
    assert standing.memory["recent prior"] < 0.2 < 0.6 < standing.memory["usual prior"]


@pytest.mark.parametrize("preset", ["default", "fast"])
@given(seed=st.integers(0, 1000))
def test_better_evidence_never_lowers_a_fitted_models_odds(preset, seed):
    random = np.random.default_rng(seed)
    for model in PRESETS[preset].policy[:2]:
        features = {name: mean + random.normal(0, 0.2) for name, mean in model.means.items()}
        before = np.array(odds(model, features))
        for name in features.keys() & set(REMEMBERED) - {"edge strength", "fill"}:
            assert (odds(model, features | {name: features[name] + 0.1}) > before - 1e-6).all(), name


def test_models_are_read_as_written(tmp_path):
    models = PRESETS["default"].policy[:2]
    write_models(tmp_path / "m.json", *models)
    features = {"match": 0.3, "presence": 0.1}
    assert [odds(one, features) for one in read_models(tmp_path / "m.json")] == [odds(one, features) for one in models]
