"""What the network is asked to get right."""

import torch
from torch import Tensor
from torch.nn.functional import binary_cross_entropy_with_logits as cross_entropy

from cotrack.network.geometry import CELLS
from training.batches import Batch
from training.model import Answer, Network, Reference


def answers(network: Network, batch: Batch) -> Answer:
    features = network.describe(batch.pixels)
    reference = Reference(*(part[batch.reference] for part in network.remember(features, batch.edges)))
    return network.answer(features, reference, batch.likelihood)


def loss_and_overlap(answer: Answer, batch: Batch) -> tuple[Tensor, Tensor]:
    """The second is the mean overlap where the target is present."""
    got, wanted, present = answer.edges, batch.edges, batch.present
    common = _area(torch.maximum(got[:, :2], wanted[:, :2]), torch.minimum(got[:, 2:], wanted[:, 2:]))
    union = _area(got[:, :2], got[:, 2:]) + _area(wanted[:, :2], wanted[:, 2:]) - common
    hull = _area(torch.minimum(got[:, :2], wanted[:, :2]), torch.maximum(got[:, 2:], wanted[:, 2:]))
    overlap, errors = common / union, (got - wanted).abs()
    box = 2 * (2 - overlap - union / hull) + 5 * errors.mean(1)  # generalised IoU (Rezatofighi et al., 2019)
    spread = (errors.detach() * (-answer.spreads).exp() + answer.spreads).mean(1)  # Laplace's likelihood

    starts = torch.arange(CELLS) / CELLS - 0.5
    shares = torch.minimum(starts + 1 / CELLS, wanted[:, 2:, None]) - torch.maximum(starts, wanted[:, :2, None])
    across, down = (shares.relu() * CELLS).unbind(1)
    inside = down[:, :, None] * across[:, None] * present[:, None, None]
    maps = cross_entropy(answer.inside, inside, reduction="none").mean((1, 2))
    # The ellipse in a box is only a hint of the object's shape.
    maps = maps + (0.2 + 2.3 * batch.outlined) * cross_entropy(answer.mask, batch.mask, reduction="none").mean((1, 2))
    opinions = cross_entropy(answer.presence, present) + cross_entropy(answer.overlap, overlap.detach() * present)
    loss = (present * (box + 0.1 * spread) + (0.3 + 0.7 * present) * maps).mean() + 0.3 * opinions
    return loss, (overlap.detach() * present).sum() / present.sum()


def _area(low: Tensor, high: Tensor) -> Tensor:
    sides = (high - low).relu()
    return sides[:, 0] * sides[:, 1]
