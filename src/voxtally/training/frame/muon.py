"""Muon (Jordan et al., 2024): momentum, with each matrix's update made nearly orthogonal."""

from collections.abc import Iterable
from typing import Any

import torch
from torch import Tensor

_MOMENTUM = 0.95
_NEWTON_SCHULZ = (3.4445, -4.775, 2.0315)
_ADAM_SIZE = 0.2  # The usual size of Adam's updates, so that both take one learning rate.


class Muon(torch.optim.Optimizer):
    """PyTorch's own needs version 2.9, and works in a precision that is slow on most processors."""

    def __init__(self, matrices: Iterable[Tensor], weight_decay: float) -> None:
        super().__init__(matrices, {"lr": torch.zeros(()), "weight_decay": weight_decay})

    @torch.no_grad()
    def step(self, closure: Any = None) -> None:  # type: ignore[override]
        for group in self.param_groups:
            for matrix in group["params"]:
                if not (state := self.state[matrix]):
                    state["momentum"] = torch.zeros_like(matrix)
                momentum = state["momentum"].lerp_(matrix.grad, 1 - _MOMENTUM)
                update = _orthogonalise(matrix.grad.lerp(momentum, _MOMENTUM))
                matrix.mul_(1 - group["lr"] * group["weight_decay"])
                matrix.addcmul_(update, group["lr"], value=-_ADAM_SIZE * max(matrix.shape) ** 0.5)


def _orthogonalise(update: Tensor) -> Tensor:
    is_tall = len(update) > update.shape[1]
    result = (update.T if is_tall else update) / (update.norm() + 1e-7)
    linear, cubic, quintic = _NEWTON_SCHULZ
    for _ in range(5):
        gram = result @ result.T
        result = torch.addmm(result, torch.addmm(gram, gram, gram, beta=cubic, alpha=quintic), result, beta=linear)
    return result.T if is_tall else result
