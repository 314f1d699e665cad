"""Re-detection: the windows in which to look for a lost target, on widening rings, a fixed number a frame."""

from typing import NamedTuple

from cotrack.box import Pose
from cotrack.features.window import Layout

NEAR_SHARE = (
    0.5  # of each frame's windows that stay at the last place and on the ring around it, once it has been round
)
ZOOM = 1.3  # sweeps take turns at the last size, this much smaller, and this much larger
_RING = [(0, 0), (1, 0), (-1, 0), (0, 1), (0, -1), (1, 1), (-1, 1), (1, -1), (-1, -1)]


class Sweep(NamedTuple):
    """How far a search has come."""

    near: int = 0  # windows looked at there
    rounds: int = 0  # through the whole frame
    ring: int = 0
    waiting: tuple[Pose, ...] = ()

    def windows(self, count: int, last: Pose, layout: Layout, size: tuple[int, int]) -> tuple[list[Pose], Sweep]:
        """This frame's windows around where the target last was, and the sweep after them."""
        last, (done, rounds, ring, waiting) = last._replace(angle=0.0), self
        near = count if done < len(_RING) else int(count * NEAR_SHARE)
        windows = tiles(last, [_RING[(done + step) % len(_RING)] for step in range(near)], layout, size)
        for _ in range(count - near):
            if not waiting:
                edge = range(-ring, ring + 1)
                places = [(c, r) for c in edge for r in (edge if abs(c) == ring else (-ring, ring))]
                waiting = tuple(tiles(last.zoomed(ZOOM ** (0, -1, 0, 1)[rounds % 4]), places, layout, size))
                ring, rounds = (ring + 1, rounds) if waiting else (0, rounds + 1)
            windows, waiting = [*windows, *waiting[-1:]], waiting[:-1]
        return list(dict.fromkeys(windows)), Sweep(done + near, rounds, ring, waiting)


def tiles(centre: Pose, places: list[tuple[int, int]], layout: Layout, size: tuple[int, int]) -> list[Pose]:
    """Those of which the frame shows any place."""
    across, down = centre.w * (layout.grid - 2) / layout.target_w, centre.h * (layout.grid - 2) / layout.target_h
    windows = (centre.at(centre.x + column * across, centre.y + row * down) for column, row in places)
    return [
        tile
        for tile in windows
        if -across / 2 < tile.x < size[0] + across / 2 and -down / 2 < tile.y < size[1] + down / 2
    ]
