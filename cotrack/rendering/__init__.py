"""Overlays and plots of tracks."""
