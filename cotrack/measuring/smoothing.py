"""Derivatives from SciPy's least-squares splines, with as much freedom as the data call for.

Each piece of a path starts as a parabola. While it misses its samples by more than their noise, its degree rises to
five, and then its intervals are halved. Nothing is assumed of its ends, so they do not bend.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy.interpolate import make_lsq_spline

from cotrack.measuring.breaks import Flags, breaks_in, noise_of
from cotrack.tracks import Table

DEGREE = 5  # the highest: its second derivative is still smooth
WORTH = 8.0  # in variances of the noise: the squares that an interval must leave, to earn another knot
CHANCE = 2.5  # and in standard deviations of their sum
# A tracker's error also wanders, which no difference shows. These are the square pixels that are put down to that.
WANDER = 150.0  # in variances of the noise
LEAST_WANDER, MOST_WANDER = 0.3, 1.5
BESIDE_A_BOUNCE = 0.3  # the weight of a sample that may show the contact itself
_BLOCK, _OVERLAP = 2000, 100  # samples fitted at once, since SciPy's time grows with their square
_HOPELESS = 1e3  # times the allowed squares: such an interval is quartered, which saves rounds
_LEAST_INTERVAL, _LEAST_END = 2, 4  # samples, so that the spline stays determined


class Smooth(NamedTuple):
    """A row for each sample. A derivative is NaN where its piece is too short to have one."""

    values: Table
    slopes: Table
    curvatures: Table
    starts: Flags  # of pieces


def smoothed(times: Table, values: Table, weights: Table) -> Smooth:
    """`times` rise, and `values` has a column for each axis. `weights` turn their errors into a sure frame's pixels."""
    variance = noise_of(times, values, weights) ** 2
    wander = min(max(WANDER * variance, LEAST_WANDER), MOST_WANDER)
    starts = breaks_in(times, values, weights, variance + wander / WANDER)
    bounce = np.r_[False, starts[1:], False]
    weights = np.where(bounce[:-1] | bounce[1:], BESIDE_A_BOUNCE, 1) * weights
    derivatives = np.empty((3, *values.shape))
    for low in range(0, len(times), _BLOCK):
        rows, skipped = np.s_[max(low - _OVERLAP, 0) : low + _BLOCK + _OVERLAP], min(low, _OVERLAP)
        own = _refined(times[rows], values[rows], weights[rows], np.r_[True, starts[rows][1:]], variance, wander)
        derivatives[:, low : low + _BLOCK] = own[:, skipped : skipped + _BLOCK]
    return Smooth(derivatives[0], derivatives[1], derivatives[2], starts)


def _refined(times: Table, values: Table, weights: Table, starts: Flags, variance: float, wander: float) -> Table:
    """The values and their two derivatives. All pieces of one degree are fitted in one call."""
    derivatives, knots, piece = np.full((3, *values.shape), np.nan), starts.copy(), starts.cumsum() - 1
    degrees, unsettled = np.minimum(np.bincount(piece) - 1, 2), np.ones(piece[-1] + 1, bool)
    while unsettled.any():
        degree = int(degrees[unsettled].min())
        rows = np.flatnonzero((chosen := unsettled & (degrees == degree))[piece])
        own_times, own_starts, own_knots = times[rows], starts[rows], knots[rows]
        edges = _knots(own_times, own_starts, own_knots, degree)
        spline = make_lsq_spline(own_times, values[rows], edges, degree, weights[rows], method="norm-eq")
        fitted, firsts = spline(own_times), np.flatnonzero(own_knots)
        counts, heads = np.diff(firsts, append=len(rows)), own_starts[firsts]
        squares = np.add.reduceat(((fitted - values[rows]) ** 2).sum(1) * weights[rows] ** 2, firsts)
        freedom = values.shape[1] * np.maximum(counts - 1 - degree * heads, 0)
        excess = squares / (variance * (freedom + CHANCE * np.sqrt(2 * freedom) + WORTH) + wander)
        missed, hopeless = excess > 1, (excess > _HOPELESS) & (counts >= 16 * _LEAST_END)
        if degree < DEGREE:
            degrees[chosen] += 1
            degrees[piece[rows[firsts[hopeless]]]] = DEGREE
        else:
            missed &= (middles := _middles(firsts, counts, heads)) > 0
            knots[rows[middles[missed]]] = True
            for quarters in (1, 3):
                knots[rows[(firsts + quarters * counts // 4)[hopeless]]] = True
        unsettled[chosen] = False
        unsettled[piece[rows[firsts[missed]]]] = True
        done = rows[~unsettled[piece[rows]]]
        for order in range(min(degree, 2) + 1) if len(done) else ():
            derivatives[order, done] = spline(times[done], order)
    return derivatives


def _knots(times: Table, starts: Flags, knots: Flags, degree: int) -> Table:
    """Between samples. One that is repeated for every coefficient leaves the pieces on its two sides independent."""
    margin = 1e-3 * np.diff(times).min(initial=1)
    before = np.r_[times[0] - margin, (times[1:] + times[:-1]) / 2, times[-1] + margin]
    return np.repeat(before, np.r_[knots + degree * starts, degree + 1])


def _middles(firsts: NDArray[np.intp], counts: NDArray[np.intp], heads: Flags) -> NDArray[np.intp]:
    """The sample at which each interval can be parted, or 0."""
    before, after = (np.where(at_end, _LEAST_END, _LEAST_INTERVAL) for at_end in (heads, np.r_[heads[1:], True]))
    return np.where(counts >= before + after, firsts + np.clip(counts // 2, before, counts - after), 0)
