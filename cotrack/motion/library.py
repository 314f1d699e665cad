"""A searchable collection of motions."""

import math
import operator
import warnings
from collections.abc import Iterable, Mapping, Sequence
from os import PathLike
from pathlib import Path
from typing import Literal, NamedTuple, Self

import numpy as np

from cotrack.compiled.lanes import Floats
from cotrack.errors import InputError
from cotrack.motion import features
from cotrack.motion.acclaim import Skeletons
from cotrack.motion.feedback import Marks, combined
from cotrack.motion.graph import Graph
from cotrack.motion.rankboost import rankboost
from cotrack.motion.readers import Motion, kind_of, read_motions
from cotrack.motion.rigs import checked_joint_map
from cotrack.motion.space import Space
from cotrack.parallel import Progress, no_progress
from cotrack.utils.cache import Cache, open_cache
from cotrack.utils.paths import FileName

METHODS = "default", "rankboost"
_KEPT_ROWS = 1000  # of distances, for marks that the next round will repeat


class Item(NamedTuple):
    file: Path
    id: int | None = None  # where the file holds several tracks
    fault: str | None = None  # why it could not be read; it is then in no ranking
    rate_assumed: bool = False  # whether neither the file nor the user said how fast it was captured

    def __str__(self) -> str:
        return str(self.file) if self.id is None else f"{self.file}#{self.id}"


class MotionLibrary:
    """Skeletons or paths to search among. `items[index]` says what each index stands for."""

    def __init__(self, joints: Mapping[str, str] | None, fps: Mapping[str, float]) -> None:
        self.items: list[Item] = []
        self._joints = checked_joint_map(joints) if joints else None
        for pattern, rate in fps.items():
            if not (pattern and 0 < rate < math.inf):
                raise InputError(f"{pattern}={rate} must be a pattern of file names, and a positive rate")
        self._fps = dict(fps)
        self._skeletons = Skeletons()
        self._rows: dict[int, Floats] = {}

    @classmethod
    def from_files(
        cls,
        paths: Iterable[FileName],
        joints: Mapping[str, str] | None = None,
        progress: Progress = no_progress,
        fps: Mapping[str, float] | None = None,
    ) -> Self:
        """Read BVH, AMC and CSV files. Items are numbered in the order given, a file of tracks taking one for each id.

        A file that cannot be read keeps its index, is left out of rankings, and raises a warning.

        Args:
            joints: where a rig's shape misleads, its name for each of `cotrack.motion.rigs.JOINTS`.
            fps: the capture rate by pattern of file names, such as {"79_*": 60}. The last that fits holds.
        """
        library, files, described = cls(joints, fps or {}), [Path(path) for path in paths], list[Floats]()
        for pattern in library._fps:
            if not any(file.match(pattern) for file in files):
                raise InputError(f"no file's name fits {pattern}, for which a rate was given")
        with open_cache() as cache:
            for file in progress(files, len(files)):
                try:
                    found, assumed = library._describe(file, cache)
                except InputError as error:
                    library.items.append(Item(file, fault=str(error)))
                    warnings.warn(f"left out: {error}", stacklevel=2)
                    continue
                library.items += [Item(file, target if len(found) > 1 else None, None, assumed) for target in found]
                described += found.values()
        library._index(described)
        return library

    def _index(self, described: list[Floats]) -> None:
        self._usable = np.flatnonzero([not item.fault for item in self.items])
        if not described:
            raise InputError("there is no motion to search" + "".join(f": {item.fault}" for item in self.items[:1]))
        self._example = self.items[self._usable[0]].file
        for index in self._usable:
            self._check_kind(self.items[index].file)
        self._space = Space(described)
        described.clear()
        self._graph = Graph(self._space)
        first = self._usable[:4].tolist()
        self.search(first[0], first[1:2], first[2:])  # loads the kernels, so that the user's first round is quick

    def __len__(self) -> int:
        return len(self.items)

    def search(
        self,
        query: int | FileName,
        relevant: Sequence[int] = (),
        irrelevant: Sequence[int] = (),
        method: Literal["default", "rankboost"] = "default",
    ) -> list[int]:
        """Every readable item's index, best first: the query and the relevant ones lead, the irrelevant come last.

        Args:
            query: an item's index, or a file that need not be in the library.
            method: "rankboost" is the published RankBoost-RF alone.
        """
        if method not in METHODS:
            raise InputError(f"unknown method {method!r}; choose from {', '.join(METHODS)}")
        space, outside = self._space, isinstance(query, str | PathLike)
        inside = [] if isinstance(query, str | PathLike) else [query]
        wanted = list(dict.fromkeys(map(self._place, [*inside, *relevant])))
        unwanted = list(dict.fromkeys(map(self._place, irrelevant)))
        if both := set(wanted) & set(unwanted):
            raise InputError(
                f"{self.items[self._usable[min(both)]]} is marked irrelevant, but is also the query or relevant"
            )
        marked = wanted + unwanted
        series, summaries = space.series[marked], space.summaries[marked]
        # The default needs whole rows of DTW distances only to place a query from outside.
        warped = self._distances(wanted if method == "rankboost" else [])
        if isinstance(query, str | PathLike):
            probe = space.probes([self._describe_query(Path(query))])
            series, summaries = np.concatenate([probe.series, series]), np.vstack([probe.summaries, summaries])
            warped = np.hstack([space.distances(probe.series), warped])
        is_relevant = np.arange(len(series)) < len(wanted) + outside
        unmarked = np.setdiff1d(np.arange(space.count), marked)
        boosted = rankboost(space, series, is_relevant, unmarked)
        if method == "rankboost":
            nearness = -warped.mean(1)
            scores = nearness if boosted is None else boosted + 1e-3 * nearness  # which only breaks ties
        else:
            scores = combined(self._marks(is_relevant, marked, warped, summaries), boosted)
        order = [*wanted, *unmarked[np.argsort(-scores[unmarked], kind="stable")], *unwanted]
        return self._usable[order].tolist()  # type: ignore[no-any-return]

    def motion(self, index: int) -> Motion:
        """An item's points, read again from its file."""
        file, target, *_ = self.items[index]
        return next(motion for motion in self.read(file) if target in (None, motion.id))

    def read(self, file: Path) -> list[Motion]:
        return read_motions(file, self._skeleton(file), self._joints, self._rate(file))

    def _marks(self, relevant: np.ndarray, marked: list[int], warped: Floats, summaries: Floats) -> Marks:
        outside, everyone = len(relevant) - len(marked), self._space.summaries
        summarised = np.maximum(
            np.einsum("ij,ij->i", everyone, everyone)[:, None] + (summaries**2).sum(1) - 2 * everyone @ summaries.T, 0
        )
        diffused = self._graph.spread_from([None] * outside + [*marked], warped)

        def with_marks(table: Floats, to_itself: float) -> Floats:
            """An outside query's row mirrors its column."""
            return np.vstack([table, *[np.r_[to_itself, table[marked, 0]]] * outside, table[marked]])

        return Marks(relevant, with_marks(summarised, 0), with_marks(diffused, 1.5))

    def _distances(self, places: list[int]) -> Floats:
        if len(self._rows) > _KEPT_ROWS:
            self._rows.clear()
        if new := [place for place in places if place not in self._rows]:
            self._rows |= zip(new, self._space.distances(self._space.series[new]).T.copy(), strict=True)
        return np.array([self._rows[place] for place in places], np.float32).reshape(len(places), self._space.count).T

    def _place(self, index: int) -> int:
        """Among the usable items."""
        try:
            if not 0 <= operator.index(index) < len(self.items):
                raise TypeError
        except TypeError:
            raise InputError(f"{index!r} is not an item's index, from 0 to {len(self.items) - 1}") from None
        if fault := self.items[index].fault:
            raise InputError(fault)
        return int(np.searchsorted(self._usable, index))

    def _check_kind(self, file: Path) -> None:
        if kind_of(file) != kind_of(self._example):
            raise InputError(f"{file} holds a {kind_of(file)}, which cannot be compared with {self._example}")

    def _rate(self, file: Path) -> float | None:
        return next((rate for pattern, rate in reversed(self._fps.items()) if file.match(pattern)), None)

    def _skeleton(self, file: Path) -> Path | None:
        return self._skeletons.of(file) if file.suffix.lower() == ".amc" else None

    def _describe_query(self, file: Path) -> Floats:
        self._check_kind(file)
        with open_cache() as cache:
            found, _ = self._describe(file, cache)
        if len(found) > 1:
            raise InputError(f"{file} holds {len(found)} tracks; add it to the library, and name one")
        return next(iter(found.values()))

    def _describe(self, file: Path, cache: Cache) -> tuple[dict[int, Floats], bool]:
        """By id; and whether the rate was assumed."""
        try:
            inputs = [cache.digest(path) for path in (file, self._skeleton(file)) if path]
        except OSError as error:
            raise InputError(f"cannot read {error.filename}: {error.strerror}") from None
        key = f"motion {features.VERSION} {file.suffix.lower()} {inputs} {self._joints} {self._rate(file)}"
        ids, described = cache.get(f"{key} ids"), cache.get(key)
        if ids is None or described is None:
            motions = self.read(file)
            ids, described = (
                np.array([(motion.id, motion.rate_assumed) for motion in motions]),
                np.array([features.described(motion) for motion in motions]),
            )
            cache.put(f"{key} ids", ids)
            cache.put(key, described)
        return dict(zip(ids[:, 0].tolist(), described, strict=True)), bool(ids[0, 1])
