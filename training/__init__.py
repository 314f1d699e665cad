"""What makes the shipped weights. It is not in the wheel."""
