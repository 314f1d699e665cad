"""What the features that use a public model share."""

from typing import Any


def best_device() -> tuple[Any, Any]:
    """A GPU if there is one, and the precision that is fastest there. PyTorch must be installed."""
    import torch

    device = torch.accelerator.current_accelerator(check_available=True) or torch.device("cpu")
    # Only where the CPU has instructions for it is half precision faster.
    abilities = torch.cpu.get_capabilities() if device.type == "cpu" else {}
    return device, torch.bfloat16 if abilities.get("avx512_bf16") or abilities.get("amx_bf16") else torch.float32
