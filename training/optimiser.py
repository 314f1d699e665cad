"""Muon (Jordan et al., 2024) for matrices, and AdamW for the rest. PyTorch's Muon needs bfloat16, which CPUs lack."""

from typing import Any

import torch
from torch import Tensor

from training.model import Network

RATE = 3.5e-3  # the usual size of a step in one weight, times five
PRETRAINED_SHARE = 0.06  # of the rate: the backbone's weights are small, and already good
DECAY = 0.04
MOMENTUM = 0.92


class Optimiser:
    def __init__(self, network: Network) -> None:
        self._matrices: list[tuple[Tensor, float]] = []
        groups = []
        for name, weights in network.named_parameters():
            share = PRETRAINED_SHARE if name.startswith("backbone") else 1.0
            if weights.requires_grad and weights.ndim == 2 and min(weights.shape) >= 16 and name != "landmark":
                self._matrices.append((weights, share))
            elif weights.requires_grad:
                groups.append((weights, share))
        self._adam = torch.optim.AdamW(
            [
                {"params": [one for one, own in groups if own == share], "share": share}
                for share in (1.0, PRETRAINED_SHARE)
            ],
            betas=(0.9, 0.98),
            weight_decay=0.0,
            fused=True,
        )
        self._velocities = [torch.zeros_like(weights) for weights, _ in self._matrices]

    def step(self, pace: float) -> None:
        """`pace` is the share of the full rate."""
        for group in self._adam.param_groups:
            group["lr"] = RATE * pace * group["share"]
        self._adam.step()
        for (weights, share), velocity in zip(self._matrices, self._velocities, strict=True):
            assert weights.grad is not None
            velocity.lerp_(weights.grad, 1 - MOMENTUM)
            direction, rate = _orthogonal(weights.grad.lerp(velocity, MOMENTUM)), RATE * pace * share
            weights.data.mul_(1 - rate * DECAY).sub_(direction, alpha=rate * 0.2 * max(weights.shape) ** 0.5)

    def state(self) -> dict[str, Any]:
        return {"adam": self._adam.state_dict(), "velocities": self._velocities}

    def restore(self, state: dict[str, Any]) -> None:
        self._adam.load_state_dict(state["adam"])
        self._velocities = state["velocities"]


def _orthogonal(matrix: Tensor) -> Tensor:
    """With its singular values pushed towards 1, by Newton-Schulz steps."""
    if len(matrix) > matrix.shape[1]:
        return _orthogonal(matrix.T).T
    matrix = matrix / (matrix.norm() + 1e-12)
    for _ in range(5):
        square = matrix @ matrix.T
        matrix = torch.addmm(
            matrix, torch.addmm(square, square, square, beta=-4.775, alpha=2.0315), matrix, beta=3.4445
        )
    return matrix
