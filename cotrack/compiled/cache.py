"""Where machine code is kept. Numba by itself reads no folder that it cannot also write."""

import functools
from collections.abc import Callable
from contextlib import suppress
from typing import Any

import numba
from numba.core import caching


@functools.cache
def _cache_in(place: Any) -> Any:
    class Locator(place):  # type: ignore[misc]
        @classmethod
        def from_function(cls, function: Callable[..., Any], file: str) -> Locator:
            return cls(function, file)

    class Implementation(caching.CompileResultCacheImpl):  # type: ignore[misc]
        _locator_classes = (Locator,)

    class Cache(caching.FunctionCache):  # type: ignore[misc]
        _impl_class = Implementation

    return Cache


class Caches(caching.NullCache):  # type: ignore[misc]
    """NUMBA_CACHE_DIR or else the install, and the user's cache folder. Both are read, and one is written."""

    def __init__(self, function: Callable[..., Any]) -> None:
        first = caching.UserProvidedCacheLocator if numba.config.CACHE_DIR else caching.InTreeCacheLocator
        self._caches = [_cache_in(place)(function) for place in (first, caching.UserWideCacheLocator)]

    def load_overload(self, signature: Any, context: Any) -> Any:
        for cache in self._caches:
            with suppress(OSError):
                if (compiled := cache.load_overload(signature, context)) is not None:
                    return compiled
        return None

    def save_overload(self, signature: Any, compiled: Any) -> None:
        for cache in self._caches:
            with suppress(OSError):
                cache.save_overload(signature, compiled)
                return
