"""What is computed of a window of the frame: HOG, colour names, Haar and LBP features."""
