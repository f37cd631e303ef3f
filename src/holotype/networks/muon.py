"""Muon (Jordan and others, 2024): momentum whose matrices are made orthogonal before each step.

PyTorch's own takes neither convolutions nor vectors.
"""

from collections.abc import Iterable

import torch
from torch import Tensor, nn

from holotype.networks.hardware import has_fast_bfloat16

_MOMENTUM = 0.9


class Muon(torch.optim.Optimizer):
    """Steps have about the size of AdamW's, so its rates apply. Biases and scales follow Adam's rule."""

    def __init__(self, parameters: Iterable[nn.Parameter], rate: float, weight_decay: float) -> None:
        super().__init__(parameters, {"lr": rate, "weight_decay": weight_decay})

    @torch.no_grad()
    def step(self) -> None:  # type: ignore[override]
        for group in self.param_groups:
            for parameter in group["params"]:
                state, gradient = self.state[parameter], parameter.grad
                if not state:
                    state["momentum"] = gradient.clone()
                    state["square"] = gradient.square() if parameter.ndim < 2 else gradient.new_zeros(())
                momentum = state["momentum"].lerp_(gradient, 1 - _MOMENTUM)
                if parameter.ndim < 2:
                    update = momentum / (state["square"].lerp_(gradient.square(), 0.01).sqrt() + 1e-8)
                else:
                    ahead = gradient.lerp(momentum, _MOMENTUM).flatten(1)
                    update = _orthogonal(ahead).reshape(parameter.shape) * (0.2 * max(ahead.shape) ** 0.5)
                    parameter.mul_(1 - group["lr"] * group["weight_decay"])
                parameter.sub_(update, alpha=group["lr"])


def _orthogonal(matrix: Tensor) -> Tensor:
    """Bring every singular value near to one, by Newton–Schulz iteration with the authors' coefficients."""
    if matrix.shape[0] > matrix.shape[1]:
        return _orthogonal(matrix.T).T
    near = matrix / (matrix.norm() + 1e-7)
    if has_fast_bfloat16(matrix.device):
        near = near.bfloat16()
    for _ in range(5):
        gram = near @ near.T
        near = torch.addmm(near, torch.addmm(gram, gram, gram, beta=-4.775, alpha=2.0315), near, beta=3.4445)
    return near.to(matrix.dtype)
