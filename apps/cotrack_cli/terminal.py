"""What the commands share: messages, progress bars, Ctrl-C, and option types."""

import math
import re
import signal
import threading
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

import click

from cotrack.signals import ending_signals
from cotrack.tracker.presets import PRESETS

INTERRUPTED = 130
PATH = click.Path(path_type=Path)
PRESET = click.Choice(list(PRESETS), case_sensitive=False)


def say(message: str) -> None:
    with suppress(OSError):  # the terminal may have been closed
        click.echo(message, err=True)


def progress[Item](items: Iterable[Item], total: int | None, what: str, unit: str = "frame") -> Iterable[Item]:
    """`items`, with a bar if standard error is a terminal."""
    from tqdm import tqdm

    return tqdm(items, what, total, unit=unit, leave=False, disable=None, delay=0.3)


def announce_compiling() -> None:
    from cotrack.compiled.jit import on_first_compile

    on_first_compile(lambda: say("Compiling for this machine; later runs start at once."))


@contextmanager
def stop_requests(wake: Callable[[], None] = lambda: None) -> Iterator[threading.Event]:
    """An event that Ctrl-C, SIGTERM or a closed terminal sets, so that work can end between two rows.

    Only a second Ctrl-C ends it at once: shells and supervisors repeat the others of their own accord.
    """
    stop = threading.Event()

    def request(number: int, _: object) -> None:
        if number == signal.SIGINT:
            signal.signal(number, usual[signal.SIGINT])
        else:  # the program is ending, and a repeat must not cut short what it does after this block
            usual[signal.Signals(number)] = request
        stop.set()
        threading.Thread(target=wake, daemon=True).start()

    usual = {number: signal.signal(number, request) for number in (signal.SIGINT, *ending_signals())}
    try:
        yield stop
    finally:
        for number, handler in usual.items():
            signal.signal(number, handler)


class Numbers(click.ParamType):  # type: ignore[type-arg,unused-ignore]
    """So many numbers, such as X,Y,W,H or WxH, or with None any count."""

    def __init__(self, name: str, count: int | None, kind: type[float] | type[int]) -> None:
        self.name, self._count, self._kind = name, count, kind

    def get_metavar(self, param: click.Parameter, ctx: click.Context) -> str:
        return self.name

    def convert(self, value: str, param: click.Parameter | None, ctx: click.Context | None) -> tuple[float, ...]:
        try:
            numbers = tuple(map(self._kind, re.split(r"\s*[,xX]\s*|\s+", value.strip("()[] "))))
        except ValueError:
            numbers = ()
        if len(numbers) != (self._count or len(numbers) or 1) or not all(map(math.isfinite, numbers)):
            self.fail(f"{value!r} is not {self._count or 'a list of'} numbers in the form {self.name}", param, ctx)
        return numbers


jobs_option = click.option(
    "--jobs", type=click.IntRange(1), metavar="N", help="How many at once; by default, one a core."
)
scheduler_option = click.option("--scheduler", metavar="ADDRESS", help="Spread the work over this Dask cluster.")
size_option = click.option("--size", type=Numbers("WxH", 2, int), help="The size to ask of a camera.")
fps_option = click.option(
    "--fps",
    type=click.FloatRange(1e-6, 1e7),
    metavar="RATE",
    help="The rate to ask of a camera, or at which any other source was really filmed.",
)
