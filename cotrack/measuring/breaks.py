"""The noise of a path, and the places where it is not smooth: gaps, bounces, releases and jumps."""

import functools

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from numpy.typing import NDArray
from scipy.interpolate import CubicSpline
from scipy.ndimage import maximum_filter1d

from cotrack.tracks import Table

Flags = NDArray[np.bool_]
LONGEST_GAP = 4.5  # in usual steps of time: nothing is smoothed across a longer one
# Samples before and after a break: more finds softer bounces, and fewer finds closer ones.
WINDOWS = (3, 3), (4, 4), (6, 6), (10, 10), (16, 16)
END_WINDOWS = (7, 2), (2, 7), (7, 1), (1, 7)  # for where a path ends just after one, or starts just before
CLEAR = 40.0  # in variances of the noise: by which two pieces must fit better than one
TIMES_BETTER = 4.0  # and by which factor: less also cuts paths that merely turn quickly
_ORDER = 6  # of the differences that leave only noise
_BATCH = 256  # windows: they stay in the cache, and leave BLAS's threads asleep
_OUTLIER = 5.0  # in their median size


def noise_of(times: Table, values: Table, weights: Table) -> float:
    """The standard deviation of a value of weight 1 (Gasser, Sroka and Jennen-Steinmetz, 1986)."""
    if (count := len(times) - _ORDER) < 1:
        return 0.0
    spans = [np.s_[at : at + count] for at in range(_ORDER + 1)]
    differences, variances = np.zeros(values[:count].shape), np.zeros(count)
    for own in spans:
        factor = 1 / np.prod([times[own] - times[other] for other in spans if other != own], axis=0)
        differences, variances = differences + factor[:, None] * values[own], variances + (factor / weights[own]) ** 2
    sizes = np.sqrt(np.square(differences).mean(1) / variances)
    return float(np.sqrt(np.mean(sizes[sizes <= _OUTLIER * np.median(sizes)] ** 2)))


def breaks_in(times: Table, values: Table, weights: Table, variance: float) -> Flags:
    """Whether each sample starts a new piece."""
    steps = np.diff(times)
    steps = steps / np.median(steps) if len(steps) else steps
    starts: Flags = np.r_[True, steps > LONGEST_GAP]
    places = np.r_[0, np.where(starts[1:], 1, steps).cumsum()]
    even = np.linspace(0, places[-1], round(places[-1]) + 1)
    if len(even) < sum(WINDOWS[0]):
        return starts
    if len(even) != len(places) or np.abs(even - places).max() > 1e-3:
        values, weights = CubicSpline(places, values)(even), np.interp(even, places, weights)
    gaps = np.zeros(len(even) + 1, bool)  # before each sample, and after the last
    gaps[even.searchsorted(places[starts] - 0.5)] = gaps[-1] = True
    found = gaps.copy()
    for before, after in WINDOWS + END_WINDOWS:
        if (size := before + after) > len(even):
            continue
        passed = found.cumsum()
        free = passed[size - 1 : -1] == passed[:-size]
        if before != after:
            free &= gaps[size:] if after < before else gaps[:-size]
        whole, parted = _misfits(sliding_window_view(values.T.copy(), size, 1), free, before, after)
        noise = variance * maximum_filter1d(weights**-2, size)[size // 2 :][: len(free)]
        clear = (whole - parted > CLEAR * noise) & (whole > TIMES_BETTER * parted)
        score = clear * whole / (parted + size * noise)
        new = before + np.flatnonzero(clear & (score == maximum_filter1d(score, size + 1)))
        found[new] = starts[places.searchsorted(even[new] - 0.5)] = True
    return starts


def _misfits(windows: Table, wanted: Flags, before: int, after: int) -> Table:
    """The squares that one polynomial leaves in each window, and those that two parabolas do."""
    misfits, bases, places = np.zeros((2, len(wanted))), _complements(before, after), np.flatnonzero(wanted)
    for start in range(0, len(places), _BATCH):
        own = places[start : start + _BATCH]
        chosen = np.array([axis[own] for axis in windows])
        for misfit, basis in zip(misfits, bases, strict=True):
            parts = chosen @ basis
            misfit[own] = np.einsum("aij,aij->i", parts, parts)
    return misfits


@functools.cache
def _complements(before: int, after: int) -> list[Table]:
    """Orthonormal columns for what each of the two cannot fit. The polynomial has at least as much freedom."""
    size = before + after
    place = (np.arange(size) + 0.5 - before) / size
    changes = [place > 0, np.abs(place), place * np.abs(place)]
    parted = np.array([place**0, place, place**2, *changes[: min(before, after, size - 4)]]).T
    whole = np.vander(place, parted.shape[1] + 2 * (min(before, after) > 4))
    return [np.linalg.qr(design, "complete")[0][:, design.shape[1] :] for design in (whole, parted)]
