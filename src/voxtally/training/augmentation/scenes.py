"""A few seconds of sound in which every step has a label."""

from dataclasses import dataclass

import numpy as np

from voxtally.models.base import STEP_SAMPLES
from voxtally.training.augmentation.corpus import SPEECH_HOP
from voxtally.training.augmentation.targets import FEMALE, SOUNDS, TARGET_COUNT
from voxtally.training.augmentation.voice_changes import Utterance

HOPS_PER_STEP = STEP_SAMPLES // SPEECH_HOP


@dataclass
class Scene:
    samples: np.ndarray
    allowed: np.ndarray  # (steps, sounds): those that count as right.
    targets: np.ndarray  # (steps, TARGET_COUNT)

    @classmethod
    def of(cls, samples: np.ndarray, *kinds: int) -> "Scene":
        steps = len(samples) // STEP_SAMPLES
        allowed = np.zeros((steps, len(SOUNDS)), bool)
        allowed[:, kinds] = True
        return cls(samples, allowed, np.zeros((steps, TARGET_COUNT), np.float32))

    @classmethod
    def join(cls, scenes: list["Scene"]) -> "Scene":
        columns = zip(*((scene.samples, scene.allowed, scene.targets) for scene in scenes), strict=True)
        return cls(*map(np.concatenate, columns))

    def label(self, utterance: Utterance, first_step: int, *kinds: int) -> slice:
        """Label the steps in which a voice sounds as any of `kinds`, and return those that it spans."""
        steps = max(min(len(utterance.active) // HOPS_PER_STEP, len(self.targets) - first_step), 0)
        span = slice(first_step, first_step + steps)
        active = utterance.active[: steps * HOPS_PER_STEP].reshape(steps, HOPS_PER_STEP).mean(axis=1)
        allowed, targets = self.allowed[span], self.targets[span]
        overlaps = targets.any(axis=1) & (active > 0)
        agrees = targets[:, FEMALE] * utterance.targets[FEMALE] > 0
        if len(kinds) == 1:
            allowed[active == 1] = False
        for kind in kinds:
            allowed[(active > 0) & (~overlaps | (len(kinds) == 1)), kind] = True
        targets[active > 0.5] = utterance.targets
        targets[overlaps, FEMALE + 1 :] = 0
        targets[overlaps & ~agrees] = 0
        return span


def mix_in(track: np.ndarray, samples: np.ndarray, steps: slice) -> None:
    count = (steps.stop - steps.start) * STEP_SAMPLES
    track[steps.start * STEP_SAMPLES : steps.stop * STEP_SAMPLES] += samples[:count]
