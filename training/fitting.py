"""Fitting the policy's model to logged candidates. Better evidence is never allowed to lower its odds."""

import numpy as np
import torch
from torch.nn.functional import binary_cross_entropy_with_logits as cross_entropy

from cotrack.tracker.model import Model
from cotrack.tracker.perceptron import odds as odds_of
from cotrack.tracker.policy import NO_DOUBT, REMEMBERED

HIDDEN, STEPS, BATCH = 32, 6000, 1024
RATE, DECAY = 0.02, 2e-4
STAGED = 0.9, 0.5  # the weight of a staged frame for each output: real footage has far fewer mishaps
FOR = ("stirred",)
AGAINST = "distance", "rival", "twin", "relit"
EITHER = (
    *("elsewhere", "recalled", "by the first", "time lost", "gap", "time in doubt", "youth"),
    *("growth", "visible", "resized", "reshaped"),
)
_UNSIGNED = "edge strength", "fill"


def _terms(logged: tuple[str, ...], followed: bool) -> list[tuple[dict[str, float], bool]]:
    """Sums of inputs, and whether each can only count in a candidate's favour.

    What is remembered speaks for what is being followed. To any other candidate, it is only a standard to meet.
    """
    terms = [({name: 1.0}, True) for name in logged if name in FOR or name.startswith("relative ")]
    terms += [({name: -1.0}, True) for name in AGAINST] + [({name: 1.0}, False) for name in EITHER if name in logged]
    terms += [({name: 1.0 if value else -1.0}, followed) for name, value in NO_DOUBT.items()]
    for now in (name for name in REMEMBERED if name in logged):
        recent, usual = f"recent {now}", f"usual {now}"
        sums = [{now: 1.0}, {now: 1.0, recent: -1.0}, {now: 1.0, usual: -1.0}]
        sums += [{recent: 1.0}, {recent: 1.0, usual: -1.0}] * followed
        terms += [(one, now not in _UNSIGNED) for one in sums]
    return terms


def fitted(table: np.ndarray) -> tuple[Model, Model]:
    """The models for following and for finding."""
    followed = _followed(table)
    return _fitted(table[followed], True), _fitted(table[~followed], False)


def _followed(table: np.ndarray) -> np.ndarray:
    return np.asarray(table["followed"] > 0)


def _fitted(table: np.ndarray, followed: bool) -> Model:
    terms = _terms(table.dtype.names or (), followed)
    names = sorted({name for term, _ in terms for name in term})
    raw = _columns(table, names)
    means, mixing = raw.mean(0), np.array([[term.get(name, 0) for term, _ in terms] for name in names], np.float32)
    mixing /= ((raw[::5] - means) @ mixing).std(0) + 0.02
    values, labels = torch.from_numpy((raw - means) @ mixing), torch.from_numpy(_columns(table, ["on", "fits"]))
    weights = torch.from_numpy(_weights(table)) * labels.isfinite()
    labels, signed = labels.nan_to_num(), torch.tensor([signed for _, signed in terms])[:, None]

    torch.manual_seed(0)
    inner, bias, outer = (
        0.05 * torch.randn(len(terms), HIDDEN + 2),
        torch.randn(HIDDEN + 2),
        0.3 * torch.rand(HIDDEN, 2),
    )
    optimiser = torch.optim.Adam([one.requires_grad_() for one in (inner, bias, outer)], RATE)
    schedule = torch.optim.lr_scheduler.CosineAnnealingLR(optimiser, STEPS)
    for rows in torch.randint(len(values), (STEPS, BATCH)):
        sums = values[rows] @ inner + bias
        loss = cross_entropy(sums[:, :-2].tanh() @ outer + sums[:, -2:], labels[rows], weights[rows])
        optimiser.zero_grad()
        (loss + DECAY * (inner.square().sum() + outer.square().sum())).backward()
        optimiser.step()
        schedule.step()
        inner.data.copy_(torch.where(signed, inner.data.relu(), inner.data))
        outer.data.relu_()
    whole = mixing.astype(float) @ inner.detach().numpy()
    whole = np.vstack([whole, bias.detach().numpy() - means @ whole])
    centres, inner, outer = (part.astype(float).round(6).tolist() for part in (means, whole.T, outer.detach().numpy()))
    return Model(dict(zip(names, centres, strict=True)), inner, outer)


def report(following: Model, finding: Model, table: np.ndarray) -> str:
    """Each model's cross-entropy; and on natural footage, how well the confidence tells right boxes from wrong."""
    labels, followed, natural = _columns(table, ["on", "fits"]), _followed(table), table["natural"] > 0
    rows = (dict(zip(table.dtype.names or (), row.tolist(), strict=True)) for row in table)
    odds = np.array([odds_of(following if row["followed"] else finding, row) for row in rows])
    losses = np.logaddexp(0, odds) - labels * odds
    means = losses[followed, 0].mean(), losses[~followed, 0].mean()
    entropies = "{:.3f} following, {:.3f} finding".format(*means)
    taken = natural & np.isfinite(labels[:, 1])
    chances, right = 1 / (1 + np.exp(-odds[taken])).prod(1), labels[taken, 1]
    gap = abs(np.bincount((10 * chances).astype(int), chances - right)).sum() / len(right)
    caught, alarms = ((chances[right == kind] < 0.8).mean() for kind in (0, 1))
    return f"cross-entropy {entropies}; miscalibration {gap:.3f}, caught {caught:.2f}, alarms {alarms:.2f}"


def _columns(table: np.ndarray, names: list[str]) -> np.ndarray:
    return np.stack([table[name] for name in names]).T.copy()


def _weights(table: np.ndarray) -> np.ndarray:
    """A long scene or loss counts for less than its frames: they are much alike."""
    weights = (table["scene"] * np.exp(table["time lost"])) ** -0.5
    weights = np.c_[
        weights * np.where(table["natural"], 1, STAGED[0]),
        weights * np.where(table["natural"], 1, STAGED[1]) * np.maximum(table["on"], np.nan_to_num(table["fits"])),
    ]
    return np.asarray(weights / weights[:, 0].mean(), np.float32)
