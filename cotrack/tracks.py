"""Where each target is in each frame."""

import math
from collections.abc import Iterable, Iterator
from itertools import repeat
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np
from numpy.typing import DTypeLike, NDArray

from cotrack.box import Box, overlaps
from cotrack.outline import Outline, outline_of, outlined, packed, unpacked

if TYPE_CHECKING:
    import pandas

COLUMNS = ("frame", "time", "id", "x", "y", "w", "h", "confidence")
Table = NDArray[np.float64]
Frames = NDArray[np.int64]
NO_BOX = (math.nan,) * 4
LAST_FRAME = 10_000_000  # that a file may name: nearly four days at 30 frames a second
EVERY_FRAME = range(2**62)
DOUBTFUL = 0.8  # the confidence below which a person should check the box
SAME_OUTLINE = 0.5  # the overlap from which a box that is moved keeps its outline
_PAGE = 32  # frames: more makes long tracks quicker to read, and short ones dearer to keep
_RECENT = 300  # frames
_STORED = np.dtype([("box", float, 4), ("confidence", float)])  # a NaN confidence stands for no row
_BLANK_PAGE = np.array([(NO_BOX, math.nan)] * _PAGE, _STORED)


class Keyframe(NamedTuple):
    """A box that the user gave. No box means that the target is gone from this frame to its next keyframe."""

    frame: int
    id: int
    box: Box | None


class Row(NamedTuple):
    frame: int
    time: float
    id: int
    box: Box | None  # None while the target is lost
    confidence: float


class AttributeChange(NamedTuple):
    """The imported attributes, as name and value, that a target has from `frame` until its next change."""

    frame: int
    values: tuple[tuple[str, str], ...]


class About(NamedTuple):
    """What the user has said of a target."""

    name: str = ""
    label: str = ""  # its class
    colour: str = ""  # as #rrggbb, if not that of its id
    hidden: bool = False  # in the viewer
    locked: bool = False
    attributes: tuple[AttributeChange, ...] = ()

    @property
    def kind(self) -> str:
        """Its class, for formats that must have one."""
        return self.label or "object"


class Track(NamedTuple):
    """One target's rows, as columns in order of frame."""

    frames: Frames
    boxes: Table  # NaN while the target is lost
    confidences: Table
    outlines: NDArray[np.object_] | None = None  # packed, if any row has one

    @property
    def lost(self) -> NDArray[np.bool_]:
        return np.isnan(self.boxes[:, 0])

    @property
    def doubtful(self) -> NDArray[np.bool_]:
        """Lost rows are too."""
        return self.lost | (self.confidences < DOUBTFUL)

    @property
    def centres(self) -> Table:
        return self.boxes[:, :2] + self.boxes[:, 2:] / 2

    @property
    def sides(self) -> Table:
        """Of squares as large as the boxes."""
        return np.asarray(np.sqrt(self.boxes[:, 2:].prod(1)))

    def rows(self, which: slice | NDArray[Any]) -> Track:
        outlines = None if self.outlines is None else self.outlines[which]
        return Track(self.frames[which], self.boxes[which], self.confidences[which], outlines)

    def find_rows(self, frames: range) -> slice:
        """Return the row indices of the frames from `frames.start` up to `frames.stop`."""
        return slice(*self.frames.searchsorted([frames.start, frames.stop]))

    def outlined_from(self, *sources: Track) -> Track:
        """Each row with the outline of the source whose box in that frame is most like its own."""
        outlines, best = np.full(len(self.frames), None), np.full(len(self.frames), SAME_OUTLINE)
        for source in (one.at(self.frames) for one in sources if one.outlines is not None and len(one.frames)):
            assert source.outlines is not None
            shared = overlaps(self.boxes, source.boxes) * source.outlines.astype(bool)
            outlines, best = np.where(shared > best, source.outlines, outlines), np.maximum(shared, best)
        return self._replace(outlines=outlines if outlines.astype(bool).any() else None)

    def at(self, frames: Frames) -> Track:
        """A row for each of these frames, which is lost where it has none. It must have some."""
        own = self.rows(self.frames.searchsorted(frames).clip(max=len(self.frames) - 1))
        has = own.frames == frames
        return Track(frames, np.where(has[:, None], own.boxes, np.nan), own.confidences * has, own.outlines)


class Tracks:
    """Rows of `frame, time, id, x, y, w, h, confidence`, in order of frame and then id.

    `numpy.asarray(tracks)` and `tracks.to_pandas()` hold NaN for the box of a lost target.
    Iterating gives `Row`s. One thread may write while others read. `about` has the targets' names and classes, by id.
    """

    def __init__(self) -> None:
        self._times = np.full(_PAGE, np.nan)
        # Rows lie in pages of a few frames, so that a target costs nothing where it has none.
        self._by_target: dict[int, dict[int, NDArray[Any]]] = {}
        self._by_page: dict[int, dict[int, NDArray[Any]]] = {}
        self.stop = 0  # one past the last frame that has a time
        self.about: dict[int, About] = {}
        self.pixel_aspect = 1.0  # width over height of the source's pixels
        self.versions: dict[int, object] = {}  # by id: another object after each change
        # Copies share pages, and the tables that lead to them, until they write.
        self._own_pages, self._own_targets, self._own_numbers = set[tuple[int, int]](), set[int](), set[int]()
        self._outlines: dict[int, dict[int, bytes]] = {}  # by id and frame
        self._own_outlines = set[int]()
        self.untimed = set[int]()  # frames that have rows, as from an import, but have not been read

    @classmethod
    def from_array(cls, rows: Table) -> Tracks:
        tracks, rows = cls(), rows[np.lexsort((rows[:, 0], rows[:, 2]))]
        if len(rows):
            tracks.set_times(rows[:, 0].astype(np.int64), rows[:, 1])
            for own in np.split(rows, np.flatnonzero(np.diff(rows[:, 2])) + 1):
                tracks.put(int(own[0, 2]), Track(own[:, 0].astype(np.int64), own[:, 3:7], own[:, 7]))
        return tracks

    @property
    def ids(self) -> list[int]:
        return sorted(self._by_target)

    @property
    def times(self) -> Table:
        """By frame; NaN for frames that were never read."""
        return self._times[: self.stop]

    @property
    def described(self) -> list[str]:
        """Those of the columns `name` and `label` that have something in them."""
        return [column for column in ("name", "label") if any(getattr(one, column) for one in self.about.values())]

    def describe(self, target: int, about: About) -> None:
        self.about[target] = about._replace(name=str(about.name).strip(), label=str(about.label).strip())

    def set_time(self, frame: int, time: float) -> None:
        if frame >= len(self._times):
            self._times = np.pad(self._times, (0, frame + frame // 4 - len(self._times)), constant_values=np.nan)
        self._times[frame], self.stop = time, max(self.stop, frame + 1)
        if not math.isnan(time):
            self.untimed.discard(frame)

    def set_times(self, frames: Frames, times: Table) -> None:
        """Before any rows are put in those frames."""
        self.set_time(int(frames.max()), math.nan)
        self._times[frames] = times

    def set(self, frame: int, target: int, box: Box | None, confidence: float) -> None:
        if frame >= self.stop:
            self.set_time(frame, math.nan)
        self._page(target, frame // _PAGE)[frame % _PAGE] = box or NO_BOX, confidence
        if target in self._outlines or outline_of(box):
            self.set_outline(frame, target, outline_of(box))

    def set_outline(self, frame: int, target: int, outline: Outline | None) -> None:
        """Of a row that is there."""
        box = self._stored(frame, target)[0].tolist()
        self._keep_outlines(target, [frame], [packed(outline, Box(*box)) if outline else None])

    def _keep_outlines(self, target: int, frames: Iterable[int], outlines: Iterable[bytes | None]) -> None:
        if target not in self._own_outlines:
            self._outlines[target] = self._outlines.get(target, {}).copy()
            self._own_outlines.add(target)
        own = self._outlines[target]
        for frame, outline in zip(frames, outlines, strict=False):
            if outline:
                own[frame] = outline
            else:
                own.pop(frame, None)

    @property
    def has_outlines(self) -> bool:
        return any(list(self._outlines.values()))

    def put(self, target: int, track: Track) -> None:
        if len(track.frames) and track.frames[-1] >= self.stop:
            self.set_time(int(track.frames[-1]), math.nan)
        self.untimed.update(track.frames[np.isnan(self._times[track.frames])].tolist())
        stored = np.empty(len(track.frames), _STORED)
        stored["box"], stored["confidence"] = track.boxes, track.confidences
        numbers, starts = np.unique(track.frames // _PAGE, return_index=True)
        for number, start, stop in zip(numbers.tolist(), starts, [*starts[1:], len(stored)], strict=False):
            self._page(target, number)[track.frames[start:stop] % _PAGE] = stored[start:stop]
        if target in self._outlines or track.outlines is not None:
            self._keep_outlines(
                target, track.frames.tolist(), repeat(None) if track.outlines is None else track.outlines
            )

    def clear(self, target: int, frames: range = EVERY_FRAME) -> None:
        if target in self._outlines:
            self._keep_outlines(target, [frame for frame in self._outlines[target] if frame in frames], repeat(None))
        for number in self._numbers(target, frames):
            page, first = self._page(target, number), number * _PAGE
            page[max(frames.start - first, 0) : frames.stop - first] = _BLANK_PAGE[0]
            if np.isnan(page["confidence"]).all():
                del self._by_target[target][number], self._by_page[number][target]
                self._own_pages.remove((target, number))
        if not self._by_target.get(target):
            self._by_target.pop(target, None)
            self._own_targets.discard(target)

    def of(self, target: int, frames: range = EVERY_FRAME) -> Track:
        """A copy of the target's rows from `frames.start` up to `frames.stop`."""
        numbers, pages = self._numbers(target, frames), self._by_target.get(target, {})
        stored = np.frombuffer(b"".join([pages.get(number, _BLANK_PAGE).tobytes() for number in numbers]), _STORED)
        own = (np.array(numbers, np.int64)[:, None] * _PAGE + np.arange(_PAGE)).ravel()
        track = Track(own, stored["box"], stored["confidence"])
        track = track.rows(np.isfinite(track.confidences) & (own >= frames.start) & (own < frames.stop))
        if outlines := self._outlines.get(target):
            return track._replace(outlines=np.fromiter(map(outlines.get, track.frames.tolist()), object))
        return track

    def at(self, frame: int) -> list[Row]:
        rows = []
        for target, page in sorted(self._by_page.get(frame // _PAGE, {}).copy().items()):
            box, confidence = page.item(frame % _PAGE)
            if not math.isnan(confidence):
                seen = self._box(frame, target, box.tolist())
                rows.append(Row(frame, self._times.item(frame), target, seen, confidence))
        return rows

    def has(self, frame: int, target: int) -> bool:
        return not math.isnan(self._stored(frame, target)[1])

    def box(self, frame: int, target: int) -> Box | None:
        return self._box(frame, target, self._stored(frame, target)[0].tolist())

    def outline(self, frame: int, target: int) -> Outline | None:
        """As `Result.outline`, if the row has one."""
        return outline_of(self.box(frame, target))

    def _box(self, frame: int, target: int, numbers: list[float]) -> Box | None:
        if math.isnan(numbers[0]):
            return None
        box, outline = Box(*numbers), target in self._outlines and self._outlines[target].get(frame)
        return outlined(box, unpacked(outline, box)) if outline else box

    def _stored(self, frame: int, target: int) -> Any:
        return self._by_target.get(target, {}).get(frame // _PAGE, _BLANK_PAGE).item(frame % _PAGE)

    def last_seen(self, target: int, frame: int) -> Box | None:
        """The target's latest box up to that frame, if that is recent."""
        track = self.of(target, range(frame - _RECENT, frame + 1))
        return None if track.lost.all() else Box(*track.boxes[~track.lost][-1].tolist())

    def _page(self, target: int, number: int) -> NDArray[Any]:
        """To write in."""
        self.versions[target] = object()
        if (target, number) not in self._own_pages:
            for table, key, own in (
                (self._by_target, target, self._own_targets),
                (self._by_page, number, self._own_numbers),
            ):
                if key not in own:
                    table[key] = table.get(key, {}).copy()
                    own.add(key)
            page = self._by_target[target].get(number, _BLANK_PAGE).copy()
            self._by_target[target][number] = self._by_page[number][target] = page
            self._own_pages.add((target, number))
        return self._by_target[target][number]

    def _numbers(self, target: int, frames: range) -> list[int]:
        """Of the target's pages that reach into these frames."""
        pages, wanted = self._by_target.get(target, {}), range(frames.start // _PAGE, -(-frames.stop // _PAGE))
        if len(wanted) < len(pages):
            return [number for number in wanted if number in pages]
        return [number for number in sorted(pages) if number in wanted]

    def __iter__(self) -> Iterator[Row]:
        for number in sorted(self._by_page):
            for frame in range(number * _PAGE, (number + 1) * _PAGE):
                yield from self.at(frame)

    def __bool__(self) -> bool:
        return bool(self._by_target)

    def __len__(self) -> int:
        return sum(len(self.of(target).frames) for target in self.ids)

    def __repr__(self) -> str:
        return f"<Tracks: {len(self)} rows, ids {self.ids}>"

    def __copy__(self) -> Tracks:
        copy = Tracks()
        self._own_pages, self._own_targets, self._own_numbers, self._own_outlines = set(), set(), set(), set()
        for name in ("_by_target", "_by_page", "about", "versions", "untimed", "_times", "_outlines"):
            setattr(copy, name, getattr(self, name).copy())
        copy.stop, copy.pixel_aspect = min(self.stop, len(copy._times)), self.pixel_aspect
        return copy

    def __array__(self, dtype: DTypeLike | None = None, copy: bool | None = None) -> NDArray[Any]:
        parts = [np.empty((0, len(COLUMNS)))]
        for target in self.ids:
            frames, boxes, confidences, _ = self.of(target)
            parts.append(np.c_[frames, self._times[frames], np.full(len(frames), target), boxes, confidences])
        rows = np.concatenate(parts)
        return np.asarray(rows[np.argsort(rows[:, 0], kind="stable")], dtype)

    def to_numpy(self) -> Table:
        return np.asarray(self)

    def to_pandas(self) -> pandas.DataFrame:
        """Needs pandas, which cotrack does not install."""
        import pandas

        table = pandas.DataFrame(self.to_numpy(), columns=list(COLUMNS)).astype({"frame": int, "id": int})
        for column in self.described:
            table[column] = table["id"].map({id_: getattr(self.about.get(id_, About()), column) for id_ in self.ids})
        return table
