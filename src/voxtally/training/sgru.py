"""The Simplified GRU in PyTorch: one gate, a ReLU candidate, and batch norm on the input term."""

from typing import Any

import torch
from torch import Tensor, nn

from voxtally.models.sgru import NORM_EPSILON

_LARGEST_STATE = 1e4  # One that runs away in training stays finite, so the network can learn from it.


class _Recurrence(torch.autograd.Function):
    """The loop over time, with its gradient written out: autograd's is three times as slow."""

    @staticmethod
    def forward(ctx: Any, drive: Tensor, recurrent: Tensor, mask: Tensor, stabilised: bool) -> Tensor:
        """Drive (steps, 2, batch, 2H), recurrent (2, H, 2H), mask (steps, 2, batch, H) to states."""
        width = recurrent.shape[1]
        terms = drive.clone()
        states = drive.new_zeros(len(drive) + 1, *mask.shape[1:])
        keep, candidate = terms.split(width, dim=-1)
        for step in range(len(drive)):
            if stabilised:
                terms[step].add_(torch.layer_norm(states[step] @ recurrent, [2 * width], eps=NORM_EPSILON))
            else:
                terms[step].baddbmm_(states[step], recurrent)
            candidate[step].clamp_(0, _LARGEST_STATE).mul_(mask[step])
            torch.lerp(candidate[step], states[step], keep[step].sigmoid_(), out=states[step + 1])
        ctx.save_for_backward(terms, states, recurrent, mask)
        ctx.stabilised = stabilised
        return states[1:]

    @staticmethod
    def backward(ctx: Any, state_grads: Tensor) -> tuple[Tensor, Tensor, None, None]:
        terms, states, recurrent, mask = ctx.saved_tensors
        keep, candidate = terms.split(recurrent.shape[1], dim=-1)
        renew = 1 - keep
        grads = torch.stack([(states[:-1] - candidate) * keep * renew, renew * mask * candidate.sign()], dim=-2)
        drive_grads = product_grads = grads.flatten(-2)
        if ctx.stabilised:
            products = states[:-1] @ recurrent
            normalised, _, scale = torch.native_layer_norm(products, products.shape[-1:], None, None, NORM_EPSILON)
            product_grads = torch.empty_like(drive_grads)
        transposed = recurrent.mT.contiguous()
        carried = state_grads[-1]
        for step in reversed(range(len(terms))):
            grads[step].mul_(carried.unsqueeze(-2))
            if ctx.stabilised:
                grad, unit = drive_grads[step], normalised[step]
                along = grad.mean(-1, keepdim=True) + unit * (grad * unit).mean(-1, keepdim=True)
                product_grads[step] = (grad - along) * scale[step]
            if step:
                carried = torch.addcmul(state_grads[step - 1], carried, keep[step])
                carried.baddbmm_(product_grads[step], transposed)
        return drive_grads, torch.einsum("tdbh,tdbg->dhg", states[:-1], product_grads), None, None


class SGRULayer(nn.Module):
    """One bidirectional layer whose directions share their weights.

    If `stabilised`, it is the SLi-GRU (Moumen and Parcollet, 2023), which normalises the recurrent terms.
    """

    def __init__(
        self, inputs: int, width: int, dropout: float = 0.0, gain: float = 0.1, stabilised: bool = False
    ) -> None:
        super().__init__()
        self.dropout, self.stabilised = dropout, stabilised
        # Columns hold the update gate first, then the candidate.
        self.weight = nn.Parameter(torch.cat([nn.init.xavier_uniform_(torch.empty(inputs, width)) for _ in "fs"], 1))
        self.recurrent = nn.Parameter(torch.cat([nn.init.orthogonal_(torch.empty(width, width)) for _ in "fs"], 1))
        self.norm = nn.BatchNorm1d(2 * width, eps=NORM_EPSILON, momentum=0.05)
        nn.init.constant_(self.norm.weight, gain)

    def forward(self, inputs: Tensor, real: Tensor | None = None) -> Tensor:
        """Map (steps, batch, inputs) to (steps, batch, 2H). `real` is False on padding."""
        projected = inputs @ self.weight
        if real is None:
            drive = self.norm(projected.flatten(0, 1)).view_as(projected)
        else:
            drive = torch.zeros_like(projected).index_put((real,), self.norm(projected[real]))
        steps, batch, width = len(drive), drive.shape[1], len(self.recurrent)
        mask = nn.functional.dropout(drive.new_ones(2, batch, width), self.dropout, self.training)
        mask = mask.expand(steps, -1, -1, -1)
        if real is not None:  # No candidate on padding, so the backward state is zero until the last real frame.
            mask = mask * torch.stack([real, real.flip(0)], dim=1).unsqueeze(-1)
        recurrent = self.recurrent.to(drive.dtype).expand(2, -1, -1).contiguous()
        with torch.autocast(drive.device.type, enabled=False):
            states = _Recurrence.apply(torch.stack([drive, drive.flip(0)], dim=1), recurrent, mask, self.stabilised)
        forward, backward = states.unbind(1)
        return torch.cat([forward, backward.flip(0)], dim=-1)
