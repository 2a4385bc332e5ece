"""What a model file says of its outputs: their classes, the smoother's costs, and the calibration."""

import math
from dataclasses import astuple, dataclass, replace
from functools import cached_property
from typing import TypeVar

import numpy as np

from voxtally.results import SPEECH_LABELS

_Values = TypeVar("_Values", float, np.ndarray)
_RULED_OUT = -20.0
_NEEDED_SOUNDS = {"speech", "song", "music", "noise"}


def sigmoid(logit: np.ndarray | float) -> np.ndarray:
    return np.asarray(0.5 + 0.5 * np.tanh(0.5 * logit))


@dataclass(frozen=True)
class Classes:
    """The names of a model's outputs for each step, sounds first."""

    sounds: tuple[str, ...]  # A softmax. Song counts as music, and a sound that has no label as noise.
    voices: tuple[str, ...]  # Log odds, if there is a voice: of female against male, then of each other kind.

    def __post_init__(self) -> None:
        if not set(self.sounds) >= _NEEDED_SOUNDS or self.voices[:1] != ("female",):
            raise ValueError(f"its classes must hold {', '.join(sorted(_NEEDED_SOUNDS))} and female")
        if unknown := set(self.voices) - set(SPEECH_LABELS):
            raise ValueError(f"this voxtally has no label {unknown.pop()!r}")

    def __len__(self) -> int:
        return len(self.sounds) + len(self.voices)

    @cached_property
    def position(self) -> dict[str, int]:
        return {name: index for index, name in enumerate((*self.sounds, *self.voices))}

    def adopt(self, other: "Classes", logits: np.ndarray) -> np.ndarray:
        """Another model's logits, in these classes' columns. A class that it lacks is all but ruled out."""
        adopted = np.full((len(logits), len(self)), _RULED_OUT, np.float32)
        for name in self.position.keys() & other.position.keys():
            adopted[:, self.position[name]] = logits[:, other.position[name]]
        return adopted


@dataclass(frozen=True)
class Costs:
    """Log odds, to set against evidence summed over frames. A model's recipe tunes them on held-out speakers."""

    activity_bias: float  # Towards a voice rather than none.
    activity_change: float
    speech_bias: float  # Towards speech rather than song.
    speech_change: float
    music_distrust: float  # How strongly a frame of music says that the voices near it sing.
    lenient_bias: float  # Added to both biases where a voice is expected, and none was found.
    voice_change: float  # From one kind of voice to another.
    voice_change_in_pause: float

    def __post_init__(self) -> None:
        if not all(map(math.isfinite, astuple(self))):
            raise ValueError("a cost is out of range")

    def lenient(self) -> "Costs":
        extra = self.lenient_bias
        return replace(self, activity_bias=self.activity_bias + extra, speech_bias=self.speech_bias + extra)


@dataclass(frozen=True)
class Calibration:
    """Turns an output's mean over some seconds of one voice into honest log odds."""

    scale: float = 1.0
    half_trust_seconds: float = 0.0
    bias: float = 0.0

    def __post_init__(self) -> None:
        if not (0 < self.scale < math.inf and 0 <= self.half_trust_seconds < math.inf and math.isfinite(self.bias)):
            raise ValueError("the calibration is out of range")

    def __call__(self, mean_logit: _Values, seconds: _Values) -> _Values:
        return self.scale * mean_logit * seconds / (seconds + self.half_trust_seconds) + self.bias
