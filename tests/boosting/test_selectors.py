import numpy as np
import pytest

from cotrack.boosting.selectors import Committee, Selectors, elect, replace_worst, train, vote
from cotrack.boosting.settings import Rule
from cotrack.compiled.lanes import aligned, zeros

RULE = Rule(voice=1.2, focus=0.5, target_memory=6.0, background_memory=4.0, error_memory=8.0)
SELECTORS, LEARNERS, LANES, PATCHES = 4, 20, 32, 30


def votes_of(means, values):
    distances = ((values - means) ** 2).sum(-1)
    return ((distances[0] - distances[1]) / (((means[1] - means[0]) ** 2).sum(-1) + 1e-6)).clip(-1, 1)


def plain_training(values, evidence, possible, teachers):
    """The method as the docs state it, one patch and one selector at a time."""
    views = [Selectors.untrained(SELECTORS, LEARNERS, one.shape[-1]) for one in values]
    for patch in range(PATCHES):
        score, say = np.zeros(2), np.ones(2)
        for n in range(SELECTORS):
            opinions = score / say
            for v, teacher in enumerate(teachers):
                view, x = views[v], values[v][patch, n]
                belief = evidence[teacher, patch] + RULE.voice * opinions[teacher]
                label, sign = int(belief > 0), 1 if belief > 0 else -1
                weight = (
                    min(abs(belief), 1) * np.exp(-RULE.focus * sign * opinions[teacher]) * (label == possible[patch])
                )
                votes = votes_of(view.means[:, n], x)
                view.judged[label, n] = min(view.judged[label, n] + weight, RULE.error_memory)
                miss = abs(votes - sign) / 2
                view.errors[label, n] += weight / (view.judged[label, n] + 1) * (miss - view.errors[label, n])
                view.seen[label, n] = np.minimum(view.seen[label, n] + weight, (4.0, 6.0)[label])
                view.means[label, n] += (weight / (view.seen[label, n, :, None] + 1e-6)) * (x - view.means[label, n])
                errors = view.errors[:, n, :LEARNERS].mean(0)
                if errors[view.chosen[n]] > errors.min():
                    view.chosen[n] = errors.argmin()
                view.says[n] = max(np.log(1 / max(errors.min(), 0.02) - 1), 0)
                score[v] += view.says[n] * votes[view.chosen[n]]
                say[v] += view.says[n]
    return views


@pytest.fixture
def lesson():
    random = np.random.default_rng(1)
    possible = np.arange(PATCHES) % 2
    shape = PATCHES, SELECTORS, LANES
    values = tuple(aligned(random.normal(size=(*shape, d)) + possible[:, None, None, None] / d**0.5) for d in (1, 16))
    return values, aligned(2 * possible - 1 + random.normal(0, 0.8, (2, PATCHES))), possible


def trained(values, evidence, possible, teachers):
    views = tuple(Selectors.untrained(SELECTORS, LEARNERS, one.shape[-1]) for one in values)
    train(views, values, evidence, possible, np.array(teachers), RULE, np.zeros((3, 2), np.float32))
    return views


@pytest.mark.parametrize("teachers", [[1, 0], [0, 1], [0]])
def test_training_matches_plain_numpy(lesson, teachers):
    for got, want in zip(trained(*lesson, teachers), plain_training(*lesson, teachers), strict=True):
        assert got.chosen.tolist() == want.chosen.tolist()
        assert got.means == pytest.approx(want.means, abs=1e-3)
        assert got.errors == pytest.approx(want.errors, abs=1e-3)
        assert got.says == pytest.approx(want.says, abs=1e-3)


def test_a_first_selector_learns_from_the_other_views_evidence_alone(lesson):
    values, evidence, possible = lesson
    changed = aligned(evidence * [[0.5], [1]])
    before, after = trained(values, evidence, possible, [1, 0]), trained(values, changed, possible, [1, 0])
    assert (before[0].means[:, 0] == after[0].means[:, 0]).all()
    assert (before[1].means[:, 0] != after[1].means[:, 0]).any()


@pytest.mark.parametrize("which", [0, 1])
def test_the_committee_votes_as_its_learners_do(lesson, which):
    view, values = trained(*lesson, [1, 0])[which], lesson[0][which]
    features = aligned(np.arange(SELECTORS * 3 * LANES).reshape(SELECTORS, 3, LANES))
    committee, each = Committee.empty(SELECTORS, 3, values.shape[-1]), np.arange(SELECTORS)
    elect(view, features, committee)
    chosen, scores = aligned(values[:, None, each, view.chosen]), zeros(PATCHES)
    vote(committee, chosen, scores)
    wanted = [votes_of(view.means[:, each, view.chosen], x) @ view.says / view.says.sum() for x in chosen[:, 0]]
    assert scores == pytest.approx(wanted, abs=1e-4)
    assert (features[each, :, view.chosen] == committee.features[0, :, :SELECTORS].T).all()


def test_the_worst_learner_is_replaced(lesson):
    view, features = trained(*lesson, [1, 0])[0], zeros(SELECTORS, 3, LANES)
    worst = view.errors[:, 2, :LEARNERS].sum(0).argmax()
    replace_worst(view, features, 2, aligned(np.ones(3)))
    assert np.argwhere(features[:, 0]).tolist() == [[2, worst]]
    assert view.seen[:, 2, worst].tolist() == [0, 0]
