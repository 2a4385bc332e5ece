"""Scenes that have been through Whisper's encoder. That is the slow part, so they are kept on disk, in shards."""

from collections.abc import Iterator
from pathlib import Path

import numpy as np
from corpus import WORK
from tqdm import trange

from voxtally.features.frontend import clip_features
from voxtally.models.accurate import head_inputs
from voxtally.models.base import Window
from voxtally.models.pretrained import files
from voxtally.models.pretrained.whisper import Encoder
from voxtally.storage.outputs import write_whole
from voxtally.training.augmentation.acoustics import equalise
from voxtally.training.augmentation.corpus import Corpus
from voxtally.training.augmentation.splicing import SceneMaker
from voxtally.training.augmentation.voice_changes import VoiceChanges
from voxtally.training.frame.batches import Batch

ENCODER = {"layers": [1, 2, 3], "full_rate_layers": 1}
LEVELLING = "speech bands"
SHARD_STEPS = 45_000  # Half an hour.

_LENGTHS = (250, 125, 60, 250, 125, 30)  # Of a shard's scenes, by turns. The encoder's states depend on the length.
_CHANGES = VoiceChanges(raised=0.24, lowered=0.13, restyled=0.1, swapped=0.05, aged=0.12)
_BATCH_STEPS = 4000
_FOLDER = WORK / "encoded"


def encode_shards(corpus: Corpus, count: int) -> list[Batch]:
    """Each shard is seeded by its number, and is made only if it is missing."""
    encoder = Encoder(files.locate(files.WHISPER), **ENCODER)
    for number in trange(count, desc="encoding", mininterval=30):
        if not all(path.exists() for path in _paths(number)):
            rng, steps = np.random.default_rng([7, number]), _LENGTHS[number % len(_LENGTHS)]
            maker, rows = SceneMaker(corpus, _CHANGES, rng), []
            for _ in range(SHARD_STEPS // steps):
                scene = maker.scene(steps)
                samples = equalise(scene.samples, rng) if rng.random() < 0.5 else scene.samples
                inputs = head_inputs(encoder, Window(samples, clip_features(samples)), LEVELLING)
                rows.append((inputs.astype(np.float16), scene.allowed, scene.targets.astype(np.float16)))
            for path, column in zip(_paths(number), zip(*rows, strict=True), strict=True):
                with write_whole(path, "wb") as file:
                    np.save(file, np.array(column))
    return [Batch(*(np.load(path, mmap_mode="r") for path in _paths(number))) for number in range(count)]


def _paths(number: int) -> list[Path]:
    return [_FOLDER / f"{number:03}-{name}.npy" for name in Batch._fields]


def draw_scenes(shards: list[Batch], rng: np.random.Generator) -> Iterator[Batch]:
    """Batches of scenes of one length, as they are stored."""
    while True:
        steps = shards[rng.integers(len(shards))].inputs.shape[1]
        alike = [shard for shard in shards if shard.inputs.shape[1] == steps]
        picks = [
            (alike[rng.integers(len(alike))], rng.integers(SHARD_STEPS // steps)) for _ in range(_BATCH_STEPS // steps)
        ]
        yield Batch(*(np.array([shard[column][row] for shard, row in picks]) for column in range(len(Batch._fields))))
