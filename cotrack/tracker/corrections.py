"""What to make of a box from outside, such as a detector's: it may be no more exact than the tracker's own.

A target is either reseated on it, which renews what its views go by but takes as long as several frames, or only
its reported box is mended, which is free.
"""

from cotrack.box import Box, Pose
from cotrack.ramp import ramp
from cotrack.tracker.history import BufferedFrame
from cotrack.views.offsets import Offsets

NEAR = 0.65  # the overlap from which the views are on the right thing, so that a mend will do
NOISE = 0.6, 0.8  # the overlaps between which the gap comes to be the box's own error as much as the tracker's
BELIEF = 0.4  # the share of the gap that is then put down to the tracker
FRESH = 12  # frames after a seating, for which another would bring nothing


def weighed(own: Box | None, given: Box) -> Box:
    """The best guess from both boxes for one frame."""
    if not own:
        return given
    belief = 1 - (1 - BELIEF) * ramp(own.overlap(given), *NOISE)
    return Offsets.between(Pose.of(own), given).times(belief).around(Pose.of(own)) if belief < 1 else given


def can_mend(pasts: list[BufferedFrame], target: int, given: Box) -> bool:
    """`given` is for the first of these frames."""
    own = pasts[0].boxes.get(target)
    return bool(own and own.overlap(given) > NEAR and target in pasts[-1].boxes)


def mended(pasts: list[BufferedFrame], target: int, box: Box) -> Offsets:
    """What to add to the target's boxes. It is added to those in `pasts`, so that no error is mended twice."""
    mend = Offsets.between(Pose.of(pasts[0].boxes[target]), box)
    for past in pasts:
        if own := past.boxes.get(target):
            past.boxes[target] = mend.around(Pose.of(own))
    return mend
