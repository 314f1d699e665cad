"""The learned view: a small network that says where the object ends, and whether it is there at all.

The other views follow a pose. This one keeps the object's box as offsets from that pose, so that it needs to look
only now and then. It teaches them the object's size and colours; they tell it where to look, and hold its box back.
"""

import functools
import math
import threading
from typing import NamedTuple

import cv2
import numpy as np

from cotrack.box import Box, Pose
from cotrack.compiled.lanes import WIDTH, Floats, aligned, zeros
from cotrack.exposure import Exposure
from cotrack.features.patch import Patch
from cotrack.features.window import COLOUR_BINS, MARGIN, Layout, Window
from cotrack.network.colours import learn_colours
from cotrack.network.geometry import CELLS, CROP, crop_size
from cotrack.network.inference import Answer, Bins, shipped_network
from cotrack.ramp import logistic, ramp
from cotrack.views.offsets import Offsets
from cotrack.views.view import KEEP_ABOVE, Lesson, Map, Opinion, Start, View

GAIN = 1.0  # the most of the way to the network's edge that the box goes: more follows limbs, and shakes
FAIR_SPREAD = 0.05  # as a share of the crop: an edge with this expected error gets half of that
PULL = 0.05  # of the box towards the pose's: more keeps it off the target's neighbours, and off its limbs
FEED_PLACE = 0.07  # the shares of the offsets that the pose takes over: more follows a turning object, and errors too
FEED_SIZE = 0.1
HABIT = 0.8  # the share kept of how much looser or tighter than the network the user drew the first box
MOST_HABIT = 0.3  # in log size: a larger gap is the network's mistake
COLOUR_RATE = 0.02  # higher follows the lighting, and sooner takes a neighbour's colours for the target's
BEYOND_FRAME = 0.25  # the chance of being the target's that is given to pixels which the frame does not show
SLACK = 0.08  # in sizes: a box that the network is sure of drags the pose along beyond this, off a post or a shadow
SURE = 0.65, 0.8  # the expected overlaps between which it does
AGREED = 0.3, 0.55  # and the overlaps with the last box: one that has leapt is more often on a neighbour
# A target that keeps its look is rigid. The other views know such a one better, so the network has less say.
RIGID = 0.84, 0.95  # the recent likenesses between which a target becomes so
LIKENESS_RATE = 0.1
LEASH = 0.6, 0.15  # the most that the box's log size may differ from the pose's, if it is not rigid and if it is
DEAD_ZONE = 0.8  # in expected errors: a rigid target's edge ignores a smaller correction
RIGID_FEED = 0.7  # the share of the feeding that is left for it
TURNED = 0.07, 0.17  # the sines of its turn between which its box stops following from its pose
LEAVING = 0.3  # of the frame's side: a smaller target at the edge is leaving the picture, not outgrowing it
CALM = 0.07  # in sides of the box: the network rests a frame for each time that its corrections go into this
CALM_RATE = 0.5
LATER_EVERY = 12  # lessons between later looks of the target, of which the one before last gives a second opinion
LATER_MARGIN = 1.5  # in log-odds of presence, by which it must be the surer for its box to count: it can drift
MISSED = 0.6  # the overlap with the expected box below which its own is worth a look by the other views
VOUCHED = 4.0  # the log-odds of presence from which none is needed
_THREAD = threading.local()
_CROP_LAYOUT = Layout(CROP // 2, WIDTH, CROP // 2, CROP // 2)


class Sketch(NamedTuple):
    """For each cell of a part of the frame, the chance that the object covers it."""

    place: Box
    chances: Floats

    @property
    def heart(self) -> tuple[float, float]:
        """The point that is most surely inside."""
        column, row = cv2.minMaxLoc(cv2.blur(self.chances, (5, 5)))[3]
        (x, y, w, h), side = self.place, len(self.chances)
        return x + (column + 0.5) / side * w, y + (row + 0.5) / side * h


class _Seen(NamedTuple):
    box: Box  # as the user would draw it
    crop: Pose
    answer: Answer
    bins: Bins
    look: _Look | None  # if a new one is due


def _described(exposure: Exposure, x: float, y: float, width: float, height: float) -> Window:
    """The crop around a box with this centre, in this thread's own window and network, which all targets share."""
    if not hasattr(_THREAD, "window"):
        _THREAD.window = Window(_CROP_LAYOUT)
    window: Window = _THREAD.window
    window.cut(exposure, Pose(x, y, *crop_size(width, height)))
    shipped_network().describe(window.fine, MARGIN)
    return window


class _Look:
    """The target in the crop last described. Few are ever asked for their reference, so that is made late."""

    def __init__(self, crop: Pose, box: Box) -> None:
        (x, y, w, h, _), (left, top, width, height) = crop, box
        self.edges = (left - x) / w, (top - y) / h, (left + width - x) / w, (top + height - y) / h
        self._features = shipped_network().features()

    @functools.cached_property
    def reference(self) -> Floats:
        return shipped_network().reference(self._features, self.edges)


class Extent(View):
    """`rest` is how many frames it may sit out while the box hardly changes. Without `teaches`, it only reports."""

    learned = "_known", "_by_colour"
    anchored = True

    def __init__(self, start: Start, rest: int, teaches: bool = True) -> None:
        exposure, pose, *_ = start
        window, shown = _described(exposure, *pose[:4]), pose.box.clipped(*exposure.frame.shape[1::-1])
        self._first = self._earlier = self._latest = _Look(window.pose, shown)
        edges, self._lessons = self._first.edges, 0
        self._counts, self._known = zeros(2, COLOUR_BINS + WIDTH), zeros(2, COLOUR_BINS + WIDTH)
        self._by_colour = aligned(np.full(COLOUR_BINS + WIDTH, BEYOND_FRAME))
        places = (np.arange(2 * CELLS) + 0.5) / (2 * CELLS) - 0.5
        across, down = ((edges[axis] < places) & (places < edges[axis + 2]) for axis in (0, 1))
        self._learn_colours(window.bins, np.outer(down, across).astype(np.float32), 1.0)
        self._longest_rest, self._teaches, self._resting, self._unrest = rest, teaches, 0, 0.0
        self._size, self._offsets, self._slack = exposure.frame.shape[1::-1], Offsets(), (1.0, 1.0)
        self._likeness, self._whole = sum(RIGID) / 2, any(self._outside(pose.box))
        own = self._look(exposure, pose).box
        wider, taller = (min(max(gap, -MOST_HABIT), MOST_HABIT) for gap in Offsets.between(Pose.of(own), shown)[2:])
        self._slack = math.exp(HABIT * wider), math.exp(HABIT * taller)

    def examine(self, patch: Patch, exposure: Exposure, pose: Pose, doubtful: bool) -> Opinion | None:
        """`presence` runs from -1 to 1. `overlap` is what the network expects of its own box."""
        if self._resting and not doubtful:
            return None
        window = self._crop(exposure, pose)
        seen = self._seen(window, self._first)
        first = second = seen.answer
        if first.presence < VOUCHED and self._earlier is not self._first:
            later = self._seen(window, self._earlier)
            seen, second = later if later.answer.presence > first.presence + LATER_MARGIN else seen, later.answer
        answer, (left, top, right, bottom) = seen.answer, seen.answer.edges
        features = {
            "presence": math.tanh(first.presence / 6),
            "later presence": math.tanh(second.presence / 6),
            "overlap": answer.overlap,
            "sharpness": -math.log(max(answer.spreads)),
            "fill": min(answer.area / max((right - left) * (bottom - top), 0.01), 1.5),
            "agreement": seen.box.overlap(self._offsets.around(pose)),
            "fit": seen.box.overlap(pose.box),
        }
        missed = features["agreement"] < MISSED and second.presence > 0
        return Opinion(features, seen, self._offsets.under(seen.box, pose) if missed else None)

    def learn(self, patch: Patch, lesson: Lesson) -> None:
        # The upright box of a rigid target that has turned depends on its outline, which only the network knows.
        settled = lesson.settled * (1 - ramp(abs(math.sin(lesson.pose.angle)), *TURNED))
        self._resting = max(self._resting - 1, settled == 1)
        self._likeness += LIKENESS_RATE * (lesson.features["likeness"] - self._likeness)
        if not any(self._outside(lesson.pose.box)):
            small = lesson.pose.side < LEAVING * min(self._size)
            self._whole = lesson.settled > 0 or (small and self._likeness > RIGID[0])
        if (opinion := lesson.opinions.get("network")) and settled < 1:
            self._follow(lesson, opinion.detail, settled)
        elif settled:  # a rigid target has no edges of its own to follow
            self._offsets = self._offsets.times(1 - PULL * settled)
        if settled < lesson.settled:
            x, y, *_ = self._offsets.times(1 - lesson.settled)
            self._offsets = self._offsets._replace(x=x, y=y)
        lesson.box = self._offsets.around(lesson.pose)
        self._lessons += 1
        if opinion and opinion.detail.look and lesson.chance > KEEP_ABOVE:
            self._earlier, self._latest, self._lessons = self._latest, opinion.detail.look, 0

    def maps(self, patch: Patch, exposure: Exposure) -> list[Map]:
        return [Map("Network", self._mask_by_place(patch, self._look(exposure, patch.window.pose)))]

    def sketch(self, exposure: Exposure, pose: Pose) -> Sketch:
        seen = self._look(exposure, pose)
        return Sketch(seen.crop.box, seen.answer.mask.copy())

    def _look(self, exposure: Exposure, pose: Pose) -> _Seen:
        return self._seen(self._crop(exposure, pose), self._first)

    def _crop(self, exposure: Exposure, pose: Pose) -> Window:
        box, (wider, taller) = self._offsets.around(pose), self._slack
        return _described(exposure, *box.centre, box.w / wider, box.h / taller)

    def _seen(self, window: Window, known: _Look) -> _Seen:
        answer, (wider, taller) = shipped_network().answer(window.bins, known.reference, self._by_colour), self._slack
        (x, y, w, h, _), (left, top, right, bottom) = window.pose, answer.edges
        width, height = max(right - left, 0.1) * w * wider, max(bottom - top, 0.1) * h * taller
        box = Box(x + (left + right) / 2 * w - width / 2, y + (top + bottom) / 2 * h - height / 2, width, height)
        look = _Look(window.pose, box) if self._lessons >= LATER_EVERY else None
        return _Seen(box, window.pose, answer, window.bins.copy(), look)

    def _follow(self, lesson: Lesson, seen: _Seen, settled: float) -> None:
        answer, rigid = seen.answer, ramp(self._likeness, *RIGID)
        belief = (1 - settled) * logistic(answer.presence)
        box, pose = self._corrected(lesson.pose, seen, belief, rigid), lesson.pose
        if self._teaches:
            agreed = ramp(lesson.opinions["network"].features["agreement"], *AGREED)
            pose = _dragged(pose, Offsets.between(pose, box), (1 - rigid) * ramp(answer.overlap, *SURE) * agreed)
        leash = LEASH[0] + rigid * (LEASH[1] - LEASH[0])
        offsets = Offsets.between(pose, box).within(leash / 2, leash)
        self._learn_colours(seen.bins, answer.mask, COLOUR_RATE * belief * lesson.trust)
        if self._teaches:
            lesson.pose = _fed(pose, offsets.times(belief * (1 + rigid * (RIGID_FEED - 1))))
            lesson.pose = lesson.pose.zoomed((pose.side / lesson.pose.side) ** (1 - lesson.resizing))
            lesson.colours = self._counts[0] if belief > 0.5 else None
        self._offsets = Offsets.between(lesson.pose, offsets.around(pose))

    def _corrected(self, pose: Pose, seen: _Seen, belief: float, rigid: float) -> Box:
        """Each edge moves as far as the network is sure of it. The less they move, the longer it then rests."""
        (x, y, w, h), goal, crop = self._offsets.times(1 - PULL).around(pose), seen.box, seen.crop
        gaps, moves = (goal.x - x, goal.y - y, goal.x + goal.w - x - w, goal.y + goal.h - y - h), []
        edges = zip(gaps, seen.answer.spreads, crop[2:4] * 2, self._outside(pose.box), strict=True)
        for gap, spread, side, outside in edges:
            gap = math.copysign(max(abs(gap) - DEAD_ZONE * rigid * spread * side, 0), gap)
            moves.append(0.0 if outside and self._whole else gap * GAIN * belief / (1 + (spread / FAIR_SPREAD) ** 2))
        left, top, right, bottom = moves
        self._unrest += CALM_RATE * ((abs(left) + abs(right)) / w + (abs(top) + abs(bottom)) / h - self._unrest)
        self._resting = min(int(CALM / (self._unrest + 1e-6)), self._longest_rest)
        return Box(x + left, y + top, max(w + right - left, w / 2), max(h + bottom - top, h / 2))

    def _outside(self, box: Box) -> tuple[bool, ...]:
        """Which edges the frame cuts off.

        The network ends a box there. One stays `_whole` if its target is rigid, or the user drew it beyond the frame.
        """
        return box.x < -1, box.y < -1, box.x + box.w > self._size[0] + 1, box.y + box.h > self._size[1] + 1

    def _learn_colours(self, bins: Bins, mask: Floats, rate: float) -> None:
        learn_colours(bins, mask, rate, self._counts, self._known, self._by_colour)

    def _mask_by_place(self, patch: Patch, seen: _Seen) -> Floats:
        """The mask's value at the centre of each place of the window."""
        layout, crop, side = patch.layout, seen.crop, 2 * CELLS
        corners = [layout.pose_at(patch.window.pose, *place) for place in ((0, 0), (1, 0), (0, 1))]
        origin, across, down = np.array([((one.x - crop.x) / crop.w, (one.y - crop.y) / crop.h) for one in corners])
        matrix = side * np.c_[across - origin, down - origin, origin + 0.5 - 0.5 / side]
        flags = cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP
        return np.asarray(cv2.warpAffine(seen.answer.mask, matrix, (layout.grid, layout.grid), flags=flags), np.float32)


def _dragged(pose: Pose, offsets: Offsets, share: float) -> Pose:
    (_, _, w, h), near = pose.box, offsets.within(SLACK, 0)
    return pose.at(pose.x + share * w * (offsets.x - near.x), pose.y + share * h * (offsets.y - near.y))


def _fed(pose: Pose, offsets: Offsets) -> Pose:
    """A little nearer to the object's box. A pose that is far from upright cannot tell its width from its height."""
    _, _, w, h = pose.box
    wider, taller = offsets[2:] if abs(math.sin(pose.angle)) < 0.5 else ((offsets.w + offsets.h) / 2,) * 2
    x, y = pose.x + FEED_PLACE * offsets.x * w, pose.y + FEED_PLACE * offsets.y * h
    return Pose(x, y, pose.w * math.exp(FEED_SIZE * wider), pose.h * math.exp(FEED_SIZE * taller), pose.angle)
