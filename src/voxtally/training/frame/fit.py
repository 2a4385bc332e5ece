"""The training loop of the frame network."""

import math
from collections.abc import Callable, Iterator
from dataclasses import dataclass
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


def fit(
    network: FrameNetwork,
    batches: Batches,
    settings: FitSettings,
    checkpoint: Path | None = None,
    on_step: Callable[[int, float], None] = lambda step, loss: None,
) -> None:
    """Train in place, on a GPU if there is one. An existing `checkpoint` is resumed."""
    device = torch.device("cuda" if torch.cuda.is_available() else "cpu")
    half_precision = device.type == "cuda" and torch.cuda.is_bf16_supported()
    voices = {voice: settings.voice_weights[VOICES.index(voice)] for voice in network.classes.voices}
    torch.manual_seed(settings.seed)
    auxiliary_head = torch.nn.Linear(network.head.in_features, TARGET_COUNT)
    trained = torch.nn.ModuleDict({"network": network, "auxiliary_head": auxiliary_head}).to(device)
    optimisers = _optimisers(trained, settings)
    done = 0
    if checkpoint and checkpoint.exists():
        saved = torch.load(checkpoint, map_location=device, weights_only=True)
        trained.load_state_dict(saved["network"])
        for optimiser, state in zip(optimisers, saved["optimisers"], strict=True):
            optimiser.load_state_dict(state)
        done = saved["step"]
    torch.manual_seed(settings.seed + done)
    drawn = batches(np.random.default_rng([settings.seed, done]), settings.steps - done)

    for step, batch in zip(range(done + 1, settings.steps + 1), drawn, strict=False):
        network.train()
        inputs, allowed, targets = (torch.as_tensor(part, device=device) for part in batch)
        with torch.autocast(device.type, torch.bfloat16, enabled=half_precision):
            hidden = network.hidden(inputs)
            logits, guess = (head(hidden).transpose(0, 1) for head in (network.head, auxiliary_head))
        loss = frame_loss(logits.float(), allowed, targets, voices) + auxiliary_loss(guess.float(), targets, settings)
        trained.zero_grad()
        loss.backward()
        if math.isfinite(torch.nn.utils.clip_grad_norm_(trained.parameters(), 1.0)):
            for optimiser in optimisers:
                optimiser.param_groups[0]["lr"] = settings.learning_rate * _rate(step, settings.steps)
                optimiser.step()
        if checkpoint and step % settings.checkpoint_every == 0:
            states = [optimiser.state_dict() for optimiser in optimisers]
            with write_whole(checkpoint, "wb") as file:
                torch.save({"network": trained.state_dict(), "optimisers": states, "step": step}, file)
        on_step(step, loss.item())
    network.cpu().eval()


def _optimisers(network: torch.nn.Module, settings: FitSettings) -> list[torch.optim.Optimizer]:
    """Muon for the hidden matrices, and Adam for the rest."""
    matrices = {name: p for name, p in network.named_parameters() if p.ndim == 2 and "head" not in name}
    others = [p for name, p in network.named_parameters() if name not in matrices]
    return [
        Muon(matrices.values(), settings.weight_decay),
        torch.optim.AdamW(others, weight_decay=0.01),
    ]


def _rate(step: int, steps: int) -> float:
    """Warm up, hold, then fall to nearly nothing."""
    return min(step / min(0.02 * steps, 200), 1.0, 0.01 + (1 - step / steps) / 0.7)
