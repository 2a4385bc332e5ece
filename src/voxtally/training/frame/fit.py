"""The training loop of the frame network."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

import numpy as np
import torch
from torch import Tensor

from voxtally.storage.outputs import write_whole
from voxtally.training.augmentation.targets import SOUNDS, TARGET_COUNT, TRACT, VOICEPRINT, VOICES
from voxtally.training.frame.batches import Batch
from voxtally.training.frame.muon import Muon
from voxtally.training.frame.network import FrameNetwork

Batches = Callable[[np.random.Generator, int], Iterator[Batch]]
"""Given a source of chance, and how many batches will be taken."""


@dataclass(frozen=True)
class FitSettings:
    steps: int
    seed: int = 0
    learning_rate: float = 7e-3
    weight_decay: float = 0.1
    voice_weights: tuple[float, ...] = (2.5, 1.5)  # For each of VOICES.
    voiceprint_weight: float = 1.0
    tract_weight: float = 1.5
    checkpoint_every: int = 250


def frame_loss(logits: Tensor, allowed: Tensor, targets: Tensor, voices: dict[str, float]) -> Tensor:
    """Cross-entropy of the class of sound, plus that of each kind of voice, by its weight, wherever it is known."""
    sounds = logits[..., : len(SOUNDS)]
    loss = (sounds.logsumexp(-1) - sounds.masked_fill(~allowed, -1e4).logsumexp(-1)).mean()
    for output, (voice, weight) in enumerate(voices.items(), len(SOUNDS)):
        known = targets[..., VOICES.index(voice)]
        wanted = 0.5 + 0.495 * known.sign()  # Keeps the logits small enough to average.
        loss += weight * torch.nn.functional.binary_cross_entropy_with_logits(logits[..., output], wanted, known.abs())
    return loss


def auxiliary_loss(guess: Tensor, targets: Tensor, settings: FitSettings) -> Tensor:
    """Telling who speaks, and how high the formants lie, at any pitch, makes the network attend to the vocal tract."""
    voiceprint, direction = targets[..., VOICEPRINT], torch.nn.functional.normalize(guess[..., VOICEPRINT], dim=-1)
    voiceprint_loss = voiceprint.norm(dim=-1) - (direction * voiceprint).sum(-1)
    tract_loss = (guess[..., TRACT] - targets[..., TRACT]).square() * (targets[..., TRACT] != 0)
    return settings.voiceprint_weight * voiceprint_loss.mean() + settings.tract_weight * tract_loss.mean()


class Trainer(torch.nn.Module):
    """A network with its optimisers."""

    def __init__(self, network: FrameNetwork, settings: FitSettings) -> None:
        super().__init__()
        self.network, self.settings = network, settings
        self.auxiliary_head = torch.nn.Linear(network.head.in_features, TARGET_COUNT)
        self.learning_rate: Tensor
        self.register_buffer("learning_rate", torch.zeros(()), persistent=False)

    def schedule(self, step: float) -> None:
        """Warm up, hold, then fall to nearly nothing."""
        steps = self.settings.steps
        share = min(step / min(0.02 * steps, 200), 1.0, 0.01 + (1 - step / steps) / 0.7)
        self.learning_rate.fill_(share * self.settings.learning_rate)

    def judge(self, inputs: Tensor, allowed: Tensor, targets: Tensor) -> tuple[Tensor, Tensor]:
        """The loss, and the logits that it rests on."""
        hidden = self.network.hidden(inputs).transpose(0, 1)
        logits = self.network.head(hidden)
        voices = {voice: self.settings.voice_weights[VOICES.index(voice)] for voice in self.network.classes.voices}
        loss = frame_loss(logits, allowed, targets, voices)
        return loss + auxiliary_loss(self.auxiliary_head(hidden), targets, self.settings), logits

    def descend(self, loss: Tensor) -> None:
        self.zero_grad()
        loss.backward()
        torch.nn.utils.clip_grad_norm_(self.parameters(), 1.0)
        for parameter in self.parameters():
            if parameter.grad is not None:
                parameter.grad.nan_to_num_(0)  # A batch that overflows teaches nothing.
        for optimiser in self._optimisers:
            optimiser.param_groups[0]["lr"] = self.learning_rate
            optimiser.step()

    def save(self, checkpoint: Path, step: int) -> None:
        states = [optimiser.state_dict() for optimiser in self._optimisers]
        with write_whole(checkpoint, "wb") as file:
            torch.save({"network": self.state_dict(), "optimisers": states, "step": step}, file)

    def resume(self, checkpoint: Path | None) -> int:
        """Returns how many steps are done."""
        if not (checkpoint and checkpoint.exists()):
            return 0
        saved = torch.load(checkpoint, map_location=self.learning_rate.device, weights_only=True)
        self.load_state_dict(saved["network"])
        for optimiser, state in zip(self._optimisers, saved["optimisers"], strict=True):
            optimiser.load_state_dict(state)
        return int(saved["step"])

    @cached_property
    def _optimisers(self) -> list[torch.optim.Optimizer]:
        """Muon for the hidden matrices, and Adam for the rest."""
        matrices = {name: p for name, p in self.named_parameters() if p.ndim == 2 and "head" not in name}
        others = [p for name, p in self.named_parameters() if name not in matrices]
        return [
            Muon(matrices.values(), self.settings.weight_decay),
            torch.optim.AdamW(others, weight_decay=0.01, fused=True, capturable=self.learning_rate.is_cuda),
        ]


def best_device() -> torch.device:
    return torch.device("cuda" if torch.cuda.is_available() else "cpu")


def fit(
    network: FrameNetwork,
    batches: Batches,
    settings: FitSettings,
    checkpoint: Path | None = None,
    on_step: Callable[[int, float], None] = lambda step, loss: None,
) -> None:
    """Train in place, on a GPU if there is one. An existing `checkpoint` is resumed."""
    torch.manual_seed(settings.seed)
    trainer = Trainer(network, settings).to(device := best_device())
    done = trainer.resume(checkpoint)
    torch.manual_seed(settings.seed + done)
    drawn = batches(np.random.default_rng([settings.seed, done]), settings.steps - done)
    for step, batch in zip(range(done + 1, settings.steps + 1), drawn, strict=False):
        trainer.train().schedule(step)
        loss = trainer.judge(*(torch.as_tensor(part, device=device) for part in batch))[0]
        trainer.descend(loss)
        if checkpoint and step % settings.checkpoint_every == 0:
            trainer.save(checkpoint, step)
        on_step(step, loss.item())
    network.cpu().eval()
