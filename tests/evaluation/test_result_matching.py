"""Which result file is scored against which sequence, and which MOTChallenge rows count."""

import configparser
import sys
from pathlib import Path

import pytest

import cotrack
from cotrack.evaluation import trax_server
from cotrack.processes import Process

EXACT, WRONG = "10,20,30,40\n" * 20, "10,20,30,40\n" + "200,200,30,40\n" * 19


@pytest.fixture(autouse=True)
def working_directory(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def evaluate_files(files):
    for name, text in files.items():
        Path(name).parent.mkdir(parents=True, exist_ok=True)
        Path(name).write_text(text)
    return cotrack.evaluate("set", results="results").to_dict()["results"]


@pytest.mark.parametrize(
    ("results", "expected"),
    [
        ({"car-1": EXACT, "car_1": WRONG}, {"car-1": 1, "car_1": 0.05}),
        ({"car_1": EXACT}, {"car-1": 0, "car_1": 1}),
        ({"clip": EXACT}, {"day/clip": 0, "night/clip": 0}),
        ({"night/clip": EXACT}, {"day/clip": 0, "night/clip": 1}),
        ({"car/car_001": EXACT}, {"car": 1, "missing": 0}),
    ],
)
def test_result_is_scored_only_against_its_own_sequence(results, expected):
    scores = evaluate_files(
        {f"set/{name}/groundtruth_rect.txt": EXACT for name in expected}
        | {f"results/{name}.txt": text for name, text in results.items()}
    )
    assert {name: values["success"] for name, values in scores["sequences"].items()} == pytest.approx(expected)
    assert set(scores["failed"]) == {name for name, success in expected.items() if not success}


def test_every_mot_class_and_every_missing_result_counts():
    pytest.importorskip("trackeval")
    person, car, ignored = "1,1,10,10,20,20,1,1,1\n", "1,2,60,10,20,20,1,2,1\n", "1,3,90,10,20,20,0,7,1\n"
    files = {f"set/{name}/gt/gt.txt": person + car + ignored for name in ("all", "half", "missing")}
    scores = evaluate_files(
        files | {"results/all.txt": person + car + ignored.replace("0,7", "1,7"), "results/half.txt": person}
    )
    assert [values["mota"] for values in scores["sequences"].values()] == [1, 0.5, 0]
    assert list(scores["failed"]) == ["missing"]


def test_mot_export_is_ground_truth_for_trackeval(video, path):
    trackeval = pytest.importorskip("trackeval")
    (work := cotrack.Workbench(video, preset="fast", end=9)).add(path[0])
    work.export("clip.txt", "mot")
    options = {"GT_LOC_FORMAT": "clip.txt", "TRACKERS_FOLDER": ".", "TRACKERS_TO_EVAL": [""], "TRACKER_SUB_FOLDER": ""}
    reader = trackeval.datasets.MotChallenge2DBox(options | {"SKIP_SPLIT_FOL": True, "SEQ_INFO": {"clip": 10}})
    data = reader.get_preprocessed_seq_data(reader.get_raw_seq_data("", "clip"), "pedestrian")
    assert trackeval.metrics.HOTA().eval_sequence(data)["HOTA"].mean() == pytest.approx(1)


def test_hung_worker_exits_when_its_parent_closes_the_pipe():
    Path("hanging.py").write_text(
        "import threading\nfrom cotrack.evaluation import worker\n"
        "worker.perform = lambda *_: threading.Event().wait()\nworker._serve()"
    )
    process = Process("hanging", folders=[str(Path.cwd())])
    process.pipes.send("trial")
    process.pipes.outgoing.close()
    assert process.wait() == 1
    process.close()


def test_trax_command_is_quoted_for_windows(monkeypatch):
    monkeypatch.setattr(trax_server, "_trax", lambda: None)
    monkeypatch.setattr(trax_server, "warm_up", lambda _: None)
    with monkeypatch.context() as patch:
        patch.setattr(sys, "platform", "win32")
        patch.setattr(sys, "executable", r"C:\100% Python\python.exe")
        entry = trax_server.registry_entry("default")
    (parser := configparser.ConfigParser()).read_string(entry)
    assert parser["cotrack"]["command"].startswith(r'"C:\100% Python\python.exe" -m ')
