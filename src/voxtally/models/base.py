"""What the analysis needs from any model."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from voxtally.audio.chunks import SAMPLE_RATE
from voxtally.features.frontend import HOP
from voxtally.models.declarations import Calibration, Classes, Costs
from voxtally.models.file import ModelFile
from voxtally.storage.locations import StrPath

STEP_SAMPLES = 2 * HOP
STEP_SECONDS = STEP_SAMPLES / SAMPLE_RATE
WINDOW_STEPS = 150  # The SGRU restarts every 6 s, which keeps its unbounded state in the range it trained on.


@dataclass(frozen=True, slots=True)
class Window:
    """A few seconds of audio, which a model judges without regard to any other. Slicing by steps gives a part."""

    samples: np.ndarray
    features: np.ndarray  # Two frames for each step; the last step may reach past the samples.
    first_logits: np.ndarray | None = None  # What the model's `first_pass` made of it.

    @property
    def steps(self) -> int:
        return len(self.features) // 2

    def __getitem__(self, steps: slice) -> "Window":
        first, end, _ = steps.indices(self.steps)
        logits = None if self.first_logits is None else self.first_logits[steps]
        return Window(
            self.samples[first * STEP_SAMPLES : end * STEP_SAMPLES], self.features[2 * first : 2 * end], logits
        )


class Model(ABC):
    """A loaded model. It holds no state between calls, so threads may share it.

    One that has a `first_pass` takes a second look: that model judges all of the audio, and this one what it chooses.
    """

    window_steps = clip_window_steps = WINDOW_STEPS  # How much of a recording, and of a clip, it judges at once.
    suits_live_audio = True  # Otherwise its first pass follows live audio alone.

    def __init__(self, file: ModelFile, first_pass: "Model | None" = None) -> None:
        self.file, self.first_pass = file, first_pass
        settings: dict[str, Any] = (first_pass.file.settings if first_pass else {}) | file.settings
        self.classes = Classes(**{group: tuple(names) for group, names in settings["classes"].items()})
        self.costs = Costs(**settings["costs"])
        inherited = first_pass.calibration if first_pass else {}
        own = {voice: Calibration(**values) for voice, values in file.settings["calibration"].items()}
        self.calibration: dict[str, Calibration] = inherited | own
        if not self.calibration.keys() >= set(self.classes.voices):
            raise ValueError("a kind of voice has no calibration")

    def __reduce__(self) -> tuple[Any, ...]:
        return type(self), (self.file,)

    @property
    def info(self) -> dict[str, str]:
        return {"name": self.file.name, "version": self.file.version}

    def save(self, path: StrPath) -> None:
        self.file.save(path)

    def choose(self, window: Window) -> list[slice]:
        """The steps of a window that deserve a second look, given its `first_logits`."""
        return [slice(None)]

    @abstractmethod
    def predict(self, windows: Sequence[Window]) -> list[np.ndarray]:
        """For each window, float32 logits shaped (steps, classes)."""
