"""What every Numba kernel is built from: compile flags, vector arithmetic, matrix products."""
