"""The model's layers as functions on rows of features, made from its published weights by name."""

import math
from collections.abc import Callable, Mapping

import torch
from torch import Tensor
from torch.nn import functional

Layer = Callable[[Tensor], Tensor]
_ACTIVATIONS: dict[str, Layer] = {"none": lambda rows: rows, "gelu": functional.gelu, "relu": functional.relu}


class Weights:
    """Those whose names start with `prefix`. Layers work on the device and in the precision of `like`."""

    def __init__(self, tensors: Mapping[str, Tensor], like: Tensor, prefix: str = "") -> None:
        self._tensors, self.like, self._prefix = tensors, like, prefix

    def __truediv__(self, name: str | int) -> Weights:
        return Weights(self._tensors, self.like, f"{self._prefix}{name}.")

    def __contains__(self, name: str) -> bool:
        return f"{self._prefix}{name}.weight" in self._tensors

    def __getitem__(self, name: str) -> Tensor:
        """At full precision."""
        return self._tensors[self._prefix + name].float()

    def own(self, name: str) -> Tensor:
        return self[name].to(self.like, copy=True)

    def matrix(self, name: str) -> tuple[Tensor, Tensor]:
        return self[f"{name}.weight"].flatten(1), self[f"{name}.bias"]

    def linear(self, *names: str, activation: str = "none") -> Layer:
        """Several are one layer that does them in turn."""
        weight, bias = self.matrix(names[0])
        for later, shift in map(self.matrix, names[1:]):
            weight, bias = later @ weight, later @ bias + shift
        return self.linear_of(weight, bias, activation)

    def linear_of(self, weight: Tensor, bias: Tensor, activation: str = "none") -> Layer:
        weight, bias = weight.to(self.like, copy=True).contiguous(), bias.to(self.like, copy=True)
        if not (self.like.is_cpu and torch.backends.cpu.get_cpu_capability().startswith("AVX")):
            return lambda rows: _ACTIVATIONS[activation](functional.linear(rows, weight, bias))
        # As torch.compile would call oneDNN: with packed weights and the activation joined on, it is twice as fast.
        packed, exact = torch.ops.mkldnn._reorder_linear_weight(weight, 256), "none" if activation == "gelu" else ""
        return lambda rows: torch.ops.mkldnn._linear_pointwise(rows, packed, bias, activation, [], exact)

    def perceptron(self, name: str, activation: str = "relu") -> Layer:
        own = self / name
        inner = ["proj_in", *["layers.0"] * ("layers.0" in own)]
        return chain(*(own.linear(one, activation=activation) for one in inner), own.linear("proj_out"))

    def norm(self, name: str, epsilon: float = 1e-5) -> Layer:
        weight, bias = self.own(f"{name}.weight"), self.own(f"{name}.bias")
        return lambda rows: functional.layer_norm(rows, weight.shape, weight, bias, epsilon)

    def convolution(self, name: str, stride: int = 1) -> Layer:
        """On height x width x channels."""
        weight, bias = self.own(f"{name}.weight").to(memory_format=torch.channels_last), self.own(f"{name}.bias")

        def convolve(cells: Tensor) -> Tensor:
            groups, padding = cells.shape[2] // weight.shape[1], weight.shape[2] // 2
            planes = functional.conv2d(cells[None].permute(0, 3, 1, 2), weight, bias, stride, padding, 1, groups)
            return planes[0].permute(1, 2, 0)

        return convolve

    def doubling(self, name: str) -> Layer:
        """A transposed 2x2 convolution."""
        weight = self[f"{name}.weight"]
        spread = self.linear_of(weight.permute(2, 3, 1, 0).flatten(0, 2), self[f"{name}.bias"].repeat(4))
        return lambda cells: joined(spread(cells).view(-1, 2, 2, weight.shape[1]))


def chain(*layers: Layer) -> Layer:
    def run(rows: Tensor) -> Tensor:
        for layer in layers:
            rows = layer(rows)
        return rows

    return run


def windows(cells: Tensor, side: int) -> Tensor:
    """A square of cells as smaller squares."""
    count = len(cells) // side
    return cells.view(count, side, count, side, -1).transpose(1, 2).reshape(count * count, side, side, -1)


def joined(squares: Tensor) -> Tensor:
    """The reverse of `windows`."""
    count, side = math.isqrt(len(squares)), squares.shape[1]
    return squares.reshape(count, count, side, side, -1).transpose(1, 2).reshape(count * side, count * side, -1)


def attended(queries: Tensor, keys: Tensor, values: Tensor, heads: int = 1) -> Tensor:
    """The queries are scaled already. At these sizes, two products are quicker on a CPU than the fused kernel."""
    queries, keys, values = (rows.unflatten(-1, (heads, -1)).transpose(-2, -3) for rows in (queries, keys, values))
    return ((queries @ keys.mT).softmax(-1) @ values).transpose(-2, -3).flatten(-2)


def waves(side: int, count: int) -> Tensor:
    """The sine encoding of each cell's row and column, with `count` numbers for each."""
    angles = torch.outer(torch.arange(1, side + 1) * 2 * math.pi / side, 1e4 ** -(torch.arange(0, count, 2) / count))
    axis = torch.stack([angles.sin(), angles.cos()], -1).flatten(1)
    return torch.cat([axis[:, None].expand(-1, side, -1), axis.expand(side, -1, -1)], -1).flatten(0, 1)
