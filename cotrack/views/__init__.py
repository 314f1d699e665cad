"""Ways of seeing a target that fail differently. All follow `view.View`."""
