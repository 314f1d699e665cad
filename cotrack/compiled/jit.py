"""The one set of compile flags."""

from collections.abc import Callable
from typing import Any, cast

import numba
from numba.core import event

from cotrack.compiled.cache import Caches

# Sums may be reordered and fused, but NaN and infinity keep their meaning.
_FLAGS: dict[str, Any] = {
    "nogil": True,
    "error_model": "numpy",
    "fastmath": {"contract", "reassoc", "arcp", "nsz"},
    "no_cfunc_wrapper": True,
    "_nrt": False,  # counting references costs more than a small kernel's work; so kernels cannot allocate
}


def kernel[Function: Callable[..., Any]](function: Function) -> Function:
    """Compile `function` at its first call, and keep the machine code on disk."""
    compiled = numba.njit(**_FLAGS)(function)
    compiled._cache = Caches(function)
    return cast(Function, compiled)


def step[Function: Callable[..., Any]](function: Function) -> Function:
    """A part of a kernel: only kernels in the same file call it, and it is cached inside them."""
    return cast(Function, numba.njit(no_cpython_wrapper=True, forceinline=True, **_FLAGS)(function))


def on_first_compile(callback: Callable[[], None]) -> None:
    """Call `callback` once, when a kernel turns out not to be in the disk cache."""
    waiting = [callback]

    class Listener(event.Listener):  # type: ignore[misc]
        def on_start(self, _: object) -> None:
            while waiting:
                waiting.pop()()

        def on_end(self, _: object) -> None:
            pass

    event.register("numba:compile", Listener())
