"""Time spent in a zone, and entries."""

from typing import NamedTuple

import numpy as np

from cotrack.measuring.breaks import LONGEST_GAP
from cotrack.tracks import Table

MARGIN = 0.05  # of the target's side: it must be this far past the border to count as having crossed, and not shaken


class Stay(NamedTuple):
    zone: str
    id: int
    seconds: float  # while it was seen
    entries: int  # starting inside counts as one

    def __str__(self) -> str:
        times = "entry" if self.entries == 1 else "entries"
        return f"Target {self.id} in {self.zone}: {self.seconds:.2f} s, {self.entries} {times}"


def inside(points: Table, corners: Table, sides: Table) -> Table:
    """1 or 0 for each point, and NaN for one that is."""
    places, ends = points @ (1, 1j), corners @ (1, 1j)
    within, nearest = np.zeros(len(places), bool), np.full(len(places), np.inf)
    for start, edge in zip(ends, np.roll(ends, -1) - ends, strict=True):
        arms = places - start
        along = np.clip((arms * edge.conj()).real / max(abs(edge) ** 2, 1e-12), 0, 1)
        nearest = np.minimum(nearest, np.abs(arms - along * edge))
        within ^= ((arms.imag < 0) != (arms.imag < edge.imag)) & ((arms * edge.conj()).imag * edge.imag > 0)
    # A row near the border takes its own side only if the target is on its way to that side.
    clear, rows = nearest > MARGIN * sides, np.arange(len(places))
    last = np.maximum.accumulate(np.where(clear, rows, 0))
    following = np.minimum.accumulate(np.where(clear, rows, rows[-1])[::-1])[::-1]
    changes = np.maximum.accumulate(np.where(within != within[last], rows, -1)) > last
    crossed = changes & clear[following] & (within[following] != within[last])
    return np.where(np.isnan(places), np.nan, within[last] ^ crossed)


def stay(zone: str, target: int, times: Table, flags: Table) -> Stay:
    """Each row stands for the time until the next."""
    steps = np.diff(times)
    usual = np.median(steps) if len(steps) else 0.0
    steps, seen = np.r_[np.where(steps > LONGEST_GAP * usual, usual, steps), usual], flags[np.isfinite(flags)]
    return Stay(zone, target, float(steps[flags == 1].sum()), int((np.diff(seen, prepend=0) > 0).sum()))
