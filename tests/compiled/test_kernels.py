import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from cotrack.compiled.fourier import Interpolation, Transform, multiply
from cotrack.compiled.lanes import aligned, zeros
from cotrack.compiled.maps import blend

random = np.random.default_rng(0)


@given(st.integers(1, 20), st.integers(1, 20), st.integers(1, 3), st.integers(1, 3))
def test_multiply_is_a_matrix_product_with_left_sides_in_turn(rows, depth, vectors, batches):
    lefts, right = (aligned(random.normal(size=size)) for size in ((2, rows, depth), (batches, depth, 16 * vectors)))
    out = zeros(batches, rows, 16 * vectors)
    multiply(lefts, right, out, 16 * vectors)
    assert out == pytest.approx(lefts[np.arange(batches) % 2] @ right, abs=1e-4)


def test_blend_is_a_weighted_sum():
    values, others = (aligned(random.normal(size=(3, 16))) for _ in range(2))
    wanted = 0.25 * values - 2 * others
    blend(values, 0.25, others, -2.0)
    assert values == pytest.approx(wanted, abs=1e-6)


def without_nyquist(picture):
    spectrum = np.fft.fft2(picture, axes=(0, 1))
    spectrum[8] = spectrum[:, 8] = 0
    return spectrum


def test_transform_is_the_centred_fft_of_a_tapered_patch_and_back():
    taper = np.hanning(16)
    transform, samples = Transform(16, 6, 10, 16, taper), aligned(random.normal(size=(6, 10, 16)))
    wanted = without_nyquist(np.pad(samples, ((5, 5), (3, 3), (0, 0))) * np.outer(taper, taper)[..., None])
    centring = np.exp(2j * np.pi * np.fft.fftfreq(16) * 7.5)
    spectrum, back = zeros(8, 2, 16, 16), zeros(6, 10, 16)
    transform.forward(samples, spectrum)
    transform.backward(spectrum, back)
    centred = wanted * np.outer(centring, centring)[..., None]
    assert spectrum[:, 0] + 1j * spectrum[:, 1] == pytest.approx(centred[:8], abs=1e-4)
    assert back == pytest.approx(np.fft.ifft2(wanted, axes=(0, 1)).real[5:11, 3:13], abs=1e-5)


def test_interpolation_passes_through_the_samples():
    spectrum, out = without_nyquist(random.normal(size=(16, 16))), zeros(32, 32)
    Interpolation(16, np.arange(32) / 2)(aligned(np.hstack([spectrum.real, spectrum.imag])[None, :8]), out)
    assert out[::2, ::2] == pytest.approx(np.fft.ifft2(spectrum).real, abs=1e-5)
