import sys
import time

import cv2
import numpy as np
import pytest

from cotrack.errors import BrokenSource, InputError
from cotrack.video import cameras, decoding
from cotrack.video.sources import open_source


@pytest.fixture
def driver(monkeypatch):
    """Stands in for OpenCV's. It has one size and one rate; `opens` and `reads` say which calls succeed."""

    class Driver:
        opens, reads, asked = iter([True] * 99), iter([True] * 10), []

        def __init__(self, *_):
            self.opened = next(self.opens, False)

        def isOpened(self):
            return self.opened

        def set(self, key, _):
            self.asked.append(key)

        def get(self, _):
            return 15

        def read(self):
            time.sleep(0.01)
            return (True, np.zeros((48, 64, 3), np.uint8)) if next(self.reads, False) else (False, None)

        def release(self):
            pass

    monkeypatch.setattr(cv2, "VideoCapture", Driver)
    monkeypatch.setattr(decoding, "PATIENCE", 0.4)
    return Driver


def numbers_until(source, message):
    numbers = []
    with source, pytest.raises(BrokenSource, match=message):
        numbers.extend(picture.number for picture in source.read())
    return numbers


def test_a_missing_camera():
    with pytest.raises(InputError, match="camera 97"):
        open_source(97)


@pytest.mark.parametrize(("system", "first"), [("linux", [cv2.CAP_PROP_FOURCC]), ("win32", []), ("darwin", [])])
def test_the_format_is_asked_for_before_the_size_and_that_before_the_rate(driver, monkeypatch, caplog, system, first):
    monkeypatch.setattr(sys, "platform", system)
    with open_source(2, (64, 48), 60) as source:
        assert source.rate == 15
    assert driver.asked == [*first, cv2.CAP_PROP_FRAME_WIDTH, cv2.CAP_PROP_FRAME_HEIGHT, cv2.CAP_PROP_FPS]
    assert "gives 15 frames a second, not 60" in caplog.text


def test_another_size_is_refused(driver):
    with pytest.raises(InputError, match=r"no 640x480 mode.*64x48"):
        open_source("0", (640, 480))


def test_failed_reads_are_not_an_unplugged_camera(driver):
    driver.reads = iter([False, True, True, False, False, True])
    assert numbers_until(open_source(0, reconnect=0), "unplugged")[-1] == 2


def test_a_camera_that_is_plugged_in_again_goes_on(driver):
    driver.opens, driver.reads = iter([True, False, True]), iter([True] * 3 + [False] * 9 + [True] * 3)
    assert numbers_until(open_source(0, reconnect=1), "stayed away")[-1] == 5


def test_macos_is_given_time_to_ask_for_permission(driver, monkeypatch, caplog):
    monkeypatch.setattr(sys, "platform", "darwin")
    monkeypatch.setattr(cameras, "PERMISSION_WAIT", 0.5)
    driver.opens = iter([False, False, True])
    with open_source(0) as source:
        assert source.size == (64, 48)
    assert "Allow it" in caplog.text
    with pytest.raises(InputError, match="not permitted"):
        open_source(0)
