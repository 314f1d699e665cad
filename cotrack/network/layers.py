"""Layers on lanes, and a kernel that runs a list of them. Maps are flat: rows, columns, and channels as the lanes.

Every layer has at least sixteen outputs. Where they are not whole vectors, the last vector overlaps the one before.
A layer's weights have a row for each input or tap, and then one for the bias.
"""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from cotrack.compiled.jit import kernel, step
from cotrack.compiled.lanes import WIDTH, Floats, load, load_one, maximum, minimum, prefetch, splat, sqrt, store, total

LINEAR, RELU, HARD_SWISH, HARD_SIGMOID, EXPONENTIAL = range(5)
DENSE, DEPTHWISE, MEAN, GATE, FOLD, UNFOLD, UNIT, SHARES, SUM = range(9)
NOTHING = -1


@step
def _bent(value: Any, bend: int) -> Any:
    if bend == LINEAR:
        return value
    if bend == RELU:
        return maximum(value, 0)
    if bend == EXPONENTIAL:  # within a thousandth from -12 to 12, as the 32nd power of a series
        value = value * (1 / 32)
        value = 1 + value * (1 + value * (0.5 + value * (1 / 6 + value * (1 / 24 + value * (1 / 120)))))
        for _ in range(5):
            value *= value
        return value
    gate = minimum(maximum(value * (1 / 6) + 0.5, 0), 1)
    return gate * value if bend == HARD_SWISH else gate


@kernel
def _dense(
    values: Floats, count: int, weights: Floats, inputs: int, outputs: int, added: Floats, bend: int, out: Floats
) -> None:
    """`out = bent(values @ weights + bias + added)`, where `added` may be empty, and is not `out`."""
    for first in range(0, count, 6):  # six rows hide the latency of multiply-add, and still fit AVX2's registers
        row = max(min(first, count - 6), 0)
        for lane in range(0, outputs, WIDTH):
            lane = min(lane, outputs - WIDTH)
            s0 = s1 = s2 = s3 = s4 = s5 = load(weights, inputs * outputs + lane)
            if count == 1:
                s1 = splat(0)
                for k in range(0, inputs, 2):
                    s0 += load(weights, k * outputs + lane) * load_one(values, k)
                    s1 += load(weights, (k + 1) * outputs + lane) * load_one(values, k + 1)
                store(out, lane, _bent(s0 + s1, bend))
                continue
            for k in range(inputs):
                weight, at = load(weights, k * outputs + lane), row * inputs + k
                s0 += weight * load_one(values, at)
                s1 += weight * load_one(values, at + inputs)
                s2 += weight * load_one(values, at + 2 * inputs)
                s3 += weight * load_one(values, at + 3 * inputs)
                s4 += weight * load_one(values, at + 4 * inputs)
                s5 += weight * load_one(values, at + 5 * inputs)
            at = row * outputs + lane
            if len(added):
                s0, s1, s2 = s0 + load(added, at), s1 + load(added, at + outputs), s2 + load(added, at + 2 * outputs)
                s3, s4 = s3 + load(added, at + 3 * outputs), s4 + load(added, at + 4 * outputs)
                s5 += load(added, at + 5 * outputs)
            store(out, at, _bent(s0, bend))
            store(out, at + outputs, _bent(s1, bend))
            store(out, at + 2 * outputs, _bent(s2, bend))
            store(out, at + 3 * outputs, _bent(s3, bend))
            store(out, at + 4 * outputs, _bent(s4, bend))
            store(out, at + 5 * outputs, _bent(s5, bend))


@step
def _filter(
    values: Floats, side: int, weights: Floats, size: int, channels: int, stride: int, bend: int, out: Floats
) -> None:
    reach, out_side = size // 2, side // stride
    for first in range(0, channels, WIDTH):
        channel = min(first, channels - WIDTH)
        for row in range(out_side):
            top = row * stride - reach
            for column in range(0, out_side, 4):
                s0 = s1 = s2 = s3 = load(weights, size * size * channels + channel)
                for y in range(max(top, 0), min(top + size, side)):
                    for tap in range(size):
                        x = column * stride - reach + tap
                        weight = load(weights, ((y - top) * size + tap) * channels + channel)
                        at, apart = (y * side + x) * channels + channel, stride * channels
                        if tap >= reach or x >= 0:
                            s0 += weight * load(values, at)
                        if tap + stride >= reach or x + stride >= 0:
                            s1 += weight * load(values, at + apart)
                        if tap < reach + 2 or x + 2 * stride < side:
                            s2 += weight * load(values, at + 2 * apart)
                        if tap <= reach or x + 3 * stride < side:
                            s3 += weight * load(values, at + 3 * apart)
                at = (row * out_side + column) * channels + channel
                store(out, at, _bent(s0, bend))
                store(out, at + channels, _bent(s1, bend))
                store(out, at + 2 * channels, _bent(s2, bend))
                store(out, at + 3 * channels, _bent(s3, bend))


@kernel
def depthwise(
    values: Floats, side: int, weights: Floats, taps: int, channels: int, stride: int, bend: int, out: Floats
) -> None:
    """With 9 or 25 taps. The output's side is a multiple of four."""
    if taps == 9:  # a constant size lets the taps be unrolled
        _filter(values, side, weights, 3, channels, stride, bend, out)
    else:
        _filter(values, side, weights, 5, channels, stride, bend, out)


@kernel
def stem(planes: Floats, margin: int, weights: Floats, out: Floats) -> None:
    """A 3x3 convolution of stride 2 from three planes in 0..1 to sixteen channels. Beyond the planes lies mid grey."""
    side, plane = planes.shape[2], planes.shape[1] * planes.shape[2]
    for row in range(side // 2):
        for column in range(0, side // 2, 4):
            s0 = s1 = s2 = s3 = load(weights, 27 * WIDTH)
            for line in range(9):
                y = 2 * row - 1 + line % 3
                for tap in range(3):
                    weight = load(weights, (3 * line + tap) * WIDTH)
                    at = line // 3 * plane + (margin + y) * side + 2 * column - 1 + tap
                    if y < 0:
                        s0, s1, s2, s3 = s0 + weight * 0.5, s1 + weight * 0.5, s2 + weight * 0.5, s3 + weight * 0.5
                        continue
                    s0 += weight * (load_one(planes, at) if tap or column else np.float32(0.5))
                    s1 += weight * load_one(planes, at + 2)
                    s2 += weight * load_one(planes, at + 4)
                    s3 += weight * load_one(planes, at + 6)
            at = (row * side // 2 + column) * WIDTH
            store(out, at, _bent(s0, HARD_SWISH))
            store(out, at + WIDTH, _bent(s1, HARD_SWISH))
            store(out, at + 2 * WIDTH, _bent(s2, HARD_SWISH))
            store(out, at + 3 * WIDTH, _bent(s3, HARD_SWISH))


@step
def _mean(values: Floats, count: int, channels: int, out: Floats) -> None:
    for lane in range(0, channels, WIDTH):
        lane, first, second = min(lane, channels - WIDTH), splat(0), splat(0)
        for at in range(lane, count * channels, 2 * channels):
            first, second = first + load(values, at), second + load(values, at + channels)
        store(out, lane, (first + second) * (1 / count))


@step
def _gate(values: Floats, count: int, channels: int, gates: Floats, out: Floats) -> None:
    for cell in range(0, count * channels, channels):
        for lane in range(0, channels, WIDTH):
            lane = min(lane, channels - WIDTH)
            store(out, cell + lane, load(values, cell + lane) * load(gates, lane))


@step
def _refold(values: Floats, side: int, channels: int, folding: bool, added: Floats, out: Floats) -> None:
    """Between a map of this side, and one of half the side whose cells hold four of its cells each."""
    for row in range(side):
        for column in range(side):
            plain = (row * side + column) * channels
            folded = ((row // 2 * side // 2 + column // 2) * 4 + row % 2 * 2 + column % 2) * channels
            for lane in range(0, channels, WIDTH):
                if folding:
                    store(out, folded + lane, load(values, plain + lane))
                else:
                    store(out, plain + lane, load(values, folded + lane) + load(added, plain + lane))


@step
def _normalise(values: Floats, count: int, channels: int, shares: bool, out: Floats) -> None:
    """Each cell to a sum of one, or else to a length of one."""
    for cell in range(0, count * channels, channels):
        sums = splat(0)
        for at in range(cell, cell + channels, WIDTH):
            sums += load(values, at) if shares else load(values, at) * load(values, at)
        gain = 1 / (splat(total(sums)) if shares else sqrt(splat(total(sums) + 1e-6)))
        for at in range(cell, cell + channels, WIDTH):
            store(out, at, load(values, at) * gain)


@kernel
def run(program: NDArray[np.int64], memory: Floats) -> None:
    """Each row of `program` is one layer. Its maps and its weights are given by where they start in `memory`."""
    for line in program:
        kind, side, channels, rows, option = line[0], line[1], line[2], line[3], line[4]
        values, weights, out = memory[line[5] :], memory[line[6] :], memory[line[7] :]
        added = memory[:0] if line[8] == NOTHING else memory[line[8] :]
        for at in range(0, rows * channels, WIDTH):  # between frames, other work drives the weights out of the cache
            prefetch(weights, at)
        if kind == DENSE:
            _dense(values, side * side, weights, rows - 1, channels, added, option, out)
        elif kind == DEPTHWISE:
            depthwise(values, side, weights, rows - 1, channels, line[9], option, out)
        elif kind == MEAN:
            _mean(values, side * side, channels, out)
        elif kind == GATE:
            _gate(values, side * side, channels, added, out)
        elif kind == SUM:
            for at in range(0, side * side * channels, WIDTH):
                store(out, at, load(values, at) + load(added, at))
        elif kind <= UNFOLD:
            _refold(values, side, channels, kind == FOLD, added, out)
        else:
            _normalise(values, side * side, channels, kind == SHARES, out)
