"""Two-dimensional Fourier transforms as matrix products.

At these sizes a product is as quick as an FFT, and its matrices can also taper the input, skip the
zeros around a small filter, and interpolate the output. A spectrum is (N / 2, 2, N, channels): the
rows of non-negative frequency, real and then imaginary. The Nyquist row and column are left out.
"""

import numpy as np
from numpy.typing import NDArray

from cotrack.compiled.jit import kernel, step
from cotrack.compiled.lanes import WIDTH, Floats, aligned, load, load_one, splat, store, zeros

_SUM_AND_DIFFERENCE = np.array([[1, 1], [1, -1]])
# From four samples that mirror each other to their even and odd parts along each axis, and back.
_FOLD = aligned(np.kron(_SUM_AND_DIFFERENCE, _SUM_AND_DIFFERENCE))
# From the cos-cos, cos-sin, sin-cos and sin-sin sums to the real and imaginary parts at a column and at its negative.
_TO_COMPLEX = aligned(np.array([[1, 0, 0, -1], [1, 0, 0, 1], [0, -1, -1, 0], [0, 1, -1, 0]]))
_FROM_COMPLEX = aligned(_TO_COMPLEX.T)


@kernel
def multiply(lefts: Floats, right: Floats, out: Floats, columns: int) -> None:
    """`out[b] = lefts[b % len(lefts)] @ right[b]`, for stacks of matrices whose `columns` are whole vectors."""
    _, rows, depth = lefts.shape
    for batch in range(right.size // (depth * columns)):
        left = batch % len(lefts) * rows * depth
        for column in range(0, columns, WIDTH):
            # Six rows at once hide the latency of multiply-add, and still fit AVX2's registers.
            for r0 in range(0, rows, 6):
                r1, r2, r3 = min(r0 + 1, rows - 1), min(r0 + 2, rows - 1), min(r0 + 3, rows - 1)
                r4, r5 = min(r0 + 4, rows - 1), min(r0 + 5, rows - 1)
                s0 = s1 = s2 = s3 = s4 = s5 = splat(0)
                for k in range(depth):
                    value = load(right, (batch * depth + k) * columns + column)
                    s0 += value * load_one(lefts, left + r0 * depth + k)
                    s1 += value * load_one(lefts, left + r1 * depth + k)
                    s2 += value * load_one(lefts, left + r2 * depth + k)
                    s3 += value * load_one(lefts, left + r3 * depth + k)
                    s4 += value * load_one(lefts, left + r4 * depth + k)
                    s5 += value * load_one(lefts, left + r5 * depth + k)
                at = batch * rows * columns + column
                store(out, at + r0 * columns, s0)
                store(out, at + r1 * columns, s1)
                store(out, at + r2 * columns, s2)
                store(out, at + r3 * columns, s3)
                store(out, at + r4 * columns, s4)
                store(out, at + r5 * columns, s5)


@step
def _mix_fours(
    matrix: Floats, source: Floats, taken: NDArray[np.int32], out: Floats, given: NDArray[np.int32], columns: int
) -> None:
    """`out[given[i]] = matrix @ source[taken[i]]`, where each index names four rows of `columns` values."""
    for first in range(0, taken.size, 4):
        for column in range(0, columns, WIDTH):
            a = load(source, load_one(taken, first) * columns + column)
            b = load(source, load_one(taken, first + 1) * columns + column)
            c = load(source, load_one(taken, first + 2) * columns + column)
            d = load(source, load_one(taken, first + 3) * columns + column)
            for row in range(4):
                value = a * load_one(matrix, 4 * row) + b * load_one(matrix, 4 * row + 1)
                value += c * load_one(matrix, 4 * row + 2) + d * load_one(matrix, 4 * row + 3)
                store(out, load_one(given, first + row) * columns + column, value)


@kernel
def _transform(
    given: Floats, down: Floats, across: Floats, places: NDArray[np.int32], work: Floats, out: Floats
) -> None:
    """Forward if `given` is samples, and backward if it is a spectrum. `places` and `work` are a `Transform`'s."""
    channels = given.shape[-1]
    half, rows, columns = (
        (down.shape[1], down.shape[2], across.shape[2])
        if given.ndim == 3
        else (down.shape[2], down.shape[1], across.shape[1])
    )
    samples, spectrum, wide = 4 * rows * columns, 4 * half * half, 2 * columns * channels
    in_samples, in_folded = places[:samples], places[samples : 2 * samples]
    in_spectrum, in_sums = places[2 * samples : 2 * samples + spectrum], places[2 * samples + spectrum :]
    # The folded samples and the sums are never needed together, so they share their memory.
    between, rest = work[: 2 * half * wide], work[2 * half * wide :]
    if given.ndim == 3:
        _mix_fours(_FOLD, given, in_samples, rest, in_folded, channels)
        multiply(down, rest[: samples * channels], between, wide)
        multiply(across, between, rest, channels)
        _mix_fours(_TO_COMPLEX, rest, in_sums, out, in_spectrum, channels)
    else:
        _mix_fours(_FROM_COMPLEX, given, in_spectrum, rest, in_sums, channels)
        multiply(across, rest[: spectrum * channels], between, channels)
        multiply(down, between, rest, wide)
        _mix_fours(_FOLD, rest, in_folded, out, in_samples, channels)


@kernel
def _interpolate(spectrum: Floats, across: Floats, down: Floats, between: Floats, picture: Floats) -> None:
    multiply(spectrum, across, between, 2 * len(picture))
    multiply(down, between, picture, len(picture))


def frequencies(size: int) -> tuple[np.ndarray, np.ndarray]:
    """Of a spectrum's rows and columns, in radians a sample."""
    return 2 * np.pi * np.fft.rfftfreq(size)[:-1], 2 * np.pi * np.fft.fftfreq(size)


def _waves(size: int, places: np.ndarray) -> np.ndarray:
    """Cosines and sines, (2, frequencies, places)."""
    phases = np.outer(frequencies(size)[0], places)
    return np.stack([np.cos(phases), np.sin(phases)])


def _fours(*parts: np.ndarray) -> NDArray[np.int32]:
    return np.stack([part.ravel() for part in parts], 1).astype(np.int32)


def _quarters(rows: int, columns: int) -> NDArray[np.int32]:
    return _fours(*np.arange(4 * rows * columns).reshape(2, rows, 2, columns).swapaxes(1, 2).reshape(4, -1))


class Transform:
    """Between a spectrum and the middle `rows` x `columns` samples of a `size` x `size` picture. All three are even.

    Phases count from the picture's centre, so even parts meet only cosines and odd parts only sines,
    which saves two thirds of the work. `forward` first multiplies by the symmetric `taper` along both axes.
    """

    def __init__(self, size: int, rows: int, columns: int, channels: int, taper: np.ndarray) -> None:
        half, down, across = size // 2, rows // 2, columns // 2
        waves = _waves(size, np.arange(half) + 0.5)
        self._down, self._across = (aligned((waves * taper[half:])[..., :count]) for count in (down, across))
        once = np.r_[0.5, np.ones(half - 1)] / size  # frequency 0 is its own negative
        self._back_down = aligned(2 * waves[..., :down].swapaxes(1, 2) * once)
        self._back_across = aligned(waves[..., :across].swapaxes(1, 2) * once)

        samples, spectrum = np.arange(rows * columns).reshape(rows, -1), np.arange(size * size).reshape(half, 2, size)
        sides = [(np.s_[count:], np.s_[count - 1 :: -1]) for count in (down, across)]
        in_samples = _fours(*(samples[y, x] for y in sides[0] for x in sides[1]))
        in_spectrum = _fours(*(spectrum[:, part, sign * np.arange(half)] for part in (0, 1) for sign in (1, -1)))
        self._places = np.concatenate([in_samples, _quarters(down, across), in_spectrum, _quarters(half, half)], None)
        self._work = zeros((2 * half * columns + size * size) * channels)

    def forward(self, samples: Floats, spectrum: Floats) -> None:
        _transform(samples, self._down, self._across, self._places, self._work, spectrum)

    def backward(self, spectrum: Floats, samples: Floats) -> None:
        _transform(spectrum, self._back_down, self._back_across, self._places, self._work, samples)


class Interpolation:
    """From a one-channel spectrum to its picture at `places` x `places`."""

    def __init__(self, size: int, places: np.ndarray) -> None:
        waves = np.exp(1j * np.outer(frequencies(size)[1], places))
        self._across = aligned(np.block([[waves.real, waves.imag], [-waves.imag, waves.real]])[None])
        mirrored = np.r_[1, np.full(size // 2 - 1, 2)] / size**2  # the rows left out repeat the others
        self._down = aligned((_waves(size, places).T * mirrored[:, None] * [1, -1]).reshape(1, len(places), size))
        self._between = zeros(1, size, len(places))

    def __call__(self, spectrum: Floats, picture: Floats) -> None:
        """`spectrum` is (1, N / 2, 2 N)."""
        _interpolate(spectrum, self._across, self._down, self._between, picture)
