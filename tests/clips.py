"""Generated clips of three classes, to label."""

import numpy as np

from scenes import texture, write_video

TINTS = {"red": (-50, -50, 70), "blue": (70, -20, -50), "=<green>": (-50, 70, -50)}


def picture(kind, seed):
    """Each class has its own tint and grain."""
    grain = 3 + 6 * list(TINTS).index(kind)
    return (texture(seed, 96, 64, grain, 0.4) + TINTS[kind]).clip(0, 255).astype(np.uint8)


def clip(path, kind, seed):
    path.parent.mkdir(parents=True, exist_ok=True)
    write_video(path, [np.roll(picture(kind, seed), 2 * frame, 1) for frame in range(18)])
