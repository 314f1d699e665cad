"""Spreading independent pieces of work over local cores or a Dask cluster."""

import os
from collections import deque
from collections.abc import Callable, Generator, Iterable, Sequence
from concurrent.futures import Future, ThreadPoolExecutor, as_completed
from typing import Any

from cotrack.errors import InputError, MissingExtra

Progress = Callable[[Iterable[Any], int], Iterable[Any]]  # wraps items of a known count, as a progress bar does
_CONNECT_SECONDS = 10


def no_progress[Item](items: Iterable[Item], _: int) -> Iterable[Item]:
    return items


def usable_cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


def spread[Item, Outcome](
    work: Callable[[Item], Outcome], items: Sequence[Item], jobs: int | None = None, scheduler: str | None = None
) -> Generator[tuple[Item, Outcome]]:
    """Each item with its outcome, as they finish. Locally `work` runs in threads, so it must release the GIL."""
    if not items:
        return
    if scheduler:
        yield from _on_cluster(work, items, scheduler)
        return
    pool = ThreadPoolExecutor(jobs or usable_cores())
    try:
        futures = {pool.submit(work, item): item for item in items}
        for future in as_completed(futures):
            yield futures.pop(future), future.result()
    finally:
        pool.shutdown(wait=False, cancel_futures=True)


def in_order[Item, Outcome](
    work: Callable[[Item], Outcome], items: Iterable[Item], jobs: int = 0
) -> Generator[Outcome]:
    """The outcomes of a stream of items, from threads that keep a few ahead. With 0 `jobs`, one for each core."""
    if (jobs := jobs or usable_cores()) == 1:
        yield from map(work, items)
        return
    with ThreadPoolExecutor(jobs) as pool:
        running = deque[Future[Outcome]]()
        for item in items:
            running.append(pool.submit(work, item))
            if len(running) > jobs:
                yield running.popleft().result()
        while running:
            yield running.popleft().result()


def _on_cluster[Item, Outcome](
    work: Callable[[Item], Outcome], items: Sequence[Item], scheduler: str
) -> Generator[tuple[Item, Outcome]]:
    try:
        import distributed
    except ImportError as error:
        raise MissingExtra("a scheduler", "cluster", error) from None
    try:
        client = distributed.Client(scheduler, timeout=_CONNECT_SECONDS, set_as_default=False)
    except (OSError, ValueError) as error:
        raise InputError(f"cannot reach the Dask scheduler at {scheduler}: {error}") from None
    with client:
        futures = {client.submit(work, item, pure=False): item for item in items}
        for future in distributed.as_completed(futures, loop=client.loop):
            yield futures.pop(future), future.result()
