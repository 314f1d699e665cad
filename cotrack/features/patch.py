"""One window of a frame, and the features that have been computed of it."""

from collections.abc import Callable, Hashable
from typing import Any, Protocol, TypeVar

from cotrack.box import Pose
from cotrack.exposure import Exposure
from cotrack.features.window import Layout, Window


class Extractor(Protocol):
    def see(self, window: Window) -> None: ...


Kind = TypeVar("Kind", bound=Extractor)


class Patch:
    """Working memory that a target's views share. Nothing in it is learned. `serial` counts the windows cut."""

    def __init__(self, layout: Layout) -> None:
        self.layout, self.window = layout, Window(layout)
        self.serial = 0
        self._seen: list[Extractor] = []
        self._shared: dict[Hashable, Any] = {}

    def cut(self, exposure: Exposure, pose: Pose) -> None:
        self.window.cut(exposure, pose)
        self.serial += 1
        self._seen.clear()

    def shared(self, kind: Callable[..., Kind], *settings: Hashable) -> Kind:
        """The one extractor of this kind and these settings, made from the first frame's window."""
        if (kind, settings) not in self._shared:
            self._shared[kind, settings] = kind(self.window, *settings)
        extractor: Kind = self._shared[kind, settings]
        return extractor

    def seen_by(self, extractor: Kind) -> Kind:
        """`extractor`, holding this window's features."""
        if extractor not in self._seen:
            extractor.see(self.window)
            self._seen.append(extractor)
        return extractor
