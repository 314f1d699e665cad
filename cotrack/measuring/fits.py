"""Lines, parabolas and damped sines through measured values, with standard errors.

A tracker's error is partly new in each frame, and partly wanders. Plain least squares sees only the first kind, and
claims errors several times too small. So the noise is taken as white plus a part that lingers (AR(1)), and the result
is averaged over that part's possible shares and lengths by the restricted likelihood (REML).
"""

import math
from collections.abc import Callable
from itertools import product
from typing import NamedTuple

import numpy as np
from scipy.linalg import cholesky_banded, solve_banded
from scipy.optimize import least_squares
from scipy.special import softmax, stdtrit

from cotrack.errors import InputError
from cotrack.tracks import Table

# Each parameter with its unit, or with how often the quantity's is divided by seconds.
MODELS: dict[str, dict[str, int | str]] = {
    "constant": {"mean": 0},
    "line": {"start": 0, "slope": 1},
    "parabola": {"start": 0, "slope": 1, "acceleration": 2},
    "sine": {"period": "s", "amplitude": 0, "decay": "/s", "phase": "rad", "centre": 0},
}
SHARES = 0.2, 0.7, 1.0  # of the noise's variance that may linger
LENGTHS = 6  # tried for how long it does, from under a frame
LONGEST = 2.0  # to this many times the range
WHITE = 0.2  # the chance beforehand that none does
SPARE = 3  # samples beyond the parameters, without which the errors have no value
_TWO_ERRORS = 0.97725  # the normal distribution up to there
_MOST_SPECTRUM = 1 << 20


class Estimate(NamedTuple):
    """The truth lies within two errors of the value in about 19 of 20 runs."""

    value: float
    error: float
    unit: str = ""

    def __str__(self) -> str:
        """Up to the second digit of the error."""
        digits = min(max(1 - math.floor(math.log10(self.error)), 0), 9) if 0 < self.error < math.inf else 6
        return f"{round(self.value, digits) + 0.0:.{digits}f} ± {self.error:.{digits}f} {self.unit}".rstrip()


class Fitted(NamedTuple):
    values: Table  # in the order of `MODELS`
    errors: Table
    curve: Callable[[Table], Table]


def fitted(model: str, times: Table, values: Table, weights: Table, order: int = 0) -> Fitted:
    """The model of the `order`th derivative of the values. `times` rise from 0."""
    if len(times) < (least := len(MODELS[model]) + order + SPARE):
        raise InputError(f"a {model} needs at least {least} frames with a value, and there are {len(times)}")
    if model == "sine":
        return _sine(times, values, weights, order)
    count = len(MODELS[model])
    solution, covariance = _solved(_powers(times, count + order), times, values, weights)
    own = solution[order:]
    return Fitted(own, np.sqrt(covariance.diagonal())[order:], lambda at: _powers(at, count) @ own)


def _powers(times: Table, count: int) -> Table:
    """Each column is the integral of the one before."""
    return np.vander(times, count, True) / [math.factorial(power) for power in range(count)]


def _solved(design: Table, times: Table, values: Table, weights: Table) -> tuple[Table, Table]:
    """The coefficients and their covariance. The first column of `design` is constant."""
    sizes = np.maximum(np.abs(design).max(0), 1e-300)
    columns, steps = np.asfortranarray(np.c_[design / sizes, values - values[0]]), np.diff(times)
    spread, freedom = (weights / np.median(weights)) ** -2, len(times) - design.shape[1]
    widening = (stdtrit(freedom, _TWO_ERRORS) / 2) ** 2
    lengths = np.geomspace(0.7 * np.median(steps), LONGEST * times[-1], LENGTHS)
    solutions, covariances, evidence = [], [], []
    for share, length in [(0.0, 1.0), *product(SHARES, lengths)]:
        # Less what lingers from the sample before, each has a tridiagonal covariance with the others.
        kept, white, changes = np.exp(-steps / length), spread - share * np.minimum(spread, 1), columns.copy("F")
        changes[1:] -= kept[:, None] * columns[:-1]
        diagonal = white + np.r_[share, share * (1 - kept**2) + kept**2 * white[:-1]]
        root = cholesky_banded(np.array([diagonal, np.r_[-kept * white[:-1], 0]]), lower=True, check_finite=False)
        triangle = np.asarray(np.linalg.qr(solve_banded((1, 0), root, changes, check_finite=False), "r"))
        inverse, squares = np.linalg.pinv(triangle[:-1, :-1]), max(triangle[-1, -1] ** 2, 1e-300)
        solutions.append(inverse @ triangle[:-1, -1])
        covariances.append(inverse @ inverse.T * squares / freedom * widening)
        volume = np.log(root[0]).sum() + np.log(np.abs(triangle.diagonal()[:-1]) + 1e-300).sum()
        prior = (1 - WHITE) / (len(SHARES) * LENGTHS) if share else WHITE
        evidence.append(math.log(prior) - volume - freedom / 2 * math.log(squares))
    chances = softmax(evidence)
    gaps = solutions - (solution := chances @ solutions)
    covariance = np.tensordot(chances, covariances, 1) + gaps.T * chances @ gaps
    return solution / sizes + values[0] * (np.arange(len(sizes)) == 0), covariance / np.outer(sizes, sizes)


def _sine(times: Table, values: Table, weights: Table, order: int) -> Fitted:
    """centre + amplitude * exp(-decay * t) * cos(2 pi t / period + phase)"""
    powers = _powers(times, order + 1)

    def linear(decay: float, turning: float) -> tuple[Table, Table]:
        wave = np.exp(complex(-decay, turning) * times)
        design = np.c_[powers, wave.real, -wave.imag]
        return design, np.linalg.lstsq(design * weights[:, None], values * weights)[0]

    def misses(rates: Table) -> Table:
        design, amounts = linear(*rates)
        return np.asarray((design @ amounts - values) * weights)

    bounds = (-20 / times[-1], 0), (np.inf, np.inf)
    first = _strongest(times, values - powers @ np.linalg.lstsq(powers, values)[0])
    rates = least_squares(misses, (0, first), bounds=bounds, x_scale=1 / times[-1]).x
    design, amounts = linear(*rates)
    change = times * complex(*amounts[-2:]) * (design[:, -2] - 1j * design[:, -1])
    solution, covariance = _solved(np.c_[design, -change.real, -change.imag], times, values, weights)
    solution[-2:] += rates

    def named(own: Table) -> Table:
        centre, real, imaginary, decay, turning = own[order:]
        wave = complex(real, imaginary) * complex(-decay, turning) ** order
        return np.array([2 * math.pi / turning, abs(wave), decay, np.angle(wave), centre])

    period, amplitude, decay, phase, centre = result = named(solution)
    if not 0 < period < 4 * times[-1]:
        raise InputError("no sine fits: the values do not swing")
    nudges = 1e-4 * np.sqrt(covariance.diagonal()) + 1e-300
    slopes = np.array([named(solution + nudge) - result for nudge in np.diag(nudges)]).T / nudges
    return Fitted(
        result,
        np.sqrt(np.abs((slopes @ covariance @ slopes.T).diagonal())),
        lambda at: centre + amplitude * np.exp(-decay * at) * np.cos(2 * math.pi * at / period + phase),
    )


def _strongest(times: Table, values: Table) -> float:
    """The angular frequency with the most power."""
    even = np.linspace(0, times[-1], min(round(times[-1] / np.median(np.diff(times))) + 1, _MOST_SPECTRUM))
    spectrum = np.abs(np.fft.rfft(np.interp(even, times, values), padded := 8 * len(even)))
    return float(2 * math.pi * (1 + spectrum[1:].argmax()) / (padded * even[1]))
