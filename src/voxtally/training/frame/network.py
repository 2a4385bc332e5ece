"""The frame network in PyTorch. `voxtally.models.network` runs the same weights in NumPy."""

from collections.abc import Sequence
from dataclasses import asdict
from typing import Any

import torch
from torch import Tensor, nn

from voxtally.features import frontend
from voxtally.models import high_voices
from voxtally.models.declarations import Classes
from voxtally.models.file import ModelFile
from voxtally.models.loading import load_model
from voxtally.models.network import KIND
from voxtally.models.sgru import NORM_EPSILON
from voxtally.training.augmentation.targets import SOUNDS, VOICES
from voxtally.training.sgru import SGRULayer


class _Convolution(nn.Module):
    """A convolution over steps, as one matrix product, with batch norm and ReLU."""

    def __init__(self, inputs: int, outputs: int, taps: int) -> None:
        super().__init__()
        self.taps = taps
        self.weight = nn.Parameter(nn.init.xavier_uniform_(torch.empty(taps * inputs, outputs)))
        self.norm = nn.BatchNorm1d(outputs, eps=NORM_EPSILON, momentum=0.05)

    def forward(self, inputs: Tensor) -> Tensor:
        if self.taps > 1:
            padded = nn.functional.pad(inputs, (0, 0, 0, 0, self.taps // 2, self.taps // 2))
            inputs = torch.cat([padded[tap : tap + len(inputs)] for tap in range(self.taps)], dim=-1)
        result = inputs @ self.weight
        return torch.relu(self.norm(result.flatten(0, 1))).view_as(result)


class FrameNetwork(nn.Module):
    """Convolutions, bidirectional SGRU layers, and a linear head that sees both."""

    def __init__(
        self,
        voices: Sequence[str] = VOICES,
        levelling: str = "speech bands",
        *,
        inputs: int = 2 * frontend.FEATURE_COUNT,
        channels: int = 160,
        taps: Sequence[int] = (1, 3, 1, 3),
        width: int = 96,
        layers: int = 2,
    ) -> None:
        super().__init__()
        self.classes, self.levelling = Classes(SOUNDS, tuple(voices)), levelling
        self.shape = {"inputs": inputs, "channels": channels, "taps": list(taps), "width": width, "layers": layers}
        self.convolutions = nn.ModuleList(
            _Convolution(channels if index else inputs, channels, count) for index, count in enumerate(taps)
        )
        self.sgru = nn.ModuleList(
            SGRULayer(2 * width if index else channels, width, dropout=0.05, gain=0.5) for index in range(layers)
        )
        self.head = nn.Linear(channels + 2 * width, len(self.classes))

    def hidden(self, inputs: Tensor) -> Tensor:
        """Map (windows, steps, inputs) to (steps, windows, hidden)."""
        local = self.convolutions[0](inputs.transpose(0, 1).contiguous())
        for convolution in self.convolutions[1:]:
            local = local + convolution(local)
        states = local
        for layer in self.sgru:
            states = layer(states)
        return torch.cat([local, states], dim=-1)

    def forward(self, inputs: Tensor) -> Tensor:
        """Logits shaped (windows, steps, classes)."""
        logits: Tensor = self.head(self.hidden(inputs))
        return logits.transpose(0, 1).float()

    def to_file(self, name: str, provenance: dict[str, Any]) -> ModelFile:
        """Uncalibrated, and with the default model's costs."""
        settings = {
            "front_end": frontend.SETTINGS,
            "shape": self.shape,
            "classes": asdict(self.classes),
            "levelling": self.levelling,
        }
        settings |= {"costs": asdict(load_model().costs), "calibration": {voice: {} for voice in self.classes.voices}}
        state = self.state_dict().items()
        weights = {key: value.cpu().numpy().copy() for key, value in state if value.is_floating_point()}
        return ModelFile(KIND, name, settings, weights, provenance)

    @classmethod
    def from_file(cls, file: ModelFile) -> "FrameNetwork":
        """A second network in the file is left out."""
        file = high_voices.split(file)[0]
        network = cls(file.settings["classes"]["voices"], file.settings["levelling"], **file.settings["shape"])
        network.load_state_dict(
            network.state_dict() | {key: torch.tensor(value) for key, value in file.weights.items()}
        )
        return network.eval()
