import numpy as np
import pytest

from cotrack.video.arrays import Arrays


@pytest.fixture
def source():
    """A 200x100 video of 100 frames named clip.mp4."""
    source = Arrays([np.zeros((100, 200), np.uint8)] * 100)
    source.name = "videos/clip.mp4"
    return source
