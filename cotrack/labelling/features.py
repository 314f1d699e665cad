"""Each file's features in each view, from the cache or computed in parallel."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import NamedTuple

import cv2
import numpy as np

from cotrack.errors import InputError
from cotrack.labelling import classical, embedding
from cotrack.labelling.media import Media, shrunk
from cotrack.parallel import Progress, no_progress, spread
from cotrack.utils.cache import open_cache

_CLASSICAL = {
    "hsv": classical.hsv,
    "lbp": classical.lbp,
    "hog": classical.hog,
    "sift": classical.sift,
    "hog-hof": classical.hog_hof,
}
VIEWS = (*_CLASSICAL, "embedding")
WORD_VIEWS = ("sift", "hog-hof")
THUMBNAIL = "thumbnail"  # a JPEG of the middle frame, cached like a view
FEATURES_VERSION = 1  # of every view's definition, in the cache; a change needs a new model version too
_THUMBNAIL_SIDE = 160


@dataclass(frozen=True)
class Resources:
    """Where features are computed: on `jobs` local threads, or on a Dask cluster that sees the same paths."""

    jobs: int | None = None
    scheduler: str | None = None
    progress: Progress = no_progress


class Described(NamedTuple):
    files: list[Path]  # those that could be read
    views: dict[str, list[np.ndarray]]
    unreadable: dict[Path, str]


def checked_views(views: Sequence[str] | str) -> tuple[str, ...]:
    names = [name.strip().lower() for name in (views.split(",") if isinstance(views, str) else views)]
    if not names or (unknown := set(names) - set(VIEWS)):
        raise InputError(f"unknown view {min(unknown) if names else ''!r}; choose from {', '.join(VIEWS)}")
    return tuple(view for view in VIEWS if view in names)


def describe(files: Sequence[Path], views: Sequence[str], image_model: str, resources: Resources) -> Described:
    views = [*views, THUMBNAIL]
    keys = {view: cache_key(view, image_model) for view in views}
    found: dict[Path, dict[str, np.ndarray]] = {}
    unreadable, digests = {}, {}
    with open_cache() as cache:
        for file in files:
            try:
                digests[file] = cache.digest(file)
            except OSError as error:
                unreadable[file] = f"cannot read {file}: {error.strerror}"
                continue
            found[file] = {
                view: array for view in views if (array := cache.get(digests[file] + keys[view])) is not None
            }
        missing = [
            (file, [view for view in views if view not in own]) for file, own in found.items() if len(own) < len(views)
        ]
        if not resources.scheduler and any("embedding" in wanted for _, wanted in missing):
            embedding.prepare(image_model)
        done = spread(partial(_compute, image_model), missing, resources.jobs, resources.scheduler)
        for (file, _), outcome in resources.progress(done, len(missing)):
            if isinstance(outcome, str):
                unreadable[file] = outcome
                del found[file]
                continue
            found[file] |= outcome
            for view, array in outcome.items():
                cache.put(digests[file] + keys[view], array)
    return Described(list(found), {view: [own[view] for own in found.values()] for view in views}, unreadable)


def cache_key(view: str, image_model: str) -> str:
    if view != "embedding":
        return f"{FEATURES_VERSION} {view} "
    folder = Path(image_model)  # a model in a folder may be retrained under the same name
    stamps = sorted(file.stat().st_mtime_ns for file in folder.iterdir() if file.is_file()) if folder.is_dir() else ""
    return f"{FEATURES_VERSION} {view} {image_model} {stamps}"


def _compute(image_model: str, task: tuple[Path, list[str]]) -> dict[str, np.ndarray] | str:
    file, views = task
    if "embedding" in views:
        embedding.prepare(image_model)
    makers = {**_CLASSICAL, "embedding": partial(embedding.embed, name=image_model), THUMBNAIL: _thumbnail}
    try:
        media = Media(file)
        return {view: makers[view](media) for view in views}  # type: ignore[operator]
    except InputError as error:
        return str(error)


def _thumbnail(media: Media) -> np.ndarray:
    middle = shrunk(media.stills[len(media.stills) // 2], _THUMBNAIL_SIDE)
    return np.asarray(cv2.imencode(".jpg", middle, [cv2.IMWRITE_JPEG_QUALITY, 70])[1])
