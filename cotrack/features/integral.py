"""Integral images, and the means of boxes that they give at every place of the grid."""

from cotrack.compiled.jit import kernel
from cotrack.compiled.lanes import WIDTH, Floats, last, load, running_total, splat, store, zeros


def empty_integrals(count: int, side: int) -> Floats:
    return zeros(count, side + 1, side + WIDTH)


@kernel
def integrate(planes: Floats, integrals: Floats) -> None:
    """`integrals[p, y, x] = planes[p, :y, :x].sum()`, for square planes."""
    count, side, _ = planes.shape
    stride = integrals.shape[2]
    for plane in range(count):
        for y in range(side):
            before = splat(0)
            above = (plane * (side + 1) + y) * stride + 1
            for x in range(0, side, WIDTH):
                row = running_total(load(planes, (plane * side + y) * side + x)) + before
                store(integrals, above + stride + x, row + load(integrals, above + x))
                before = last(row)


@kernel
def box_means(integrals: Floats, plane: int, width: int, height: int, out: Floats) -> None:
    """The mean of one plane in a box of even sides, centred on every place of the grid."""
    side, stride, grid = integrals.shape[1] - 1, integrals.shape[2], len(out)
    across, down, per_pixel = width, height * stride, 1 / (width * height)
    left, top = (side - grid - width) // 2, (side - grid - height) // 2
    for row in range(grid):
        for column in range(0, grid, WIDTH):
            at = (plane * integrals.shape[1] + top + row) * stride + left + column
            upper = load(integrals, at + across) - load(integrals, at)
            lower = load(integrals, at + down + across) - load(integrals, at + down)
            store(out, row * grid + column, (lower - upper) * per_pixel)
