"""What the user has drawn and stated in order to measure motion. It is saved with the work."""

import math
from collections.abc import Iterable, Mapping
from typing import Any, NamedTuple

import numpy as np

from cotrack.errors import InputError
from cotrack.tracks import Table


class Figure(NamedTuple):
    """Points in the picture. Their frame matters if the camera moves; None stands for the first that is tracked."""

    points: tuple[tuple[float, float], ...]
    frame: int | None = None

    @classmethod
    def of(cls, points: Iterable[Any], frame: int | None = None) -> Figure:
        """From pairs, or from x1, y1, x2, y2, ..."""
        return cls(tuple(map(tuple, np.reshape(np.array(list(points), float), (-1, 2)).tolist())), frame)


class Calibration(NamedTuple):
    scale: Figure | None = None
    length: float = 1.0  # between the scale's two ends
    plane: Figure | None = None  # the corners of a rectangle, in order around it
    sides: tuple[float, float] = 1.0, 1.0  # from its first corner to its second, and on to its third
    unit: str = "m"  # of those
    origin: Figure | None = None  # with a second point, the x axis runs through that
    x_axis: float = 0.0  # or else it is turned by so many degrees, anticlockwise
    y_down: bool = False
    fps: float | None = None  # in place of the tracks' times
    pixel_aspect: float = 1.0
    references: tuple[int, ...] = ()  # targets that stand still
    background: bool = False  # whether that is the reference
    zones: tuple[tuple[str, Figure], ...] = ()
    angles: tuple[tuple[int, ...], ...] = ()  # each at the second of three targets
    pairs: tuple[tuple[int, ...], ...] = ()  # of targets, for their distance

    @classmethod
    def from_json(cls, saved: Mapping[str, Any]) -> Calibration:
        own = cls(**{name: _tuples(value) for name, value in saved.items()})
        figures: dict[str, Any] = {name: saved.get(name) and Figure.of(*saved[name]) for name in _FIGURES}
        return own._replace(zones=tuple((str(name), Figure.of(*zone)) for name, zone in own.zones), **figures)

    @property
    def length_unit(self) -> str:
        return self.unit if self.scale or self.plane else "px"

    @property
    def scale_error(self) -> float:
        """The relative standard error of lengths, from the two ends of the scale or of the plane's shortest side."""
        if not (figure := self.scale or self.plane):
            return 0.0
        sides = map(math.dist, figure.points, (*figure.points[1:], figure.points[0]), strict=True)
        return math.sqrt(2) * _POINT_ERROR / min(sides)

    def checked(self) -> Calibration:
        """Itself, or an error that names what is wrong."""
        if self.scale and self.plane:
            raise InputError("give a scale or a plane, not both: a plane has its own sizes")
        if self.references and self.background:
            raise InputError("the reference is either targets or the background, not both")
        sizes = {"the scale's length": self.length, "the plane's width": self.sides[0]}
        sizes |= {"the plane's height": self.sides[1], "fps": 1 if self.fps is None else self.fps}
        for name, size in sizes.items():
            if not 0 < size < math.inf:
                raise InputError(f"{name} must be above zero, not {size:g}")
        if not math.isfinite(self.x_axis):
            raise InputError(f"the x axis must be turned by a number of degrees, not {self.x_axis}")
        for name, line in (("the scale", self.scale), ("the x axis", self.origin)):
            if line and len(line.points) == 2 and math.dist(*line.points) < 1:
                raise InputError(f"{name} has zero length: its two ends are less than a pixel apart")
        if self.plane and abs(np.sign(_bends(np.array(self.plane.points)).round()).sum()) != 4:
            raise InputError("the plane's corners are crossed, dented or in line; give them in order around it")
        for at, (name, zone) in enumerate(self.zones):
            if not name.strip() or name in dict(self.zones[:at]):
                raise InputError(f"each zone needs a name of its own, which {name!r} is not")
            if len(zone.points) < 3 or not _bends(np.array(zone.points)).round().any():
                raise InputError(f"the zone {name!r} has no area")
        for what, count, groups in (("an angle", 3, self.angles), ("a distance", 2, self.pairs)):
            for ids in groups:
                if len(set(ids)) != count or len(ids) != count:
                    raise InputError(f"{what} needs {count} different targets, not {','.join(map(str, ids))}")
        return self

    def among(self, ids: Iterable[int]) -> Calibration:
        """Without what needs a target that has since been deleted."""
        known = set(ids)
        return self._replace(
            references=tuple(one for one in self.references if one in known),
            angles=tuple(filter(known.issuperset, self.angles)),
            pairs=tuple(filter(known.issuperset, self.pairs)),
        )


_POINT_ERROR = 0.5  # pixels: the assumed standard error of a point that the user marks
_FIGURES = "scale", "plane", "origin"


def _tuples(value: Any) -> Any:
    return tuple(map(_tuples, value)) if isinstance(value, list) else value


def _bends(corners: Table) -> Table:
    """At each corner, twice the area that it makes with its neighbours. The sign says which way it turns."""
    sides = np.diff(corners @ (1, 1j), append=complex(*corners[0]))
    return np.asarray((sides.conj() * np.roll(sides, -1)).imag)
