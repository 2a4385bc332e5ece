"""`voxtally.models.pretrained.whisper.Encoder` in PyTorch, so that a GPU can put whole batches through it."""

from collections.abc import Sequence
from pathlib import Path

import torch
from torch import Tensor
from torch.nn import functional

from voxtally.models.pretrained.whisper import HEAD_WIDTH, PIECE_STEPS, STEP_FRAMES, quantise, read_weights


class TorchEncoder:
    def __init__(self, path: Path, device: torch.device, layers: Sequence[int], full_rate_layers: int) -> None:
        weights = read_weights(path, max(layers))
        for name, weight in weights.items():
            if weight.ndim > 1 and name.startswith(("conv2", "layers")):
                rounded, scale = quantise(weight.reshape(len(weight), -1))
                weights[name] = (rounded * scale[:, None]).reshape(weight.shape)
        self._precision = torch.float16 if device.type == "cuda" else torch.float32
        self._weights = {name: torch.tensor(one).to(device, self._precision) for name, one in weights.items()}
        self._layers, self._full_rate_layers = layers, full_rate_layers

    def __call__(self, mel: Tensor) -> Tensor:
        """Map (windows, frames, bands) to (windows, steps, layers * width)."""
        windows, frames, bands = mel.shape
        pieces = mel.to(self._precision).reshape(windows * -(-frames // (STEP_FRAMES * PIECE_STEPS)), -1, bands)
        states = functional.gelu(functional.conv1d(pieces.mT, *self._of("conv1"), padding=1))
        states = functional.gelu(functional.conv1d(states, *self._of("conv2"), stride=2, padding=1)).mT
        states, by_step = states + self._weights["embed_positions.weight"][: states.shape[1]], {}
        for number in range(1, max(self._layers) + 1):
            states = self._layer(states, f"layers.{number - 1}")
            by_step[number] = states.unflatten(1, (-1, 2)).mean(2) if number <= self._full_rate_layers else states
            states = by_step[number] if number == self._full_rate_layers else states
        chosen = [functional.layer_norm(by_step[number], states.shape[-1:]) for number in self._layers]
        return torch.cat(chosen, dim=-1).reshape(windows, frames // STEP_FRAMES, -1)

    def _of(self, name: str) -> tuple[Tensor, Tensor | None]:
        return self._weights[f"{name}.weight"], self._weights.get(f"{name}.bias")

    def _layer(self, states: Tensor, name: str) -> Tensor:
        def dense(inputs: Tensor, part: str) -> Tensor:
            return functional.linear(inputs, *self._of(f"{name}.{part}"))

        def norm(inputs: Tensor, part: str) -> Tensor:
            return functional.layer_norm(inputs, inputs.shape[-1:], *self._of(f"{name}.{part}_layer_norm"))

        normed = norm(states, "self_attn")
        parts = (dense(normed, f"self_attn.{part}_proj").unflatten(2, (-1, HEAD_WIDTH)) for part in "qkv")
        attended = functional.scaled_dot_product_attention(*(part.transpose(1, 2) for part in parts))
        states = states + dense(attended.transpose(1, 2).flatten(2), "self_attn.out_proj")
        return states + dense(functional.gelu(dense(norm(states, "final"), "fc1")), "fc2")
