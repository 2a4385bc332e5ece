"""Train a frame network on a user's voices, from scratch or from another network's weights."""

from collections.abc import Callable
from dataclasses import replace
from pathlib import Path
from typing import Self

import torch

from voxtally.models.file import ModelFile
from voxtally.training.augmentation.corpus import Corpus
from voxtally.training.augmentation.voice_changes import UNCHANGED
from voxtally.training.frame.fit import FitSettings, fit
from voxtally.training.frame.network import FrameNetwork
from voxtally.training.frame.settings import AdaptSettings, NetworkSettings

_SCENES_KEPT = 3000
_CHECKPOINT_EVERY = 25


class _Settled(FrameNetwork):
    """Learns with its batch norm fixed: the statistics of a small corpus would unsettle every other kind of sound."""

    def train(self, mode: bool = True) -> Self:
        return super().train(False)


def fit_frame_network(
    corpus: Corpus,
    settings: NetworkSettings,
    base: ModelFile | None,
    seed: int,
    checkpoint: Path | None,
    on_step: Callable[[int], None],
) -> ModelFile:
    """Adapts `base` if there is one."""
    plan = FitSettings(
        settings.steps,
        seed,
        settings.learning_rate,
        pool_size=_SCENES_KEPT,
        voiceprint_weight=0.0,
        checkpoint_every=_CHECKPOINT_EVERY,
    )
    if base:  # The point is to learn these voices as they are.
        plan = replace(plan, weight_decay=0.0, tract_weight=0.0, changes=UNCHANGED)
    with torch.random.fork_rng():
        torch.manual_seed(seed)
        network = _Settled.from_file(base) if base else FrameNetwork()
        fit(network, corpus, plan, checkpoint, lambda step, _: on_step(step))
    trained = network.to_file("network", {}, {})
    if not (base and isinstance(settings, AdaptSettings)):
        return trained
    # Going only part of the way keeps most of the gain, and little of the forgetting (Wortsman et al., 2022).
    weights = {name: old + settings.strength * (trained.weights[name] - old) for name, old in base.weights.items()}
    return replace(base, weights=weights)
