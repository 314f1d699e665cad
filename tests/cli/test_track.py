import csv
import resource
import signal
import subprocess
import sys
from io import StringIO
from pathlib import Path
from xml.etree import ElementTree

import cv2
import numpy as np
import pytest

from cotrack.video.sources import open_source
from scenes import Scene, errors, write_video
from streams import paced_stream

BOX = "--box", "60,80,40,40"
COMMAND = Path(sys.executable).with_name("cotrack")


def table(text):
    return np.genfromtxt(StringIO(text), delimiter=",", skip_header=1, ndmin=2)


@pytest.fixture(scope="module")
def hiding(tmp_path_factory, frames):
    clip = [*frames[:20], *[Scene().frame()] * 10, *frames[30:40]]
    return write_video(tmp_path_factory.mktemp("hiding") / "a <&> b.mp4", clip, options={"crf": "14"})


def test_the_csv_goes_to_standard_output(cotrack, video, path):
    result = cotrack("track", video, *BOX)
    assert result.stdout.startswith("frame,time,id,x,y,w,h,confidence\n0,0,1,60,80,40,40,1\n1,0.04,1,")
    assert errors(table(result.stdout)[:, 3:7], path).max() < 1


def test_a_lost_target_has_an_empty_box(cotrack, hiding):
    rows = list(csv.DictReader(StringIO(cotrack("track", hiding, *BOX).stdout)))
    assert [rows[25][column] for column in "xywh"] == [""] * 4
    assert float(rows[25]["confidence"]) < 0.5 < float(rows[35]["confidence"])


def test_mot_and_cvat_hold_the_same_boxes(cotrack, hiding, tmp_path):
    rows = table(cotrack("track", hiding, *BOX).stdout)
    seen = rows[np.isfinite(rows[:, 3])]
    mot = np.loadtxt(StringIO(cotrack("track", hiding, *BOX, "--format", "mot-results").stdout), delimiter=",")
    assert mot[:, :7] == pytest.approx(seen[:, [0, 2, 3, 4, 5, 6, 7]] + [1, 0, 1, 1, 0, 0, 0])
    assert (mot[:, 7:] == -1).all()

    cotrack("track", hiding, *BOX, "--end", 37, "--out", tmp_path / "a.XML")
    root = ElementTree.parse(tmp_path / "a.XML").getroot()
    boxes = np.array(
        [[float(box.get(key)) for key in ("outside", "frame", "xtl", "ytl", "xbr", "ybr")] for box in root.iter("box")]
    )
    assert root.findtext("meta/task/name") == hiding.name
    assert boxes[boxes[:, 0] == 1, 1].tolist() == [20, 38]
    wanted = np.c_[seen[:, [0, 3, 4]], seen[:, 3:5] + seen[:, 5:7]][:-2]
    assert boxes[boxes[:, 0] == 0, 1:] == pytest.approx(wanted, abs=0.002)


@pytest.mark.parametrize("backward", [False, True])
def test_render_and_plot(cotrack, video, frames, tmp_path, backward):
    (tmp_path / "k.csv").write_text("frame,x,y,w,h\n20,110,100,40,40")
    given = ("--keyframes", tmp_path / "k.csv") if backward else BOX
    assert cotrack("track", video, *given, "--render", tmp_path / "o.mp4", "--plot", tmp_path / "p.png").exit_code == 0
    pictures = list(open_source(tmp_path / "o.mp4").read())
    changed = cv2.absdiff(pictures[20].image, frames[20]).max(2)
    assert len(pictures) == 60
    assert changed[139:141, 115:145].mean() > 30 > changed[180:].mean()
    assert cv2.imread(str(tmp_path / "p.png")).std() > 10


def test_save_and_resume(cotrack, video, tmp_path):
    work = tmp_path / "w.cotrack"
    first = cotrack("track", video, *BOX, "--save", work).stdout
    assert cotrack("track", "--resume", work).stdout == first
    (tmp_path / "k.csv").write_text("frame,x,y,w,h\n50,,,,")
    second = cotrack("track", "--resume", work, "--keyframes", tmp_path / "k.csv", "--save", work).stdout
    assert second.splitlines()[:51] == first.splitlines()[:51]
    assert np.isnan(table(second)[50:, 3]).all()
    assert cotrack("track", "--resume", work).stdout == second


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ([], "--box"),
        (["--box", "1,2,3"], "'1,2,3' is not 4 numbers"),
        (["--box", "900,2,3,4"], "outside the frame (the frame is 320x240)"),
        ([*BOX, "--preset", "best"], "'best'"),
        ([*BOX, "--start", 9, "--end", 3], "end must be"),
        ([*BOX, "--start", 99], "no frame 99"),
        ([*BOX, "--size", "640x480"], "only for a camera"),
        ([*BOX, "--render", "o.gif"], ".mp4"),
        ([*BOX, "--plot", "nowhere/p.png"], "does not exist"),
    ],
)
def test_bad_input_is_named_and_the_old_output_stays(cotrack, video, tmp_path, arguments, message):
    (tmp_path / "t.csv").write_text("precious")
    result = cotrack("track", video, *arguments, "--out", tmp_path / "t.csv")
    assert result.exit_code != 0
    assert message in result.stderr
    assert (tmp_path / "t.csv").read_text() == "precious"


@pytest.mark.parametrize("option", ["--out", "--render", "--save"])
def test_an_output_never_replaces_an_input(cotrack, video, tmp_path, option):
    (tmp_path / "link.mp4").symlink_to(video)
    assert "also an input" in cotrack("track", video, *BOX, option, tmp_path / "link.mp4").stderr


def test_a_file_cut_short_keeps_its_rows(cotrack, frames, tmp_path):
    clip = write_video(tmp_path / "a.mkv", frames, options={"g": "5"})
    clip.write_bytes(clip.read_bytes()[: clip.stat().st_size // 2])
    result = cotrack("track", clip, *BOX, "--out", tmp_path / "t.csv")
    rows = table((tmp_path / "t.csv").read_text())
    assert result.exit_code == 1
    assert len(rows) > 15
    assert f"up to frame {rows[-1, 0]:.0f}" in result.stderr


def test_a_full_disk_keeps_whole_rows(video, tmp_path, cotrack):
    whole = cotrack("track", video, *BOX).stdout
    result = subprocess.run(
        [COMMAND, "track", video, *BOX, "--out", tmp_path / "t.csv"],
        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (1000, 1000)),
        capture_output=True,
        text=True,
    )
    kept = (tmp_path / "t.csv").read_text()
    assert result.returncode == 1
    assert kept.endswith("\n")
    assert whole.startswith(kept)
    assert f"rows up to frame {table(kept)[-1, 0]:.0f} are written" in result.stderr


def test_live_rows_are_flushed_and_ctrl_c_keeps_them(frames, tmp_path, cotrack, video):
    cotrack("track", video, *BOX, "--end", 3)  # so that the kernels are compiled
    with paced_stream([frames[0]] * 900) as url:
        arguments = [COMMAND, "track", url, *BOX, "--render", tmp_path / "o.mp4"]
        with subprocess.Popen(arguments, stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True) as process:
            lines = [process.stdout.readline() for _ in range(5)]
            process.send_signal(signal.SIGINT)
            rows, message = table("".join(lines) + process.stdout.read()), process.stderr.read()
    assert process.returncode == 130
    assert f"up to frame {rows[-1, 0]:.0f}" in message
    assert open_source(tmp_path / "o.mp4").count() == len(rows)


def test_help_loads_no_heavy_library():
    code = "import sys, cotrack_cli.main; print({'numba', 'numpy', 'cv2', 'av'} & set(sys.modules))"
    assert subprocess.run([sys.executable, "-c", code], capture_output=True, text=True).stdout == "set()\n"


def test_the_demo(cotrack, tmp_path, monkeypatch):
    monkeypatch.delenv("DISPLAY", raising=False)
    monkeypatch.delenv("WAYLAND_DISPLAY", raising=False)
    lines = cotrack("demo", "--out", tmp_path).stdout.splitlines()
    assert float(lines[0].split()[-1]) > 0.9
    assert len(table((tmp_path / "track.csv").read_text())) == open_source(tmp_path / "overlay.mp4").count() == 300
