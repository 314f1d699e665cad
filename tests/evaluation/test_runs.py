import csv
import json
import shutil

import cv2
import numpy as np
import pytest

import cotrack as library
from scenes import errors

ODD_NAME = "=1+<b>x"
TRACKERS = """
import os, pathlib, time

class Still:
    def init(self, frame, box):
        print("chatter")
        with open("calls.log", "a") as log:
            log.write("x")
        self.box = (box[0] + float(pathlib.Path("shift.cfg").read_text()), *box[1:])
    def update(self, frame):
        return self.box

class Raises(Still):
    def update(self, frame):
        return self.box if self.box[0] < 70 else 1 / 0

class Dies(Still):
    def update(self, frame):
        return self.box if self.box[0] < 70 else os.abort()

class Hangs(Still):
    def update(self, frame):
        return self.box if self.box[0] < 70 else time.sleep(600)
"""


@pytest.fixture
def data(tmp_path, video, frames, path, monkeypatch):
    """A video sequence and a short one of images, and some trackers to import."""
    (tmp_path / "data" / "walk").mkdir(parents=True)
    shutil.copy(video, tmp_path / "data" / "walk")
    rows = [",".join(map(str, (frame, *box))) for frame, box in enumerate(path)]
    (tmp_path / "data" / "walk" / "truth.csv").write_text("\n".join(["frame,x,y,w,h", *rows]))
    images = tmp_path / "data" / ODD_NAME / "img"
    images.mkdir(parents=True)
    for number in range(20, 28):
        cv2.imwrite(str(images / f"{number}.png"), frames[number])
    np.savetxt(images.with_name("groundtruth_rect.txt"), np.add(path[20:28], (1, 1, 0, 0)), delimiter=",")
    (tmp_path / "mine.py").write_text(TRACKERS)
    (tmp_path / "shift.cfg").write_text("0")
    monkeypatch.chdir(tmp_path)
    return tmp_path / "data"


def test_a_run_with_its_tables_tracks_and_report(cotrack, data, video, path, tmp_path):
    arguments = "evaluate", data, "--tracker", "default", "--tracker", "mine:Still", "--seeds", 2, "--out", "out"
    report = json.loads(cotrack(*arguments, "--json").stdout)
    direct = errors(np.asarray(library.track(video, path[0]))[:, 3:7], path).mean()
    scored = library.score(data / "walk", ["out/tracks/default/walk.seed0.csv"])["mean"]["error"]
    assert scored == pytest.approx(direct, abs=1e-3)
    assert set(report["default"]["sequences"]) == {"walk", ODD_NAME}
    assert report["default"]["mean"]["auc"] > 0.9
    assert report["mine:Still"]["sequences"]["walk"]["precision"] == 8 / 60
    lead = report["default"]["ahead_of"]["mine:Still"]["auc"]
    assert 0 < lead["low"] <= lead["mean"] <= lead["high"]
    assert "default minus mine:Still" in cotrack(*arguments).stdout

    page = (tmp_path / "out" / "report.html").read_text()
    assert "=1+&lt;b&gt;x" in page
    assert ODD_NAME not in page
    assert "data:image/jpeg" in page
    assert "'" + ODD_NAME in [
        row["sequence"] for row in csv.DictReader((tmp_path / "out" / "scores.csv").read_text().splitlines())
    ]
    assert all(
        (tmp_path / "out" / f"{plot}.{kind}").stat().st_size
        for plot in ("precision", "success")
        for kind in ("png", "pdf")
    )


def test_results_are_reused_only_while_nothing_changes(data, tmp_path, frames):
    def calls():
        (tmp_path / "calls.log").write_text("")
        library.evaluate(data, "mine:Still", out="out")
        return len((tmp_path / "calls.log").read_text())

    assert [calls(), calls()] == [2, 0]
    cv2.imwrite(str(data / ODD_NAME / "img" / "22.png"), frames[0])
    assert calls() == 1
    (tmp_path / "mine.py").write_text(TRACKERS + "\n# edited")
    assert calls() == 2
    (tmp_path / "shift.cfg").write_text("1")
    assert calls() == 2


@pytest.mark.parametrize(
    ("name", "cause"), [("Raises", "ZeroDivisionError at frame 1"), ("Dies", "Aborted"), ("Hangs", "no answer for 2 s")]
)
def test_a_failure_counts_against_the_tracker_and_the_rest_goes_on(cotrack, data, name, cause):
    result = cotrack("evaluate", data, "--tracker", f"mine:{name}", "--timeout", 2, "--jobs", 1, "--json")
    (report,) = json.loads(result.stdout).values()
    assert result.exit_code == 1
    assert cause in report["failed"][ODD_NAME]
    assert report["mean"]["auc"] == report["sequences"]["walk"]["auc"] / 2 > 0


def test_an_unreadable_image_breaks_its_sequence_only(cotrack, data):
    (data / ODD_NAME / "img" / "23.png").write_bytes(b"broken")
    result = cotrack("evaluate", data, "--tracker", "mine:Still")
    assert result.exit_code == 1
    assert "23.png is not a readable image" in result.stderr
    assert "Mean of 1 sequence" in result.stdout


@pytest.mark.parametrize(
    ("name", "message"),
    [("best", "unknown tracker"), ("nowhere:Thing", "No module named"), ("json:JSONDecoder", "init")],
)
def test_bad_tracker_names(cotrack, data, name, message):
    assert message in cotrack("evaluate", data, "--tracker", name).stderr


def test_one_job_two_jobs_and_a_cluster_agree(data):
    from distributed import LocalCluster

    def aucs(**options):
        trackers = library.evaluate(data / ODD_NAME, ["fast", "mil"], **options).trackers
        return [standing.mean["auc"] for standing in trackers.values()]

    with LocalCluster(n_workers=1, threads_per_worker=2, dashboard_address=None, host="127.0.0.1") as cluster:
        assert aucs(jobs=1) == aucs(jobs=2) == aucs(scheduler=cluster.scheduler_address)
