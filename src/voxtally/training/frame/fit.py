"""The training loop of the frame network."""

import math
from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np
import torch
from torch import Tensor

from voxtally.storage.outputs import write_whole
from voxtally.training.augmentation.corpus import Corpus
from voxtally.training.augmentation.scenes import SceneMaker
from voxtally.training.augmentation.targets import FEMALE, GENDER, TARGET_COUNT, TRACT, VOICEPRINT
from voxtally.training.augmentation.voice_changes import VoiceChanges
from voxtally.training.frame.batches import ExamplePool
from voxtally.training.frame.network import FrameNetwork


@dataclass(frozen=True)
class FitSettings:
    steps: int
    seed: int = 0
    learning_rate: float = 7e-3
    weight_decay: float = 0.1
    batch_size: int = 32
    fresh_scenes: int = 8  # New scenes for each step.
    pool_size: int = 12_000
    voiceprint_weight: float = 1.0
    tract_weight: float = 2.5
    checkpoint_every: int = 250
    changes: VoiceChanges = field(default_factory=VoiceChanges)


def frame_loss(logits: Tensor, allowed: Tensor, targets: Tensor) -> Tensor:
    """Cross-entropy of the kind of sound, plus that of the gender wherever one is known."""
    kinds = logits[..., :FEMALE]
    kind_loss = kinds.logsumexp(-1) - kinds.masked_fill(~allowed, -1e4).logsumexp(-1)
    gender = targets[..., GENDER]
    target = 0.5 + 0.495 * gender.sign()  # Keeps the logits small enough to average.
    gender_loss = torch.nn.functional.binary_cross_entropy_with_logits(logits[..., FEMALE], target, gender.abs())
    return kind_loss.mean() + 2.5 * gender_loss


def auxiliary_loss(guess: Tensor, targets: Tensor, settings: FitSettings) -> Tensor:
    """Telling who speaks, and how high the formants lie, at any pitch, makes the network attend to the vocal tract."""
    voiceprint, direction = targets[..., VOICEPRINT], torch.nn.functional.normalize(guess[..., VOICEPRINT], dim=-1)
    voiceprint_loss = voiceprint.norm(dim=-1) - (direction * voiceprint).sum(-1)
    tract_loss = (guess[..., TRACT] - targets[..., TRACT]).square() * (targets[..., GENDER] != 0)
    return settings.voiceprint_weight * voiceprint_loss.mean() + settings.tract_weight * tract_loss.mean()


def fit(
    network: FrameNetwork,
    corpus: Corpus,
    settings: FitSettings,
    checkpoint: Path | None = None,
    on_step: Callable[[int, float], None] = lambda step, loss: None,
) -> None:
    """Train in place, on a GPU if there is one. An existing `checkpoint` is resumed."""
    device = torch.device("cuda" if torch.cuda.is_available() else "cpu")
    half_precision = torch.cuda.is_bf16_supported() if device.type == "cuda" else torch.cpu._is_avx512_bf16_supported()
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
    maker = SceneMaker(corpus, settings.changes, np.random.default_rng([settings.seed, done]))
    pool = ExamplePool(maker, settings.pool_size)
    pool.renew(min(settings.pool_size // 8, settings.steps - done) + settings.batch_size)

    for step in range(done + 1, settings.steps + 1):
        network.train()
        pool.renew(settings.fresh_scenes)
        batch = pool.draw(settings.batch_size)
        inputs, allowed, targets = (torch.as_tensor(part, device=device) for part in batch)
        with torch.autocast(device.type, torch.bfloat16, enabled=half_precision):
            hidden = network.hidden(inputs)
            logits, guess = (head(hidden).transpose(0, 1) for head in (network.head, auxiliary_head))
        loss = frame_loss(logits.float(), allowed, targets) + auxiliary_loss(guess.float(), targets, settings)
        trained.zero_grad()
        loss.backward()
        if math.isfinite(torch.nn.utils.clip_grad_norm_(trained.parameters(), 1.0)):
            for optimiser in optimisers:
                optimiser.param_groups[0]["lr"] = settings.learning_rate * _rate(step / settings.steps)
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
        torch.optim.Muon(matrices.values(), weight_decay=settings.weight_decay, adjust_lr_fn="match_rms_adamw"),
        torch.optim.AdamW(others, weight_decay=0.01),
    ]


def _rate(progress: float) -> float:
    """Warm up, hold, then fall to nearly nothing."""
    return min(progress / 0.02, 1.0, 0.01 + (1 - progress) / 0.7)
