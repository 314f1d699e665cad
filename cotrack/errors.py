"""Errors whose message is meant for the person who ran the program."""

import operator

from cotrack.passwords import without_secrets


class InputError(ValueError):
    """A file, a device or a value that cannot be used. The message names it and the cause."""

    def __init__(self, message: str) -> None:
        super().__init__(without_secrets(message))


class MissingExtra(InputError):
    """A feature needs packages that a plain install leaves out."""

    def __init__(self, feature: str, extra: str, cause: ImportError) -> None:
        super().__init__(
            f"{feature} needs the extra '{extra}' ({cause}). In cotrack's source folder, run: pip install '.[{extra}]'"
        )


class BrokenSource(InputError):
    """A source gave some frames, and then turned out to be damaged, cut short or silent."""


def out_of_memory(error: BaseException) -> bool:
    """OpenCV and the thread library have errors of their own for it."""
    return isinstance(error, MemoryError) or "Insufficient memory" in str(error) or "start new thread" in str(error)


def checked_count(name: str, value: int, least: int = 0) -> int:
    try:
        if operator.index(value) >= least:
            return operator.index(value)
    except TypeError:
        pass
    raise InputError(f"{name} must be a whole number from {least} up, not {value!r}")
