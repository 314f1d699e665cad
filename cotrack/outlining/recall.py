"""The model's memory: a crop with its mask is encoded, and later crops attend to it."""

from collections.abc import Sequence

import torch
from torch import Tensor
from torch.nn import functional

from cotrack.outlining.layers import Layer, Weights, attended, chain, waves
from cotrack.outlining.values import CELLS

_WIDE, _NARROW = 256, 64  # channels of a cell, and of a remembered one
_OLDEST_POINTER = 15


class Memorising:
    def __init__(self, weights: Weights) -> None:
        own, steps = weights / "memory_encoder", list[Layer]()
        for step in (own / "mask_downsampler.layers" / at for at in range(4)):
            steps += [step.convolution("conv", 2), step.norm("layer_norm", 1e-6), functional.gelu]
        self._mask = chain(*steps, own.linear("mask_downsampler.final_conv"))
        self._cells, self._out = own.linear("feature_projection"), own.linear("projection")
        self._mixers = []
        for mixer in (own / "memory_fuser.layers" / at for at in (0, 1)):
            (weight, bias), scale = mixer.matrix("pointwise_conv2"), mixer["scale"]
            first = mixer.convolution("depthwise_conv"), mixer.norm("layer_norm", 1e-6)
            wider = mixer.linear("pointwise_conv1", activation="gelu")
            self._mixers.append(chain(*first, wider, mixer.linear_of(weight * scale[:, None], bias * scale)))

    def __call__(self, cells: Tensor, chances: Tensor) -> Tensor:
        cells = self._cells(cells) + self._mask(20 * chances[..., None] - 10)
        for mixer in self._mixers:
            cells = cells + mixer(cells)
        return self._out(cells).flatten(0, 1)


class _Layer:
    def __init__(self, weights: Weights) -> None:
        self._norms = [weights.norm(f"layer_norm{at}") for at in (1, 2, 3)]
        self._among, self._ask = (
            (own.linear("q_proj"), own.linear("k_proj"), own.linear("v_proj", "o_proj"))
            for own in (weights / "self_attn", weights / "cross_attn_image")
        )
        self._perceptron = chain(weights.linear("linear1", activation="relu"), weights.linear("linear2"))

    def __call__(self, cells: Tensor, known: Tensor, placed: Tensor, turns: Tensor) -> Tensor:
        normal = self._norms[0](cells)
        cells = cells + _heard(self._among, normal, normal, normal, turns)
        cells = cells + _heard(self._ask, self._norms[1](cells), placed, known, turns)
        return cells + self._perceptron(self._norms[2](cells))


def _heard(layers: Sequence[Layer], cells: Tensor, keys: Tensor, values: Tensor, turns: Tensor) -> Tensor:
    """With one head, the values can be projected afterwards, when there are fewer."""
    query, key, out = layers
    return out(attended(_turned(query(cells), turns) * _WIDE**-0.5, _turned(key(keys), turns), values))


def _turned(rows: Tensor, turns: Tensor) -> Tensor:
    """The rotary encoding of place."""
    pairs = torch.view_as_complex(rows.float().unflatten(1, (-1, 2)))
    return torch.view_as_real(pairs.mul_(turns[: len(rows)])).flatten(1).to(rows)


class Recalling:
    def __init__(self, weights: Weights) -> None:
        own, self._like = weights / "memory_attention", weights.like
        self._layers, self._norm = [_Layer(own / "layers" / at) for at in range(4)], own.norm("layer_norm")
        self._places = (0.1 * waves(CELLS, _WIDE // 2)).to(self._like)
        self._ages = (weights["memory_temporal_positional_encoding"][:, 0] + waves(CELLS, _NARROW // 2)).to(self._like)
        rates = 1e4 ** -(torch.arange(_WIDE // 4) / (_WIDE // 4))
        angles = (torch.cartesian_prod(*[torch.arange(CELLS)] * 2).flip(1)[..., None] * rates).flatten(1)
        self._turns = torch.polar(torch.ones_like(angles), angles).to(self._like.device)
        angles = torch.outer(torch.arange(_OLDEST_POINTER + 2) / _OLDEST_POINTER, rates.repeat_interleave(2))
        weight, bias = weights.matrix("temporal_positional_encoding_projection_layer")
        self._times = (torch.cat([angles.sin(), angles.cos()], 1) @ weight.T + bias).to(self._like)

    def __call__(self, cells: Tensor, memories: Tensor, pointers: Tensor) -> Tensor:
        """Memories and pointers each run from the first frame's to the latest."""
        ages, pieces = self._ages[[-1, *range(len(memories) - 2, -1, -1)]], _WIDE // _NARROW
        known = torch.cat([memories.flatten(0, 1), pointers.view(-1, _NARROW)])
        times = self._times[1 : len(pointers) + 1].flip(0).repeat_interleave(pieces, 0)
        turns = torch.cat([*[self._turns] * len(memories), torch.ones_like(self._turns[: len(times)])])
        cells, placed = cells + self._places, known + torch.cat([ages.flatten(0, 1), times])
        for layer in self._layers:
            cells = layer(cells, known, placed, turns)
        return self._norm(cells)
