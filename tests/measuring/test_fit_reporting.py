import numpy as np
import pytest

import cotrack
from cotrack.errors import InputError


@pytest.fixture
def motion(tmp_path):
    """A fall at 2 m/s², with a scale of 100 px to the metre."""
    rows = "".join(f"{frame},{time},1,50,{100 * time**2},10,10,1\n" for frame, time in enumerate(np.arange(40) / 30))
    (tmp_path / "track.csv").write_text("frame,time,id,x,y,w,h,confidence\n" + rows)
    return cotrack.measure(tmp_path / "track.csv", scale=(0, 0, 100, 0, 1))


def test_error_includes_scale_error(motion):
    assert motion.fit("y", "parabola")["acceleration"].error == pytest.approx(2 * 0.00707, rel=0.01)
    assert motion.fit("confidence", "constant")["mean"].error < 1e-6


def test_terms_are_named_by_physical_meaning(motion):
    assert motion.fit("ay", "constant")["mean"].value == pytest.approx(-2)
    assert "acceleration -2.0" in str(motion.fit("vy", "line"))
    assert "jerk" in str(motion.fit("vy", "parabola"))
    with pytest.raises(InputError, match="constant, line, sine for the acceleration ay"):
        motion.fit("ay", "parabola")
