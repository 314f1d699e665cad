"""The network in PyTorch. Maps are crops, rows, columns, channels throughout.

MobileNetV3 (Howard et al., 2019) describes a crop. Each cell attends to landmarks of the first box, a small U-shaped
head joins the evidence, and the cells vote on the four edges.
"""

from typing import NamedTuple

import torch
from torch import Tensor, nn
from torch.nn import functional

from cotrack.network.geometry import CELLS, INSIDE, LANDMARKS, SHARPNESS
from training.depthwise import filtered

FINE, COARSE, KEY, VALUE = 32, 64, 32, 16  # channels
FROZEN = 2  # blocks after the stem that keep their pretrained weights: they are the dearest to train
_PLACES = (torch.arange(CELLS) + 0.5) / CELLS - 0.5


class Layer(nn.Module):
    """Weights, a bias, and a fixed gain for each output, which is where a pretrained batch norm goes."""

    gain: Tensor

    def __init__(self, outputs: int, *inputs: int, spread: float = 1.0) -> None:
        super().__init__()
        weight = torch.randn(outputs, *inputs)
        self.weight = nn.Parameter(weight * spread / weight[0].numel() ** 0.5)
        self.bias = nn.Parameter(torch.zeros(outputs))
        self.register_buffer("gain", torch.ones(outputs, *[1] * len(inputs)))

    def folded(self) -> Tensor:
        return self.weight * self.gain

    def table(self) -> Tensor:
        """A row for each input, and then the bias: the tracker's layout."""
        return torch.cat([self.folded().flatten(1).T, self.bias[None]])

    def forward(self, values: Tensor, stride: int = 1) -> Tensor:
        if self.weight.ndim == 2:
            return functional.linear(values, self.folded()).add_(self.bias)
        if self.weight.shape[1] == 1:
            return filtered(values, self.table(), stride)
        return functional.conv2d(values.permute(0, 3, 1, 2), self.folded(), self.bias, stride, 1).permute(0, 2, 3, 1)


class Block(nn.Module):
    """An inverted residual: expand, filter each channel, squeeze and excite, project."""

    def __init__(
        self, inputs: int, wide: int, outputs: int, size: int, stride: int, squeezed: int, swish: bool
    ) -> None:
        super().__init__()
        self.stride, self.swish = stride, swish
        self.expand = Layer(wide, inputs, spread=1.4) if wide != inputs else None
        self.filter = Layer(wide, 1, size, size, spread=1.4)
        self.squeeze = Layer(squeezed, wide) if squeezed else None
        self.excite = Layer(wide, squeezed) if squeezed else None
        self.project = Layer(outputs, wide, spread=0.3)

    def forward(self, values: Tensor) -> Tensor:
        bend = functional.hardswish if self.swish else torch.relu_
        wide = bend(self.filter(bend(self.expand(values)) if self.expand else values, self.stride))
        if self.squeeze and self.excite:
            wide = wide * functional.hardsigmoid(self.excite(self.squeeze(wide.mean((1, 2), True)).relu()))
        narrow: Tensor = self.project(wide)
        return narrow + values if narrow.shape == values.shape else narrow


class Features(NamedTuple):
    fine: Tensor
    coarse: Tensor  # at half the resolution
    keys: Tensor  # of unit length


class Reference(NamedTuple):
    keys: Tensor  # by landmark
    values: Tensor
    means: Tensor  # the mean key inside the box, and outside
    summary: Tensor  # of what kind of target it is


class Answer(NamedTuple):
    edges: Tensor
    spreads: Tensor  # the logarithm of each edge's expected error
    presence: Tensor  # log-odds
    overlap: Tensor  # the logit of the expected overlap of `edges` with the truth
    mask: Tensor  # log-odds of "on the object", at two values a cell's side
    inside: Tensor  # log-odds of "in the box", by cell


class Network(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        self.stem = Layer(16, 3, 3, 3)
        self.backbone = nn.ModuleList(
            [
                Block(16, 16, 16, 3, 2, 8, False),
                Block(16, 72, 24, 3, 2, 0, False),
                Block(24, 88, 24, 3, 1, 0, False),
                Block(24, 96, 40, 5, 2, 24, True),
                Block(40, 240, 40, 5, 1, 64, True),
                Block(40, 240, 40, 5, 1, 64, True),
                Block(40, 120, 48, 5, 1, 32, True),
                Block(48, 144, 48, 5, 1, 40, True),
            ]
        )
        self.from_fine, self.from_colour = Layer(FINE, 24, spread=0.2), Layer(FINE, 3)
        self.from_coarse, self.to_coarse = Layer(4 * FINE, 48, spread=0.15), Layer(COARSE, 48, spread=0.15)
        self.key, self.value = Layer(KEY, FINE), Layer(VALUE, FINE, spread=0.5)
        self.landmark = nn.Parameter(_first_landmark_values())
        self.gist, self.summary = Layer(COARSE, 2 * FINE), Layer(FINE, COARSE, spread=0.3)
        self.from_attention, self.from_means = Layer(FINE, VALUE), Layer(FINE, 2)
        self.from_likelihood = Layer(FINE, 16)
        self.place = Layer(FINE, 4, spread=0.5)
        self.entry = Block(FINE, 2 * FINE, FINE, 3, 1, 0, False)
        self.down = Layer(COARSE, 4 * FINE, spread=0.7)
        self.middle = nn.ModuleList(Block(COARSE, 2 * COARSE, COARSE, 5, 1, 16, False) for _ in range(3))
        self.up = Layer(4 * FINE, COARSE, spread=0.5)
        self.exit = Block(FINE, 2 * FINE, FINE, 3, 1, 0, False)
        self.votes = Layer(13, FINE, spread=0.1)
        self.review, self.opinion = Layer(COARSE, COARSE), Layer(6, COARSE, spread=0.1)

    def describe(self, pixels: Tensor) -> Features:
        """From BGR in 0..1."""
        early, colours = map(torch.cat, zip(*map(self._frozen, pixels.split(4)), strict=True))  # stays in the cache
        coarse = fine = self.backbone[FROZEN](early)
        for block in self.backbone[FROZEN + 1 :]:
            coarse = block(coarse)
        fine = self.from_fine(fine) + self.from_colour(colours) + _unfolded(self.from_coarse(coarse))
        return Features(fine, self.to_coarse(coarse), _unit(self.key(fine)))

    def _frozen(self, pixels: Tensor) -> tuple[Tensor, Tensor]:
        values = functional.hardswish(self.stem(pixels - 0.5, 2), inplace=True)
        for block in self.backbone[:FROZEN]:
            values = block(values)
        rows = pixels.unflatten(1, (CELLS, -1)).mean(2)
        return values, 4 * rows.unflatten(2, (CELLS, -1)).mean(3) - 2

    def remember(self, features: Features, edges: Tensor) -> Reference:
        centres, sizes = (edges[:, None, :2] + edges[:, None, 2:]) / 2, edges[:, None, 2:] - edges[:, None, :2]
        places = (centres + sizes * torch.from_numpy(LANDMARKS)).clamp(_PLACES[0], _PLACES[-1])
        across, down = (1 - (places[..., None] - _PLACES).abs() * CELLS).relu().unbind(2)
        sampled = (down[..., None] * across[..., None, :]).flatten(2) @ features.fine.flatten(1, 2)
        keys = _unit(self.key(sampled))
        means = _unit(torch.stack([keys[:, :INSIDE].mean(1), keys[:, INSIDE:].mean(1)], 1))
        gist = self.gist(torch.cat([sampled[:, :INSIDE].mean(1), sampled[:, INSIDE:].mean(1)], 1)).relu()
        return Reference(keys, self.value(sampled) + self.landmark, means, self.summary(gist))

    def answer(self, features: Features, reference: Reference, likelihood: Tensor) -> Answer:
        keys = features.keys.flatten(1, 2)
        attended = (keys @ (SHARPNESS * reference.keys).mT).softmax(-1) @ reference.values
        matched = (
            self.from_attention(attended) + self.from_means(keys @ reference.means.mT) + reference.summary[:, None]
        )
        fine = features.fine + matched.unflatten(1, (CELLS, CELLS)) + self.place(place_inputs())
        fine = self.entry(fine + self.from_likelihood(_folded(2 * likelihood[..., None] - 1, 4)))
        coarse = features.coarse + self.down(_folded(fine, 2))
        for block in self.middle:
            coarse = block(coarse)
        votes = self.votes(self.exit(fine + _unfolded(self.up(coarse))))
        centres = torch.stack(torch.meshgrid(_PLACES, _PLACES, indexing="xy"), -1).repeat(1, 1, 2).flatten(0, 1)
        offsets, says = votes[..., :4].flatten(1, 2), votes[..., 4:8].flatten(1, 2)
        edges = ((centres + offsets / CELLS) * (2 * says).softmax(1)).sum(1)
        opinion = self.opinion(self.review(coarse).relu().mean((1, 2)))
        mask = _unfolded(votes[..., 8:12])[..., 0]
        return Answer(edges, opinion[:, :4] - 3, opinion[:, 4], opinion[:, 5], 2 * mask, 2 * votes[..., 12])


def place_inputs() -> Tensor:
    """What each cell is told of where it lies: the crop is centred on the expected box."""
    x, y = torch.meshgrid(3 * _PLACES, 3 * _PLACES, indexing="xy")
    return torch.stack([x, y, 2 * x.abs() - 1.5, 2 * y.abs() - 1.5], -1)


def _first_landmark_values() -> Tensor:
    places, values = torch.from_numpy(LANDMARKS), 0.1 * torch.randn(len(LANDMARKS), VALUE)
    values[:, :2], values[:, 2:4] = 3 * places, 4 * places.abs() - 1.5
    values[:INSIDE, 4], values[INSIDE:, 4] = 1.5, -1.5
    return values


def _unit(vectors: Tensor) -> Tensor:
    return vectors * (vectors.square().sum(-1, True) + 1e-6).rsqrt()


def _folded(maps: Tensor, side: int) -> Tensor:
    """Each square of `side` cells as the channels of one."""
    return maps.unflatten(2, (-1, side)).unflatten(1, (-1, side)).transpose(2, 3).flatten(3)


def _unfolded(maps: Tensor) -> Tensor:
    """The reverse of `_folded` with a side of 2."""
    return maps.unflatten(3, (2, 2, -1)).transpose(2, 3).flatten(3, 4).flatten(1, 2)
