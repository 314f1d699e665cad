"""A motion as a short series of features for DTW, and as a summary that ignores order."""

from itertools import combinations

import numpy as np

from cotrack.compiled.lanes import Floats
from cotrack.motion.readers import Motion
from cotrack.motion.rigs import ANKLES, BONES, ELBOWS, HEAD, HIPS, JOINTS, KNEES, NECK, PELVIS, SHOULDERS, WRISTS
from cotrack.tracks import Table

VERSION = 2  # of these definitions, in the cache
FRAMES = 32
_SKELETON_RATE = 30  # frames a second
_MOST_FRAMES = 1800
_PATH_FRAMES = 48
# Distances along a bone, and within the rigid trunk, never change.
_RIGID = {frozenset(pair) for pair in (*BONES, HIPS, SHOULDERS)}
_PAIRS = np.array([pair for pair in combinations(range(len(JOINTS)), 2) if frozenset(pair) not in _RIGID]).T
_ENDS = [HEAD, *WRISTS, *ANKLES]
_FAST = 1.0  # leg lengths a second


def described(motion: Motion) -> Floats:
    """FRAMES rows of features, then rows of their statistics over the whole motion."""
    if motion.points.shape[2] == 2:
        values = _path_features(resampled(motion.points[:, 0], _PATH_FRAMES))
    else:
        count = min(max(round(motion.seconds * _SKELETON_RATE) + 1, 4), _MOST_FRAMES)
        values = _pose_features(resampled(motion.points, count), motion.seconds / (count - 1))
    change = np.abs(np.diff(values, axis=0)).mean(0)
    return np.vstack(
        [resampled(values, FRAMES), values.mean(0), values.std(0), *np.quantile(values, (0.05, 0.95), 0), change],
        dtype=np.float32,
    )


def resampled(values: Table, count: int) -> Table:
    """`count` rows evenly spaced from the first to the last, each a mean over its neighbourhood."""
    places = np.linspace(0, len(values) - 1, count)
    reach = max(places[1], 1) / 2
    sums = np.concatenate([np.zeros((1, *values.shape[1:])), values.cumsum(0)])
    edges = np.clip(places + 0.5 + [[-reach], [reach]], 0, len(values))
    whole = np.minimum(edges.astype(int), len(values) - 1)
    shape = (*edges.shape, *[1] * (values.ndim - 1))
    low, high = sums[whole] + values[whole] * (edges - whole).reshape(shape)
    return np.asarray((high - low) / np.diff(edges, axis=0).reshape(shape[1:]))


def _path_features(points: Table) -> Table:
    centred = points - points.mean(0)
    shape = centred / (np.sqrt((centred**2).sum(1).mean()) + 1e-9)
    velocity = np.gradient(points, axis=0)
    speed = np.linalg.norm(velocity, axis=1, keepdims=True)
    direction = velocity / (speed + 0.2 * speed.mean() + 1e-9)
    bend = np.gradient(direction, axis=0)
    turning = direction[:, 0] * bend[:, 1] - direction[:, 1] * bend[:, 0]
    sweep = shape[:, 0] * direction[:, 1] - shape[:, 1] * direction[:, 0]
    return np.column_stack(
        [points, centred, shape, velocity, direction, bend, speed, np.linalg.norm(shape, axis=1), turning, sweep]
    )


def _pose_features(points: Table, seconds: float) -> Table:
    """Distances, geometric tests, and positions and velocities as seen from the body's heading."""
    left = points[:, HIPS[0]] - points[:, HIPS[1]] + 0.5 * (points[:, SHOULDERS[0]] - points[:, SHOULDERS[1]])
    heading = np.unwrap(np.arctan2(left[:, 2], left[:, 0]))
    cos, sin = np.cos(heading)[:, None], np.sin(heading)[:, None]

    def from_body(vectors: Table) -> Table:
        x, y, z = np.moveaxis(vectors, 2, 0)
        return np.stack([x * cos + z * sin, y, z * cos - x * sin], 2)

    local = from_body(points - points[:, [PELVIS]])
    travel = from_body(np.gradient(points[:, [PELVIS]], seconds, axis=0))[:, 0]
    swing = np.gradient(local[:, _ENDS], seconds, axis=0)
    speeds = np.linalg.norm(swing, axis=2)

    def bent(upper: list[int], middle: list[int], lower: list[int]) -> np.ndarray:
        lengths = (
            np.linalg.norm(points[:, a] - points[:, b], axis=2)
            for a, b in ((upper, lower), (upper, middle), (middle, lower))
        )
        span, first, second = lengths
        return np.asarray(span < 0.87 * (first + second))

    tests = [
        bent(SHOULDERS, ELBOWS, WRISTS),
        bent(HIPS, KNEES, ANKLES),
        local[:, WRISTS, 1] > local[:, [NECK], 1],
        local[:, WRISTS + ANKLES + KNEES, 2] > 0.15,
        local[:, WRISTS + ANKLES, 0] * (1, -1, 1, -1) < 0,
        local[:, ANKLES, 1] > local[:, ANKLES[::-1], 1] + 0.1,
        speeds[:, 1:] > _FAST,
        np.c_[local[:, NECK, 2] > 0.2, np.linalg.norm(travel, axis=1) > _FAST / 2],
    ]
    distances = np.linalg.norm(points[:, _PAIRS[0]] - points[:, _PAIRS[1]], axis=2)
    height = points[:, PELVIS, 1] - points[..., 1].min()
    placed = local[:, [NECK, *_ENDS, *ELBOWS, *KNEES]].reshape(len(points), -1)
    moving = [
        travel,
        np.linalg.norm(travel, axis=1),
        np.gradient(heading, seconds),
        swing.reshape(len(points), -1),
        speeds,
    ]
    return np.column_stack([distances, *tests, placed, height, *moving])
