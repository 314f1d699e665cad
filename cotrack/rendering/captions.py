"""The effect `label`: each target's name above it, for an audience."""

from collections.abc import Iterable
from typing import override

import cv2
import numpy as np
from scipy.ndimage import gaussian_filter1d

from cotrack.exposure import displayable
from cotrack.pixels import Frame, Image
from cotrack.rendering.effect import Effect
from cotrack.rendering.overlay import colour_of
from cotrack.rendering.timeline import ReviewRange, Status, Timeline, find_runs
from cotrack.tracks import About, Tracks

_SMOOTHING_SECONDS = 0.06  # standard deviation; removes the jitter of the box
_TEXT_HEIGHT = 1 / 24  # fraction of the frame's shorter side
_MIN_TEXT_HEIGHT = 12  # pixels
_GAP = 0.1  # between the box and its label, as a fraction of the box's height
_FONT_WEIGHT = 600


class Captions(Effect):
    """A label is drawn only while its target has a box, or between the tracked frames that have one."""

    def __init__(self, tracks: Tracks, timelines: Iterable[Timeline], size: tuple[int, int], fps: float) -> None:
        self._tracks, self.size, self._font = tracks, size, cv2.FontFace("sans")
        self._text_height = max(round(min(size) * _TEXT_HEIGHT), _MIN_TEXT_HEIGHT)
        parts, review_ranges = [], list[ReviewRange]()
        for timeline in timelines:
            is_visible, corners = timeline.statuses <= Status.DOUBTFUL, timeline.interpolate_corners()
            for first, last in find_runs(is_visible):
                smoothed = gaussian_filter1d(corners[first : last + 1], _SMOOTHING_SECONDS * fps, 0, mode="nearest")
                parts.append(np.c_[first : last + 1, np.full(len(smoothed), timeline.id), smoothed])
            review_ranges += timeline.list_review_ranges("position estimated", is_visible)
            review_ranges += timeline.list_review_ranges("no label", timeline.statuses == Status.LOST)
        rows = np.concatenate(parts).round().astype(int)
        rows = rows[rows[:, 0].argsort(kind="stable")]
        self._frames, self._rows, self.review_ranges = rows[:, 0].copy(), rows[:, 1:], review_ranges

    @override
    def apply(self, image: Frame, frame_index: int) -> Image:
        canvas, (start, stop) = displayable(image).copy(), self._frames.searchsorted([frame_index, frame_index + 1])
        for target_id, left, top, right, bottom in self._rows[start:stop].tolist():
            gap = round(_GAP * (bottom - top))
            self._draw_label(canvas, target_id, (left + right) // 2, top - gap, bottom + gap)
        return canvas

    def _draw_label(self, canvas: Image, target_id: int, center_x: int, top: int, bottom: int) -> None:
        """Draw a tag that points at the target from above, or from below if only that has room."""
        about = self._tracks.about.get(target_id, About())
        text, color = about.name or about.label or str(target_id), colour_of(target_id, about)[::-1]
        text_height, padding = self._text_height, self._text_height // 3
        text_width = cv2.getTextSize((0, 0), text, (0, 0), self._font, text_height, _FONT_WEIGHT)[2]
        width, height = text_width + 2 * padding, text_height + 2 * padding
        is_below = top < height + padding and bottom + height + padding <= self.size[1]
        x = max(min(center_x - width // 2, self.size[0] - width), 0)
        y = bottom + padding if is_below else max(top - padding - height, 0)
        base_y, tip_y = (y, y - padding) if is_below else (y + height, y + height + padding)
        pointer = np.array([(center_x - padding, base_y), (center_x + padding, base_y), (center_x, tip_y)])
        cv2.fillConvexPoly(canvas, pointer, color, cv2.LINE_AA)
        cv2.rectangle(canvas, (x, y), (x + width, y + height), color, cv2.FILLED)
        text_color = (0, 0, 0) if np.dot(color, (0.11, 0.59, 0.3)) > 110 else (255, 255, 255)
        baseline = x + padding, y + padding + round(0.85 * text_height)
        cv2.putText(canvas, text, baseline, text_color, self._font, text_height, _FONT_WEIGHT)
