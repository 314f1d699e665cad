"""The small network that says where an object ends. `training/` makes its weights."""
