"""Courses for the filmed ball, whose physics is known."""

import math

import numpy as np

from cotrack.samples.ball import GRAVITY, METRE, Shot

G = GRAVITY * METRE
PERIOD = 1.9


def any_throw(seed, **changes):
    random = np.random.default_rng(seed)
    across, up, spin, radius = random.uniform((1.5, 4.4, -4, 9), (3, 5.4, 4, 18))

    def course(time):
        return 60 + METRE * across * time, 298 - METRE * up * time + G / 2 * time**2, spin * time

    return Shot(course, 2 * up / GRAVITY, radius=radius, seed=seed)._replace(**changes)


def pendulum(time):
    angle = 0.25 * math.exp(-0.05 * time) * math.cos(2 * math.pi * time / PERIOD)
    return 320 + 260 * math.sin(angle), 10 + 260 * math.cos(angle), -angle


def bounces(drop=260, kept=0.8):
    """The course, and the times of its bounces."""
    speeds = math.sqrt(2 * G * drop) * kept ** np.arange(12)
    times = np.cumsum(2 * speeds / G) - speeds[0] / G

    def course(time):
        flight = times.searchsorted(time)
        left = times[flight] - time
        return 90 + 150 * time, 306 - speeds[flight] * left + G / 2 * left**2, 1.5 * time

    return course, times
