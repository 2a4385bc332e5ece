"""What the analysis needs from any model."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from voxtally.features.frontend import HOP, SAMPLE_RATE
from voxtally.models.file import ModelFile
from voxtally.storage.outputs import StrPath

STEP_SAMPLES = 2 * HOP
STEP_SECONDS = STEP_SAMPLES / SAMPLE_RATE
WINDOW_STEPS = 150  # The SGRU restarts every 6 s, which keeps its unbounded state in the range it trained on.

# A model's outputs for each step: a softmax over four kinds of sound, and the log odds that a voice sounds female.
SPEECH, SONG, MUSIC, NOISE, FEMALE = range(5)
OUTPUT_COUNT = 5


@dataclass(frozen=True, slots=True)
class Window:
    """A few seconds of audio, which a model judges without regard to any other."""

    samples: np.ndarray
    features: np.ndarray  # Two frames for each step; the last step may reach past the samples.

    @property
    def steps(self) -> int:
        return len(self.features) // 2


class Model(ABC):
    """A loaded model. It holds no state between calls, so threads may share it."""

    clip_window_steps = WINDOW_STEPS  # How much of a clip it judges at once.

    def __init__(self, file: ModelFile) -> None:
        self.file = file
        calibration = file.settings.get("calibration", {})
        self._scale = float(calibration.get("scale", 1.0))
        self._half_trust_seconds = float(calibration.get("half_trust_seconds", 0.0))
        if not (0 < self._scale < np.inf and 0 <= self._half_trust_seconds < np.inf):
            raise ValueError("the calibration is out of range")

    @property
    def info(self) -> dict[str, str]:
        return {"name": self.file.name, "version": self.file.version}

    def save(self, path: StrPath) -> None:
        self.file.save(path)

    def calibrate(self, mean_logit: float, seconds: float) -> float:
        """The log odds of `female`, given the mean output over that many seconds of one voice."""
        return self._scale * mean_logit * seconds / (seconds + self._half_trust_seconds)

    @abstractmethod
    def predict(self, windows: Sequence[Window]) -> list[np.ndarray]:
        """For each window, float32 logits shaped (steps, OUTPUT_COUNT)."""
