"""Find motions like a given one, and improve the ranking from a few marks."""

from cotrack.motion.library import MotionLibrary

__all__ = ["MotionLibrary"]
