"""Starting the backbone from MobileNetV3-Small as trained on ImageNet (Apache 2.0)."""

import torch
from huggingface_hub import hf_hub_download
from safetensors.torch import load_file

from training.model import FROZEN, Layer, Network

NAME = "timm/mobilenetv3_small_100.lamb_in1k"
_BLOCKS = "0.0", "1.0", "1.1", "2.0", "2.1", "2.2", "3.0", "3.1"
_DEVIATION, _MEAN = torch.tensor([0.229, 0.224, 0.225]), torch.tensor([0.485, 0.456, 0.406])  # of ImageNet's RGB


def load_backbone(network: Network) -> None:
    stored = load_file(hf_hub_download(NAME, "model.safetensors"))

    def load(layer: Layer | None, name: str, norm: str | None = None) -> None:
        if layer is None:
            return
        layer.weight.copy_(stored[f"{name}.weight"].reshape(layer.weight.shape))
        if norm is None:
            layer.bias.copy_(stored[f"{name}.bias"])
        else:
            gain = stored[f"{norm}.weight"] / (stored[f"{norm}.running_var"] + 1e-5).sqrt()
            layer.gain.copy_(gain.reshape(layer.gain.shape))
            layer.bias.copy_(stored[f"{norm}.bias"] - gain * stored[f"{norm}.running_mean"])

    with torch.no_grad():
        load(stem := network.stem, "conv_stem", "bn1")
        stem.weight /= _DEVIATION[:, None, None]
        stem.bias += (stem.folded() * (0.5 - _MEAN)[:, None, None]).sum((1, 2, 3))
        stem.weight.copy_(stem.weight.flip(1))  # to BGR
        for block, number in zip(network.backbone, _BLOCKS, strict=True):
            name, first = f"blocks.{number}", block.expand is None
            load(block.expand, f"{name}.conv_pw", f"{name}.bn1")
            load(block.filter, f"{name}.conv_dw", f"{name}.bn{2 - first}")
            load(block.squeeze, f"{name}.se.conv_reduce")
            load(block.excite, f"{name}.se.conv_expand")
            load(block.project, f"{name}.conv_pw{'' if first else 'l'}", f"{name}.bn{3 - first}")
    network.stem.requires_grad_(False)
    network.backbone[:FROZEN].requires_grad_(False)
