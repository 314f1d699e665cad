"""Targets spread over this process and workers, and spoken to as one shard. Where one is changes no track."""

import os
import weakref
from collections import Counter
from collections.abc import Collection, Mapping
from typing import Any

from cotrack.multi.shard import Shard
from cotrack.multi.worker import SharedFrame, Worker
from cotrack.pixels import Frame
from cotrack.tracker.presets import settings_of
from cotrack.tracker.target import Target

WORTH_A_CORE = 4  # targets; handing a frame to a worker costs about as much as two
PIXELS_A_TARGET = 50_000  # with more, decoding is so much of the work that it keeps a core to itself
MOVES_A_FRAME = 2  # each takes as long as tracking several targets
Holder = Shard | Worker


class Shards:
    """Workers start when there are enough targets, take some once they are ready, and end with this object."""

    def __init__(self, preset: str, seed: int, cores: int) -> None:
        alone = os.name != "posix" or settings_of(preset).taught  # PyTorch uses every core itself
        self._preset, self._seed, self._cores = preset, seed, 1 if alone else cores
        self._own = Shard(settings_of(preset), seed)
        self._holders: dict[int, Holder] = {}
        self._shared = SharedFrame()
        self.workers: list[Worker] = []
        weakref.finalize(self, _end, self.workers, self._shared)

    def ask(
        self, method: str, by_id: Mapping[int, object], frame: Frame | None = None, time: float | None = None
    ) -> dict[int, Any]:
        """Each holder is given its own targets' part, and all work at once. New ids go to the least busy."""
        parts: dict[Holder, dict[int, object]] = {}
        for id_, value in by_id.items():
            if id_ not in self._holders:
                self._holders[id_] = self._by_load()[0][0]
            parts.setdefault(self._holders[id_], {})[id_] = value
        busy = [holder for holder in parts if isinstance(holder, Worker)]
        shared = (self._shared.put(frame), time) if busy and frame is not None else ()
        for worker in busy:
            worker.send(method, parts[worker], *shared)
        try:
            answers = getattr(self._own, method)(parts.get(self._own, {}), *(() if frame is None else (frame, time)))
        finally:  # an answer left in a pipe would be taken for the next
            theirs = [worker.receive() for worker in busy]
        for more in theirs:
            answers |= more
        return {id_: answers[id_] for id_ in by_id if id_ in answers}

    def remove(self, ids: Collection[int]) -> None:
        self.ask("release", dict.fromkeys(ids, False))
        for id_ in ids:
            del self._holders[id_]

    def fetch(self, id_: int) -> Target:
        """Bring a target into this process."""
        if self._holders[id_] is not self._own:
            self._move(id_, self._own)
        return self._own.targets[id_]

    def balance(self, frame: Frame) -> None:
        count = len(self._holders)
        decoding = count * PIXELS_A_TARGET < frame.shape[0] * frame.shape[1]
        while len(self.workers) + 1 < min(self._cores - decoding, count // WORTH_A_CORE):
            self.workers.append(Worker(self._preset, self._seed, self._shared))
        for _ in range(MOVES_A_FRAME if self.workers else 0):
            loads = self._by_load()
            (idle, least), (busy, most) = loads[0], loads[-1]
            if most - least > 1 + count // 20:
                self._move(next(id_ for id_ in reversed(self._holders) if self._holders[id_] is busy), idle)

    def close(self) -> None:
        _end(self.workers, self._shared)
        self._holders.clear()
        self._own.targets.clear()

    def _by_load(self) -> list[tuple[Holder, int]]:
        loads = Counter(self._holders.values()) if self.workers else Counter[Holder]()
        ready: list[Holder] = [self._own, *(worker for worker in self.workers if worker.ready.is_set())]
        return sorted(((holder, loads[holder]) for holder in ready), key=lambda pair: pair[1])

    def _move(self, id_: int, holder: Holder) -> None:
        released = self.ask("release", {id_: True})
        self._holders[id_] = holder
        self.ask("adopt", released)


def _end(workers: list[Worker], shared: SharedFrame) -> None:
    while workers:
        workers.pop().close()
    shared.close()
