"""Whole videos: keyframes, passes in both directions, and the work file."""
