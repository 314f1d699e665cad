"""What lies under the picture."""
