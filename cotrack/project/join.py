"""One track from the forward and the backward pass between two keyframes."""

import numpy as np

from cotrack.box import Box, overlaps
from cotrack.tracks import DOUBTFUL, Table

AGREEMENT = 0.3  # the overlap from which two boxes are on the same object
LOST_DOUBT = 1.0  # what one lost frame adds to the doubt in a pass; a seen one adds (1 - confidence) squared
PASSING = 10  # frames over which a doubtful box's error at the far keyframe is taken to have built up
MISS_DOUBT = 5.0  # what missing the far keyframe adds, by the time the pass gets there


def join(forward: Table, backward: Table, first: Box, last: Box) -> Table:
    """Both passes are rows of x, y, w, h and confidence, from the first keyframe to the last, inclusive."""
    forward, doubt_forward, forward_arrives = _reviewed(forward, last)
    backward, doubt_backward, backward_arrives = _reviewed(backward[::-1], first)
    backward, doubt_backward = backward[::-1], doubt_backward[::-1]

    # Forward hands over to backward where their doubts are equal, or at the nearest frame where they meet.
    agree = overlaps(forward[:, :4], backward[:, :4]) > AGREEMENT
    handover, meetings = int((doubt_forward <= doubt_backward).sum()), np.flatnonzero(agree)
    if len(meetings):
        handover = int(meetings[np.abs(meetings - handover).argmin()])
    take_forward = (np.arange(len(forward)) < handover)[:, None]
    joined, other = np.where(take_forward, forward, backward), np.where(take_forward, backward, forward)
    # A pass that found its way to the far keyframe may fill the other's gaps.
    fills = np.isnan(joined[:, 0]) & np.where(take_forward[:, 0], backward_arrives, forward_arrives)
    joined[fills] = other[fills]

    share = np.linspace(0, 1, len(forward))[agree, None]
    joined[agree, :4] = forward[agree, :4] * (1 - share) + backward[agree, :4] * share
    joined[agree, 4] = np.maximum(forward[agree, 4], backward[agree, 4])
    joined[0], joined[-1] = (*first, 1), (*last, 1)
    return joined


def _reviewed(rows: Table, goal: Box) -> tuple[Table, Table, bool]:
    """A pass with its drift at the far keyframe spread back over it; its doubt so far; whether it arrived."""
    share = np.linspace(0, 1, len(rows))[:, None]
    doubt = np.cumsum(np.where(np.isnan(rows[:, 0]), LOST_DOUBT, (1 - np.nan_to_num(rows[:, 4])) ** 2 + 0.01))
    if not overlaps(rows[-1:, :4], np.array([goal]))[0] > AGREEMENT / 2:
        return rows, doubt * 2 + MISS_DOUBT * share[:, 0], False
    centres, sizes = rows[:, :2] + rows[:, 2:4] / 2, rows[:, 2:4]
    if rows[-1, 4] < DOUBTFUL:  # the error is then a passing one, not drift
        share = share * np.exp(-np.arange(len(rows))[::-1, None] / PASSING)
    centres = centres + share * sizes * (np.array(goal.centre) - centres[-1]) / sizes[-1]
    sizes = sizes * (np.array(goal[2:]) / sizes[-1]) ** share
    return np.c_[centres - sizes / 2, sizes, rows[:, 4]], doubt, True
