"""The mask decoder: a few tokens and the crop's cells attend to each other."""

import math
from collections.abc import Sequence

import torch
from torch import Tensor
from torch.nn import functional

from cotrack.outlining.encoder import Sight
from cotrack.outlining.layers import Weights, attended
from cotrack.outlining.values import CLOSE_SIDE, SIDE, Point

_HEADS = 8
_NO_POINT = 0.0, 0.0, -1


class _Attention:
    def __init__(self, weights: Weights) -> None:
        weight, bias = weights.matrix("q_proj")
        scale = (len(bias) / _HEADS) ** -0.5
        self._query = weights.linear_of(weight * scale, bias * scale)
        self._key, self._value, self._out = (weights.linear(f"{part}_proj") for part in "kvo")

    def __call__(self, queries: Tensor, keys: Tensor, values: Tensor) -> Tensor:
        return self._out(attended(self._query(queries), self._key(keys), self._value(values), _HEADS))


class _Exchange:
    def __init__(self, weights: Weights) -> None:
        self._among, self._ask, self._tell = (
            _Attention(weights / name)
            for name in ("self_attn", "cross_attn_token_to_image", "cross_attn_image_to_token")
        )
        self._norms = [weights.norm(f"layer_norm{at}") for at in (1, 2, 3, 4)]
        self._perceptron = weights.perceptron("mlp")

    def __call__(self, tokens: Tensor, given: Tensor, cells: Tensor, places: Tensor) -> tuple[Tensor, Tensor]:
        if tokens is given:
            tokens = self._norms[0](self._among(tokens, tokens, tokens))
        else:
            tokens = self._norms[0](tokens + self._among(tokens + given, tokens + given, tokens))
        tokens = self._norms[1](tokens + self._ask(tokens + given, placed := cells + places, cells))
        tokens = self._norms[2](tokens + self._perceptron(tokens))
        return tokens, self._norms[3](cells + self._tell(placed, tokens + given, tokens))


class Decoder:
    def __init__(self, weights: Weights) -> None:
        prompts, own, self._like = weights / "prompt_encoder", weights / "mask_decoder", weights.like
        self._frequencies = prompts["shared_embedding.positional_embedding"].clone()
        self._kinds = torch.cat([prompts["point_embed.weight"], prompts["not_a_point_embed.weight"]])
        middles = {side: (torch.arange(side // 16) + 0.5) * 16 / side for side in (SIDE, CLOSE_SIDE)}
        self._places = {
            side: self._encoded(torch.cartesian_prod(own, own).flip(1)).to(self._like) for side, own in middles.items()
        }
        self._no_mask = prompts.own("no_mask_embed.weight")
        self._outputs = torch.cat([own[f"{name}.weight"] for name in ("obj_score_token", "iou_token", "mask_tokens")])
        self._exchanges = [_Exchange(own / "transformer.layers" / at) for at in (0, 1)]
        self._ask = _Attention(own / "transformer.final_attn_token_to_image")
        self._norms = own.norm("transformer.layer_norm_final_attn"), own.norm("upscale_layer_norm", 1e-6)
        self._doublings = own.doubling("upscale_conv1"), own.doubling("upscale_conv2")
        self._filters = [own.perceptron(f"output_hypernetworks_mlps.{at}") for at in range(4)]
        self._quality, self._presence = own.perceptron("iou_prediction_head"), own.perceptron("pred_obj_score_head")

    def __call__(self, sight: Sight, cells: Tensor, points: Sequence[Point]) -> tuple[Tensor, Tensor, Tensor, Tensor]:
        """Four masks, their qualities and tokens, and the presence. The first is for a prompt that leaves no choice."""
        prompt = torch.tensor([*(points or [_NO_POINT]), _NO_POINT], dtype=torch.float32)
        kinds = prompt[:, 2].long()
        encoded = self._encoded(prompt[:, :2]) * (kinds >= 0)[:, None] + self._kinds[kinds]
        tokens = given = torch.cat([self._outputs, encoded]).to(self._like)
        cells, places = cells + self._no_mask, self._places[16 * len(sight.coarse)]
        for exchange in self._exchanges:
            tokens, cells = exchange(tokens, given, cells, places)
        tokens = self._norms[0](tokens + self._ask(tokens + given, cells + places, cells))
        cells = functional.gelu(self._norms[1](self._doublings[0](cells) + sight.middle))
        cells = functional.gelu(self._doublings[1](cells) + sight.fine)
        filters = torch.cat([own(tokens[2 + at : 3 + at]) for at, own in enumerate(self._filters)])
        odds = (cells.float() @ filters.float().T).permute(2, 0, 1)
        return odds, self._quality(tokens[1:2])[0].float().sigmoid(), tokens[2:6], self._presence(tokens[:1])

    def _encoded(self, shares: Tensor) -> Tensor:
        angles = 2 * math.pi * (2 * shares - 1) @ self._frequencies
        return torch.cat([angles.sin(), angles.cos()], -1)
