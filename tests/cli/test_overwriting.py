"""No command replaces an input or a user's own data."""

from pathlib import Path

import pytest
import yaml

import cotrack as library
from cotrack.utils.outputs import write_atomically

TRACK_OPTIONS = "--preset=fast", "--end=5"


@pytest.fixture(autouse=True)
def working_directory(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def write_file(name, text):
    Path(name).parent.mkdir(parents=True, exist_ok=True)
    Path(name).write_text(text)


def test_class_list_of_an_input_is_reused_and_never_modified(cotrack, video):
    write_file("gt.txt", "1,1,11,13,30,28,1,2,1\n")
    write_file("gt.labels.txt", "car\nperson\n")
    assert cotrack("track", video, "--keyframes=gt.txt", "--out=gt.mot").exit_code == 0
    assert "lacks the class 'dog'" in cotrack("track", video, "--box=1,1,9,9", "--label=dog", "--out=gt.mot").stderr
    assert Path("gt.mot").read_text() == Path("gt.txt").read_text()
    assert Path("gt.labels.txt").read_text() == "car\nperson\n"


def test_class_list_of_an_output_follows_it(cotrack, video):
    for label in ("cat", "dog"):
        cotrack("track", video, *TRACK_OPTIONS, "--box=60,80,40,40", "--label", label, "--out=a.mot")
        assert Path("a.labels.txt").read_text() == f"{label}\n"


@pytest.mark.parametrize(
    ("option", "text"), [("--detections", "frame,x,y,w,h\n0,800,500,99,99"), ("--keyframes", "61,1,1,1,9,9,1,1,1")]
)
def test_rejected_or_empty_run_writes_nothing(cotrack, video, option, text):
    write_file("input.txt", text)
    write_file("track.csv", "earlier")
    result = cotrack(
        "track", video, option, "input.txt", "--preset=fast", "--out=track.csv", "--render=a.mp4", "--save=w"
    )
    assert result.exit_code == 1
    assert Path("track.csv").read_text() == "earlier"
    assert sorted(path.name for path in Path().iterdir()) == ["input.txt", "track.csv"]


def test_save_keeps_corrections_but_can_be_repeated(cotrack, video):
    command = "track", video, *TRACK_OPTIONS, "--save=work.cotrack"
    for box in ("60,80,40,40", "60,80,40,40", "61,80,40,40"):
        assert cotrack(*command, "--box", box).exit_code == 0
    (work := library.Workbench("work.cotrack")).place(1, 3, None)
    work.save("work.cotrack")
    content = Path("work.cotrack").read_bytes()
    assert "keyframes that this run lacks" in cotrack(*command, "--box=61,80,40,40").stderr
    assert Path("work.cotrack").read_bytes() == content
    for name in ("copy.cotrack", "copy.cotrack", "work.cotrack"):
        assert cotrack("track", "--resume=work.cotrack", "--save", name).exit_code == 0


def test_demo_keeps_a_users_file(cotrack):
    write_file("out/sample/truth.csv", "mine")
    assert "did not generate" in cotrack("demo", "--out=out", "--no-window").stderr
    assert Path("out/sample/truth.csv").read_text() == "mine"


def test_evaluate_replaces_only_its_own_unedited_files(cotrack):
    for name in ("set/clip/truth.csv", "tracker/clip.csv"):
        write_file(name, "frame,x,y,w,h\n0,1,1,9,9\n1,1,1,9,9\n")
    command = "evaluate", "set", "--results=tracker", "--out=out"
    assert cotrack(*command).exit_code == cotrack(*command).exit_code == 0
    write_file("out/scores.csv", "edited")
    assert "edited since" in cotrack(*command).stderr
    assert Path("out/scores.csv").read_text() == "edited"


def test_library_outputs_do_not_replace_inputs(video):
    write_file("track.csv", "frame,time,x,y,w,h\n0,0,1,1,9,9\n1,1,2,1,9,9\n")
    with pytest.raises(ValueError, match="also an input"):
        library.measure("track.csv").save("track.csv")
    (work := library.Workbench(video)).load("track.csv")
    with pytest.raises(ValueError, match="also an input"):
        work.export("track.csv")


def test_finished_file_is_kept_if_its_target_is_locked(monkeypatch):
    def deny_replace(*_):
        raise PermissionError(13, "Access is denied")

    write_file("a.csv", "old")
    monkeypatch.setattr(Path, "replace", deny_replace)
    with pytest.raises(PermissionError, match=r"kept as .*a-new1\.csv"), write_atomically(Path("a.csv")) as path:
        path.write_text("new")
    assert (Path("a.csv").read_text(), Path("a-new1.csv").read_text()) == ("old", "new")


def test_validation_zero_does_not_validate_on_training_images(cotrack, video):
    cotrack("track", video, *TRACK_OPTIONS, "--box=60,80,40,40", "--format=yolo", "--validation=0", "--out=set")
    assert list(Path("set", yaml.safe_load(Path("set/data.yaml").read_text())["val"]).iterdir()) == []
