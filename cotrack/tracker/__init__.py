"""One target, frame by frame: propose, measure, decide, commit."""
