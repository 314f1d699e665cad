"""File system utilities without knowledge of tracking."""
