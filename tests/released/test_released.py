"""What commit 06210ab stored opens whole. The files beside this one were written by it, from generated clips."""

import shutil
from pathlib import Path

import numpy as np
import pytest

from clips import TINTS, clip
from cotrack import labelling
from cotrack.project.workfile import load_project
from scenes import write_video

HERE = Path(__file__).parent


def test_a_work_file(cotrack, video, tmp_path):
    work = load_project(HERE / "walk.cotrack")
    assert (work.seed, work.ids, len(work.keyframes), work.pending()) == (3, [1, 4], 4, [])
    again = cotrack("track", video, "--resume", HERE / "walk.cotrack", "--save", tmp_path / "w.cotrack").stdout
    assert again == (HERE / "walk.csv").read_text() == cotrack("track", "--resume", tmp_path / "w.cotrack").stdout


def test_a_work_file_refuses_a_trimmed_video(cotrack, frames, tmp_path):
    work, short = shutil.copy(HERE / "walk.cotrack", tmp_path), write_video(tmp_path / "short.mp4", frames[:55])
    assert "has 55 frames" in cotrack("track", short, "--resume", work, "--save", work).stderr


@pytest.mark.parametrize("name", ["labelled", "adapted"])
def test_a_model(name, tmp_path):
    for number in range(15):
        clip(tmp_path / f"{number}.mp4", list(TINTS)[number % 3], number)
    result = labelling.apply_model(labelling.load_model(HERE / f"{name}.npz"), tmp_path)
    assert result.labels == list(TINTS) * 5
    assert result.scores == pytest.approx(np.loadtxt(HERE / f"{name}.csv", delimiter=","), abs=0.03)
