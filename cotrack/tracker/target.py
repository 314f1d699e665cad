"""One target from frame to frame."""

from cotrack.box import Box, Pose
from cotrack.company import Company
from cotrack.outline import refitted
from cotrack.tracker.moment import Moment
from cotrack.tracker.policy import FIRM_MATCH, GOOD_MATCH, LOST_BELOW, MOMENT, Status
from cotrack.tracker.presets import Settings
from cotrack.tracker.result import Reporting, Result
from cotrack.tracker.state import Lookout, State
from cotrack.tracker.survey import Survey
from cotrack.tracker.teacher import Pupil, Teacher
from cotrack.tracker.vetting import Vetting
from cotrack.views.extent import Extent
from cotrack.views.offsets import Offsets
from cotrack.views.view import features_of

_AT_REST = Lookout()
_SAME_PLACE = 0.5  # the overlap from which views have found what a correction shows


class Target:
    """`update` is one frame. A group takes its steps one by one, so that its targets can decide together."""

    def __init__(self, settings: Settings, moment: Moment, box: Box, seed: int) -> None:
        self.settings, self._seed, self.state = settings, seed, State.first(settings, moment, box, seed)
        self._show_teacher(moment, box)

    def update(self, moment: Moment) -> Result:
        return self.commit(self.vet(self.survey(moment)))

    def survey(self, moment: Moment, company: Company | None = None, searching: bool = True) -> Survey:
        """Propose places, and measure them with the fast views."""
        survey = Survey(self.settings, self.state, moment, company)
        survey.propose(searching)
        return survey

    def vet(self, survey: Survey) -> Vetting:
        """Ask the slow views, and decide."""
        return Vetting(self.settings, self.state, survey)

    def commit(self, vetting: Vetting) -> Result:
        """The only place where a frame changes the state."""
        (standing, taken, confidence), before = vetting.decision, self.state
        reporting = before.reporting.after(before.motion, vetting.survey.clock.steps, standing.lost_for > 0)
        if taken is None:
            self.state = self._without_it(vetting, reporting)
        else:
            self.state = self._with_it(vetting, taken, reporting)
        if before.teacher:
            confidence = self._taught(before.teacher, vetting.survey.moment, confidence)
        return self.result(confidence)

    def result(self, confidence: float = 1.0) -> Result:
        state = self.state
        if not state.teacher:
            return state.reporting.result(state.last.box, confidence, state.clock, state.motion)
        lost, teacher = state.standing.lost_for > 0 and not state.teacher.leads, state.teacher
        box = state.last.box if lost else teacher.reported(state.last.box, state.standing.memory["recent likeness"])
        result = state.reporting._replace(unseen=state.reporting.unseen * lost).result(
            box, confidence, state.clock, state.motion
        )
        result.outline = [] if lost else refitted(teacher.trace.outline, box, result.box)
        result.angle = teacher.angle
        return result

    def mend(self, offsets: Offsets) -> None:
        """Report the box so much further on. The views go on as they were."""
        box, reporting = self.state.last.box, self.state.reporting
        mend = Offsets.between(Pose.of(box), offsets.around(Pose.of(reporting.mended(box))))
        self.state = self.state._replace(reporting=reporting._replace(mend=mend))

    def reseat(self, moment: Moment, box: Box) -> None:
        """Go on from this box, in a frame that may be an earlier one. Only if no views know it do they start afresh."""
        teacher = self.state.teacher
        self._reseat_views(moment, box)
        self._show_teacher(moment, box, teacher.angle if teacher else 0.0)

    def _show_teacher(self, moment: Moment, box: Box, angle: float = 0.0) -> None:
        if self.settings.taught:
            exposure, network = self.state.last.exposure_of(moment), self.state.views.views["network"]
            assert isinstance(network, Extent)
            teacher = Teacher.first(exposure, box, network.sketch(exposure, Pose.of(box)), angle)
            self.state = self.state._replace(teacher=teacher)

    def _taught(self, teacher: Teacher, moment: Moment, confidence: float) -> float:
        """Returns the confidence."""
        (_, _, _, standing, snapshots, _, last, *_), exposure = self.state, self.state.last.exposure_of(moment)

        def presence(box: Box) -> float:
            return features_of(snapshots.first.views.examine(exposure, Pose.of(box), doubtful=True))["presence"]

        pupil = Pupil(last.box, confidence, standing.lost_for > 0, standing.memory["recent likeness"], presence)
        if (teacher := teacher.after(exposure, pupil)).teaches:
            self._reseat_views(moment, teacher.box)
            self.state = self.state._replace(snapshots=self.state.snapshots._replace(first=snapshots.first))
            teacher = teacher._replace(pupil_box=teacher.box, disputes=0)
        self.state = self.state._replace(teacher=teacher)
        return max(teacher.quality, LOST_BELOW) if teacher.leads else confidence

    def _reseat_views(self, moment: Moment, box: Box) -> None:
        old, (_, turned, course, unseen) = self.state, self.state.reporting
        exposure, snapshots = old.last.exposure_of(moment), old.snapshots
        looks = (
            (views, views.measure(exposure, Pose.of(box)))
            for views in dict.fromkeys([old.views, snapshots.earlier.views, snapshots.first.views])
        )
        known = next(
            (views for views, seen in looks if seen.match > FIRM_MATCH and seen.pose.box.overlap(box) > _SAME_PLACE),
            None,
        )
        new = State.first(self.settings, moment, box, self._seed, known)
        velocity, course = (course, course) if unseen else (old.motion.velocity, old.motion.course)
        on_its_way = self.result().predicted.overlap(box) > 0
        self.state = new._replace(
            clock=old.clock._replace(time=moment.time),
            motion=new.motion._replace(velocity=velocity, course=course) if on_its_way else new.motion,
            snapshots=new.snapshots._replace(first=snapshots.first) if known else new.snapshots,
            reporting=Reporting(turned=turned + old.motion.pose.angle if known or on_its_way else 0.0),
        )

    def _without_it(self, vetting: Vetting, reporting: Reporting) -> State:
        (views, _, _, before, snapshots, _, last, *_), survey = self.state, vetting.survey
        motion, earlier = survey.motion, snapshots.earlier
        if vetting.candidates[0].row.get("bystander") or (before.status is Status.SUSPECT and before.lost_for > MOMENT):
            views, snapshots = earlier.views.copy(), snapshots.back_to(earlier)
            motion = motion.seen_at(earlier.pose.at(*last.box.centre), gap=MOMENT)  # to search at its old size
        return State(
            views, survey.clock, motion, vetting.decision.standing, snapshots, vetting.lookout, last, reporting
        )

    def _with_it(self, vetting: Vetting, taken: int, reporting: Reporting) -> State:
        (views, _, _, before, snapshots, _, last, *_), survey = self.state, vetting.survey
        (seen, snapshot, _, opinions), standing = vetting.candidates[taken], vetting.decision.standing
        if snapshot:
            views, snapshots = snapshot.views.copy(), snapshots.back_to(snapshot)
        lesson = views.learn(seen, opinions, standing.chance, survey.motion.spin)
        motion, lookout = survey.motion.seen_at(lesson.pose, before.gap), vetting.lookout
        if before.gap:
            snapshots = snapshots.grown_to(seen.pose.side)
        if not standing.doubted_for:
            snapshots = snapshots.after_a_plain_sight(views, seen.exposure, motion.pose)
        if lookout != _AT_REST:
            lookout = lookout if standing.doubted_for > 1 else Lookout(lookout.distractors)
            lookout = lookout._replace(distractors=()) if seen.match > GOOD_MATCH and not standing.lost_for else lookout
        box = last.box if standing.lost_for else lesson.box or motion.pose.box
        last = last.next(survey.moment, seen.exposure.levels, lesson, box, standing.seen_for)
        return State(views, survey.clock, motion, standing, snapshots, lookout, last, reporting)
