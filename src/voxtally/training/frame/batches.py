"""Batches for the frame network, drawn from a pool of scenes that is renewed as training goes on."""

from typing import NamedTuple

import numpy as np

from voxtally.features.frontend import FEATURE_COUNT, MEL_BANDS, clip_features, frame_power, network_input
from voxtally.models.base import WINDOW_STEPS
from voxtally.training.augmentation.scenes import SceneMaker
from voxtally.training.augmentation.targets import TARGET_COUNT

_PIECES = (1, 1, 1, 2, 2, 3, 6)  # Windows are cut up, since users bring clips of a second too.


class Batch(NamedTuple):
    inputs: np.ndarray  # (windows, frames, features)
    allowed: np.ndarray  # (windows, steps, 4)
    targets: np.ndarray  # (windows, steps, TARGET_COUNT)


class ExamplePool:
    """Making a scene costs more than learning from it, so each is used a few times, coloured anew."""

    def __init__(self, maker: SceneMaker, capacity: int) -> None:
        self._maker = maker
        self._features = np.empty((capacity, 2 * WINDOW_STEPS, FEATURE_COUNT), np.float32)
        self._allowed = np.empty((capacity, WINDOW_STEPS, 4), bool)
        self._traits = np.empty((capacity, WINDOW_STEPS, TARGET_COUNT), np.float32)
        self._made = 0

    def renew(self, count: int) -> None:
        for _ in range(count):
            scene, slot = self._maker.scene(WINDOW_STEPS), self._made % len(self._features)
            self._features[slot] = clip_features(scene.samples)
            self._allowed[slot], self._traits[slot] = scene.allowed, scene.targets
            self._made += 1

    def draw(self, size: int) -> Batch:
        rng = self._maker.rng
        slots = rng.integers(min(self._made, len(self._features)), size=size)
        count = size * int(rng.choice(_PIECES))
        features = self._features[slots].reshape(count, -1, FEATURE_COUNT)
        _colour(features, rng)
        _suppress_noise(features[-count // 8 :], rng)
        inputs = network_input(features)
        _mask(inputs, rng)
        targets = (self._allowed, self._traits)
        return Batch(inputs, *(target[slots].reshape(count, -1, *target.shape[2:]) for target in targets))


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
