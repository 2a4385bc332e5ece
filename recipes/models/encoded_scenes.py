"""An endless supply of scenes. Every core makes them, and they wait in a pool beside what Whisper made of them."""

import os
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from itertools import count
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor
from torch.utils.data import DataLoader, IterableDataset, get_worker_info

from voxtally.features.frontend import FEATURE_COUNT, clip_features
from voxtally.models.pretrained.whisper import log_mel
from voxtally.training.augmentation.acoustics import equalise
from voxtally.training.augmentation.corpus import Corpus
from voxtally.training.augmentation.splicing import SceneMaker
from voxtally.training.augmentation.voice_changes import VoiceChanges
from voxtally.training.frame.batches import varied_inputs

LEVELLING = "speech bands"
SCENE_STEPS = 240
# Scenes are cut into windows of these lengths by turns, since short clips and live audio are judged too.
LENGTHS = (120, 48, 120, 240, 120, 16, 120, 48, 120, 240)
_CHANGES = VoiceChanges(aged=0.16, in_between=0.2)


class Windows(NamedTuple):
    """Each part is shaped (windows, steps, ...)."""

    inputs: Tensor
    whisper: Tensor  # Its input as they are delivered, and its states in the pool.
    allowed: Tensor
    targets: Tensor
    taught: Tensor  # The teachers' mean logits, once there are teachers.


Teacher = Callable[[np.ndarray], np.ndarray]
"""Given the samples of each window, its logits."""


@dataclass
class Supply(IterableDataset):
    corpus: Corpus
    delivery_scenes: int
    teacher: Teacher | None = None  # Judges them where they are made. Without one, they come with Whisper's input.

    def deliveries(self, seed: int) -> Iterator[Windows]:
        workers, seeds = max(len(os.sched_getaffinity(0)) - 1, 1), torch.Generator().manual_seed(seed)
        return iter(DataLoader(self, None, num_workers=workers, prefetch_factor=3, generator=seeds))

    def __iter__(self) -> Iterator[Windows]:
        torch.set_flush_denormal(True)  # Filters crawl through silence otherwise.
        worker = get_worker_info()
        maker = SceneMaker(self.corpus, _CHANGES, np.random.default_rng(worker.seed))
        for turn in count(worker.id, worker.num_workers):
            yield self._windows(maker, LENGTHS[turn % len(LENGTHS)])

    def _windows(self, maker: SceneMaker, steps: int) -> Windows:
        rng, scenes = maker.rng, [maker.scene(SCENE_STEPS) for _ in range(self.delivery_scenes)]
        sounds = [equalise(scene.samples, rng) if rng.random() < 0.35 else scene.samples for scene in scenes]
        features = np.array(list(map(clip_features, sounds))).reshape(-1, 2 * steps, FEATURE_COUNT)
        samples, nothing = np.reshape(sounds, (len(features), -1)), np.zeros((len(features), steps, 0), np.float32)
        mel, taught = (nothing, self.teacher(samples)) if self.teacher else (list(map(log_mel, samples)), nothing)
        allowed, targets = (
            np.reshape(column, (len(features), steps, -1))
            for column in ([scene.allowed for scene in scenes], [scene.targets for scene in scenes])
        )
        inputs, mel, targets = (np.array(one, "f2") for one in (varied_inputs(features, LEVELLING, rng), mel, targets))
        return Windows(*map(torch.from_numpy, (inputs, mel, allowed, targets, taught)))


class Pool:
    """The latest windows of each length. Making one costs more than learning from it, so each is drawn a few times."""

    def __init__(self, capacity_steps: int) -> None:
        self._capacity_steps = capacity_steps
        self._stores: dict[int, Windows] = {}
        self._added = dict.fromkeys(LENGTHS, 0)

    def add(self, windows: Windows) -> None:
        size, steps = windows.inputs.shape[:2]
        rows = size * max(self._capacity_steps // (size * steps * len(LENGTHS)), 1) * LENGTHS.count(steps)
        if steps not in self._stores:
            self._stores[steps] = Windows(*(part.new_empty(rows, *part.shape[1:]) for part in windows))
        first = self._added[steps] % rows
        for store, part in zip(self._stores[steps], windows, strict=True):
            store[first : first + size] = part
        self._added[steps] += size

    def draw(self, turn: int, batch_steps: int) -> Windows:
        steps = LENGTHS[turn % len(LENGTHS)]
        store = self._stores[steps]
        rows = torch.randint(min(self._added[steps], len(store.inputs)), [batch_steps // steps], device=store[0].device)
        return Windows(*(part[rows] for part in store))
