"""Reading score maps."""

from cotrack.compiled.jit import kernel, step
from cotrack.compiled.lanes import LANE_NUMBERS, WIDTH, Floats, absolute, if_less, load, lowest, minimum, splat
from cotrack.ramp import vertex

between_samples = step(vertex)


@step
def _highest(scores: Floats, penalty: Floats) -> tuple[int, int]:
    """The column and row at which `scores - penalty` is highest."""
    least, where = splat(1e9), splat(0)
    for at in range(0, scores.size, WIDTH):
        cost = load(penalty, at) - load(scores, at)
        least, where = minimum(cost, least), if_less(cost, least, load(LANE_NUMBERS, 0) + at, where)
    row, column = divmod(int(lowest(if_less(lowest(least), least, scores.size - 1, where))), len(scores))
    return column, row


@step
def _lead(scores: Floats, column: int, row: int, reach: float) -> float:
    """By how much a place outscores all that are `reach` or more away along either axis."""
    grid = len(scores)
    least = splat(1e9)
    for y in range(grid):
        near = reach if abs(y - row) < reach else 0.0
        for x in range(0, grid, WIDTH):
            behind = scores[row, column] - load(scores, y * grid + x)
            least = minimum(least, if_less(absolute(load(LANE_NUMBERS, 0) + (x - column)), near, 1e9, behind))
    return float(lowest(least))


@step
def _refined(scores: Floats, column: int, row: int) -> tuple[float, float]:
    """The top of the parabolas through a place and its neighbours, at most one place away."""
    if not (0 < column < scores.shape[1] - 1 and 0 < row < scores.shape[0] - 1):
        return float(column), float(row)
    across = between_samples(scores[row, column - 1], scores[row, column], scores[row, column + 1])
    return column + across, row + between_samples(scores[row - 1, column], scores[row, column], scores[row + 1, column])


@kernel
def best_place(scores: Floats, penalty: Floats, reach: float) -> tuple[int, int, float, float, float]:
    """Its column and row, the same between places, and its lead over all that are `reach` or more away."""
    column, row = _highest(scores, penalty)
    x, y = _refined(scores, column, row)
    return column, row, x, y, _lead(scores, column, row, reach)
