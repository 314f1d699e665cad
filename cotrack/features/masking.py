"""A target among look-alikes: painting them out of its window, and fitting an ellipse to what is left of it.

Distances from an ellipse are squared, and in units of its own radii.
"""

import math
from typing import Any

import numpy as np
from numpy.typing import NDArray

from cotrack.box import Pose
from cotrack.compiled.jit import kernel, step
from cotrack.compiled.lanes import (
    LANE_NUMBERS,
    WIDTH,
    Floats,
    absolute,
    if_less,
    load,
    maximum,
    minimum,
    pair_totals,
    splat,
    store,
    total,
)

Grid = tuple[float, float, float, float, float, float]  # x, y, xx, xy, yx, yy: from a picture's pixels to the frame's
Ellipse = tuple[float, float, float, float, float]

REACH = 1.5**2  # how far around a look-alike pixels are painted: it is never quite where it was expected
RIM = 1.2**2  # from here to REACH, a target's own colours should have ended
STAY = 0.1  # the share of its area that a fit must gain to move by its own size
FAR = 1e9


def ellipse_in(pose: Pose | None) -> Ellipse:
    """Always of floats, so that one compiled kernel serves. Without a pose, it is far from any picture."""
    x, y, w, h, angle = map(float, pose or (FAR, FAR, 1, 1, 0))
    return x, y, w, h, angle


@step
def _in_radii(grid: Grid, ellipse: Any) -> Grid:
    """The same grid, leading to the plane in which the ellipse is the unit circle."""
    x, y, xx, xy, yx, yy = grid
    x, y, cos, sin = x + 0.5 - ellipse[0], y + 0.5 - ellipse[1], math.cos(ellipse[4]), math.sin(ellipse[4])
    a, b, c, d = 2 * cos / ellipse[2], 2 * sin / ellipse[2], -2 * sin / ellipse[3], 2 * cos / ellipse[3]
    return a * x + b * y, c * x + d * y, a * xx + b * yx, a * xy + b * yy, c * xx + d * yx, c * xy + d * yy


@step
def _places(grid: Grid, row: int, column: int) -> tuple[Any, Any]:
    (x, y, xx, xy, yx, yy), columns = grid, load(LANE_NUMBERS, 0) + column
    return columns * xx + (x + row * xy), columns * yx + (y + row * yy)


@step
def _mark(grid: Grid, ellipse: Any, distances: Floats) -> bool:
    """Lower `distances` to those from this ellipse. Returns whether it may be in view."""
    side, grid = len(distances), _in_radii(grid, ellipse)
    (x, y, xx, xy, yx, yy), half, reach = grid, side / 2, math.sqrt(REACH)
    if abs(x + (xx + xy) * half) > (abs(xx) + abs(xy)) * half + reach:
        return False
    if abs(y + (yx + yy) * half) > (abs(yx) + abs(yy)) * half + reach:
        return False
    for row in range(side):
        for column in range(0, side, WIDTH):
            (u, v), at = _places(grid, row, column), row * side + column
            store(distances, at, minimum(load(distances, at), u * u + v * v))
    return True


@kernel
def paint_out(grid: Grid, others: NDArray[np.float64], own: Ellipse, distances: Floats, planes: Floats) -> float:
    """Give the mean of the background to the pixels that are near one of `others`, unless `own` has as good a claim.

    Returns the share of the target's reach that is in another's too. If there is any, `distances`
    holds each pixel's from the nearest other, and from the target.
    """
    for at in range(0, distances.size, WIDTH):
        store(distances, at, splat(FAR))
    in_view = 0
    for row in range(len(others)):
        in_view += _mark(grid, others[row], distances[0])
    if not in_view:
        return 0.0
    _mark(grid, own, distances[1])
    size, plane = distances[0].size, planes[0].size
    count = shared = area = splat(0)
    for at in range(0, size, WIDTH):
        other, mine = if_less(load(distances, at), REACH, 1, 0), if_less(load(distances, size + at), REACH, 1, 0)
        count, shared, area = count + (1 - other) * (1 - mine), shared + other * mine, area + mine
    for first in range((plane - size) // 2, planes.size, plane):
        sums = splat(0)
        for at in range(0, size, WIDTH):
            sums += if_less(
                minimum(load(distances, at), load(distances, size + at)), REACH, 0, load(planes, first + at)
            )
        paint = (total(sums) + 0.5) / (total(count) + 1)
        for at in range(0, size, WIDTH):
            other, value = load(distances, at), load(planes, first + at)
            painted = if_less(maximum(other, 1), load(distances, size + at), paint, value)
            store(planes, first + at, if_less(other, REACH, painted, value))
    return float(total(shared) / (total(area) + 1))


@kernel
def moments(grid: Grid, box: Ellipse, chances: Floats) -> tuple[float, float, float, float, float, float]:
    """Of the pixels in an upright box that are likelier than its mean: their ellipse, and their usual chance."""
    side, grid = len(chances), _in_radii(grid, box)
    sums = count = splat(0)
    for at in range(0, chances.size, WIDTH):
        u, v = _places(grid, at // side, at % side)
        inside = if_less(maximum(absolute(u), absolute(v)), 1, 1, 0)
        sums, count = sums + inside * load(chances, at), count + inside
    mean = total(sums) / (total(count) + 1e-3)
    weights = us = vs = uu = uv = vv = tops = splat(0)
    for at in range(0, chances.size, WIDTH):
        (u, v), chance = _places(grid, at // side, at % side), load(chances, at)
        weight = if_less(maximum(absolute(u), absolute(v)), 1, maximum(chance - mean, 1e-4), 0)
        weights, us, vs, tops = weights + weight, us + weight * u, vs + weight * v, tops + weight * chance
        uu, uv, vv = uu + weight * u * u, uv + weight * u * v, vv + weight * v * v
    share, (_, _, w, h, _) = 1 / (total(weights) + 1e-6), box
    x, y = total(us) * share, total(vs) * share
    xx, xy, yy = (
        (total(uu) * share - x * x) * w * w,
        (total(uv) * share - x * y) * w * h,
        (total(vv) * share - y * y) * h * h,
    )
    middle, spread = (xx + yy) / 2 + 1, math.hypot((xx - yy) / 2, xy)
    long, short = 2 * math.sqrt(middle + spread), 2 * math.sqrt(max(middle - spread, 1.0))
    return (
        box[0] + x * w / 2,
        box[1] + y * h / 2,
        long,
        short,
        math.atan2(2 * xy, xx - yy) / 2,
        total(tops) * share + 1e-3,
    )


@kernel
def filling(grid: Grid, ellipse: Ellipse, chances: Floats) -> tuple[float, float]:
    """The mean chance inside the ellipse, and on its rim."""
    side, grid = len(chances), _in_radii(grid, ellipse)
    inner = inner_count = rim = rim_count = splat(0)
    for at in range(0, chances.size, WIDTH):
        u, v = _places(grid, at // side, at % side)
        distance, chance = u * u + v * v, load(chances, at)
        inside, around = if_less(distance, 1, 1, 0), if_less(distance, RIM, 0, if_less(distance, REACH, 1, 0))
        inner, inner_count = inner + inside * chance, inner_count + inside
        rim, rim_count = rim + around * chance, rim_count + around
    return float(total(inner) / (total(inner_count) + 1e-3)), float(total(rim) / (total(rim_count) + 1e-3))


@step
def _cover(grid: Grid, ellipse: Ellipse, gains: Floats) -> float:
    side, grid, sums = len(gains), _in_radii(grid, ellipse), splat(0)
    for row in range(side):
        for column in range(0, side, WIDTH):
            u, v = _places(grid, row, column)
            sums += load(gains, row * side + column) * minimum(maximum(1.5 - u * u - v * v, 0), 1)
    return float(total(sums))


@kernel
def fitted(grid: Grid, start: Ellipse, chances: Floats, top: float, distances: Floats, gains: Floats) -> Ellipse:
    """`start`, moved and turned to cover the target's colours and no background.

    Nothing is gained on a look-alike, and nothing lost where one is painted out. `distances` are twice as fine.
    """
    side, size = len(chances), distances.size // 2
    for at in range(0, chances.size, WIDTH):
        fine = 4 * side * (at // side) + 2 * (at % side)
        other = pair_totals(load(distances, fine), load(distances, fine + WIDTH)) * 0.5
        mine = pair_totals(load(distances, size + fine), load(distances, size + fine + WIDTH)) * 0.5
        gain = load(chances, at) * (1 / top) - 0.5
        gain = if_less(other, 1, minimum(gain, 0), gain)
        store(gains, at, if_less(other, REACH, if_less(maximum(other, 1), mine, 0, gain), gain))
    (x0, y0, w, h, angle0), best = start, start
    stay = STAY * w * h * math.pi / 4 / abs(grid[2] * grid[5] - grid[3] * grid[4])
    most, shift, turn = _cover(grid, start, gains), min(w, h) / 6, 0.2
    for _ in range(4):
        for _ in range(4):
            around = best
            for way in range(27):
                x, y = around[0] + shift * (way % 3 - 1), around[1] + shift * (way // 3 % 3 - 1)
                angle = around[4] + turn * (way // 9 - 1)
                moved = 4 * ((x - x0) ** 2 + (y - y0) ** 2) / (w * h) + (angle - angle0) ** 2 / 2
                score = _cover(grid, (x, y, w, h, angle), gains) - stay * moved
                if score > most + 1e-3:
                    most, best = score, (x, y, w, h, angle)
            if best == around:
                break
        shift, turn = shift / 2, turn / 2
    return best
