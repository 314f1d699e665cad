"""Small curves of one number."""

import math


def ramp(value: float, start: float, end: float) -> float:
    """0 at `start`, 1 at `end`, and level beyond them."""
    return min(max((value - start) / (end - start), 0.0), 1.0)


def logistic(odds: float) -> float:
    """The chance that has these log-odds. Unlike `exp`, `tanh` cannot overflow."""
    return 0.5 + math.tanh(odds / 2) / 2


def vertex(before: float, here: float, after: float) -> float:
    """How far from `here` the parabola through three evenly spaced values peaks, at most one step either way."""
    return min(max(0.5 * (after - before) / max(2 * here - before - after, 1e-9), -1.0), 1.0)
