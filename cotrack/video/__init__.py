"""Frame sources (files, images, cameras, streams) and the video encoder."""
