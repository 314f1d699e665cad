"""The network on lanes, held equal to the one that is trained."""

import numpy as np
import pytest

from cotrack.compiled.lanes import zeros
from cotrack.network.inference import WEIGHTS, Network

torch = pytest.importorskip("torch")
from training import model  # noqa: E402
from training.depthwise import filtered  # noqa: E402
from training.weights import export, restore  # noqa: E402


def planes(pixels):
    padded = zeros(4, 132, 128)
    padded[:3, 2:-2] = pixels.transpose(2, 0, 1)
    return padded


def test_lanes_give_what_pytorch_gives(tmp_path):
    torch.manual_seed(0)
    trained, random, edges = model.Network(), np.random.default_rng(0), (-0.3, -0.2, 0.1, 0.25)
    for weights in trained.parameters():
        weights.data += 0.02 * torch.randn_like(weights)
    export(trained, tmp_path / "w.npz")
    first, later = random.random((2, 128, 128, 3), np.float32)
    bins, by_colour = random.integers(0, 4096, (64, 64), np.int32), random.random(4112, np.float32)
    network = Network(dict(np.load(tmp_path / "w.npz")))
    network.describe(planes(first), 2)
    known = network.reference(network.features(), edges)
    network.describe(planes(later), 2)
    found = network.answer(bins, known, by_colour)
    with torch.no_grad():
        reference = trained.remember(trained.describe(torch.tensor(first)[None]), torch.tensor([edges]))
        wanted = trained.answer(
            trained.describe(torch.tensor(later)[None]), reference, torch.tensor(by_colour[bins])[None]
        )
    assert found.edges == pytest.approx(wanted.edges[0].numpy(), abs=1e-3)
    assert found.spreads == pytest.approx(wanted.spreads[0].exp().numpy(), rel=1e-2)
    assert (found.presence, found.overlap) == pytest.approx(
        (wanted.presence.item(), wanted.overlap.sigmoid().item()), abs=1e-3
    )
    assert found.mask == pytest.approx(wanted.mask[0].sigmoid().numpy(), abs=0.04)
    assert set(np.load(WEIGHTS)) == set(np.load(tmp_path / "w.npz"))
    assert WEIGHTS.stat().st_size < 2_000_000


def test_training_can_go_on_from_exported_weights(tmp_path):
    restore(network := model.Network(), WEIGHTS)
    export(network, tmp_path / "w.npz")
    for name, table in np.load(WEIGHTS).items():
        assert np.load(tmp_path / "w.npz")[name] == pytest.approx(table, abs=1e-4), name


@pytest.mark.parametrize(("size", "stride"), [(3, 1), (5, 2)])
def test_depthwise_gradients_are_pytorchs(size, stride):
    torch.manual_seed(0)
    values, taps = torch.randn(2, 8, 8, 24, requires_grad=True), torch.randn(size * size + 1, 24, requires_grad=True)
    found = filtered(values, taps, stride)
    kernels = taps[:-1].T.reshape(24, 1, size, size)
    wanted = torch.conv2d(values.permute(0, 3, 1, 2), kernels, taps[-1], stride, size // 2, 1, 24).permute(0, 2, 3, 1)
    push = torch.randn_like(found)
    results = [(one, *torch.autograd.grad(one, (values, taps), push)) for one in (found, wanted)]
    assert all(torch.allclose(*pair, atol=1e-4) for pair in zip(*results, strict=True))
