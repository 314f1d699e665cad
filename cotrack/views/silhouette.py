"""The ellipse that a target's colours fill, followed while it touches look-alikes.

Filters slide along two such bodies as if they were one. A rigid ellipse is held by the background around both.
"""

import math

from cotrack.box import Pose
from cotrack.compiled.lanes import zeros
from cotrack.features.masking import ellipse_in, filling, fitted, moments
from cotrack.features.patch import Patch
from cotrack.views.view import Lesson, Start, View

PLAIN = 0.6  # by how much its colours must be likelier inside than on its rim, as a share of their usual chance
SAME_EXTENT = 0.6, 0.2  # the overlaps with the box from which the colours are the whole target's: at first, and later
PLAIN_RATE = 0.3
ROOM = 1.3  # around its expected ellipse, in which a plain target is measured
SLACK = 0.15  # by which the logarithm of its pose's size may stray from that of the ellipse
FEED = 0.7  # of the way to the ellipse's centre that the pose goes


class Silhouette(View):
    """It needs the colour view's `chances`, and does nothing for a target that has no look-alike near."""

    def __init__(self, start: Start) -> None:
        self._gains, self._plainness = zeros(start.patch.layout.side, start.patch.layout.side), 0.0
        self._side = 1.0  # the pose's, in sides of the ellipse

    def learn(self, patch: Patch, lesson: Lesson) -> None:
        window, chances, plain = patch.window, lesson.chances, self._plainness >= PLAIN
        if chances is None or not window.expected or (window.contact and not plain):
            return
        grid, box = window.grid, lesson.box or lesson.pose.box
        region = Pose.of(window.expected.box).zoomed(ROOM) if plain else Pose.of(box)
        *shape, top = moments(grid, ellipse_in(region), chances)
        if window.contact:
            own = Pose(*fitted(grid, ellipse_in(window.expected), chances, top, window.distances, self._gains))
            lesson.misfit = 1 - filling(grid, ellipse_in(own), chances)[0] / top
        else:
            inside, rim = filling(grid, ellipse_in(own := Pose(*shape)), chances)
            plainness = (inside - rim) / top * (own.box.overlap(box) > SAME_EXTENT[plain])
            self._plainness += (PLAIN_RATE if self._plainness else 1) * (plainness - self._plainness)
            if not plain:
                self._side = lesson.pose.side / own.side
        if self._plainness < PLAIN:
            return
        lesson.silhouette, pose = own, lesson.pose
        slip = math.log(self._side * own.side / pose.side)
        lesson.pose = pose = pose.zoomed(math.exp(slip - min(max(slip, -SLACK), SLACK)))
        if window.contact:
            lesson.pose = pose.at(pose.x + FEED * (own.x - pose.x), pose.y + FEED * (own.y - pose.y))
            lesson.box = lesson.box and Pose.of(box).towards(Pose.of(box).at(own.x, own.y), FEED).box
