"""The network as a list of layers, for `layers.run`. It mirrors `training/model.py`, and a test holds them equal."""

from collections.abc import Mapping
from typing import NamedTuple

import numpy as np

from cotrack.compiled.lanes import WIDTH, Floats, padded, zeros
from cotrack.network import layers
from cotrack.network.geometry import CELLS, CROP, LANDMARKS
from cotrack.network.layers import EXPONENTIAL, HARD_SIGMOID, HARD_SWISH, LINEAR, NOTHING, RELU

_STRIDES = 2, 2, 1, 2, 1, 1, 1, 1  # of the backbone's blocks
_FIRST_SWISH, _LAST_FINE = 3, 2  # among them
_SCRATCH = 32 * 32 * 72  # values in the widest map


class Map(NamedTuple):
    """Values in the program's memory."""

    start: int
    side: int
    channels: int


class Program:
    """`describe` and then `answer` are run on `memory`, which holds the weights, and the maps named here.

    Attributes:
        stem, colours, likelihood: the inputs.
        reference: the tables that describe the first box, which are weights of this target's own.
        fine: the features that a reference is made from.
        votes, opinion: the outputs.
    """

    def __init__(self, tables: Mapping[str, Floats]) -> None:
        self._tables, self._stored, self._size = tables, list[tuple[int, Floats]](), 0
        self._lines: list[list[int]] = []
        # Wide maps share two places, so that they stay in the cache.
        self._wide = self._new(1, _SCRATCH).start, self._new(1, _SCRATCH).start
        self.stem = Map(self._wide[0], CROP // 2, WIDTH)
        self.colours, self.likelihood = self._new(CELLS, 3), self._new(CELLS, WIDTH)
        self.fine, coarse = self._features()
        self.describe, self._lines = np.array(self._lines), []
        self.votes, self.opinion = self._head(self._matched(self.fine), coarse)
        self.answer = np.array(self._lines)

    def memory(self) -> Floats:
        memory = zeros(self._size)
        for start, table in self._stored:
            memory[start : start + table.size] = table.ravel()
        return memory

    def _features(self) -> tuple[Map, Map]:
        maps = [self.stem]
        for number, stride in enumerate(_STRIDES):
            maps.append(
                self._block(f"backbone.{number}", maps[-1], stride, HARD_SWISH if number >= _FIRST_SWISH else RELU)
            )
        fine = self._dense("from_fine", maps[1 + _LAST_FINE], added=self._dense("from_colour", self.colours))
        return self._unfolded(self._dense("from_coarse", maps[-1]), fine), self._dense("to_coarse", maps[-1])

    def _matched(self, fine: Map) -> Map:
        """With what attention to the first box's landmarks says of each cell."""
        keys, count = self._layer(layers.UNIT, self._dense("key", fine)), len(LANDMARKS)
        shapes = (keys.channels + 1, count), (count + 1, WIDTH), (keys.channels + 1, fine.channels)
        to_landmarks, to_values, to_means = (self._new(1, rows * columns).start for rows, columns in shapes)
        self.reference = slice(to_landmarks, self._size)
        logits = self._product(keys, to_landmarks, count, EXPONENTIAL, at=self._wide[0])
        attended = self._product(self._layer(layers.SHARES, logits, at=self._wide[1]), to_values, WIDTH)
        placed = self._product(keys, to_means, fine.channels, added=Map(self._store(self._tables["place"]), *fine[1:]))
        return self._sum(
            fine,
            self._dense(
                "from_likelihood", self.likelihood, added=self._dense("from_attention", attended, added=placed)
            ),
        )

    def _head(self, fine: Map, coarse: Map) -> tuple[Map, Map]:
        fine = self._block("entry", fine)
        folded = self._layer(layers.FOLD, fine)._replace(side=fine.side // 2, channels=4 * fine.channels)
        coarse = self._dense("down", folded, added=coarse)
        for number in range(3):
            coarse = self._block(f"middle.{number}", coarse)
        votes = self._dense("votes", self._block("exit", self._unfolded(self._dense("up", coarse), fine)))
        return votes, self._dense("opinion", self._mean(self._dense("review", coarse, RELU)))

    def _block(self, name: str, given: Map, stride: int = 1, bend: int = RELU) -> Map:
        wide = (
            self._dense(f"{name}.expand", given, bend, at=self._wide[0]) if f"{name}.expand" in self._tables else given
        )
        taps, out = self._tables[f"{name}.filter"], Map(self._wide[1], wide.side // stride, wide.channels)
        self._lines.append(
            [layers.DEPTHWISE, *wide[1:], len(taps), bend, wide.start, self._store(taps), out.start, NOTHING, stride]
        )
        if f"{name}.squeeze" in self._tables:
            gates = self._dense(f"{name}.excite", self._dense(f"{name}.squeeze", self._mean(out), RELU), HARD_SIGMOID)
            out = self._layer(layers.GATE, out, gates, at=self._wide[0])
        residual = stride == 1 and self._tables[f"{name}.project"].shape[1] == given.channels
        return self._dense(f"{name}.project", out, added=given if residual else None)

    def _dense(self, name: str, given: Map, bend: int = LINEAR, added: Map | None = None, at: int | None = None) -> Map:
        table = self._tables[name]
        whole = np.zeros((given.channels + 1, max(table.shape[1], WIDTH)), np.float32)
        whole[: len(table) - 1, : table.shape[1]], whole[-1, : table.shape[1]] = table[:-1], table[-1]
        return self._product(given, self._store(whole), whole.shape[1], bend, added, at)

    def _product(
        self,
        given: Map,
        weights: int,
        outputs: int,
        bend: int = LINEAR,
        added: Map | None = None,
        at: int | None = None,
    ) -> Map:
        out = self._new(given.side, outputs, at)
        line = [layers.DENSE, given.side, outputs, given.channels + 1, bend, given.start, weights, out.start]
        self._lines.append([*line, added.start if added else NOTHING, 0])
        return out

    def _layer(self, kind: int, given: Map, added: Map | None = None, at: int | None = None) -> Map:
        out = self._new(given.side, given.channels, at)
        self._lines.append([kind, *given[1:], 0, 0, given.start, 0, out.start, added.start if added else NOTHING, 0])
        return out

    def _mean(self, given: Map) -> Map:
        return self._layer(layers.MEAN, given, at=self._new(1, given.channels).start)._replace(side=1)

    def _sum(self, first: Map, second: Map) -> Map:
        return self._layer(layers.SUM, first, second)

    def _unfolded(self, given: Map, added: Map) -> Map:
        return self._layer(layers.UNFOLD, added._replace(start=given.start), added)

    def _store(self, table: Floats) -> int:
        self._stored.append((self._new(1, table.size).start, table))
        return self._stored[-1][0]

    def _new(self, side: int, channels: int, at: int | None = None) -> Map:
        if at is None:
            at, self._size = self._size, self._size + padded(side * side * channels)
        return Map(at, side, channels)
