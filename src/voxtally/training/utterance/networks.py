"""The SGRU paper's networks in PyTorch. `voxtally.models.encoders` runs the same weights in NumPy."""

import torch
from torch import Tensor, nn

from voxtally.models.encoders import CNN_TAPS
from voxtally.training.sgru import SGRULayer

_DROPOUT = 0.2


class _GatedLayer(nn.Module):
    """PyTorch's GRU or LSTM, run both ways with the same weights, as the SGRU is."""

    def __init__(self, cell: type[nn.GRU | nn.LSTM], inputs: int, width: int) -> None:
        super().__init__()
        self.cell = cell(inputs, width)

    def forward(self, inputs: Tensor, real: Tensor) -> Tensor:
        step = torch.arange(len(inputs), device=inputs.device)[:, None]
        mirrored = (real.sum(0) - 1 - step).clamp(min=0), torch.arange(inputs.shape[1], device=inputs.device)
        forward, backward = self.cell(torch.cat([inputs, inputs[mirrored]], dim=1))[0].chunk(2, dim=1)
        states = torch.cat([forward, backward[mirrored]], dim=-1)
        return states * nn.functional.dropout(torch.ones_like(states[0]), _DROPOUT, self.training)


class _ConvolutionLayer(nn.Module):
    def __init__(self, inputs: int, width: int) -> None:
        super().__init__()
        self.taps = nn.Linear(CNN_TAPS * inputs, width)

    def forward(self, inputs: Tensor, real: Tensor) -> Tensor:
        padded = nn.functional.pad(inputs * real[..., None], (0, 0, 0, 0, CNN_TAPS // 2, CNN_TAPS // 2))
        states = self.taps(padded.unfold(0, CNN_TAPS, 1).flatten(2)).relu()
        return states * nn.functional.dropout(torch.ones_like(states[0]), _DROPOUT, self.training)


class UtteranceNetwork(nn.Module):
    """Layers over the frames, their mean over time, and a linear layer to two classes: female, then male."""

    def __init__(self, architecture: str, inputs: int, width: int = 200, layers: int = 2) -> None:
        super().__init__()
        self.layers = nn.ModuleList()
        for _ in range(layers):
            if architecture == "cnn":
                self.layers.append(_ConvolutionLayer(inputs, width))
            elif architecture in ("gru", "lstm"):
                self.layers.append(_GatedLayer(nn.GRU if architecture == "gru" else nn.LSTM, inputs, width))
            else:
                self.layers.append(SGRULayer(inputs, width, _DROPOUT, stabilised=architecture == "sligru"))
            inputs = width if architecture == "cnn" else 2 * width
        self.head = nn.Linear(inputs, 2)

    def forward(self, inputs: Tensor, real: Tensor) -> Tensor:
        """Map (frames, batch, inputs) to logits shaped (batch, 2). `real` is False on padding."""
        for layer in self.layers:
            inputs = layer(inputs, real)
        mean = (inputs * real[..., None]).sum(0, dtype=torch.float32) / real.sum(0)[:, None]
        return self.head(mean).float()
