"""A model's probabilities for every 40 ms. Every answer is read off these."""

import math
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from voxtally.features.frontend import frame_power
from voxtally.features.pitch import pitch_curves
from voxtally.models.base import STEP_SECONDS, Window
from voxtally.models.declarations import Classes, sigmoid
from voxtally.results import Tabular

_COLUMNS = ("female", "male", "music", "noise", "level", "pitch")
_DECIMALS = {"time": 3, "level": 1, "pitch": 1}


@dataclass(frozen=True, slots=True, eq=False)
class Frames(Tabular):
    """What the model hears in each 40 ms, before any smoothing. Slicing gives a part.

    `female`, `male`, `music` and `noise` are probabilities that sum to 1.
    """

    classes: Classes
    table: np.ndarray  # A column for each frame. A row for each class, then the level and the pitch.
    start: float = 0.0

    def __len__(self) -> int:
        return int(self.table.shape[1])

    def __getitem__(self, part: slice) -> "Frames":
        return Frames(self.classes, self.table[:, part], self.start + part.indices(len(self))[0] * STEP_SECONDS)

    @classmethod
    def of_windows(
        cls, classes: Classes, windows: Sequence[Window], logits: Sequence[np.ndarray], with_pitch: bool
    ) -> list["Frames"]:
        by_step = [window.features[::2] for window in windows]
        features = np.concatenate(by_step)
        table = np.empty((len(classes) + 2, len(features)), np.float32)
        table[:-2] = np.concatenate(logits).T
        sounds = table[: len(classes.sounds)]
        np.exp(sounds - sounds.max(axis=0), out=sounds)
        sounds /= sounds.sum(axis=0)
        table[-2] = 10 * np.log10(frame_power(features) + 1e-14)
        table[-1] = pitch_curves(by_step) if with_pitch else np.nan
        ends = np.cumsum([window.steps for window in windows[:-1]])
        return [cls(classes, part) for part in np.split(table, ends, axis=1)]

    @classmethod
    def join(cls, classes: Classes, parts: Iterable["Frames"], start: float = 0.0) -> "Frames":
        tables = [part.table for part in parts] or [np.zeros((len(classes) + 2, 0), np.float32)]
        return cls(classes, np.concatenate(tables, axis=1), start)

    def output(self, name: str) -> np.ndarray:
        """The probability of a class of sound, or the uncalibrated log odds of a kind of voice."""
        return self.table[self.classes.position[name]]

    def probability(self, name: str) -> np.ndarray:
        """Of a class of sound, or of speech in a kind of voice."""
        return self.speech * sigmoid(self.output(name)) if name in self.classes.voices else self.output(name)

    @property
    def columns(self) -> tuple[str, ...]:
        """A further kind of voice, such as `child`, is a part of `female` + `male`."""
        return ("time", *_COLUMNS, *self.classes.voices[1:])

    def rows(self) -> Iterator[dict[str, float | None]]:
        curves = [
            self.times,
            *(getattr(self, name) for name in _COLUMNS),
            *map(self.probability, self.classes.voices[1:]),
        ]
        rounded = (
            one.astype(float).round(_DECIMALS.get(name, 4)) for name, one in zip(self.columns, curves, strict=True)
        )
        for values in zip(*(one.tolist() for one in rounded), strict=True):
            yield {name: None if math.isnan(value) else value for name, value in zip(self.columns, values, strict=True)}

    @property
    def voice_logits(self) -> np.ndarray:
        """A row for each of `classes.voices`."""
        return self.table[len(self.classes.sounds) : -2]

    @property
    def times(self) -> np.ndarray:
        """When each frame starts, in seconds."""
        return self.start + np.arange(len(self)) * STEP_SECONDS

    @property
    def speech(self) -> np.ndarray:
        return self.output("speech")

    @property
    def song(self) -> np.ndarray:
        """The part of `music` that is a singing voice."""
        return self.output("song")

    @property
    def female_logit(self) -> np.ndarray:
        """Log odds that the voice sounds female, if there is a voice."""
        return self.output("female")

    @property
    def female(self) -> np.ndarray:
        return self.probability("female")

    @property
    def male(self) -> np.ndarray:
        return np.multiply(self.speech, sigmoid(-self.female_logit))

    @property
    def music(self) -> np.ndarray:
        return np.add(self.output("music"), self.song)

    @property
    def noise(self) -> np.ndarray:
        return np.sum([self.output(name) for name in self.classes.sounds if name not in ("speech", "song", "music")], 0)

    @property
    def level(self) -> np.ndarray:
        """Decibels below full scale."""
        return self.table[-2]

    @property
    def pitch(self) -> np.ndarray:
        """Hz, or NaN where the sound has no pitch."""
        return self.table[-1]
