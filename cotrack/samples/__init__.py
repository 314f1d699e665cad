"""Generated clips, whose truth is known."""
