"""The weights as the tracker reads them, and back."""

from pathlib import Path

import numpy as np
import torch
from torch.nn import functional

from cotrack.utils.outputs import write_atomically
from training.model import Layer, Network, place_inputs


def export(network: Network, path: Path) -> None:
    with torch.no_grad(), write_atomically(path) as partial:
        tables = {name: layer.table() for name, layer in network.named_modules() if isinstance(layer, Layer)}
        tables |= {"place": network.place(place_inputs()).flatten(0, 1), "landmark": network.landmark.detach()}
        np.savez_compressed(partial, allow_pickle=False, **{name: table.numpy() for name, table in tables.items()})


def restore(network: Network, path: Path) -> None:
    """The reverse of `export`. Each layer keeps its gains."""
    with torch.no_grad(), np.load(path) as stored:
        tables = {name: torch.from_numpy(stored[name]).float() for name in stored}
        places = functional.pad(place_inputs().flatten(0, 1), (0, 1), value=1.0)
        tables["place"] = torch.linalg.lstsq(places, tables["place"]).solution
        network.landmark.copy_(tables["landmark"])
        for name, layer in network.named_modules():
            if isinstance(layer, Layer):
                layer.weight.copy_(tables[name][:-1].T.reshape(layer.weight.shape) / layer.gain)
                layer.bias.copy_(tables[name][-1])
