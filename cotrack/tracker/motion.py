"""The motion model: where a target was, where it is heading, and the poses that it can have at all."""

import math
from typing import NamedTuple

from cotrack.box import Pose
from cotrack.tracker.policy import MOMENT

VELOCITY_RATE, ACCELERATION_RATE = 0.4, 0.1  # the shares of a miss that each takes up: more follows shake too
KICK = 0.5  # in target's sides a frame: after a larger miss, the old velocity says nothing
LEAD_RATE = 0.2  # at which the lead follows how well the velocity has foretold the steps
STILL = 0.02  # in target's sides: smaller steps are noise
SPIN_RATE = 0.3  # faster follows a spin sooner, and chance turns too
SPIN_KEPT = 0.85  # the share of its spin, in radians a frame, by which the window leads it
MOST_SPIN = 0.25  # on a round or hidden target, spin would feed on itself
SUDDEN_TURN = 1.0  # radians: more in one frame comes from a search, not from the target
COASTING = 0.9  # the share kept from frame to frame of an acceleration, and of a lost target's velocity
JITTER = 0.2  # a time step within this share of the usual one is the usual one
CLOCK_RATE = 0.01  # at which the usual step follows the real ones, in logarithms
PACE_RATE = 0.3
COURSE_RATE = 0.15  # at which the course follows the velocity: slower is steadier behind a cover, and later in a bend
LONGEST_STEP = 8.0  # in usual ones: beyond this, the clock has jumped
LEAST_SIDE = 4.0  # pixels, unless the first box was smaller
MOST_SIDE = 1.5  # in sides of the frame
MOST_STRETCH = 4.0  # of the first box's aspect
LEAST_VISIBLE = 0.3  # of the share of the first box that was inside the frame


class Bounds:
    """What the frame's size and the first box allow."""

    def __init__(self, first: Pose, size: tuple[int, int]) -> None:
        self.size, self.first = size, first
        self.least_visible = LEAST_VISIBLE * self.visible(first)
        self._least = min(LEAST_SIDE / min(first.w, first.h), 1)
        self._most = max(MOST_SIDE * math.sqrt(size[0] * size[1]) / first.side, 1)

    def visible(self, pose: Pose) -> float:
        """The share of its box that is inside the frame."""
        box = pose.box
        if box.x >= 0 <= box.y and box.x + box.w <= self.size[0] and box.y + box.h <= self.size[1]:
            return 1.0
        _, _, w, h = box.clipped(*self.size)
        return w * h / (box.w * box.h)

    def bounded(self, pose: Pose) -> Pose:
        first = self.first
        stretch = math.sqrt(min(max(pose.w / pose.h * first.h / first.w, 1 / MOST_STRETCH), MOST_STRETCH))
        zoom = min(max(pose.side / first.side, self._least), self._most)
        return Pose(pose.x, pose.y, first.w * zoom * stretch, first.h * zoom / stretch, pose.angle)

    def shifted(self, pose: Pose, step: complex) -> Pose:
        """The window never goes further out than the target already is."""
        x, y, (width, height) = pose.x, pose.y, self.size
        return pose.at(
            min(max(x + step.real, min(x, 0)), max(x, width)), min(max(y + step.imag, min(y, 0)), max(y, height))
        )


class Clock(NamedTuple):
    time: float | None = None  # of the last frame
    interval: float = 0.0  # the usual one between frames
    steps: float = 1.0  # the last, in usual ones
    pace: float = 0.0  # the time that a step has lately stood for

    def at(self, time: float | None) -> Clock:
        """Time may run backward, and its unit does not matter."""
        if time is None or self.time is None or time == self.time:
            return Clock(time, self.interval, 1.0, self.pace)
        gap = abs(time - self.time)
        usual = self.interval or gap
        steps = min(max(gap / usual, 1 / LONGEST_STEP), LONGEST_STEP)
        interval, steps = usual * steps**CLOCK_RATE, 1.0 if abs(steps - 1) < JITTER else steps
        pace = gap / steps if steps < LONGEST_STEP else interval
        return Clock(time, interval, steps, self.pace + PACE_RATE * (pace - self.pace) if self.pace else pace)

    def per_second(self, velocity: complex) -> complex:
        """Or per frame, without times. After only one time, it is not known."""
        return velocity if self.time is None else velocity / self.pace if self.pace else 0


class Motion(NamedTuple):
    """An alpha-beta-gamma filter. Steps are x + iy in pixels, and time is counted in usual frames."""

    pose: Pose  # where the target was last seen
    ahead: Pose  # where its velocity and acceleration lead
    expected: Pose  # where to look first: as far that way as they have proved right
    bounds: Bounds
    velocity: complex = 0
    acceleration: complex = 0
    spin: float = 0.0  # radians a frame
    moved: float = 0.0  # the recent mean square of its steps, in its own sides
    missed: float = 0.0  # and of their distance from `ahead`
    unseen: float = 0.0  # the time since `pose`
    course: complex = 0  # a steadier velocity, for looking further ahead

    def after(self, steps: float) -> Motion:
        pose, ahead, expected, bounds, velocity, acceleration, spin, moved, missed, unseen, course = self
        travel, lead = (velocity + acceleration * steps / 2) * steps, max(moved - missed, 0) / (moved + STILL**2)
        ahead, expected = bounds.shifted(ahead, travel), bounds.shifted(expected, lead * travel)
        velocity = (velocity + acceleration * steps) * (COASTING if unseen else 1)
        if not unseen:
            expected = expected.turned(SPIN_KEPT * spin * steps)
        return Motion(
            pose,
            ahead,
            expected,
            bounds,
            velocity,
            acceleration * COASTING,
            spin,
            moved,
            missed,
            unseen + steps,
            course,
        )

    def seen_at(self, pose: Pose, gap: int = 0) -> Motion:
        """After `gap` frames without it."""
        last, ahead, _, bounds, velocity, acceleration, spin, moved, missed, time, course = self
        pose = bounds.bounded(pose)
        if gap >= MOMENT:
            return Motion(pose, pose, pose, bounds)
        step, miss, side = (
            complex(pose.x - last.x, pose.y - last.y),
            complex(pose.x - ahead.x, pose.y - ahead.y),
            last.side,
        )
        if abs(miss) > KICK * side * time / (gap + 1):
            velocity, acceleration = step / time, 0
        else:
            velocity, acceleration = (
                velocity + VELOCITY_RATE * miss / time,
                acceleration + ACCELERATION_RATE * miss / time**2,
            )
        moved += LEAD_RATE * ((abs(step) / side) ** 2 - moved)
        missed += LEAD_RATE * ((abs(miss) / side) ** 2 - missed)
        turned = math.remainder(pose.angle - last.angle, math.tau) / time
        spin = 0.0 if abs(turned) > SUDDEN_TURN else min(max(spin + SPIN_RATE * (turned - spin), -MOST_SPIN), MOST_SPIN)
        course += COURSE_RATE * (velocity - course)
        return Motion(pose, pose, pose, bounds, velocity, acceleration, spin, moved, missed, 0.0, course)

    def distance(self, pose: Pose) -> float:
        return min(self.pose.distance(pose), self.expected.distance(pose), self.ahead.distance(pose))
