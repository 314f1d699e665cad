"""What every window uses."""
