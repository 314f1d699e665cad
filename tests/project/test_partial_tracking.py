"""Limited and interleaved passes, and occlusion marks."""

import numpy as np
import pytest

from cotrack.errors import InputError
from cotrack.project.editor import Editor
from cotrack.project.exports import Export
from cotrack.project.job import new_project
from cotrack.project.occlusion import compute_attributes
from cotrack.project.passes import has_pending_work, run
from cotrack.tracks import About, AttributeChange
from cotrack.video.sources import open_source


def create_project(video, path, step=1):
    source = open_source(video)
    project = new_project(source, "fast")
    project.frames = project.frames[::step]
    Editor(project).add(path[30], 30)
    return project, source


@pytest.mark.parametrize("step", [1, 3])
def test_limited_then_full_run_equals_one_full_run(video, path, step):
    project, source = create_project(video, path, step)
    expected = project.copy()
    list(run(expected, source))
    list(run(project, source, limit := range(20, 41)))
    assert set(project.tracks.of(1).frames) <= set(limit)
    assert not has_pending_work(project, limit)
    assert has_pending_work(project)
    list(run(project, source))
    rows = project.tracks.to_numpy()
    np.testing.assert_array_equal(rows, expected.tracks.to_numpy())


def test_frames_of_limited_run_can_be_checked(video, path):
    project, source = create_project(video, path)
    list(run(project, source, range(20, 41)))
    expected = project.tracks.of(1).boxes
    with pytest.raises(InputError, match="not yet tracked"):
        Editor(project).check(1, 20, 45)
    Editor(project).check(1, 20, 40)
    assert not has_pending_work(project, range(20, 41))
    list(run(project, source))
    assert len(project.tracks) == 60
    np.testing.assert_array_equal(project.tracks.of(1, range(20, 41)).boxes, expected)


def test_data_set_has_frames_of_limited_run(video, path, tmp_path):
    project, source = create_project(video, path)
    list(run(project, source, range(20, 41)))
    Export(project, source, tmp_path / "set", "yolo").write()
    assert len(list(tmp_path.glob("set/images/*/*.jpg"))) == 21


def test_interleaving_starts_both_directions_and_gives_same_rows(video, path):
    project, source = create_project(video, path)
    expected = project.copy()
    for frame, offset in ((30, 0), (40, 3)):  # a new target, then a correction
        for edited in (project, expected):
            Editor(edited).place(1, frame, np.add(path[frame], offset))
        list(run(expected, source))
        assert [step.forward for step in run(project, source, interleave=True)][:4] == [True, False] * 2
        np.testing.assert_array_equal(project.tracks.to_numpy(), expected.tracks.to_numpy())


def test_occlusion_mark_is_exported_to_cvat(video, path, tmp_path):
    project, source = create_project(video, path)
    list(run(project, source))
    Editor(project).set_occluded(1, 10, 14)
    Export(project, source, tmp_path / "track.xml", "cvat").write()
    lines = [line for line in (tmp_path / "track.xml").read_text().splitlines() if 'occluded="1"' in line]
    assert [int(line.split('"')[1]) for line in lines] == [10, 11, 12, 13, 14]


def test_occlusion_mark_preserves_other_attributes():
    about = About(attributes=(AttributeChange(0, (("pose", "sit"),)), AttributeChange(12, (("pose", "run"),))))
    marked = about._replace(attributes=compute_attributes(about, range(10, 15), True))
    assert [change.frame for change in marked.attributes] == [0, 10, 12, 15]
    assert compute_attributes(marked, range(10, 15), False) == about.attributes
