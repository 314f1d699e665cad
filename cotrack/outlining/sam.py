"""SAM 2.1 (Ravi et al., 2024) on a small crop. It keeps nothing, so a target's memory is a plain value."""

from collections.abc import Callable, Mapping, Sequence
from typing import Any, cast

import numpy as np
import torch
from torch import Tensor

from cotrack.compiled.lanes import Floats
from cotrack.outlining.decoder import Decoder
from cotrack.outlining.encoder import Encoder, Sight
from cotrack.outlining.layers import Weights
from cotrack.outlining.recall import Memorising, Recalling
from cotrack.outlining.values import Mask, Memory, Point
from cotrack.pixels import Image


def _inference[Method: Callable[..., Any]](method: Method) -> Method:
    return cast(Method, torch.inference_mode()(method))


class Sam:
    def __init__(self, tensors: Mapping[str, Tensor], device: torch.device, precision: torch.dtype) -> None:
        weights = Weights(tensors, torch.zeros((), device=device, dtype=precision))
        self._encode, self._decode, self._like = Encoder(weights), Decoder(weights), weights.like
        self._memorise, self._recall = Memorising(weights), Recalling(weights)
        self._no_memory, self._pointer = (
            weights.own("no_memory_embedding")[0],
            weights.perceptron("object_pointer_proj"),
        )

    @_inference
    def see(self, crop: Image) -> Sight:
        return self._encode(torch.from_numpy(crop).to(self._like.device).flip(2))

    @_inference
    def prompted(self, sight: Sight, points: Sequence[Point]) -> list[Mask]:
        """The first is for a prompt that leaves no choice, and the others are three readings of one that does."""
        return self._masks(sight, sight.coarse.flatten(0, 1) + self._no_memory, points)

    @_inference
    def recalled(self, sight: Sight, memories: Sequence[Memory], pointers: Sequence[Floats]) -> list[Mask]:
        """Three readings of what these remember. Each runs from the first frame's to the latest."""
        known = self._tensor(np.array([memory.cells for memory in memories])), self._tensor(np.array(pointers))
        return self._masks(sight, self._recall(sight.coarse.flatten(0, 1), *known), ())[1:]

    @_inference
    def remember(self, sight: Sight, chances: Floats, mask: Mask) -> Memory:
        """`chances` are those of the crop's pixels."""
        cells, pointer = (
            self._memorise(sight.coarse, self._tensor(chances)),
            self._pointer(self._tensor(mask.token[None])),
        )
        return Memory(cells.half().cpu().numpy(), _array(pointer[0]))

    def _masks(self, sight: Sight, cells: Tensor, points: Sequence[Point]) -> list[Mask]:
        odds, qualities, tokens, presence = map(_array, self._decode(sight, cells, points))
        parts = zip(odds, qualities.tolist(), tokens, strict=True)
        return [Mask(own, quality, presence.item(), token) for own, quality, token in parts]

    def _tensor(self, array: np.ndarray) -> Tensor:
        return torch.tensor(array).to(self._like)


def _array(tensor: Tensor) -> Floats:
    return np.asarray(tensor.float().contiguous().cpu().numpy())
