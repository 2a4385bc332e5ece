"""Models that only tell female from male. The default network finds the speech for them."""

from abc import abstractmethod
from collections.abc import Sequence

import numpy as np

from voxtally.models.base import FEMALE, STEP_SAMPLES, WINDOW_STEPS, Model, Window
from voxtally.models.loading import load_model


class GenderOnlyModel(Model):
    @abstractmethod
    def female_logits(self, windows: Sequence[Window]) -> list[np.ndarray]:
        """For each window, the log odds of `female` in equal parts of it. Zero where it cannot judge."""

    def predict(self, windows: Sequence[Window]) -> list[np.ndarray]:
        groups = [_split(window) for window in windows]
        heard = iter(load_model().predict([part for group in groups for part in group]))
        outputs = [np.concatenate([next(heard) for _ in group]) for group in groups]
        for output, logits in zip(outputs, self.female_logits(windows), strict=True):
            output[:, FEMALE] = logits[np.arange(len(output)) * len(logits) // len(output)]
        return outputs


def _split(window: Window) -> list[Window]:
    """Equal parts that are short enough for the default network."""
    parts = np.array_split(np.arange(window.steps), -(-window.steps // WINDOW_STEPS))
    spans = [(steps[0], steps[-1] + 1) for steps in parts]
    return [
        Window(window.samples[first * STEP_SAMPLES : end * STEP_SAMPLES], window.features[2 * first : 2 * end])
        for first, end in spans
    ]
