"""Path types and file name suffixes."""

from os import PathLike

FileName = str | PathLike[str]
PLOT_SUFFIXES = ".png", ".pdf", ".svg", ".jpg", ".jpeg"
VIDEO_SUFFIXES = ".mp4", ".m4v", ".mov", ".mkv"  # that can be written
TIFF_SUFFIXES = {".tif", ".tiff", ".btf", ".tf8"}
IMAGE_SUFFIXES = {".bmp", ".jpeg", ".jpg", ".jp2", ".pgm", ".png", ".pnm", ".ppm", ".webp"} | TIFF_SUFFIXES
