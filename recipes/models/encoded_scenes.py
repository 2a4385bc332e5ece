"""An endless supply of scenes. The other cores make them, and they wait in a pool."""

import os
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from itertools import count
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor
from torch.utils.data import DataLoader, IterableDataset, get_worker_info

from voxtally.features.frontend import FEATURE_COUNT, clip_features
from voxtally.models.pretrained import files
from voxtally.models.pretrained.whisper import Encoder
from voxtally.training.augmentation.acoustics import equalise
from voxtally.training.augmentation.corpus import Corpus
from voxtally.training.augmentation.splicing import SceneMaker
from voxtally.training.augmentation.voice_changes import VoiceChanges
from voxtally.training.frame.batches import varied_inputs

LEVELLING = "speech bands"
_SCENE_STEPS, _DELIVERY_SCENES = 240, 8
# Scenes are cut into windows of these lengths by turns, since short clips and live audio are judged too.
_LENGTHS = (120, 48, 120, 240, 120, 16, 120, 48, 120, 240)


class Windows(NamedTuple):
    """Each part is shaped (windows, steps, ...)."""

    inputs: Tensor  # The front end's, and then Whisper's states if there is an encoder.
    allowed: Tensor
    targets: Tensor
    taught: Tensor  # The teachers' mean logits, if there are teachers.


Teacher = Callable[[np.ndarray], np.ndarray]
"""Given the samples of each window, its logits."""


@dataclass
class Supply(IterableDataset):
    corpus: Corpus
    changes: VoiceChanges
    teacher: Teacher | None = None
    encoder: dict | None = None  # The settings of Whisper's.
    seed: int = 0
    first: int = 0

    def deliveries(self, seed: int, first: int) -> Iterator[Windows]:
        """Each depends on the seed and on its number alone, so the number of cores does not matter."""
        workers, scenes = max(len(os.sched_getaffinity(0)) - 1, 1), replace(self, seed=seed, first=first)
        return iter(DataLoader(scenes, None, num_workers=workers, prefetch_factor=3, generator=torch.Generator()))

    def __iter__(self) -> Iterator[Windows]:
        torch.set_flush_denormal(True)  # Filters crawl through silence otherwise.
        worker, encoder = get_worker_info(), self.encoder and Encoder(files.locate(files.WHISPER), **self.encoder)
        for number in count(self.first + worker.id, worker.num_workers):
            maker = SceneMaker(self.corpus, self.changes, np.random.default_rng([self.seed, number]))
            yield self._windows(maker, _LENGTHS[number % len(_LENGTHS)], encoder)

    def _windows(self, maker: SceneMaker, steps: int, encoder: Encoder | None) -> Windows:
        rng, scenes = maker.rng, [maker.scene(_SCENE_STEPS) for _ in range(_DELIVERY_SCENES)]
        sounds = [equalise(scene.samples, rng) if rng.random() < 0.35 else scene.samples for scene in scenes]
        features = np.array(list(map(clip_features, sounds))).reshape(-1, 2 * steps, FEATURE_COUNT)
        samples, nothing = np.reshape(sounds, (len(features), -1)), np.zeros((len(features), steps, 0), np.float32)
        states = list(map(encoder, samples)) if encoder else nothing
        inputs = np.concatenate([varied_inputs(features, LEVELLING, rng), states], axis=-1)
        allowed, targets = (
            np.reshape(column, (len(features), steps, -1))
            for column in ([scene.allowed for scene in scenes], [scene.targets for scene in scenes])
        )
        taught = self.teacher(samples) if self.teacher else nothing
        return Windows(*map(torch.from_numpy, (inputs.astype("f2"), allowed, targets.astype("f2"), taught)))


class Pool:
    """The latest windows of each length. Making one costs more than learning from it, so each is drawn a few times."""

    def __init__(self, deliveries: int) -> None:
        self._deliveries = deliveries
        self._stores: dict[int, Windows] = {}
        self._added = dict.fromkeys(_LENGTHS, 0)

    def add(self, windows: Windows) -> None:
        size, steps = windows.inputs.shape[:2]
        rows = size * (self._deliveries // len(_LENGTHS)) * _LENGTHS.count(steps)
        if steps not in self._stores:
            self._stores[steps] = Windows(*(part.new_empty(rows, *part.shape[1:]) for part in windows))
        first = self._added[steps] % rows
        for store, part in zip(self._stores[steps], windows, strict=True):
            store[first : first + size] = part
        self._added[steps] += size

    def draw(self, turn: int, batch_steps: int, device: torch.device) -> Windows:
        steps = _LENGTHS[turn % len(_LENGTHS)]
        store = self._stores[steps]
        rows = torch.randint(min(self._added[steps], len(store.inputs)), [batch_steps // steps])
        return Windows(*(part[rows].to(device) for part in store))
