"""A discriminative correlation filter (DCF), spatially regularised, on HOG and colour cells.

The filter exists only over the target, fading at its rim, while every shift of the whole window
serves as a training sample. It learns by steps down the gradient of the squared error against a
Gaussian peak, with each frequency scaled by the window's energy there.
"""

import math

import numpy as np

from cotrack.compiled.fourier import Interpolation, Transform, frequencies
from cotrack.compiled.jit import kernel
from cotrack.compiled.lanes import WIDTH, Floats, aligned, load, splat, store, total, zeros
from cotrack.compiled.maps import blend
from cotrack.exposure import Exposure
from cotrack.features.cells import Cells
from cotrack.features.patch import Patch
from cotrack.views.view import Features, Lesson, Map, Peak, Start, View

PEAK_WIDTH = 0.091  # of the target's side: narrower is more exact, wider forgives deformation
RIM_START = 0.7  # in half sizes of the target: the filter fades from here to nothing at RIM_END
RIM_END = 1.2
ROUNDNESS = 3.0  # 2 makes the filter an ellipse; more fills the corners
DAMPING = 0.8  # in mean energies: less whitens the spectrum more, which sharpens peaks and amplifies noise
TAPER = 0.65  # the power of the window's cosine: less sees further, and lets the wrapped edges in
FIRST_STEP = 1.7  # on each of the first frame's copies; above 2, the descent can diverge
STEP = 0.41  # larger follows changes of appearance sooner, and drifts sooner
KEPT = 0.65  # of the filter's long-run mean that it fades towards
MEAN_RATE = 0.0092  # of that mean
FADE = 0.067  # of the filter, forgotten at each step
RESPONSE_POWER = 0.67  # 1 evens out the filter's weight however weak its usual response; 0 lets a weak one yield
FAIR_RESPONSE = 0.35  # the response that counts for 1
TARGET_SHARE = 0.7  # of the candidate's response, above which the filter tells the boosted views "target"
TEACHING_GAIN = 2.0
FAINTEST = 0.1  # a weaker response is not stretched further for teaching


@kernel
def _correlate(window: Floats, filter_: Floats, response: Floats) -> None:
    """The sum over channels of `window * conj(filter)`, for each frequency."""
    half, _, size, channels = window.shape
    to_imaginary = size * channels
    for row in range(half):
        for column in range(size):
            real = imaginary = splat(0)
            first = (2 * row * size + column) * channels
            for at in range(first, first + channels, WIDTH):
                a, b = load(window, at), load(window, at + to_imaginary)
                c, d = load(filter_, at), load(filter_, at + to_imaginary)
                real, imaginary = real + a * c + b * d, imaginary + b * c - a * d
            response[0, row, column], response[0, row, size + column] = total(real), total(imaginary)


@kernel
def _descent(
    window: Floats, peak: Floats, x: float, y: float, response: Floats, damping: float, direction: Floats
) -> None:
    """`window * conj(wanted - response) / (energy + damping)`, where `wanted` is `peak` shifted by (x, y)."""
    half, _, size, channels = window.shape
    to_imaginary, turn = size * channels, -2 * math.pi / size
    across = complex(math.cos(turn * x), math.sin(turn * x))
    wrap = complex(math.cos(turn * x * size), -math.sin(turn * x * size))
    for row in range(half):
        shift = complex(math.cos(turn * y * row), math.sin(turn * y * row))
        for column in range(size):
            first = (2 * row * size + column) * channels
            energy = splat(0)
            for at in range(first, first + channels, WIDTH):
                a, b = load(window, at), load(window, at + to_imaginary)
                energy += a * a + b * b
            gain = 1 / (total(energy) + damping)
            c = (peak[row, column] * shift.real - response[0, row, column]) * gain
            d = (peak[row, column] * shift.imag - response[0, row, size + column]) * gain
            shift *= across * wrap if column == size // 2 - 1 else across  # the second half is negative frequencies
            for at in range(first, first + channels, WIDTH):
                a, b = load(window, at), load(window, at + to_imaginary)
                store(direction, at, a * c + b * d)
                store(direction, at + to_imaginary, b * c - a * d)


@kernel
def _advance(
    filters: Floats, direction: Floats, mask: Floats, step: float, fade: float, kept: float, rate: float
) -> None:
    """`filters` are the filter and its long-run mean, which it fades towards."""
    for at in range(0, mask.size, WIDTH):
        mean = load(filters, mask.size + at)
        value = load(filters, at) * (1 - fade) + mean * (fade * kept) + load(direction, at) * load(mask, at) * step
        store(filters, at, value)
        store(filters, mask.size + at, mean + (value - mean) * rate)


class Correlation(View):
    learned = "_filters", "_filter_spectrum"
    relative = ("response",)

    def __init__(self, start: Start, channels: int) -> None:
        layout, self._cells = start.patch.layout, start.patch.shared(Cells, channels)
        size, half = layout.side // 2, layout.side // 4
        self._layout = layout
        centres = np.arange(size) + 0.5 - size / 2
        down, across = np.abs(centres) / (layout.target_h / 4), np.abs(centres) / (layout.target_w / 4)
        radius = (down[down < RIM_END, None] ** ROUNDNESS + across[across < RIM_END] ** ROUNDNESS) ** (1 / ROUNDNESS)
        self._mask = aligned(np.clip((RIM_END - radius) / (RIM_END - RIM_START), 0, 1)[..., None].repeat(channels, 2))
        taper = np.cos(np.pi * centres / size) ** (2 * TAPER)
        self._whole = Transform(size, size, size, channels, taper)
        self._support = Transform(size, len(radius), radius.shape[1], channels, np.ones(size))
        self._interpolate = Interpolation(size, (np.arange(layout.grid) - layout.grid / 2) / 2)
        self._damping = DAMPING * float((taper**2).sum() ** 2)
        down, across = frequencies(size)
        width = PEAK_WIDTH * layout.target_side / 2
        self._peak = aligned(2 * np.pi * width**2 * np.exp(-(width**2) * (down[:, None] ** 2 + across**2) / 2))

        self._spectrum, self._direction = zeros(half, 2, size, channels), zeros(half, 2, size, channels)
        self._filters, self._step = zeros(2, *self._mask.shape), zeros(*self._mask.shape)
        self._filter_spectrum = zeros(half, 2, size, channels)
        self._response = zeros(1, half, 2 * size)
        self._scores, self._evidence = zeros(layout.grid, layout.grid), zeros(layout.grid, layout.grid)

    def prime(self, patch: Patch, last: bool) -> None:
        self.response(patch.seen_by(self._cells).values)
        self._learn(self._layout.grid / 2, self._layout.grid / 2, FIRST_STEP, 0.0, 1.0)

    def score(self, patch: Patch, usual: Features, scores: Floats) -> None:
        gain = (FAIR_RESPONSE / usual["response"]) ** RESPONSE_POWER / FAIR_RESPONSE
        blend(scores, 1.0, self.response(patch.seen_by(self._cells).values), gain)

    def describe(self, patch: Patch, peak: Peak, features: Features) -> None:
        features["response"] = self._scores.item(peak.row, peak.column)

    def learn(self, patch: Patch, lesson: Lesson) -> None:
        trust = lesson.trust
        self._learn(*lesson.place(patch), STEP * trust, FADE * trust, MEAN_RATE * trust)
        self._evidence.fill(-TARGET_SHARE * TEACHING_GAIN)
        blend(self._evidence, 1.0, self._scores, TEACHING_GAIN / max(lesson.features["response"], FAINTEST))
        lesson.evidence = self._evidence

    def maps(self, patch: Patch, exposure: Exposure) -> list[Map]:
        return [Map("Correlation", self._scores)]

    def response(self, cells: Floats) -> Floats:
        """At every place: highest on a target like those learned, near 0 elsewhere."""
        self._whole.forward(cells, self._spectrum)
        _correlate(self._spectrum, self._filter_spectrum, self._response)
        self._interpolate(self._response, self._scores)
        return self._scores

    def _learn(self, column: float, row: float, step: float, fade: float, mean_rate: float) -> None:
        x, y = (column - self._layout.grid / 2) / 2, (row - self._layout.grid / 2) / 2
        _descent(self._spectrum, self._peak, x, y, self._response, self._damping, self._direction)
        self._support.backward(self._direction, self._step)
        _advance(self._filters, self._step, self._mask, step, fade, KEPT, mean_rate)
        self._support.forward(self._filters[0], self._filter_spectrum)
