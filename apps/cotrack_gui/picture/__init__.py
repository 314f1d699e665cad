"""The frame on screen, and what is drawn over it."""
