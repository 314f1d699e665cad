"""The search window, resampled to a fixed size so that cost depends on neither box nor frame."""

import math
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from cotrack.box import Pose
from cotrack.compiled.jit import kernel, step
from cotrack.compiled.lanes import (
    LANE_NUMBERS,
    WIDTH,
    Floats,
    floor,
    gather_pixels,
    if_less,
    load,
    lowest,
    maximum,
    minimum,
    pair_totals,
    prefetch,
    splat,
    store,
    total,
    zeros,
)
from cotrack.exposure import Exposure, Gains
from cotrack.features.masking import Grid, ellipse_in, paint_out
from cotrack.pixels import flat_bytes, has_plain_rows

COLOUR_LEVELS = 16  # per channel
COLOUR_BINS = COLOUR_LEVELS**3
OUTSIDE = COLOUR_BINS  # the bin of pixels beyond the frame's edges
GREY, RED_GREEN, BLUE_YELLOW = range(3)
MARGIN = 2  # rows around each plane, so that kernels may read a pixel's neighbours anywhere
_LUMA = 0.114, 0.587, 0.299


class Layout(NamedTuple):
    """Sizes in window pixels. `side` and `grid` are whole vectors; the target's sides are even.

    Views score the target at `grid` x `grid` places, one pixel apart; place (grid / 2, grid / 2) is
    the window's centre.
    """

    side: int
    grid: int
    target_w: int
    target_h: int

    @property
    def left(self) -> int:
        """The left edge of the target at place (0, 0)."""
        return (self.side - self.grid - self.target_w) // 2

    @property
    def top(self) -> int:
        return (self.side - self.grid - self.target_h) // 2

    @property
    def target_side(self) -> float:
        return math.sqrt(self.target_w * self.target_h)

    def pose_at(self, centre: Pose, column: float, row: float) -> Pose:
        """The pose of a place, in a window cut around `centre`."""
        return centre.moved((column - self.grid / 2) / self.target_w, (row - self.grid / 2) / self.target_h)

    def place_of(self, centre: Pose, pose: Pose) -> tuple[float, float]:
        """The reverse of `pose_at`."""
        cos, sin, x, y = math.cos(centre.angle), math.sin(centre.angle), pose.x - centre.x, pose.y - centre.y
        widths, heights = (cos * x + sin * y) / centre.w, (cos * y - sin * x) / centre.h
        return self.grid / 2 + widths * self.target_w, self.grid / 2 + heights * self.target_h


@kernel
def _resample(
    picture: NDArray[np.uint8],
    row_bytes: int,
    pixel_bytes: int,
    width: int,
    height: int,
    grid: Grid,
    gains: Gains,
    fine: Floats,
) -> None:
    """Bilinear samples of a flat picture, as planes of blue, green, red and grey in 0..1."""
    side, plane = fine.shape[2], fine.size // 4
    x, y, xx, xy, yx, yy = grid
    stride = max(int(48 / (abs(xx) * pixel_bytes + 1e-3)), 1)  # samples to a cache line, with some to spare
    for row in range(side):
        for column in range(0, side, stride):  # a frame is seldom in the cache, and its rows lie far apart
            ahead = (
                int(y + (row + 3) * yy + column * yx) * row_bytes + int(x + (row + 3) * xy + column * xx) * pixel_bytes
            )
            prefetch(picture, ahead)
            prefetch(picture, ahead + row_bytes)
        for column in range(0, side, WIDTH):
            columns = load(LANE_NUMBERS, 0) + column
            across = minimum(maximum(columns * xx + (x + row * xy), 0), width - 1)
            down = minimum(maximum(columns * yx + (y + row * yy), 0), height - 1)
            left, top = floor(across), floor(down)
            upper = gather_pixels(picture, left, top, row_bytes, pixel_bytes)
            lower = gather_pixels(picture, left, minimum(top + 1, height - 1), row_bytes, pixel_bytes)
            at, grey = (MARGIN + row) * side + column, splat(0)
            for channel in range(3):
                above = upper[channel] + (upper[channel + 3] - upper[channel]) * (across - left)
                below = lower[channel] + (lower[channel + 3] - lower[channel]) * (across - left)
                value = minimum((above + (below - above) * (down - top)) * (gains[channel] / 255), 1)
                store(fine, channel * plane + at, value)
                grey += value * _LUMA[channel]
            store(fine, 3 * plane + at, grey)


@step
def _halve(fine: Floats, planes: Floats, bins: NDArray[np.int32]) -> None:
    """Means of 2x2 fine pixels, as grey, two opponent colours, and a colour histogram's bin."""
    side, plane, fine_plane = planes.shape[2], planes.size // 3, fine.size // 4
    for y in range(side):
        for x in range(0, side, WIDTH):
            at = (MARGIN + y) * side + x
            for channel in range(3):
                upper = channel * fine_plane + (MARGIN + 2 * y) * 2 * side + 2 * x
                lower = upper + 2 * side
                first = load(fine, upper) + load(fine, lower)
                second = load(fine, upper + WIDTH) + load(fine, lower + WIDTH)
                store(planes, channel * plane + at, pair_totals(first, second) * 0.25)
            blue, green, red = load(planes, at), load(planes, plane + at), load(planes, 2 * plane + at)
            store(planes, GREY * plane + at, blue * _LUMA[0] + green * _LUMA[1] + red * _LUMA[2])
            store(planes, RED_GREEN * plane + at, red - green)
            store(planes, BLUE_YELLOW * plane + at, blue - (red + green) * 0.5)
            top = COLOUR_LEVELS * 255 / 256
            index = (floor(blue * top) * COLOUR_LEVELS + floor(green * top)) * COLOUR_LEVELS + floor(red * top)
            store(bins, y * side + x, index)


@step
def _mark_outside(grid: Grid, width: int, height: int, bins: NDArray[np.int32]) -> None:
    x, y, xx, xy, yx, yy = grid
    half = len(bins)
    middle_x, middle_y = x + (xx + xy) * half, y + (yx + yy) * half
    room_x, room_y = min(middle_x, width - 1 - middle_x), min(middle_y, height - 1 - middle_y)
    if room_x > (abs(xx) + abs(xy)) * half and room_y > (abs(yx) + abs(yy)) * half:
        return
    for row in range(len(bins)):
        for column in range(0, len(bins), WIDTH):
            columns = (load(LANE_NUMBERS, 0) + column) * 2 + 0.5
            across, down = columns * xx + (x + (2 * row + 0.5) * xy), columns * yx + (y + (2 * row + 0.5) * yy)
            inside = minimum(minimum(across + 1, width - across), minimum(down + 1, height - down))
            if lowest(inside) < 0:
                at = row * len(bins) + column
                store(bins, at, if_less(inside, 0, OUTSIDE, load(bins, at)))


@kernel
def _reduce(grid: Grid, width: int, height: int, fine: Floats, planes: Floats, bins: NDArray[np.int32]) -> float:
    """Returns the standard deviation of the grey plane."""
    _halve(fine, planes, bins)
    _mark_outside(grid, width, height, bins)
    first = (GREY * planes.shape[1] + MARGIN) * len(bins)
    sums = squares = splat(0)
    for at in range(first, first + bins.size, WIDTH):
        grey = load(planes, at) - planes[GREY, MARGIN, 0]
        sums, squares = sums + grey, squares + grey * grey
    return math.sqrt(max(total(squares) / bins.size - (total(sums) / bins.size) ** 2, 0.0))


class Window:
    """The pixels around a pose. `cut` refills the same arrays.

    Attributes:
        fine: blue, green, red and grey, at twice the window's resolution.
        planes: GREY, RED_GREEN and BLUE_YELLOW. Like `fine`, they have MARGIN rows above and below.
        bins: each pixel's bin in a colour histogram.
        contrast: the standard deviation of the grey plane.
        contact, distances: as `paint_out` gives them. Look-alikes are painted out of all the planes.
        expected: the target's own ellipse among them.
    """

    def __init__(self, layout: Layout) -> None:
        side = layout.side
        self.layout = layout
        self.pose, self.contrast = Pose(0, 0, 1, 1), 0.0
        self.fine = zeros(4, 2 * side + 2 * MARGIN, 2 * side)
        self.planes = zeros(3, side + 2 * MARGIN, side)
        self.bins = zeros(side, side, dtype=np.int32)
        self.contact, self.distances = 0.0, zeros(2, 2 * side, 2 * side)
        self.expected: Pose | None = None

    @property
    def grey(self) -> Floats:
        """The fine grey plane, without its margins."""
        return self.fine[3, MARGIN:-MARGIN]

    @property
    def grid(self) -> Grid:
        """From the pixels of `planes` and `bins` to the frame's."""
        x, y, xx, xy, yx, yy = self._grid
        return x + (xx + xy) / 2, y + (yx + yy) / 2, 2 * xx, 2 * xy, 2 * yx, 2 * yy

    def cut(self, exposure: Exposure, pose: Pose) -> None:
        """Resample the frame around `pose`. Beyond its edges, the nearest pixel is repeated."""
        self.pose, (frame, levels, gains, company) = pose, exposure
        side = 2 * self.layout.side
        step_x, step_y = pose.w / (2 * self.layout.target_w), pose.h / (2 * self.layout.target_h)
        cos, sin = math.cos(pose.angle), math.sin(pose.angle)
        xx, xy, yx, yy = cos * step_x, -sin * step_y, sin * step_x, cos * step_y
        middle = (side - 1) / 2
        x, y = pose.x - 0.5 - (xx + xy) * middle, pose.y - 0.5 - (yx + yy) * middle
        self._grid = x, y, xx, xy, yx, yy
        if not has_plain_rows(frame):  # only the part in reach is converted, so that it costs little
            left, right = _span(pose.x, (abs(xx) + abs(xy)) * side / 2, frame.shape[1])
            top, bottom = _span(pose.y, (abs(yx) + abs(yy)) * side / 2, frame.shape[0])
            skip = 1 if frame.dtype == np.uint8 else max(int(min(step_x, step_y)), 1)
            frame = levels.to_8_bits(frame[top:bottom:skip, left:right:skip])
            x, y, xx, xy, yx, yy = (value / skip for value in (x - left, y - top, xx, xy, yx, yy))
        height, width, grid = *frame.shape[:2], (x, y, xx, xy, yx, yy)
        _resample(*flat_bytes(frame), width, height, grid, gains, self.fine)
        self.contact, self.expected = 0.0, company and company.own
        if company:
            self.contact = paint_out(self._grid, company.others, ellipse_in(company.own), self.distances, self.fine)
        self.contrast = _reduce(grid, width, height, self.fine, self.planes, self.bins)


def _span(centre: float, reach: float, size: int) -> tuple[int, int]:
    start = min(max(int(centre - reach) - 1, 0), size - 1)
    return start, max(min(int(centre + reach) + 2, size), start + 1)
