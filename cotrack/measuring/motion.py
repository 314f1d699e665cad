"""Measured motion: a table, the fits through it, and the stays in zones."""

import math
from collections.abc import Callable, Iterator, Mapping
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from cotrack.errors import InputError
from cotrack.formats.text import quote_cell
from cotrack.measuring.fits import MODELS, Estimate, fitted
from cotrack.measuring.zones import Stay, stay
from cotrack.tracks import About, Table
from cotrack.utils.outputs import check_name, check_outputs, write_atomically
from cotrack.utils.paths import FileName

if TYPE_CHECKING:
    import pandas

# A smoothed value's errors are those of its neighbours, so a fit is made to what it is a derivative of.
_DERIVED = {"vx": ("x", 1), "vy": ("y", 1), "ax": ("x", 2), "ay": ("y", 2)}
_ALONG = {"distance": 0, "speed": 1}
_PER_SECOND = "", "/s", "/s²", "/s³"
_BATCH = 4096  # rows


def get_derivative_order(quantity: str) -> int:
    """Return 1 for a velocity, 2 for an acceleration, and otherwise 0."""
    return _DERIVED[quantity][1] if quantity in _DERIVED else _ALONG.get(quantity, 0)


def list_models(quantity: str) -> list[str]:
    """Return the models whose parameters go no higher than the jerk, the third derivative of position."""
    return [model for model in MODELS if model != "parabola" or get_derivative_order(quantity) < 2]


class Course(NamedTuple):
    """One target's."""

    columns: dict[str, Table]
    weights: Table
    along: Table  # the distance, without smoothing along the path


class Fit(dict[str, Estimate]):
    """The parameters by name. Their time counts from `start`, and `curve` gives the quantity at any times."""

    def __init__(self, title: str, quantity: str, start: float, end: float, curve: Callable[[Table], Table]) -> None:
        self.title, self.quantity, self.start, self.end, self._curve = title, quantity, start, end, curve
        self.labels: dict[str, str] = {}  # printed in place of the parameters' names
        self.scale_error = 0.0  # the relative error of the scale that the errors include

    def curve(self, times: Table) -> Table:
        return self._curve(np.subtract(times, self.start))

    def __str__(self) -> str:
        lines = [f"  {self.labels.get(name, name):<13}{estimate}" for name, estimate in self.items()]
        if self.scale_error:
            lines.append(f"  The errors include {100 * self.scale_error:.2g}% for the scale.")
        return "\n".join([f"{self.title}, from {self.start:.3f} to {self.end:.3f} s", *lines])


class Motion:
    """`motion["vy"]` is a column of the whole table, which is in order of frame and id. NaN is an empty cell."""

    def __init__(
        self, courses: dict[int, Course], unit: str, about: Mapping[int, About], scale_error: float = 0.0
    ) -> None:
        self.scale_error = scale_error  # relative; it is added in quadrature to the errors of fitted lengths
        self._courses, self.unit, self.about, self.ids = courses, unit, dict(about), list(courses)
        names = dict.fromkeys(name for course in courses.values() for name in course.columns)
        self.input_paths: list[Path] = []  # that `save` and `plot` must not replace
        self.quantities = list(names)[2:]
        self.columns = ["frame", "time", "id", *self.quantities]

    def of(self, id: int) -> dict[str, Table]:
        """One target's columns."""
        if id not in self._courses:
            raise InputError(f"target {id} is not among those measured, {', '.join(map(str, self.ids))}")
        return self._courses[id].columns

    def name_of(self, id: int) -> str:
        return self.about.get(id, About()).name or f"target {id}"

    def unit_of(self, quantity: str, per_second: int = 0) -> str:
        kind = quantity.partition("_")[0]
        unit = {"rotation": "°", "angle": "°", "confidence": "", "in": "", "frame": "", "time": "s"}.get(
            kind, self.unit
        )
        return unit + _PER_SECOND[per_second + get_derivative_order(kind)]

    def label_of(self, quantity: str) -> str:
        return f"{quantity} ({unit})" if (unit := self.unit_of(quantity)) else quantity

    def least_span(self, quantity: str) -> float:
        """For the axis of a plot, so that the last digits of a constant do not fill it."""
        if quantity not in _DERIVED:
            return 0.0
        sizes = (np.hypot(*(self.of(id_)[quantity[0] + axis] for axis in "xy")) for id_ in self.ids)
        return 0.2 * max(float(np.median(np.nan_to_num(own))) for own in sizes)

    @property
    def stays(self) -> list[Stay]:
        """The `seconds` and `entries` for each `zone` and `id`."""
        zones = (name for name in self.quantities if name.startswith("in_"))
        return [stay(name[3:], id_, self.of(id_)["time"], self.of(id_)[name]) for name in zones for id_ in self.ids]

    def fit(
        self, quantity: str, model: str, start: float = -math.inf, end: float = math.inf, id: int | None = None
    ) -> Fit:
        """A "constant", "line", "parabola" or (damped) "sine" from `start` to `end` s, for this target or the first."""
        if model not in MODELS:
            raise InputError(f"there is no model {model!r}; choose from {', '.join(MODELS)}")
        id = next((one for one in self.ids if quantity in self.of(one)), self.ids[0]) if id is None else id
        if quantity not in (columns := self.of(id)) or quantity not in self.quantities:
            raise InputError(f"there is no quantity {quantity!r} to fit; choose from {', '.join(list(columns)[2:])}")
        if model not in (models := list_models(quantity)):
            raise InputError(f"model must be one of {', '.join(models)} for the acceleration {quantity}, got {model!r}")
        base, order = _DERIVED[quantity][0] if quantity in _DERIVED else quantity, get_derivative_order(quantity)
        _, weights, along = self._courses[id]
        times, values = columns["time"], along if quantity in _ALONG else columns[base]
        rows = np.isfinite(values) & (times >= start) & (times <= end)
        times, title = times[rows], f"A {model} through {quantity} of {self.name_of(id)}"
        try:
            result = fitted(model, times - times[:1].sum(), values[rows], weights[rows], order)
        except InputError as error:
            raise InputError(f"cannot fit {quantity} of {self.name_of(id)}: {error}") from None
        fit = Fit(title, quantity, float(times[0]), float(times[-1]), result.curve)
        fit.scale_error = self.scale_error if self.unit_of(quantity).startswith(self.unit) else 0.0
        for (name, unit), value, fit_error in zip(MODELS[model].items(), result.values, result.errors, strict=True):
            if isinstance(unit, str):
                fit[name] = Estimate(float(value), float(fit_error), unit)
                continue
            fit[name] = Estimate(
                float(value), math.hypot(fit_error, value * fit.scale_error), self.unit_of(quantity, unit)
            )
            if order and unit:
                fit.labels[name] = "acceleration" if order + unit == 2 else "jerk"
        return fit

    def __getitem__(self, column: str) -> Table:
        if column not in self.columns:
            raise KeyError(column)
        return self._table(["frame", column])[:, 1]

    def to_numpy(self) -> Table:
        return self._table(self.columns)

    def _table(self, names: list[str]) -> Table:
        """In order of the first of these columns."""
        parts = []
        for id_, (columns, weights, _) in self._courses.items():
            own = columns | {"id": np.full(len(weights), id_)}
            parts.append(np.column_stack([own.get(name, weights * np.nan) for name in names]))
        rows = np.concatenate(parts)
        return rows[np.argsort(rows[:, 0], kind="stable")]

    def to_pandas(self) -> pandas.DataFrame:
        """Needs pandas, which cotrack does not install."""
        import pandas

        return pandas.DataFrame(self.to_numpy(), columns=self.columns).astype({"frame": int, "id": int})

    def text(self, separator: str = ",") -> Iterator[str]:
        """The table in pieces, with a last column for the targets' names if they have any."""
        names = {id_: quote_cell(self.about.get(id_, About()).name) for id_ in self.ids}
        named, rows = any(names.values()), self.to_numpy() + 0.0
        yield separator.join([*map(quote_cell, self.columns), *["name"] * named]) + "\n"
        line = separator.join(["%d", "%.10g", "%d", *["%.7g"] * len(self.quantities)]) + "\n"
        for start in range(0, len(rows), _BATCH):
            batch = rows[start : start + _BATCH]
            text = (line * len(batch) % tuple(batch.ravel().tolist())).replace("nan", "")
            lines = zip(text.splitlines(), batch[:, 2].tolist(), strict=True) if named else ()
            yield "".join(f"{own}{separator}{names[id_]}\n" for own, id_ in lines) or text

    def save(self, path: FileName) -> None:
        """As CSV."""
        check_name(path := Path(path), "CSV", ".csv")
        check_outputs([path], self.input_paths)
        with write_atomically(path) as partial, partial.open("w", encoding="utf-8", newline="") as file:
            file.writelines(self.text())

    def plot(self, path: FileName, *fits: Fit) -> None:
        from cotrack.measuring.plot import write_plot  # Matplotlib takes a while to load

        check_outputs([Path(path)], self.input_paths)
        write_plot(Path(path), self, fits)
