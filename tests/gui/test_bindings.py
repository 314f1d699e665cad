"""Window tests repeated with PySide6, in a subprocess because a process can load only one Qt binding."""

import os
import subprocess
import sys
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[2]
PYSIDE6_DIRECTORY = Path(os.environ.get("COTRACK_TEST_PYSIDE6", ROOT / ".venv/pyside6"))
TEST_IDS = [
    "tests/gui/test_viewer.py::test_from_a_throw_to_g_in_the_window",
    "tests/gui/test_live_viewer.py::test_mirrored_edits_keep_source_coordinates",
]


@pytest.mark.skipif(not PYSIDE6_DIRECTORY.is_dir(), reason="needs PySide6 in .venv/pyside6, which .ci/run installs")
def test_viewer_runs_with_pyside6():
    python_path = os.pathsep.join(filter(None, [str(PYSIDE6_DIRECTORY), os.environ.get("PYTHONPATH")]))
    environment = os.environ | {"PYTHONPATH": python_path, "QT_API": "pyside6", "PYTEST_QT_API": "pyside6"}
    command = [sys.executable, "-m", "pytest", "-p", "no:cacheprovider", *TEST_IDS]
    result = subprocess.run(command, cwd=ROOT, env=environment, capture_output=True, text=True)
    assert result.returncode == 0, result.stdout + result.stderr
    assert "PySide6" in result.stdout
    assert f"{len(TEST_IDS)} passed" in result.stdout
