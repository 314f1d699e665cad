"""Saving, exporting, and recovering work."""
