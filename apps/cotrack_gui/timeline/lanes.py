"""A target's lane in the timeline, as a picture. An hour of rows takes too long for the window's thread."""

from typing import NamedTuple

import numpy as np
from qtpy.QtGui import QImage

from cotrack.project.occlusion import get_occluded_ranges
from cotrack.project.project import Project
from cotrack.rendering.overlay import LOST_COLOUR, colour_of
from cotrack_gui.common.theme import BACKGROUND, RAISED
from cotrack_gui.picture.painting import to_qimage

HEIGHT = 16
_CHECKED_BAR = 3  # rows of pixels


class Lane(NamedTuple):
    image: QImage
    keyframes: list[int]  # the columns that have one
    frames: range


def lane_of(project: Project, target: int, frames: range, width: int) -> Lane:
    """Each column shows the worst of its frames, so that one bad frame in an hour still shows."""
    starts = np.linspace(frames.start, frames.stop, width, endpoint=False).astype(int)
    ends = np.maximum(np.r_[starts[1:], frames.stop], starts + project.frames.step)
    lane, gone = np.full((HEIGHT, width, 3), RAISED.getRgb()[:3], np.uint8), project.gone(target).get(target, [])
    colour = np.array(colour_of(target, project.about(target)))
    for tracks, brightness in ((project.outdated, 0.4), (project.tracks, 0.78)):
        track = tracks.of(target, frames)
        firsts = track.frames.searchsorted(starts)
        if (shown := firsts < track.frames.searchsorted(ends)).any():
            values = np.where(track.lost, -1, track.confidences)
            for span in gone:
                values[track.find_rows(span)] = 2
            worst = np.full(width, np.nan)
            worst[shown] = np.minimum.reduceat(values, firsts[shown])
            lane[:, shown] = RAISED.getRgb()[:3]
            lane[np.linspace(0.95, 0, HEIGHT)[:, None] <= worst] = colour * brightness
            lane[:, worst < 0] = np.multiply(LOST_COLOUR, brightness)
    for span in get_occluded_ranges(project.about(target)):
        is_hatched = np.add.outer(np.arange(HEIGHT), np.arange(width)) % 6 < 2
        lane[is_hatched & (ends > span.start) & (starts < span.stop)] = BACKGROUND.getRgb()[:3]
    for span in gone:
        lane[:, (starts >= span.start) & (starts < span.stop)] = BACKGROUND.getRgb()[:3]
    for span in project.checked.get(target, ()):
        lane[-_CHECKED_BAR:, (ends > span.start) & (starts < span.stop)] = 255
    keyed = (frame for owner, frame in list(project.keyframes) if owner == target and frame in frames)
    return Lane(
        to_qimage(lane[..., ::-1]),
        sorted({int((frame - frames.start + 0.5) / len(frames) * width) for frame in keyed}),
        frames,
    )
