"""From a file and the user's options to measured motion: what `cotrack.measure` and the command share."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any

import numpy as np

from cotrack.box import Box
from cotrack.errors import InputError
from cotrack.formats.imports import read_tracks
from cotrack.measuring.kinematics import Read, Survey, is_short, reader
from cotrack.measuring.motion import Motion
from cotrack.outline import corners
from cotrack.project.calibration import Calibration, Figure
from cotrack.project.project import Project
from cotrack.project.workfile import is_work_file, load_project
from cotrack.tracks import Tracks
from cotrack.utils.paths import FileName
from cotrack.video.frames import Source

Numbers = Sequence[Any]  # flat, or with points as pairs


def measure(
    track: FileName | Tracks,
    *,
    scale: Numbers | None = None,
    plane: Numbers | None = None,
    unit: str | None = None,
    origin: Numbers | None = None,
    x_axis: float | None = None,
    y_down: bool | None = None,
    fps: float | None = None,
    reference: int | str | Sequence[int] | None = None,
    zones: Mapping[str, Numbers] | None = None,
    angles: Sequence[Sequence[int]] | None = None,
    between: Sequence[Sequence[int]] | None = None,
    at: int | None = None,
    video: FileName | None = None,
    rotation: bool | None = None,
) -> Motion:
    """Positions, velocities and accelerations from a track CSV, a saved work, or what `cotrack.track` returned.

    A saved work brings its own calibration, which any of these replace.

    Args:
        scale: `(x1, y1, x2, y2, length)`. Without it or a plane, lengths are in pixels.
        plane: the four corners of a rectangle in order, then the lengths of its first two sides.
        unit: of those lengths, "m" by default.
        origin: `(x, y)` in the picture.
        x_axis: its direction in degrees, anticlockwise.
        fps: the rate at which the frames were really taken.
        reference: the id of a target that stands still, several ids, or "background".
        zones: by name, a box `(x, y, w, h)` or three or more corners.
        angles: each three ids, for the angle at the second.
        between: each two ids, for their distance.
        at: the frame in which the points were read off, if the camera moves. By default the first.
        video: the tracks' source. A saved work knows its own.
        rotation: whether to read the video for it. By default, if that is at hand and short.

    Raises:
        ValueError: the file or the calibration cannot be used.
    """
    options = {name: value for name, value in locals().items() if name not in ("track", "video", "rotation")}
    job = Job(track, video, options)
    turns = job.turns(rotation)
    motion = job.survey().motion(rotation=turns)
    motion.input_paths = job.input_paths
    return motion


class Job:
    """`options` are `measure`'s. `watched` may wrap the reading of frames."""

    def __init__(
        self,
        track: FileName | Tracks,
        video: FileName | None,
        options: Mapping[str, Any],
        watched: Callable[[Read], Read] = lambda read: read,
    ) -> None:
        self._project: Project | None = None
        self.input_paths = [] if isinstance(track, Tracks) else [Path(track).absolute()]
        if not isinstance(track, Tracks):
            self._project = load_project(Path(track)) if is_work_file(Path(track)) else None
            track = self._project.tracks if self._project else read_tracks(Path(track))
        self.tracks = track
        self.calibration = calibrated(
            self._project.calibration.among(self.tracks.ids)
            if self._project
            else Calibration(pixel_aspect=track.pixel_aspect),
            {name: value for name, value in options.items() if value is not None},
        )
        self.video, self._watched = video or (self._project.source if self._project else None), watched
        self.input_paths += [Path(self.video).absolute()] if self.video else []
        self._read: Read | None = None
        if video:
            self.read("")

    def read(self, purpose: str) -> Read:
        if not self._read:
            if not self.video:
                raise InputError(f"{purpose} needs the video: name it, or measure a saved work")
            source = self._source(self.video)
            self.calibration = self.calibration._replace(pixel_aspect=float(source.pixel_aspect))
            self._read = self._watched(reader(source))
        return self._read

    def turns(self, wanted: bool | None) -> bool:
        """Whether the rotation is to be measured."""
        return bool(self.read("the rotation") if wanted else wanted is None and self._at_hand())

    def survey(self) -> Survey:
        if self.calibration.background:
            self.read("the background")
        return Survey(self.tracks, self.calibration, lambda frames, purpose: self.read(purpose)(frames, purpose))

    def _at_hand(self) -> bool:
        if self.video and Path(self.video).exists() and is_short(self.tracks):
            with suppress(InputError):  # another video may have taken its name
                return bool(self.read("the rotation"))
        return False

    def _source(self, video: FileName) -> Source:
        from cotrack.project.reopening import reopen
        from cotrack.video.sources import open_source  # FFmpeg takes a while to load

        if self._project:
            if "://" not in str(video) and not Path(video).exists():
                raise InputError(f"the video {video} does not exist; name it where it is now")
            return reopen(self._project, video)
        source = open_source(video)
        if source.live or source.count() < self.tracks.stop:
            source.close()
            raise InputError(f"{source.name} is not the tracks' video: they go up to frame {self.tracks.stop - 1}")
        return source


def calibrated(own: Calibration, given: Mapping[str, Any]) -> Calibration:
    at = given.get("at")
    changes = {name: given[name] for name in ("unit", "x_axis", "y_down", "fps") if name in given}
    if "scale" in given or "plane" in given:
        changes = {"scale": None, "plane": None, "unit": Calibration().unit} | changes
    elif "unit" in given:
        raise InputError("a unit belongs to a scale or a plane; give one of them with it")
    if "scale" in given:
        *ends, length = _numbers("the scale", given["scale"], "x1, y1, x2, y2, length", 5)
        changes |= {"scale": Figure.of(ends, at), "length": length}
    if "plane" in given:
        *points, width, height = _numbers("the plane", given["plane"], "four corners, a width and a height", 10)
        changes |= {"plane": Figure.of(points, at), "sides": (width, height)}
    if "origin" in given:
        changes["origin"] = Figure.of(_numbers("the origin", given["origin"], "x, y", 2), at)
    elif "x_axis" in given and own.origin:
        changes["origin"] = own.origin._replace(points=own.origin.points[:1])
    if "reference" in given:
        names = [str(one).strip().lower() for one in np.ravel(given["reference"]).tolist()]
        ids = _ids("a reference", (name for name in names if name != "background"))
        changes |= {"references": tuple(dict.fromkeys(ids)), "background": "background" in names}
    if "zones" in given:
        changes["zones"] = tuple((str(name), _zone(name, shape, at)) for name, shape in given["zones"].items())
    for option, field, what in (("angles", "angles", "an angle"), ("between", "pairs", "a distance")):
        if option in given:
            groups = [given[option]] if len(given[option]) and np.ndim(given[option][0]) == 0 else given[option]
            changes[field] = tuple(_ids(what, ids) for ids in groups)
    return own._replace(**changes).checked()


def _numbers(what: str, given: Any, form: str, count: int | None = None) -> list[float]:
    with suppress(TypeError, ValueError):
        numbers = [float(number) for part in given for number in np.ravel(part)]
        if np.isfinite(numbers).all() and (len(numbers) == count if count else len(numbers) % 2 == 0):
            return numbers
    raise InputError(f"{what} must be the numbers {form}, not {given!r}")


def _zone(name: str, shape: Numbers, at: int | None) -> Figure:
    numbers = _numbers(f"the zone {name!r}", shape, "x, y, w, h, or those of three or more corners")
    if len(numbers) == 4 and np.ndim(shape[0]) == 0:
        return Figure.of(corners(Box(*numbers)), at)
    return Figure.of(numbers, at)


def _ids(what: str, given: Iterable[Any]) -> tuple[int, ...]:
    for name in (names := list(map(str, given))):
        if not name.isdecimal():
            raise InputError(f"{what} is given by the ids of targets, which {name!r} is not")
    return tuple(map(int, names))
