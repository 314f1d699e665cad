"""The viewer on a live 1080p source: the age of what it shows, and its longest pause. Needs a display."""

import time
from itertools import count
from pathlib import Path

import numpy as np
from qtpy.QtCore import QEventLoop, QTimer
from qtpy.QtWidgets import QApplication

from benchmarks.common import HOUR, PERIOD, Pan, Rows
from cotrack.box import Box
from cotrack.project.job import new_project
from cotrack.project.workfile import save_project
from cotrack.tracks import Keyframe, Track
from cotrack.video.live import Feed, LiveSource
from cotrack.video.sources import open_source
from cotrack_gui.app import start_qt
from cotrack_gui.common.background import kernels_ready
from cotrack_gui.sessions.opening import Opened, open_anything
from cotrack_gui.viewer.viewer import Viewer

TARGETS = 50
_WORKING_DAY = (
    *("Select next target", "Ten frames on", "Play", "Next doubtful frame", "Split from here", "Undo"),
    *("Last frame", "Mark as checked", "Select next target", "First frame", "Ten frames on", "Play", "Play"),
)


def _wait(seconds: float) -> None:
    loop = QEventLoop()
    QTimer.singleShot(int(seconds * 1000), loop.quit)
    loop.exec()


def _long_work(folder: Path) -> Path:
    """Its rows are the true boxes, with a keyframe every few minutes."""
    pan, frames = Pan(1280, 720), np.arange(HOUR)
    project = new_project(open_source(pan.write(folder / "hour.mp4", HOUR // PERIOD)))
    shifts = np.array([(*np.subtract(pan.corner(0), pan.corner(frame)), 0, 0) for frame in range(PERIOD)])[
        frames % PERIOD
    ]
    keyframes = []
    for frame in frames.tolist():
        project.tracks.set_time(frame, frame / 30)
    for target, box in enumerate(pan.boxes(TARGETS), 1):
        project.tracks.put(target, Track(frames, shifts + box, np.full(HOUR, 0.9)))
        keyframes += [Keyframe(frame, target, Box(*(shifts[frame] + box).tolist())) for frame in range(0, HOUR, 5400)]
    project.rekey(keyframes, {})
    save_project(project, folder / "hour.cotrack")
    return folder / "hour.cotrack"


def measure(folder: Path) -> Rows:
    pan, captured, ages, beats = Pan(1920, 1080), list[float](), list[float](), list[float]()
    clip = pan.write(folder / "clip.mp4", 3)

    def camera() -> Feed:
        start = time.monotonic()
        for number in count():
            time.sleep(max(start + number / 30 - time.monotonic(), 0))
            captured.append(time.monotonic())
            yield captured[-1], pan.frame(number)

    def note_age() -> None:
        viewer.canvas.repaint()
        if viewer.canvas.picture:
            ages.append(time.monotonic() - captured[viewer.canvas.picture.number])

    application: QApplication = start_qt()
    viewer, pulse, source = Viewer(), QTimer(), LiveSource("camera", camera(), camera, 0, 5)
    source.rate = 30
    viewer.show()
    _wait(0.2)
    pulse.timeout.connect(lambda: beats.append(time.monotonic()))
    pulse.start(2)
    viewer.attach(Opened(source, new_project(source), {}))
    while not kernels_ready().is_set():
        _wait(0.2)
    yield "Longest pause of the window while the kernels are prepared", f"{np.diff(beats).max() * 1000:.0f} ms", ""
    beats.clear()
    assert viewer.session and viewer.canvas.picture
    for box in pan.boxes(24)[13:22:3]:
        viewer.canvas.drawn.emit(viewer.canvas.picture, box, False)
    _wait(1)
    viewer.session.changed.connect(note_age)
    _wait(8)
    early, late = (np.percentile(half, 99) * 1000 for half in np.array_split(ages, 2))
    yield (
        "Live 1080p, 3 targets: age when painted, 99th percentile, first and last 4 s",
        f"{early:.0f} and {late:.0f} ms",
        "",
    )
    viewer.session.unsaved = False
    viewer.open(str(clip))
    _wait(1)
    for action in ("Last frame", "Previous frame", "Undo", "Inside the tracker", "Play"):
        viewer.canvas.drawn.emit(viewer.canvas.picture, pan.boxes(14)[-1], False)
        viewer.menus.actions[action].trigger()
        _wait(0.7)
    yield "Longest pause of the window, over that and editing a 1080p file", f"{np.diff(beats).max() * 1000:.0f} ms", ""
    viewer.attach(open_anything(str(_long_work(folder)), "default"))
    while len(viewer.targets.abouts) < TARGETS:
        _wait(0.2)
    beats.clear()
    for action in _WORKING_DAY:
        viewer.menus.actions[action].trigger()
        if action == "Ten frames on" and (mark := next((one for one in viewer.canvas.marks if one.selected), None)):
            viewer.canvas.edited.emit(mark.target, viewer.canvas.picture, mark.box._replace(x=mark.box.x + 4))
        _wait(1.5)
    pauses = np.diff(beats) * 1000
    yield f"Longest pause of the window, editing {TARGETS} targets on an hour of 720p", f"{pauses.max():.0f} ms", ""
    viewer.session.close()
    viewer.close()
    viewer.session.wait(5)
    application.processEvents()
