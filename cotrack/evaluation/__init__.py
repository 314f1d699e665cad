"""Scoring trackers on benchmarks. Everything here returns data; the apps present it."""
