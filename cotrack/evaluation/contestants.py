"""Any tracker, by name, behind one interface."""

import ast
import importlib
import inspect
import math
import random
import reprlib
import time
from collections.abc import Callable, Iterable, Iterator
from contextlib import AbstractContextManager, nullcontext
from typing import Any

import cv2
import numpy as np

from cotrack.box import Box
from cotrack.errors import InputError
from cotrack.exposure import displayable
from cotrack.pixels import Frame
from cotrack.tracker.presets import PRESETS
from cotrack.tracks import Row
from cotrack.video.frames import Picture

PEERS = {
    "mil": "TrackerMIL_create",
    "csrt": "TrackerCSRT_create",
    "kcf": "TrackerKCF_create",
    "boosting": "legacy.TrackerBoosting_create",
}


def _peer_factory(name: str) -> Any:
    factory: Any = cv2
    for part in PEERS[name].split("."):
        factory = getattr(factory, part, None)
    return factory


def available() -> list[str]:
    return [*PRESETS, *filter(_peer_factory, PEERS)]


class WrongAnswer(Exception):
    def __init__(self, answer: object) -> None:
        forms = "(x, y, w, h); None for a lost target; (found, box); or an object with .box and .lost"
        super().__init__(f"update returned {reprlib.repr(answer)}, where one of these is expected: {forms}")


def parsed(name: str) -> tuple[str, dict[str, Any]]:
    """The name without its arguments, and those."""
    bare, bracket, rest = name.partition("(")
    try:
        call = ast.parse(f"_({rest if bracket else ')'}", mode="eval").body
        if not isinstance(call, ast.Call) or call.args:
            raise ValueError
        return bare.strip(), {str(keyword.arg): ast.literal_eval(keyword.value) for keyword in call.keywords}
    except SyntaxError, ValueError:
        raise InputError(
            f"write the arguments of {name} with names and plain values: Class(rate=0.1, mode='a')"
        ) from None


def check_name(name: str) -> None:
    name, arguments = parsed(name)
    if arguments and name in PRESETS:
        raise InputError(f"the preset {name} takes no arguments")
    if name in PEERS and _peer_factory(name):
        _peer(name, arguments)
    if name in PEERS and not _peer_factory(name):
        raise InputError(f"{name} needs opencv-contrib-python-headless, installed in place of opencv-python-headless")
    if name not in available() and ":" not in name:
        raise InputError(f"unknown tracker {name!r}; choose from {', '.join(available())}, or give module:Class")


def load_class(name: str) -> Any:
    module, _, attribute = parsed(name)[0].partition(":")
    try:
        found = getattr(importlib.import_module(module), attribute)
    except Exception as error:
        raise InputError(f"cannot load the tracker {name}: {type(error).__name__}: {error}") from None
    if not (hasattr(found, "init") and hasattr(found, "update")):
        raise InputError(f"the tracker {name} must have the methods init(frame, box) and update(frame)")
    try:
        inspect.signature(found).bind(**_arguments(found, name, 0))
    except TypeError as error:
        raise InputError(f"cannot make the tracker {name}: {error}") from None
    return found


def _arguments(kind: Any, name: str, seed: int) -> dict[str, Any]:
    return ({"seed": seed} if "seed" in inspect.signature(kind).parameters else {}) | parsed(name)[1]


def _peer(name: str, arguments: dict[str, Any]) -> Any:
    if not arguments:
        return _peer_factory(name)()
    try:
        settings = getattr(cv2, PEERS[name].replace("_create", "_Params"))()
        for key, value in arguments.items():
            setattr(settings, key, value)
    except (AttributeError, TypeError) as error:
        raise InputError(f"OpenCV's {name} does not take these arguments: {error}") from None
    return _peer_factory(name)(settings)


class Contestant:
    """A preset, an OpenCV peer, or `module:Class`, started on a box."""

    def __init__(self, name: str, seed: int, frame: Frame, box: Box) -> None:
        self._peer = parsed(name)[0] in PEERS
        cv2.setRNGSeed(seed + 1)
        if name in PRESETS:
            from cotrack.tracker.tracker import Tracker  # other trackers need not wait for Numba

            self._tracker: Any = Tracker(name, seed)
        elif self._peer:
            self._tracker = _peer(*parsed(name))
        else:
            random.seed(seed)
            np.random.seed(seed)  # noqa: NPY002 - this is the generator that such trackers use
            kind = load_class(name)
            self._tracker = kind(**_arguments(kind, name, seed))
        self._tracker.init(self._prepared(frame), tuple(map(round, box)) if self._peer else box)

    def update(self, frame: Frame) -> tuple[Box | None, float]:
        """The box, or None if the tracker says that it has lost the target; and its confidence."""
        given = answer = self._tracker.update(self._prepared(frame))
        confidence = getattr(answer, "confidence", None)
        try:
            if hasattr(answer, "box"):
                answer = None if getattr(answer, "lost", False) else answer.box
            elif answer is not None and len(answer) == 2 and np.ndim(answer[0]) == 0:
                answer = answer[1] if answer[0] else None
            box = None if answer is None else Box(*map(float, np.asarray(answer, float)))
            if box and not (all(map(math.isfinite, box)) and box.w > 0 and box.h > 0):
                box = None
            return box, float(box is not None if confidence is None else confidence)
        except TypeError, ValueError, LookupError:
            raise WrongAnswer(given) from None

    def _prepared(self, frame: Frame) -> Frame:
        return displayable(frame) if self._peer else frame


class Crash(Exception):
    """Its cause is the tracker's own error."""

    def __init__(self, number: int, error: Exception) -> None:
        kind = "it failed" if isinstance(error, WrongAnswer) else type(error).__name__
        super().__init__(f"{kind} at frame {number}: {str(error).strip()}")


def contest(
    name: str,
    seed: int,
    pictures: Iterable[Picture],
    box: Box,
    watched: Callable[[], AbstractContextManager[object]] = nullcontext,
) -> Iterator[tuple[Row, float]]:
    """Each picture's row, from `box` in the first, and its update's seconds. `watched` is around each call."""
    contestant = None
    for number, moment, image in pictures:
        try:
            with watched():
                began = time.perf_counter()
                answer = contestant.update(image) if contestant else (box, 1.0)
                seconds = time.perf_counter() - began if contestant else 0.0
                contestant = contestant or Contestant(name, seed, image, box)
        except Exception as error:
            raise Crash(number, error) from error
        yield Row(number, moment, 1, *answer), seconds
