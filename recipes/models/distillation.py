"""How a network learns from the labels, and from its teachers."""

from dataclasses import dataclass

import torch
from encoded_scenes import LEVELLING, Windows
from torch import Tensor
from torch.nn import functional

from voxtally.training.augmentation.targets import SONG, SOUNDS, SPEECH
from voxtally.training.frame.fit import FitSettings, Trainer
from voxtally.training.frame.network import FrameNetwork


@dataclass(frozen=True)
class Plan:
    fit: FitSettings
    shape: dict
    input_dropout: float = 0.0
    taught_weights: tuple[float, ...] = ()  # Of agreeing with the teachers: on the sound, then on each kind of voice.


class Learner(Trainer):
    def __init__(self, plan: Plan) -> None:
        torch.manual_seed(plan.fit.seed)
        super().__init__(FrameNetwork(levelling=LEVELLING, **plan.shape), plan.fit)
        self.plan = plan

    def step(self, windows: Windows) -> Tensor:
        """Learn from the windows, and return the loss on their labels."""
        plan, inputs, targets = self.plan, windows.inputs.float(), windows.targets.float()
        if plan.input_dropout:
            inputs *= functional.dropout(torch.ones_like(inputs[:, :1]), plan.input_dropout)
        loss, logits = self.judge(inputs, windows.allowed, targets)
        weights = plan.taught_weights
        self.descend(loss + _disagreement(logits, windows.taught, targets, weights) if weights else loss)
        return loss


def _disagreement(logits: Tensor, taught: Tensor, targets: Tensor, weights: tuple[float, ...]) -> Tensor:
    """The teachers judge every voice that they hear, so real song, laughter and unlabelled voices teach too."""
    sounds = taught[..., : len(SOUNDS)].softmax(-1)
    loss = weights[0] * -(sounds * logits[..., : len(SOUNDS)].log_softmax(-1)).sum(-1).mean()
    for column, weight in enumerate(weights[1:]):
        has_voice = torch.maximum(sounds[..., SPEECH] + sounds[..., SONG], targets[..., column].abs())
        own, wanted = logits[..., len(SOUNDS) + column], taught[..., len(SOUNDS) + column].sigmoid()
        loss = loss + weight * functional.binary_cross_entropy_with_logits(own, wanted, has_voice)
    return loss
