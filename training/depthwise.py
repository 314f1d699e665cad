"""Depthwise convolution for training, on the tracker's lanes. PyTorch's backward pass takes a quarter of a step."""

from typing import Any

import torch
from torch import Tensor

from cotrack.compiled.jit import kernel
from cotrack.compiled.lanes import WIDTH, Floats, load, splat, store
from cotrack.network.layers import LINEAR, depthwise


@kernel
def _tap_gradients(values: Floats, gradients: Floats, size: int, out: Floats) -> None:
    """By crop, for each tap and then for the bias."""
    crops, side, _, channels = values.shape
    out_side, reach = gradients.shape[1], size // 2
    stride = side // out_side
    for crop in range(crops):
        for first in range(0, channels, WIDTH):
            channel = min(first, channels - WIDTH)
            for down in range(size):
                s0 = s1 = s2 = s3 = s4 = bias = splat(0)
                for row in range(out_side):
                    y = row * stride - reach + down
                    for column in range(out_side if 0 <= y < side else 0):
                        x = column * stride - reach
                        gradient = load(gradients, ((crop * out_side + row) * out_side + column) * channels + channel)
                        at = ((crop * side + y) * side + x) * channels + channel
                        bias += gradient
                        if x >= 0:
                            s0 += gradient * load(values, at)
                        if x + 1 >= 0:
                            s1 += gradient * load(values, at + channels)
                        if x + 2 < side:
                            s2 += gradient * load(values, at + 2 * channels)
                        if size > 3 and x + 3 < side:
                            s3 += gradient * load(values, at + 3 * channels)
                        if size > 3 and x + 4 < side:
                            s4 += gradient * load(values, at + 4 * channels)
                taps, at = (s0, s1, s2, s3, s4), crop * (size * size + 1) * channels + channel
                for tap in range(size):
                    store(out, at + (down * size + tap) * channels, taps[tap])
                if down == reach:
                    store(out, at + size * size * channels, bias)


def _like_output(values: Tensor, weights: Tensor, stride: int) -> Tensor:
    crops, side, _, channels = values.shape
    return values.new_empty(crops, side // stride, side // stride, channels)


@torch.library.custom_op("cotrack::filtered", mutates_args=())
def filtered(values: Tensor, weights: Tensor, stride: int) -> Tensor:
    """`weights` are laid out as `depthwise` takes them."""
    out, taps = _like_output(values, weights, stride), _array(weights)
    for given, made in zip(_array(values.flatten(1)), out.flatten(1).numpy(), strict=True):
        depthwise(given, values.shape[1], taps.ravel(), len(taps) - 1, taps.shape[1], stride, LINEAR, made)
    return out


@torch.library.custom_op("cotrack::tap_gradients", mutates_args=())
def _weight_gradients(values: Tensor, gradients: Tensor, weights: Tensor) -> Tensor:
    out = weights.new_empty(len(values), *weights.shape)
    _tap_gradients(_array(values), _array(gradients), round((len(weights) - 1) ** 0.5), out.numpy())
    return out.sum(0)


def _array(tensor: Tensor) -> Floats:
    return tensor.detach().contiguous().numpy()


def _keep(ctx: Any, inputs: tuple[Tensor, Tensor, int], output: Tensor) -> None:
    ctx.save_for_backward(*inputs[:2])
    ctx.stride = inputs[2]


def _backward(ctx: Any, gradients: Tensor) -> tuple[Tensor, Tensor, None]:
    values, weights = ctx.saved_tensors
    spread = gradients
    if ctx.stride > 1:
        spread = torch.zeros_like(values)
        spread[:, :: ctx.stride, :: ctx.stride] = gradients
    mirrored = torch.cat([weights[:-1].flip(0), 0 * weights[-1:]])
    return filtered(spread, mirrored, 1), _weight_gradients(values, gradients, weights), None


filtered.register_fake(_like_output)
filtered.register_autograd(_backward, setup_context=_keep)
_weight_gradients.register_fake(lambda values, gradients, weights: weights.new_empty(weights.shape))
