"""Running the policy's model: one hidden layer, from features by name to two log-odds."""

import functools
import math
from collections.abc import Mapping

import numpy as np

from cotrack.compiled.jit import kernel, step
from cotrack.tracker.model import Model


@step
def _sum(weights: np.ndarray, values: np.ndarray) -> float:
    total = weights[-1]
    for at in range(len(values)):
        total += weights[at] * values[at]
    return float(total)


@kernel
def _outputs(values: np.ndarray, inner: np.ndarray, outer: np.ndarray) -> tuple[float, float]:
    on, fits = _sum(inner[-2], values), _sum(inner[-1], values)
    for unit in range(len(outer)):
        bent = math.tanh(_sum(inner[unit], values))
        on, fits = on + bent * outer[unit, 0], fits + bent * outer[unit, 1]
    return on, fits


@functools.lru_cache(16)
def _arrays(model: Model) -> tuple[np.ndarray, np.ndarray]:
    return np.array(model.inner, float), np.array(model.outer, float).reshape(-1, 2)


def odds(model: Model, features: Mapping[str, float]) -> tuple[float, float]:
    """That a candidate is the target, and if so, that its box would overlap the true one by more than half."""
    means = model.means
    values = map(features.get, means, means.values(), strict=True)
    return _outputs(np.fromiter(values, float, len(means)), *_arrays(model))
