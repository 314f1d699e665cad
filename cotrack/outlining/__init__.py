"""SAM 2 as a slow teacher: the model, and the masks and outlines that come from it."""
