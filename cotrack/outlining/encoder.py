"""The image encoder: Hiera (Ryali et al., 2023), tiny, with its feature pyramid."""

from typing import NamedTuple

import torch
from torch import Tensor
from torch.nn import functional

from cotrack.outlining.layers import Weights, attended, joined, windows
from cotrack.outlining.values import CLOSE_SIDE, SIDE

_HEAD = 96  # channels
_WINDOWS = 8, 8, 4, 4, 16, 0, 16, 0, 16, 0, 16, 8  # of each block, or 0 for the whole crop; these need no padding
_STAGE_ENDS = 0, 2, 9, 11
_MEAN, _SPREAD = (123.675, 116.28, 103.53), (58.395, 57.12, 57.375)


class Sight(NamedTuple):
    """A crop's features at strides of 4, 8 and 16, as height x width x channels."""

    fine: Tensor
    middle: Tensor
    coarse: Tensor


class _Block:
    def __init__(self, weights: Weights, window: int) -> None:
        self._window, self._norms = window, [weights.norm(f"layer_norm{at}", 1e-6) for at in (1, 2)]
        weight, bias = weights.matrix("attn.qkv")
        scales = torch.tensor([_HEAD**-0.5, 1, 1]).repeat_interleave(len(bias) // 3)
        self._three, self._out = weights.linear_of(weight * scales[:, None], bias * scales), weights.linear("attn.proj")
        self._wider = weights.linear("proj") if "proj" in weights else None
        self._perceptron = weights.perceptron("mlp", "gelu")

    def __call__(self, cells: Tensor) -> Tensor:
        """A block that widens the cells also halves their count along each side."""
        normal = self._norms[0](cells)
        queries, keys, values = self._three(windows(normal, self._window or len(cells))).chunk(3, -1)
        if self._wider:
            cells, queries = _pooled(self._wider(normal)[None])[0], _pooled(queries)
        heard = attended(queries.flatten(1, 2), keys.flatten(1, 2), values.flatten(1, 2), keys.shape[-1] // _HEAD)
        cells = cells + joined(self._out(heard).view(queries.shape))
        return cells.add_(self._perceptron(self._norms[1](cells)))


def _pooled(squares: Tensor) -> Tensor:
    rows = torch.maximum(squares[:, ::2], squares[:, 1::2])
    return torch.maximum(rows[:, :, ::2], rows[:, :, 1::2])


class Encoder:
    def __init__(self, weights: Weights) -> None:
        body, neck = weights / "vision_encoder.backbone", "vision_encoder.neck.convs"
        self._embed = body.convolution("patch_embed.projection", 4)
        self._places = {}
        for side in (SIDE, CLOSE_SIDE):
            places = functional.interpolate(body["pos_embed"], (side // 4,) * 2, mode="bicubic")
            places += body["pos_embed_window"].tile(side // 32, side // 32)
            self._places[side] = places[0].permute(1, 2, 0).contiguous().to(weights.like)
        self._levels = torch.tensor([_MEAN, _SPREAD], device=weights.like.device)
        self._blocks = [_Block(body / "blocks" / at, window) for at, window in enumerate(_WINDOWS)]
        self._necks = [
            weights.linear(f"{neck}.3", "mask_decoder.conv_s0"),
            weights.linear(f"{neck}.2", "mask_decoder.conv_s1"),
            weights.linear(f"{neck}.1"),
            weights.linear(f"{neck}.0"),
        ]

    def __call__(self, rgb: Tensor) -> Sight:
        places, stages = self._places[len(rgb)], []
        cells = self._embed(((rgb - self._levels[0]) / self._levels[1]).to(places)) + places
        for at, block in enumerate(self._blocks):
            cells = block(cells)
            stages += [cells] * (at in _STAGE_ENDS)
        fine, middle, coarse, top = (neck(own) for neck, own in zip(self._necks, stages, strict=True))
        return Sight(fine, middle, coarse + top.repeat_interleave(2, 0).repeat_interleave(2, 1))
