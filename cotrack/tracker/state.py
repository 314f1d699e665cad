"""Everything that is known of one target between two frames."""

from typing import NamedTuple

import numpy as np

from cotrack.box import Box, Pose
from cotrack.company import Company
from cotrack.exposure import Exposure, Gains, Levels
from cotrack.tracker.camera import Glimpse
from cotrack.tracker.moment import Moment
from cotrack.tracker.motion import Bounds, Clock, Motion
from cotrack.tracker.policy import Standing
from cotrack.tracker.presets import Settings
from cotrack.tracker.redetection import Sweep
from cotrack.tracker.result import Reporting
from cotrack.tracker.snapshots import Snapshot, Snapshots
from cotrack.tracker.teacher import Teacher
from cotrack.views.ensemble import Ensemble
from cotrack.views.view import Features, Lesson, features_of

VIEW_EVERY = 4  # frames between the thumbnails from which the camera's move is judged


class Distractor(NamedTuple):
    """A look-alike that is followed so as to be avoided."""

    now: Pose
    then: Pose  # where a snapshot showed it beside the target


class Lookout(NamedTuple):
    """Where looking around has got to."""

    distractors: tuple[Distractor, ...] = ()
    sweep: Sweep = Sweep()
    first_sweep: Sweep = Sweep()  # that of the first frame's views


class Sighting(NamedTuple):
    """What is kept of the last frame that showed the target."""

    box: Box
    levels: Levels
    gains: Gains
    view: tuple[Glimpse, Pose]  # of a recent frame: the whole, and where the target was
    surroundings: Glimpse | None
    opinion: Features  # the slow views' latest, which stands until they look again
    silhouette: Pose | None = None  # as the lesson had it
    misfit: float = 0.0

    def exposure_of(self, moment: Moment, company: Company | None = None) -> Exposure:
        return Exposure(moment.frame, self.levels.matched_to(moment.levels), self.gains, company)

    def next(self, moment: Moment, levels: Levels, lesson: Lesson, box: Box, count: int) -> Sighting:
        """`count` is how many there have been."""
        if moment.frame.dtype != np.uint8:
            levels = levels.towards(moment.levels_with(box))
        view = self.view if count % VIEW_EVERY else (moment.thumbnail, lesson.pose)
        opinion = features_of(lesson.opinions) if lesson.opinions else self.opinion
        around = Glimpse.around(moment.frame, lesson.pose)
        return Sighting(box, levels, lesson.gains, view, around, opinion, lesson.silhouette, lesson.misfit)


class State(NamedTuple):
    """All of it is immutable but `views`, which learn in place."""

    views: Ensemble
    clock: Clock
    motion: Motion
    standing: Standing
    snapshots: Snapshots
    lookout: Lookout
    last: Sighting
    reporting: Reporting = Reporting()
    teacher: Teacher | None = None

    @classmethod
    def first(cls, settings: Settings, moment: Moment, box: Box, seed: int, known: Ensemble | None = None) -> State:
        """With new views, or with a copy of `known` ones."""
        frame, pose = moment.frame, Pose.of(box)
        exposure = Exposure(frame, moment.levels_with(box))
        views = known.reseated(exposure, pose) if known else Ensemble(settings.seeing, exposure, pose, seed)
        snapshot, seen = Snapshot(views, exposure, pose), views.measure(exposure, pose)
        opinion = features_of(views.examine(exposure, pose, doubtful=True))
        return cls(
            views,
            Clock(moment.time),
            Motion(pose, pose, pose, Bounds(pose, (frame.shape[1], frame.shape[0]))),
            Standing.first(seen.features | opinion | {"match": seen.match}),
            Snapshots(snapshot, snapshot, snapshot, pose.side),
            Lookout(),
            Sighting(pose.box, *exposure[1:3], (moment.thumbnail, pose), Glimpse.around(frame, pose), opinion),
        )

    def copy(self) -> State:
        """One that later frames leave as it is."""
        return self._replace(views=self.views.copy())
