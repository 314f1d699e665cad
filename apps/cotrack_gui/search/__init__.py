"""The window of motion search."""
