"""Past the limits that the docs state, input is refused before it costs memory or time."""

import numpy as np
import pytest

from cotrack import Tracker, track
from cotrack.formats.text import MAX_FILE_BYTES
from cotrack.motion.bvh import read_bvh


def test_a_huge_frame():
    with pytest.raises(ValueError, match="limit is 16384"):
        Tracker().init(np.broadcast_to(np.uint8(0), (20_000, 20_000)), (0, 0, 9, 9))


def test_too_many_targets(video):
    with pytest.raises(ValueError, match="limit is 1000"):
        track(video, [(0, 0, 9, 9)] * 1001)


def test_a_huge_file_and_a_huge_frame_number(cotrack, tmp_path):
    truth = tmp_path / "truth.csv"
    truth.write_text("frame,x,y,w,h\n99999999999,1,1,1,1")
    assert "past the limit" in cotrack("score", truth, truth).stderr
    with truth.open("r+b") as file:
        file.truncate(MAX_FILE_BYTES + 1)
    assert "limit of 512 MB" in cotrack("score", truth, truth).stderr


def test_a_deeply_nested_skeleton(tmp_path):
    (tmp_path / "a.bvh").write_text("HIERARCHY\nROOT a {\n" + "JOINT a {\n" * 100_000)
    with pytest.raises(ValueError, match="limit of 1000"):
        read_bvh(tmp_path / "a.bvh")
