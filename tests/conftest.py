from pathlib import Path

import pytest
from click.testing import CliRunner
from hypothesis import settings

from cotrack.video import live
from cotrack_cli.main import main
from scenes import Scene, walk, write_video

settings.register_profile("quick", derandomize=True, max_examples=40, deadline=None, database=None)
settings.load_profile("quick")

# Glob patterns, relative to this directory, of the test files that get each marker.
MARKER_PATTERNS = {
    "window": ["gui/*"],
    "slow": [
        "cli/test_endings.py",
        "evaluation/test_protocols.py",
        "evaluation/test_runs.py",
        "gui/test_bindings.py",
        "gui/test_signals.py",
        "gui/test_viewer.py",
        "video/test_live.py",
        "video/test_real_server.py",
        "labelling/*",
        "measuring/test_from_video.py",
        "multi/test_group.py",
        "outlining/test_precise.py",
        "test_docs.py",
        "tracker/test_behaviour.py",
    ],
}


def pytest_itemcollected(item):
    relative_path = item.path.relative_to(Path(__file__).parent)
    for marker, patterns in MARKER_PATTERNS.items():
        if any(relative_path.full_match(pattern) for pattern in patterns):
            item.add_marker(marker)


@pytest.fixture(scope="session", autouse=True)
def private_cache(tmp_path_factory):
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("COTRACK_CACHE", str(tmp_path_factory.mktemp("cache")))
        patch.setenv("XDG_STATE_HOME", str(tmp_path_factory.mktemp("state")))
        yield


@pytest.fixture(autouse=True)
def streams_end_soon(monkeypatch):
    monkeypatch.setattr(live, "CLOSED_SHARE", 0.01)


@pytest.fixture(scope="session")
def path():
    return walk(60)


@pytest.fixture(scope="session")
def frames(path):
    scene = Scene()
    return [scene.frame(box) for box in path]


@pytest.fixture(scope="session")
def video(tmp_path_factory, frames):
    return write_video(tmp_path_factory.mktemp("clip") / "walk.mp4", frames, options={"crf": "14", "g": "20"})


@pytest.fixture
def cotrack():
    def run(*arguments):
        return CliRunner().invoke(main, [str(argument) for argument in arguments], catch_exceptions=False)

    return run
