"""Asking the network where a target ends."""

import functools
import math
import threading
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from cotrack.compiled.jit import kernel
from cotrack.compiled.lanes import WIDTH, Floats, aligned, load, load_one, pair_totals, splat, store, zeros
from cotrack.network import layers
from cotrack.network.geometry import CELLS, CROP, INSIDE, LANDMARKS, SHARPNESS
from cotrack.network.program import Map, Program
from cotrack.ramp import logistic
from cotrack.scaling import unit

WEIGHTS = Path(__file__).with_name("weights.npz")
Bins = NDArray[np.int32]
_CELL = CROP // CELLS
_PLACES = (np.arange(CELLS, dtype=np.float32) + 0.5) / CELLS - 0.5
_THREAD = threading.local()


class Answer(NamedTuple):
    edges: list[float]  # left, top, right, bottom, as shares of the crop from its centre
    spreads: list[float]  # the error to expect in each
    presence: float  # the log-odds that the target is in the crop
    overlap: float  # to expect between `edges` and the truth
    mask: Floats  # the chance of "on the object", at two values a cell's side
    area: float  # of the object, as a share of the crop


@kernel
def _cell_colours(planes: Floats, margin: int, sums: Floats, colours: Floats) -> None:
    for channel in range(3):
        for row in range(CELLS):
            start = (channel * planes.shape[1] + margin + row * _CELL) * CROP
            for column in range(0, CROP, WIDTH):
                down = splat(0)
                for y in range(_CELL):
                    down += load(planes, start + y * CROP + column)
                store(sums, column, down)
            for width in (CROP // 2, CROP // 4, CROP // 8):
                for column in range(0, width, WIDTH):
                    store(sums, column, pair_totals(load(sums, 2 * column), load(sums, 2 * column + WIDTH)))
            for column in range(CELLS):
                colours[(row * CELLS + column) * 3 + channel] = sums[column] * (4 / _CELL**2) - 2


@kernel
def _cell_likelihoods(bins: Bins, by_colour: Floats, out: Floats) -> None:
    """Each cell's 4x4 pixels as its channels, in -1..1."""
    for row in range(CROP // 2):
        for column in range(CROP // 2):
            chance = load_one(by_colour, load_one(bins, row * (CROP // 2) + column))
            out[np.uint32((row // 4 * CELLS + column // 4) * WIDTH + row % 4 * 4 + column % 4)] = 2 * chance - 1


@kernel
def _count_votes(votes: Floats, edges: Floats, mask: Floats) -> float:
    """Returns the mask's mean."""
    for edge in range(4):
        most, weights, places = np.float32(-np.inf), 0.0, 0.0
        for cell in range(CELLS * CELLS):
            most = max(most, load_one(votes, cell * WIDTH + 4 + edge))
        for cell in range(CELLS * CELLS):
            behind = load_one(votes, cell * WIDTH + 4 + edge) - most
            if behind > -5:
                weight, place = math.exp(2 * behind), cell // CELLS if edge % 2 else cell % CELLS
                weights, places = weights + weight, places + weight * (place + load_one(votes, cell * WIDTH + edge))
        edges[edge] = (places / weights + 0.5) / CELLS - 0.5
    area = 0.0
    for row in range(2 * CELLS):
        for column in range(2 * CELLS):
            odds = load_one(votes, (row // 2 * CELLS + column // 2) * WIDTH + 8 + row % 2 * 2 + column % 2)
            mask[row, column] = 0.5 + 0.5 * odds / np.sqrt(1 + odds * odds)  # close to the logistic of twice the odds
            area += mask[row, column]
    return area / mask.size


class Network:
    """It has working memory, so each thread needs its own; any number of targets can share one."""

    def __init__(self, tables: dict[str, Floats]) -> None:
        self._tables, self._program = tables, Program(tables)
        self._memory, self._stem = self._program.memory(), aligned(tables["stem"])
        self._stem[-1] -= 0.5 * self._stem[:-1].sum(0)
        self._sums, self._edges = zeros(CROP), zeros(4)
        maps = self._program.stem, self._program.colours, self._program.likelihood, self._program.votes
        self._stemmed, self._colours, self._likelihood, self._votes = map(self._values, maps)
        self._opinion = self._values(self._program.opinion)

    def describe(self, planes: Floats, margin: int) -> None:
        """Take in a crop, which `features` and `answer` then speak of."""
        layers.stem(planes, margin, self._stem, self._stemmed)
        _cell_colours(planes, margin, self._sums, self._colours)
        layers.run(self._program.describe, self._memory)

    def features(self) -> Floats:
        return self._values(self._program.fine).copy()

    def reference(self, features: Floats, edges: Sequence[float]) -> Floats:
        """What `answer` needs to know of the target that has these edges in a crop with these features."""
        low, high = np.array(edges[:2], np.float32), np.array(edges[2:], np.float32)
        places = ((low + high) / 2 + (high - low) * LANDMARKS).clip(_PLACES[0], _PLACES[-1])
        # Not as a matrix product: one this large wakes BLAS's threads, which then spin on the other cores.
        exact = (places - _PLACES[0]) * CELLS
        corner = np.minimum(exact.astype(int), CELLS - 2)
        (right, lower), cells = (exact - corner).astype(np.float32).T[..., None], features.reshape(CELLS * CELLS, -1)
        a, b, c, d = cells[corner @ (1, CELLS) + np.array([[0], [1], [CELLS], [CELLS + 1]])]
        sampled = (a + (b - a) * right) * (1 - lower) + (c + (d - c) * right) * lower
        keys = unit(self._applied("key", sampled))
        means = unit(np.array([keys[:INSIDE].mean(0), keys[INSIDE:].mean(0)]))
        gist = self._applied("gist", np.r_[sampled[:INSIDE].mean(0), sampled[INSIDE:].mean(0)]).clip(0)
        values, from_means = self._applied("value", sampled) + self._tables["landmark"], self._tables["from_means"]
        tables = (
            (SHARPNESS * keys.T, np.zeros(len(keys))),
            (values, np.zeros(WIDTH)),
            (means.T @ from_means[:-1], from_means[-1] + self._applied("summary", gist)),
        )
        return aligned(np.concatenate([part.ravel() for table in tables for part in table]))

    def answer(self, bins: Bins, reference: Floats, by_colour: Floats) -> Answer:
        """`by_colour` is the chance, for each of the crop's `bins`, that a pixel is the target's."""
        _cell_likelihoods(bins, by_colour, self._likelihood)
        self._memory[self._program.reference] = reference
        layers.run(self._program.answer, self._memory)
        area = _count_votes(self._votes, self._edges, mask := np.empty((2 * CELLS, 2 * CELLS), np.float32))
        *spreads, presence, overlap = self._opinion[:6].tolist()
        errors = [math.exp(min(spread - 3, 0)) for spread in spreads]
        return Answer(self._edges.tolist(), errors, presence, logistic(overlap), mask, area)

    def _applied(self, name: str, values: np.ndarray) -> np.ndarray:
        return np.asarray(values @ self._tables[name][:-1] + self._tables[name][-1])

    def _values(self, where: Map) -> Floats:
        return self._memory[where.start :][: where.side**2 * where.channels]


@functools.cache
def _shipped_tables() -> dict[str, Floats]:
    with np.load(WEIGHTS) as stored:
        return {name: stored[name].astype(np.float32) for name in stored}


def shipped_network() -> Network:
    """This thread's."""
    if not hasattr(_THREAD, "network"):
        _THREAD.network = Network(_shipped_tables())
    network: Network = _THREAD.network
    return network
