"""Several targets in one picture."""
