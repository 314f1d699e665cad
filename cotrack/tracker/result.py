"""What a tracker says of one frame."""

from collections.abc import Hashable
from typing import NamedTuple

from cotrack.box import Box, Pose
from cotrack.outline import Polygon, outlined
from cotrack.tracker.motion import Clock, Motion
from cotrack.views.offsets import Offsets

LASTING = 0.99  # the share of a mend that is kept from frame to frame
HORIZON = 90  # frames lost, after which a target is no longer expected to go on


class _Unpacked(NamedTuple):
    box: Box
    confidence: float
    lost: bool


class Result(_Unpacked):
    """Where the target is in one frame. It unpacks to the first three of these.

    Attributes:
        box: `(x, y, w, h)`. While the target is lost, it stays where the target was last seen.
        confidence: from 0 to 1, an estimate of the chance that the box overlaps the true one by more than half.
            It is below 0.25 exactly when the target is lost.
        lost: whether the target is hidden or gone.
        velocity: `(x, y)` of its centre in pixels a second or, where frames have no times, in pixels a frame.
        angle: its clockwise turn since the first box, in radians.
        predicted: the box in which to expect it in the next frame. While it is lost, this goes on along its course.
        label: the one that it has in a `MultiTracker`.
        outline: with the preset "precise", a list of polygons, each an array of x, y. It is empty while the target is
            lost. Other presets have None.
    """

    velocity: tuple[float, float] = 0.0, 0.0
    angle: float = 0.0
    predicted: Box
    label: Hashable = None
    outline: list[Polygon] | None = None

    @property
    def seen(self) -> Box | None:
        """The box with its outline, unless the target is lost."""
        return None if self.lost else outlined(self.box, self.outline)

    def with_confidence(self, confidence: float) -> Result:
        result = self._replace(confidence=confidence)
        vars(result).update(vars(self))
        return result


class Reporting(NamedTuple):
    """What a result needs, beyond what tracking does."""

    mend: Offsets | None = None  # from the views' box to the one reported, after corrections
    turned: float = 0.0  # before the views last started upright
    course: complex = 0  # as it was when the target was lost
    unseen: float = 0.0  # the time since, in usual frames

    def after(self, before: Motion, steps: float, lost: bool) -> Reporting:
        if lost:
            return self._replace(course=self.course if self.unseen else before.course, unseen=self.unseen + steps)
        return Reporting(self.mend and self.mend.times(LASTING), self.turned) if self.mend or self.unseen else self

    def mended(self, box: Box) -> Box:
        return self.mend.around(Pose.of(box)) if self.mend else box

    def result(self, box: Box, confidence: float, clock: Clock, motion: Motion) -> Result:
        x, y, w, h = box = self.mended(box)
        result, velocity, step = Result(box, confidence, self.unseen > 0), motion.velocity, motion.velocity
        if self.unseen:
            velocity, step = self.course * (self.unseen < HORIZON), self.course * min(self.unseen + 1, HORIZON)
        velocity = clock.per_second(velocity)
        result.velocity, result.angle = (float(velocity.real), float(velocity.imag)), self.turned + motion.pose.angle
        result.predicted = Box(x + step.real, y + step.imag, w, h)
        return result
