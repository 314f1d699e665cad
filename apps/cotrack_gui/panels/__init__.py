"""What lies beside the picture."""
