"""What each view makes of a frame, for people who want to watch the tracker think."""

from typing import NamedTuple

import numpy as np

from cotrack.box import Pose
from cotrack.features.window import MARGIN, Layout
from cotrack.pixels import Frame, Image
from cotrack.tracker.moment import Moment
from cotrack.tracker.presets import PRESETS
from cotrack.tracker.target import Target
from cotrack.tracks import Row
from cotrack.views.view import Map


class Insight(NamedTuple):
    pose: Pose
    layout: Layout
    window: Image  # BGR, at twice the layout's size
    views: list[Map]


def insight_into(target: Target, frame: Frame) -> Insight:
    """The window around the target's pose. It only measures, so watching does not change the track."""
    views, pose = target.state.views, target.state.motion.pose
    maps = views.maps(target.state.last.exposure_of(Moment(frame)), pose)
    window = (views.patch.window.fine[:3, MARGIN:-MARGIN] * 255 + 0.5).astype(np.uint8).transpose(1, 2, 0)
    return Insight(pose, views.patch.layout, np.ascontiguousarray(window), maps)


class Onlooker:
    """Insight into a finished track. A second tracker follows along, from wherever one begins to look."""

    def __init__(self) -> None:
        self._seen: tuple[int, int, str] | None = None
        self._target: Target | None = None

    def look(self, frame: Frame, row: Row, step: int, preset: str, seed: int) -> Insight | None:
        """`step` is how many frames lie between two of the track's rows."""
        moment, here = Moment(frame, row.time), (row.id, row.frame, preset)
        if self._target and self._seen == (row.id, row.frame - step, preset):
            self._target.update(moment)
        elif self._seen != here:
            self._target = row.box and Target(PRESETS[preset]._replace(taught=False), moment, row.box, seed)
        self._seen = here if self._target else None
        return insight_into(self._target, frame) if self._target else None
