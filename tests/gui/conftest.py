"""The windows are tested on a real X server, which these tests start."""

import os
import subprocess
from shutil import which

import pytest


@pytest.fixture(scope="session")
def qapp_args():
    # GLX loads Mesa's libLLVM, after which importing PyTorch's triton segfaults in the same process.
    os.environ["QT_XCB_GL_INTEGRATION"] = "none"
    if not which("Xvfb"):
        os.environ.setdefault("QT_QPA_PLATFORM", "offscreen")
        yield ["cotrack"]
        return
    # The server ends by itself once this process, its only client, has gone.
    command = ["Xvfb", "-displayfd", "1", "-screen", "0", "1600x1000x24", "-nolisten", "tcp", "-terminate", "5"]
    server = subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL, text=True)
    os.environ.update(DISPLAY=f":{server.stdout.readline().strip()}", QT_QPA_PLATFORM="xcb")
    yield ["cotrack"]


@pytest.fixture
def user(qtbot, monkeypatch):
    from viewer_driver import User  # needs Qt, which is optional

    user = User(qtbot, monkeypatch)
    yield user
    if user.session:
        user.session.close()
    user.viewer.close()
    if user.session:
        user.session.wait(10)
