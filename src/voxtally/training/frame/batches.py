"""Batches for the frame network, drawn from a pool of scenes that is renewed as training goes on."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from voxtally.features.frontend import FEATURE_COUNT, MEL_BANDS, clip_features, frame_power, network_input
from voxtally.models.base import WINDOW_STEPS
from voxtally.training.augmentation.splicing import SceneMaker
from voxtally.training.augmentation.targets import SOUNDS, TARGET_COUNT

_PIECES = (1, 1, 1, 1, 2, 2, 3, 6, 10)  # Windows are cut up, since short clips and live audio are judged too.
_BATCH_SCENES = 32
_FRESH_SCENES = 6  # For each batch.


class Batch(NamedTuple):
    inputs: np.ndarray  # (windows, steps, inputs)
    allowed: np.ndarray  # (windows, steps, sounds)
    targets: np.ndarray  # (windows, steps, TARGET_COUNT)


def scene_batches(maker: SceneMaker, levelling: str, pool_size: int, steps: int) -> Iterator[Batch]:
    pool = _ScenePool(maker, pool_size)
    pool.renew(min(pool_size // 8, steps) + _BATCH_SCENES)
    while True:
        pool.renew(_FRESH_SCENES)
        yield pool.draw(_BATCH_SCENES, levelling)


class _ScenePool:
    """Making a scene costs more than learning from it, so each is used a few times, coloured anew."""

    def __init__(self, maker: SceneMaker, capacity: int) -> None:
        self._maker = maker
        self._features = np.empty((capacity, 2 * WINDOW_STEPS, FEATURE_COUNT), np.float32)
        self._allowed = np.empty((capacity, WINDOW_STEPS, len(SOUNDS)), bool)
        self._targets = np.empty((capacity, WINDOW_STEPS, TARGET_COUNT), np.float32)
        self._made = 0

    def renew(self, count: int) -> None:
        for _ in range(count):
            scene, slot = self._maker.scene(WINDOW_STEPS), self._made % len(self._features)
            self._features[slot] = clip_features(scene.samples)
            self._allowed[slot], self._targets[slot] = scene.allowed, scene.targets
            self._made += 1

    def draw(self, size: int, levelling: str) -> Batch:
        rng = self._maker.rng
        slots = rng.integers(min(self._made, len(self._features)), size=size)
        count = size * int(rng.choice(_PIECES))
        inputs = varied_inputs(self._features[slots].reshape(count, -1, FEATURE_COUNT), levelling, rng)
        targets = (self._allowed, self._targets)
        return Batch(inputs, *(target[slots].reshape(count, -1, *target.shape[2:]) for target in targets))


def varied_inputs(features: np.ndarray, levelling: str, rng: np.random.Generator) -> np.ndarray:
    """The network's inputs for windows of features, which are changed in place."""
    _colour(features, rng)
    _suppress_noise(features[-len(features) // 8 :], rng)
    inputs = network_input(features, levelling)
    _mask(inputs, rng)
    return inputs.reshape(len(features), -1, 2 * FEATURE_COUNT)


def _colour(features: np.ndarray, rng: np.random.Generator) -> None:
    """Give each window another microphone, and some of them a broadcaster's compressor."""
    count = len(features)
    orders = np.arange(1, 9)
    ripples = np.cos(np.pi * orders[:, None] * np.linspace(0, 1, MEL_BANDS))
    curves = (rng.standard_normal((count, len(orders))) * 0.6 / orders) @ ripples * rng.uniform(0, 2.2, (count, 1))
    features[..., :MEL_BANDS] *= np.exp(curves, dtype=np.float32)[:, None]
    power = frame_power(features)
    squeeze = rng.uniform(-0.1, 0.25, (count, 1)) * (rng.random((count, 1)) < 0.3)
    relative = power / (power.mean(axis=1, keepdims=True) + 1e-20) + 0.01
    features[..., :MEL_BANDS] *= (relative**-squeeze).astype(np.float32)[..., None]


def _suppress_noise(features: np.ndarray, rng: np.random.Generator) -> None:
    """Take away whatever is faint, as phones and low-rate codecs do."""
    mel = features[..., :MEL_BANDS]
    floor = mel.mean(axis=1, keepdims=True) * rng.uniform(0.02, 0.5, (len(mel), 1, 1)).astype(np.float32)
    mel *= np.square(mel) / (np.square(mel) + np.square(floor) + 1e-20)


def _mask(inputs: np.ndarray, rng: np.random.Generator) -> None:
    """Hide some bands, so that no single one is relied on."""
    for window in inputs[: len(inputs) // 2]:
        first = rng.integers(MEL_BANDS)
        window[:, first : min(first + rng.integers(1, 10), MEL_BANDS)] = 0
