"""Measurements. `python -m benchmarks` times every feature; see docs/measurements.md."""
