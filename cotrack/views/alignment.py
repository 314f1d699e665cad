"""Template alignment (Lucas-Kanade) to a fixed picture of the target, for as long as the target still looks like it.

The other views learn from their own estimates, so their small errors add up. This one learns nothing
until it stops matching, which is what keeps a still or rigid target from shaking or creeping.
"""

import math

import numpy as np

from cotrack.box import Pose
from cotrack.compiled.jit import kernel, step
from cotrack.compiled.lanes import (
    LANE_NUMBERS,
    WIDTH,
    Floats,
    aligned,
    floor,
    gather,
    load,
    maximum,
    minimum,
    splat,
    store,
    total,
    zeros,
)
from cotrack.features.patch import Patch
from cotrack.features.window import MARGIN, Window
from cotrack.views.view import Lesson, Start, View

NO_MATCH = 0.92  # the correlation at which the template begins to count; below it, a new picture is taken
FULL_MATCH = 0.97
PROBATION = 40  # frames that a later picture must match before it counts: only a rigid target passes
REACH = 0.12  # in target's sides: the template may overrule the other views by this much
STIFFNESS = 0.5  # holds back a change that the picture cannot show, such as a slide along an edge
_SIDE = 32  # samples across the target
_ROUNDS = 3
_REST = 12  # frames from a mismatch to the next picture, since few targets are rigid and pictures cost time
_CHANGES = 5  # shift across and down, stretch across and down, turn


@step
def _sample(fine: Floats, frame: Floats, weights: Floats, picture: Floats) -> None:
    """The weighted, centred, unit-length grey picture on the grid `frame`: x, y, and its two axes."""
    side = fine.shape[2]
    grey = 3 * (fine.size // 4) + MARGIN * side
    mean = square = splat(0)
    for at in range(0, picture.size, WIDTH):
        u = (load(LANE_NUMBERS, 0) + (at % _SIDE - (_SIDE - 1) / 2)) * (1 / _SIDE)
        v = (at // _SIDE - (_SIDE - 1) / 2) / _SIDE
        x = minimum(maximum(u * frame[2] + (frame[0] + v * frame[4]), 0), side - 1)
        y = minimum(maximum(u * frame[3] + (frame[1] + v * frame[5]), 0), side - 1)
        corner, right, lower = floor(y) * side + floor(x), x - floor(x), y - floor(y)
        above = gather(fine, grey, corner) * (1 - right) + gather(fine, grey + 1, corner) * right
        below = gather(fine, grey + side, corner) * (1 - right) + gather(fine, grey + side + 1, corner) * right
        value = above + (below - above) * lower
        store(picture, at, value)
        mean += value * load(weights, at)
    for at in range(0, picture.size, WIDTH):
        value = load(picture, at) - total(mean)
        square += value * value * load(weights, at)
    gain = 1 / math.sqrt(total(square) + 1e-6)
    for at in range(0, picture.size, WIDTH):
        store(picture, at, (load(picture, at) - total(mean)) * gain)


@kernel
def _align(
    fine: Floats,
    frame: Floats,
    weights: Floats,
    template: Floats,
    solver: Floats,
    picture: Floats,
    change: Floats,
    rounds: int,
) -> float:
    """Gauss-Newton steps on `frame`, summed in `change`. Returns the correlation before the last."""
    match = 0.0
    for _ in range(rounds):
        _sample(fine, frame, weights, picture)
        product = splat(0)
        for at in range(0, picture.size, WIDTH):
            product += load(picture, at) * load(template, at) * load(weights, at)
        match = total(product)
        for which in range(len(solver)):
            amounts = splat(0)
            for at in range(0, picture.size, WIDTH):
                amounts += (load(template, at) - load(picture, at)) * load(solver, which * picture.size + at)
            amount = min(max(total(amounts), -0.1), 0.1)
            change[which] += amount
            for axis in range(2):
                across, down = frame[2 + axis], frame[4 + axis]
                if which < 2:
                    frame[axis] += amount * (down if which else across)
                elif which < 4:
                    frame[2 * which - 2 + axis] *= 1 + amount
                else:
                    frame[2 + axis], frame[4 + axis] = (
                        across + amount * down / frame[6],
                        down - amount * across * frame[6],
                    )
    return match


class Alignment(View):
    learned = "_template", "_solver"
    anchored = True

    def __init__(self, start: Start) -> None:
        taper = np.sqrt(np.hanning(_SIDE + 2)[1:-1])
        taper[[0, -1]] = 0
        self._weights = aligned(np.outer(taper, taper) / taper.sum() ** 2)
        self._places = ((np.arange(_SIDE) - (_SIDE - 1) / 2) / _SIDE).astype(np.float32)
        self._template, self._picture = zeros(_SIDE, _SIDE), zeros(_SIDE, _SIDE)
        self._solver, self._slopes = zeros(_CHANGES, _SIDE * _SIDE), zeros(_CHANGES, _SIDE, _SIDE)
        self._rest, self._age = 0, PROBATION
        self._take(start.patch.window, start.pose)

    def learn(self, patch: Patch, lesson: Lesson) -> None:
        """Settles the lesson's pose, as far as the template fits."""
        if self._rest:
            self._rest -= 1
            if not self._rest:
                self._take(patch.window, lesson.pose)
                self._age = 0
            return
        aligned_pose, belief = self.align(patch.window, lesson.pose)
        self._rest, self._age = 0 if belief else _REST, self._age + 1
        if self._age > PROBATION:
            lesson.pose, lesson.settled = lesson.pose.towards(aligned_pose, belief), belief

    def align(self, window: Window, pose: Pose) -> tuple[Pose, float]:
        """The pose near `pose` at which the template fits, and how far to believe it, from 0 to 1."""
        change = np.zeros(_CHANGES, np.float32)
        match = _align(
            window.fine,
            _frame(window, pose),
            self._weights,
            self._template,
            self._solver,
            self._picture,
            change,
            _ROUNDS,
        )
        across, down, wider, taller, turn = change.tolist()
        x, y, w, h, angle = pose.moved(across, down)
        belief = min((match - NO_MATCH) / (FULL_MATCH - NO_MATCH), 1.0) if math.hypot(across, down) < REACH else 0.0
        return Pose(x, y, w * math.exp(wider), h * math.exp(taller), angle + turn), max(belief, 0.0)

    def _take(self, window: Window, pose: Pose) -> None:
        template, slopes, u, v = self._template, self._slopes, self._places, self._places[:, None]
        _align(window.fine, _frame(window, pose), self._weights, template, self._solver[:0], template, self._places, 1)
        slopes[0, :, 1:-1] = (template[:, 2:] - template[:, :-2]) * (_SIDE / 2)
        slopes[1, 1:-1] = (template[2:] - template[:-2]) * (_SIDE / 2)
        slopes[2], slopes[3] = slopes[0] * u, slopes[1] * v
        slopes[4] = slopes[1] * u * (pose.w / pose.h) - slopes[0] * v * (pose.h / pose.w)
        weighted = (slopes * self._weights).reshape(_CHANGES, -1)
        curvature = weighted @ slopes.reshape(_CHANGES, -1).T + STIFFNESS * np.eye(_CHANGES, dtype=np.float32)
        self._solver[...] = np.linalg.inv(curvature) @ weighted


def _frame(window: Window, pose: Pose) -> Floats:
    """A pose in fine pixels: its centre, the vectors along its width and its height, and its height over its width."""
    layout, around = window.layout, window.pose
    column, row = layout.place_of(around, pose)
    corner = layout.side - layout.grid - 0.5
    x_scale, y_scale = 2 * layout.target_w / around.w, 2 * layout.target_h / around.h
    cos, sin = math.cos(pose.angle - around.angle), math.sin(pose.angle - around.angle)
    axes = pose.w * cos * x_scale, pose.w * sin * y_scale, -pose.h * sin * x_scale, pose.h * cos * y_scale
    return np.array((corner + 2 * column, corner + 2 * row, *axes, pose.h / pose.w), np.float32)
