"""Arithmetic on score maps."""

from cotrack.compiled.jit import kernel
from cotrack.compiled.lanes import WIDTH, Floats, load, store


@kernel
def blend(values: Floats, kept: float, others: Floats, share: float) -> None:
    """`values = kept * values + share * others`, for whole vectors. NumPy takes far longer to start."""
    for at in range(0, values.size, WIDTH):
        store(values, at, load(values, at) * kept + load(others, at) * share)
