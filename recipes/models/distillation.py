"""How a network learns from the labels, from Whisper's states, and from its teachers."""

from collections.abc import Sequence
from dataclasses import dataclass, field

import torch
from cuda_graphs import Replayed
from encoded_scenes import LEVELLING, Windows
from torch import Tensor
from torch.nn import functional
from torch_whisper import TorchEncoder

from voxtally.features.frontend import FEATURE_COUNT
from voxtally.training.augmentation.targets import SONG, SOUNDS, SPEECH
from voxtally.training.frame.fit import FitSettings, Trainer
from voxtally.training.frame.network import FrameNetwork

LAYERS = (1, 2, 3, 4, 6)  # Of Whisper's encoder.
FULL_RATE_LAYERS = 1
_GUESSED_LAYER = 4
_WIDTH = 512


@dataclass(frozen=True)
class Plan:
    fit: FitSettings
    shape: dict = field(default_factory=dict)
    layers: tuple[int, ...] = ()  # Those of Whisper's that the network hears.
    input_dropout: float = 0.0
    taught_weights: tuple[float, ...] = ()  # Of agreeing with the teachers: on the sound, then on each kind of voice.
    state_weight: float = 0.0  # Of guessing Whisper's states, which teaches what is being said.


class Learner(Trainer):
    def __init__(self, plan: Plan) -> None:
        torch.manual_seed(plan.fit.seed)
        inputs = 2 * FEATURE_COUNT + _WIDTH * len(plan.layers)
        super().__init__(FrameNetwork(levelling=LEVELLING, inputs=inputs, **plan.shape), plan.fit)
        self.plan, self.state_head = plan, torch.nn.Linear(self.network.head.in_features, _WIDTH)

    def step(self, *parts: Tensor) -> tuple[Tensor]:
        """Learn from the parts of some `Windows`, and return the loss on their labels."""
        windows, plan = Windows(*parts), self.plan
        inputs, targets = self._inputs(windows), windows.targets.float()
        if plan.input_dropout:
            inputs *= functional.dropout(torch.ones_like(inputs[:, :1]), plan.input_dropout)
        own_loss, logits, hidden = self.judge(inputs, windows.allowed, targets)
        loss = own_loss
        if plan.taught_weights:
            loss = loss + _disagreement(logits, windows.taught, targets, plan.taught_weights)
        if plan.state_weight:
            states = _standardised(_layer(windows, _GUESSED_LAYER).float())
            loss = loss + plan.state_weight * functional.mse_loss(self.state_head(hidden), states)
        self.descend(loss)
        return (own_loss.detach(),)

    @torch.no_grad()
    def teach(self, *parts: Tensor) -> tuple[Tensor]:
        return (self.network.eval()(self._inputs(Windows(*parts))),)

    def _inputs(self, windows: Windows) -> Tensor:
        return torch.cat([windows.inputs, *(_layer(windows, number) for number in self.plan.layers)], dim=-1).float()


class Preparation:
    """Takes delivered windows to the device, through Whisper's encoder, and past the teachers."""

    def __init__(self, encoder: TorchEncoder, device: torch.device, teachers: Sequence[Learner] = ()) -> None:
        self._encoder, self._device, self._teachers = encoder, device, [Replayed(one.teach) for one in teachers]

    def __call__(self, windows: Windows) -> Windows:
        windows = Windows(*(part.to(self._device) for part in windows))
        windows = windows._replace(whisper=self._encoder(windows.whisper).half())
        for teacher in self._teachers:
            teacher.start(*windows)
        opinions = [teacher.finish()[0] for teacher in self._teachers]
        return windows._replace(taught=torch.stack(opinions).mean(dim=0)) if opinions else windows


def _layer(windows: Windows, number: int) -> Tensor:
    return windows.whisper.split(_WIDTH, dim=-1)[LAYERS.index(number)]


def _disagreement(logits: Tensor, taught: Tensor, targets: Tensor, weights: tuple[float, ...]) -> Tensor:
    """The teachers judge every voice that they hear, so real song, laughter and unlabelled voices teach too."""
    sounds = taught[..., : len(SOUNDS)].softmax(-1)
    loss = weights[0] * -(sounds * logits[..., : len(SOUNDS)].log_softmax(-1)).sum(-1).mean()
    for column, weight in enumerate(weights[1:]):
        has_voice = torch.maximum(sounds[..., SPEECH] + sounds[..., SONG], targets[..., column].abs())
        own, wanted = logits[..., len(SOUNDS) + column], taught[..., len(SOUNDS) + column].sigmoid()
        loss = loss + weight * functional.binary_cross_entropy_with_logits(own, wanted, has_voice)
    return loss


def _standardised(states: Tensor) -> Tensor:
    """Each step is centred by itself, since Whisper's states also tell their own position."""
    states = states - states.mean(dim=0)
    return states / (states.square().mean(dim=(0, 1)).sqrt() + 1e-3)
