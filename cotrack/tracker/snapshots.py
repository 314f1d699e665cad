"""Moments at which the target was plainly in sight, kept so that later lessons can be taken back."""

import functools
import math
from typing import NamedTuple

from cotrack.box import Pose
from cotrack.exposure import Exposure
from cotrack.pixels import thinned
from cotrack.tracker.redetection import tiles
from cotrack.views.ensemble import Ensemble

EVERY = 14  # confident frames between snapshots; the one before last must precede a slow occlusion
PICTURE_PIXELS = 300_000
TWIN_TILES = [(column, row) for column in range(-2, 3) for row in range(-2, 3)]


class Snapshot:
    """`views` never learn again. `picture` holds every `skip`th pixel of the frame."""

    def __init__(self, views: Ensemble, exposure: Exposure, pose: Pose) -> None:
        frame = exposure.frame
        self.views, self.pose = views.copy(), pose
        self.skip = math.ceil(math.sqrt(frame.shape[0] * frame.shape[1] / PICTURE_PIXELS))
        company = exposure.company and exposure.company.scaled(1 / self.skip)
        self.picture = exposure._replace(frame=thinned(frame, self.skip), company=company)

    @functools.cached_property
    def twin(self) -> float:
        """How well the most alike other thing around the target matched. Nothing less good need be the target."""
        views, pose, size = self.views, self.pose.scaled(1 / self.skip), self.picture.frame.shape[1::-1]
        windows = tiles(pose, TWIN_TILES, views.patch.layout, size)
        scans = sorted((views.scan(self.picture, window, [pose]) for window in windows), reverse=True)
        return max((views.measure(self.picture, place, [pose]).match for _, place in scans[:3]), default=0.0)


class Snapshots(NamedTuple):
    first: Snapshot
    earlier: Snapshot
    latest: Snapshot
    side: float  # at which their views look for the target
    age: int = 0

    def only_first(self, snapshot: Snapshot | None) -> bool:
        """Whether it is the first frame's, and no longer the one to roll back to as well."""
        return snapshot is self.first is not self.earlier

    def after_a_plain_sight(self, views: Ensemble, exposure: Exposure, pose: Pose) -> Snapshots:
        if self.age + 1 < EVERY:
            return self._replace(age=self.age + 1)
        return Snapshots(self.first, self.latest, Snapshot(views, exposure, pose), self.latest.pose.side)

    def grown_to(self, side: float) -> Snapshots:
        """At its old size, a target that came back larger would be mistaken for one of its parts."""
        return self._replace(side=max(self.side, side))

    def back_to(self, snapshot: Snapshot) -> Snapshots:
        """Those taken since may show the wrong object."""
        return self._replace(earlier=snapshot, latest=snapshot)
