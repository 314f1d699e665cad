"""The policy's model: the weights of a perceptron, apart from its kernel so that presets load without NumPy."""

import json
from collections.abc import Mapping
from dataclasses import asdict, dataclass
from pathlib import Path

FITTED = Path(__file__).with_name("fitted")  # by `training.policy`


@dataclass(frozen=True, eq=False)
class Model:
    means: dict[str, float]  # of each input, which stands in where a view is switched off
    inner: list[list[float]]  # a row for each hidden unit and each output; a column for each input and the bias
    outer: list[list[float]]  # from the hidden units to the outputs

    @classmethod
    def linear(cls, weights: Mapping[str, tuple[float, float]], bias: tuple[float, float]) -> Model:
        return cls(dict.fromkeys(weights, 0.0), [list(row) for row in zip(*weights.values(), bias, strict=True)], [])


def write_models(path: Path, *models: Model) -> None:
    path.write_text(json.dumps([asdict(model) for model in models]) + "\n")


def read_models(path: Path) -> tuple[Model, Model]:
    following, finding = (Model(**fields) for fields in json.loads(path.read_text()))
    return following, finding
