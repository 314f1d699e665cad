"""SAM 2 as a slow, strong view. It is consulted when the target has changed or the fast views doubt, and they check it.

Between consultations its outline is carried along. Where it has held on and they have not, it teaches them.
"""

import math
from collections.abc import Callable
from enum import Enum, auto
from typing import NamedTuple

from cotrack.box import Box, Pose
from cotrack.exposure import Exposure
from cotrack.outline import Outline, bounds, long_axis, outline_of, refitted
from cotrack.outlining.carrying import Carried, Trace
from cotrack.outlining.consulting import Look, Memories
from cotrack.outlining.crops import CONTEXT, crop_around
from cotrack.outlining.prompts import FITS, MARGIN, outline_in
from cotrack.outlining.values import Mask
from cotrack.ramp import logistic, ramp
from cotrack.tracks import DOUBTFUL
from cotrack.views.extent import RIGID, Sketch
from cotrack.views.offsets import Offsets

RATE, BURST = 0.4, 45.0  # the most consultations a frame in the long run, and how many can be saved up
RESERVE = 25.0  # of those, for frames in which the fast views doubt
LONGEST_REST = 10  # frames
BEND = 0.025  # of its side: an outline that has bent so far calls for a consultation
DOUBT, SLIP = (
    1.5,
    0.6,
)  # how many a frame calls for, if the fast views have no confidence, or no point could be followed
APART = 0.4, 0.7  # and between these gaps from their box, up to one more
WIDER = 0.7  # by which the crop grows, when neither they nor the points say where the target went
PATIENCE = 6  # consultations after both have lost it: later, the model would take any look-alike
LEAST_QUALITY = 0.3  # that the model must expect of a mask
STRONG = 0.7, 4.0  # the quality and presence from which a mask counts in a dispute
CLEARLY = 0.3  # by which the first frame's network must prefer one of two boxes
FAIR = 0.5, 3.0  # and from which it is better than nothing, when they have lost the target
KNOWN = 0.75  # its presence, from which it vouches for a mask alone
DISPUTE = 3  # strong masks in a row, after which the fast views start again from its box
SHRUNK = 0.65  # of its side before the dispute: a smaller mask may be what a cover leaves, and teaches nothing
LEASH = (
    2.2,
    1.3,
)  # how far a mask may reach beyond their box, as a factor: if the target bends, and if it is rigid or a part
_USUAL_SIDE = 72  # pixels
LONG = 1.5  # length over width, from which an outline shows its direction


class Pupil(NamedTuple):
    """What the fast views say of a frame."""

    box: Box
    confidence: float
    lost: bool
    likeness: float
    presence: Callable[[Box], float]  # of the target in any box, from -1 to 1, by their first frame's network

    @property
    def sure(self) -> bool:
        return self.confidence > DOUBTFUL


class _Verdict(Enum):
    AGREED = auto()
    DIFFERS = auto()  # on the same object, in extent
    LEADS = auto()  # its word is taken over theirs
    REFUSED = auto()


class Teacher(NamedTuple):
    memories: Memories
    trace: Trace
    habit: Offsets  # from the outline's box to the one that the user drew
    part: bool  # whether that box cut its object
    axis: float | None  # of the first outline, if it is long
    angle: float
    pupil_box: Box  # in the last frame
    agreed_side: float  # of its box, when they were last sure of the same
    quality: float  # of the last mask
    presences: tuple[float, float] = 1.0, 1.0  # in its box and in theirs, at the last consultation
    pupil_sure: bool = True
    step: tuple[float, float] = 0.0, 0.0  # of the outline, into the last frame
    need: float = 0.0  # of a consultation, which is due at 1
    credit: float = BURST
    misses: int = 0  # consultations in a row that gave no outline
    disputes: int = 0  # strong masks in a row with which it led
    leads: bool = False

    @classmethod
    def first(cls, exposure: Exposure, box: Box, sketch: Sketch, angle: float = 0.0) -> Teacher:
        shown = box.clipped(*exposure.frame.shape[1::-1])
        outline, quality, part = (own, 1.0, False) if (own := outline_of(box)) else outline_in(exposure, shown, sketch)
        look, (axis, length) = Look(exposure, crop_around(shown)), long_axis(outline)
        memories = Memories().including(look.remembered(outline, look.boxed(shown)[0]))
        habit, axis_ = Offsets.between(Pose.of(bounds(outline)), box), axis - angle if length > LONG else None
        return cls(memories, Trace.of(outline, exposure), habit, part, axis_, angle, box, Pose.of(box).side, quality)

    @property
    def box(self) -> Box:
        return self._box_of(self.trace.outline)

    @property
    def teaches(self) -> bool:
        whole = Pose.of(self.box).side > SHRUNK * self.agreed_side and self.presences[0] > -CLEARLY
        return self.disputes >= DISPUTE and whole

    def reported(self, box: Box, likeness: float) -> Box:
        """Between the fast views' box and its own, since they err differently.

        Its own counts for more on a large target, and where the user drew the first box tightly. Where the two
        part while the target keeps its look, a cover or a neighbour is likelier than a change of shape.
        """
        if self.leads or self.misses:
            return self.box if self.leads else box
        own, theirs = self.presences
        odds = 1.7 + 2 * math.log(Pose.of(box).side / _USUAL_SIDE) + 3 * (self.quality - likeness) + 2 * (own - theirs)
        odds -= 4 * sum(map(abs, self.habit))
        odds -= 8 * (1 - self.box.overlap(box)) * (ramp(likeness, *RIGID) + ramp(theirs, 0.5, 1) * self.pupil_sure)
        return Pose.of(box).towards(Pose.of(self.box), logistic(odds)).box

    def after(self, exposure: Exposure, pupil: Pupil) -> Teacher:
        carried, (old_x, old_y) = self._carried(exposure, pupil), self.box.centre
        need = carried.bent / BEND + SLIP * carried.lost + DOUBT * (1 - pupil.confidence)
        need += ramp(1 - self._box_of(carried.outline).overlap(pupil.box), *APART)
        need, credit = self.need + max(need, 1 / LONGEST_REST), min(self.credit + RATE, BURST)
        new = self._replace(
            pupil_box=pupil.box, pupil_sure=pupil.sure, angle=self.angle + carried.turn, need=need, credit=credit
        )
        outline = carried.outline
        if min(need, credit - RESERVE * pupil.sure) >= 1 and (self.misses < PATIENCE or not pupil.lost):
            new, outline = new._replace(need=0.0, credit=credit - 1)._consulted(exposure, pupil, carried)
        x, y = self._box_of(outline).centre
        step = self.step if new.misses else (x - old_x, y - old_y) if not self.misses else (0.0, 0.0)
        return new._replace(trace=Trace.of(outline, exposure), step=step)

    def _box_of(self, outline: Outline) -> Box:
        return self.habit.around(Pose.of(bounds(outline)))

    def _carried(self, exposure: Exposure, pupil: Pupil) -> Carried:
        if self.misses:
            goes_on = pupil.lost and self.misses < PATIENCE
            box = self.box._replace(x=self.box.x + self.step[0], y=self.box.y + self.step[1]) if goes_on else pupil.box
            return Carried(refitted(self.trace.outline, self.box, box))
        (x, y), (old_x, old_y) = pupil.box.centre, self.pupil_box.centre
        guesses = [] if pupil.lost or not self.box.overlap(self.pupil_box) else [(x - old_x, y - old_y)]
        guesses += [self.step] * (not guesses or not pupil.sure)
        return min((self.trace.carried(exposure, guess) for guess in guesses), key=lambda carried: carried.lost)

    def _consulted(self, exposure: Exposure, pupil: Pupil, carried: Carried) -> tuple[Teacher, Outline]:
        context = CONTEXT * (1 if pupil.sure else 1 + WIDER * carried.lost)
        look, memories = Look(exposure, crop_around(bounds(carried.outline), context)), self.memories
        mask = look.recalled(memories, carried.outline)
        outline = look.outline(mask) if mask.presence > 0 and mask.quality > LEAST_QUALITY else []
        verdict, presences = _Verdict.REFUSED, (0.0, 0.0)
        if outline:
            presences = pupil.presence(box := self._box_of(outline)), -1.0 if pupil.lost else pupil.presence(pupil.box)
            verdict = self._judged(mask, box, pupil, *presences)
        leads = verdict is _Verdict.LEADS
        new = self._replace(leads=leads, disputes=(self.disputes + 1) * (leads and _strong(mask)), presences=presences)
        if verdict is _Verdict.AGREED and pupil.sure:
            new = new._replace(agreed_side=Pose.of(box).side)
        if verdict is _Verdict.REFUSED:
            outline = []
            if pupil.sure and look.crop.inside(pupil.box) > 0.9:  # now they teach the model
                mask, memories = look.boxed(pupil.box)[0], memories.first
                outline = look.outline(mask, Pose.of(pupil.box).zoomed(MARGIN).box)
                outline = outline if outline and bounds(outline).overlap(pupil.box) > FITS else []
        elif pupil.sure and not leads:
            leash = LEASH[0] + (LEASH[1] - LEASH[0]) * max(ramp(pupil.likeness, *RIGID), self.part)
            outline = look.outline(mask, Pose.of(pupil.box).zoomed(leash).box)
        if not outline:
            kept = (
                carried.outline if pupil.lost else refitted(carried.outline, self._box_of(carried.outline), pupil.box)
            )
            return new._replace(misses=self.misses + 1), kept
        memories = memories.including(look.remembered(outline, mask))
        return new._replace(memories=memories, quality=mask.quality, misses=0, angle=self._angle(outline)), outline

    def _judged(self, mask: Mask, box: Box, pupil: Pupil, presence: float, theirs: float) -> _Verdict:
        if not pupil.lost and box.overlap(pupil.box) > FITS:
            return _Verdict.AGREED
        elsewhere = pupil.lost or box.inside(pupil.box) < 0.5
        fair = pupil.lost and mask.quality > FAIR[0] and mask.presence > FAIR[1]
        held = fair and presence > 0 if self.misses else self.leads or fair or _strong(mask)
        held |= presence > KNOWN and mask.quality > STRONG[0]
        if held and presence - theirs > (CLEARLY if not elsewhere else 0 if pupil.sure else -CLEARLY):
            return _Verdict.LEADS
        disowned = elsewhere or (pupil.sure and box.overlap(pupil.box) < FITS**2)
        return _Verdict.REFUSED if disowned else _Verdict.DIFFERS

    def _angle(self, outline: Outline) -> float:
        axis, length = long_axis(outline)
        if self.axis is None or length < LONG:
            return self.angle
        return self.angle + math.remainder(axis - self.axis - self.angle, math.pi)


def _strong(mask: Mask) -> bool:
    return mask.quality > STRONG[0] and mask.presence > STRONG[1]
