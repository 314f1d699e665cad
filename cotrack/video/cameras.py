"""Cameras, through OpenCV's backend for each system: V4L2, AVFoundation or Media Foundation."""

import logging
import sys
import time
from pathlib import Path
from typing import Any

import cv2
lazy from cv2_enumerate_cameras import enumerate_cameras

from cotrack.errors import BrokenSource, InputError
from cotrack.video import decoding
from cotrack.video.live import Feed, LiveSource

PERMISSION_WAIT = 20.0  # seconds for the user to answer macOS, which fails every open while it asks
RETRY = 0.05  # seconds
SAME_RATE = 0.02  # 29.97 serves for 30
_BACKEND = {"darwin": cv2.CAP_AVFOUNDATION, "win32": cv2.CAP_MSMF}.get(sys.platform, cv2.CAP_V4L2)
_LOG = logging.getLogger("cotrack")


def list_cameras() -> dict[str, str]:
    """Return the name of each connected camera, by the `device` that opens it. Needs the `gui` extra."""
    cameras = sorted(enumerate_cameras(_BACKEND), key=lambda camera: camera.index)
    return {str(camera.index): camera.name for camera in cameras}


def open_camera(device: str, size: tuple[int, int] | None, rate: float | None, reconnect: float) -> LiveSource:
    """`device` is a number, or a path such as /dev/video2."""
    opencv_log: Any = getattr(cv2.utils, "logging", cv2)  # where OpenCV 5 and 4 keep it
    opencv_log.setLogLevel(0)
    capture = _opened(device, size, rate, PERMISSION_WAIT if sys.platform == "darwin" else 0)
    granted = capture.get(cv2.CAP_PROP_FPS)

    def feed(capture: cv2.VideoCapture) -> Feed:
        nonlocal size
        try:
            # AVFoundation gives up on a read after a second, which a camera that is waking up can take.
            last = time.monotonic()
            while time.monotonic() - last < decoding.PATIENCE:
                if (image := capture.read()[1]) is None:
                    time.sleep(RETRY)
                    continue
                own = image.shape[1], image.shape[0]
                if own != (size := size or own):  # boxes given for one size would mark something else at another
                    raise InputError("camera {} has no {}x{} mode; its nearest is {}x{}".format(device, *size, *own))
                yield (last := time.monotonic()), image
            raise BrokenSource(f"camera {device} gives no frames: it is unplugged, or in use by another program")
        finally:
            capture.release()

    def reopen() -> Feed:
        yield from feed(_opened(device, size, rate, 0))

    source = LiveSource(device, feed(capture), reopen, reconnect, decoding.PATIENCE)
    source.rate = granted if granted > 0 else rate or decoding.USUAL_RATE
    if rate and abs(source.rate / rate - 1) > SAME_RATE:
        _LOG.warning("Camera %s gives %.4g frames a second, not %g.", device, source.rate, rate)
    return source


def _opened(device: str, size: tuple[int, int] | None, rate: float | None, wait: float) -> cv2.VideoCapture:
    linux, deadline, asked = sys.platform == "linux", time.monotonic() + wait, False
    name, backend = int(device) if device.isdecimal() else device, cv2.CAP_V4L2 if linux else cv2.CAP_ANY
    while not (capture := cv2.VideoCapture(name, backend)).isOpened():
        if linux and not (path := Path(f"/dev/video{device}" if device.isdecimal() else device)).exists():
            raise InputError(f"there is no camera {device} ({path} does not exist)")
        if time.monotonic() >= deadline:
            raise InputError(f"cannot open camera {device}: it is missing, in use by another program, or not permitted")
        if not asked:
            _LOG.warning("Waiting for camera %s. Allow it when asked, or under Privacy & Security.", device)
        asked = True
        time.sleep(wait / 10)
    # Each request limits the next, so their order matters. Over USB, most cameras reach their larger sizes and
    # rates only when they compress. Only V4L2 must be told: the others choose the format by size and rate.
    if linux and (size or rate):
        capture.set(cv2.CAP_PROP_FOURCC, cv2.VideoWriter.fourcc(*"MJPG"))
    if size:
        capture.set(cv2.CAP_PROP_FRAME_WIDTH, size[0])
        capture.set(cv2.CAP_PROP_FRAME_HEIGHT, size[1])
    if rate:
        capture.set(cv2.CAP_PROP_FPS, rate)
    return capture
