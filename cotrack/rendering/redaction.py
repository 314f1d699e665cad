"""The effects `blur` and `pixelate`."""

import math
from collections.abc import Iterable
from typing import Any, override

import cv2
import numpy as np
from numpy.typing import NDArray

from cotrack.exposure import displayable
from cotrack.outline import Outline
from cotrack.pixels import Frame, Image
from cotrack.rendering.effect import Effect
from cotrack.rendering.regions import Coverage, Regions
from cotrack.rendering.timeline import ReviewRange
from cotrack.tracks import Tracks

_CELLS_PER_TARGET = 4  # along one target side; each cell keeps only its mean color
_MAX_CELLS_PER_REGION = 16  # along its longer side
_MIN_CELL_SIZE = 4  # pixels
_SAMPLES_PER_CELL = 8  # along each axis; bounds the cost of large cells
_BLUR_SIGMA = 0.7  # cells


class Redaction(Effect):
    """Replaces each region with cell means, either as blocks or smoothly interpolated."""

    def __init__(
        self, tracks: Tracks, coverages: Iterable[Coverage], size: tuple[int, int], margin: float, is_pixelated: bool
    ) -> None:
        self._tracks, self.size, self._margin, self._is_pixelated = tracks, size, margin, is_pixelated
        parts, review_ranges, is_whole_frame = list[Regions](), list[ReviewRange](), np.zeros(1, bool)
        for coverage in coverages:
            parts.append(coverage.regions)
            review_ranges += coverage.review_ranges
            is_whole_frame = is_whole_frame | coverage.is_whole_frame
        regions = Regions._make(map(np.concatenate, zip(*parts, strict=True)))
        order = np.lexsort((regions.sides, regions.frames))  # the coarsest cells are drawn last
        self._regions = Regions._make(column[order] for column in regions)
        self._is_whole_frame, self.review_ranges = is_whole_frame, review_ranges

    @override
    def apply(self, image: Frame, frame_index: int) -> Image:
        canvas, regions = displayable(image).copy(), self._regions
        if frame_index >= len(self._is_whole_frame) or self._is_whole_frame[frame_index]:
            canvas = self._obscure(canvas, _compute_cell_size(0, max(self.size)))
        for row in range(*regions.frames.searchsorted([frame_index, frame_index + 1])):
            outline = self._tracks.outline(frame_index, int(regions.ids[row])) if regions.is_reliable[row] else None
            self._hide_region(canvas, regions.corners[row], float(regions.sides[row]), outline)
        return canvas

    def _hide_region(self, canvas: Image, corners: NDArray[np.float64], side: float, outline: Outline | None) -> None:
        if outline:  # it may reach beyond the box
            points, padding = np.concatenate(outline), self._margin * side
            corners = np.r_[points.min(0) - padding, points.max(0) + padding]
        corners = corners.clip(0, self.size * 2)
        if not (extent := corners[2:] - corners[:2]).all():
            return
        cell_size = _compute_cell_size(side, extent.max())
        # Blur fades out over `feather` pixels outside the region. Blocks lie on a grid that is fixed to the image.
        feather, grid = (0, cell_size) if self._is_pixelated else (max(round(side / 8), 2), 1)
        left, top = (int(max((edge - feather) // grid * grid, 0)) for edge in corners[:2])
        right, bottom = (math.ceil((edge + feather) / grid) * grid for edge in corners[2:])
        patch = canvas[top:bottom, left:right]
        obscured = self._obscure(patch, cell_size)
        if outline:
            distances = _compute_outline_distances(outline, (left, top), patch.shape) - self._margin * side
            if self._is_pixelated:
                np.copyto(patch, obscured, where=_minimize_per_cell(distances, cell_size)[..., None] <= 0)
            else:
                _blend(patch, obscured, (1 - distances / feather).clip(0, 1))
        elif self._is_pixelated:
            patch[:] = obscured
        else:
            _blend_rectangle(patch, obscured, corners - (left, top, left, top), feather)

    def _obscure(self, patch: Image, cell_size: int) -> Image:
        height, width = patch.shape[:2]
        column_count, row_count = math.ceil(width / cell_size), math.ceil(height / cell_size)
        if self._is_pixelated:  # complete the cells that the image's edge cuts
            patch = cv2.copyMakeBorder(patch, 0, -height % cell_size, 0, -width % cell_size, cv2.BORDER_REFLECT)
        samples = cv2.resize(patch, (column_count * _SAMPLES_PER_CELL, row_count * _SAMPLES_PER_CELL))
        cells = cv2.resize(samples, (column_count, row_count), interpolation=cv2.INTER_AREA)
        if self._is_pixelated:
            return _expand_cells(cells, cell_size, (height, width))
        smooth = cv2.GaussianBlur(cv2.resize(cells, None, None, 4, 4), (0, 0), 4 * _BLUR_SIGMA)
        return cv2.resize(smooth, (width, height))


def _compute_cell_size(target_side: float, region_side: float) -> int:
    """Rounded up to a power of √2, so that the grid stays still while the box changes slightly."""
    cell_size = max(target_side / _CELLS_PER_TARGET, region_side / _MAX_CELLS_PER_REGION, _MIN_CELL_SIZE)
    return round(math.sqrt(2) ** math.ceil(2 * math.log2(cell_size)))


def _compute_outline_distances(
    outline: Outline, origin: tuple[int, int], shape: tuple[int, ...]
) -> NDArray[np.float32]:
    """Return each pixel's distance to the outline's interior, which includes its holes."""
    background = np.ones(shape[:2], np.uint8)
    for polygon in outline:
        cv2.fillPoly(background, [(polygon - origin).astype(np.int32)], 0)
    return np.asarray(cv2.distanceTransform(background, cv2.DIST_L2, cv2.DIST_MASK_5), np.float32)


def _expand_cells(cells: NDArray[Any], cell_size: int, shape: tuple[int, ...]) -> NDArray[Any]:
    return cells.repeat(cell_size, 1)[:, : shape[1]].repeat(cell_size, 0)[: shape[0]]


def _minimize_per_cell(values: NDArray[np.float32], cell_size: int) -> NDArray[np.float32]:
    row_starts, column_starts = (np.arange(0, length, cell_size) for length in values.shape)
    minima = np.minimum.reduceat(np.minimum.reduceat(values, row_starts, 0), column_starts, 1)
    return _expand_cells(minima, cell_size, values.shape)


def _blend(patch: Image, obscured: Image, opacity: NDArray[np.float32]) -> None:
    if patch.size:
        patch[:] = cv2.blendLinear(obscured, patch, opacity, 1 - opacity)


def _blend_rectangle(patch: Image, obscured: Image, corners: NDArray[np.float64], feather: int) -> None:
    """Copy the rectangle, and blend only the four strips around it, which is several times faster."""
    left, top, right, bottom = *map(math.floor, corners[:2]), *map(math.ceil, corners[2:])
    row_opacity, column_opacity = (
        np.interp(np.arange(length), (start - feather, start, stop, stop + feather), (0, 1, 1, 0)).astype(np.float32)
        for length, start, stop in ((patch.shape[0], top, bottom), (patch.shape[1], left, right))
    )
    patch[top:bottom, left:right] = obscured[top:bottom, left:right]
    for strip in np.s_[:top, :], np.s_[bottom:, :], np.s_[top:bottom, :left], np.s_[top:bottom, right:]:
        _blend(patch[strip], obscured[strip], np.outer(row_opacity[strip[0]], column_opacity[strip[1]]))
