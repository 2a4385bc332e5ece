"""Run a model over audio. Every answer is read off the frames made here."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import islice

import numpy as np

from voxtally.features.frontend import frame_power
from voxtally.features.pitch import track_pitch
from voxtally.models.base import FEMALE, MUSIC, NOISE, SONG, SPEECH, STEP_SECONDS, Model, Window

BATCH_WINDOWS = 32
_LEVEL, _PITCH = FEMALE + 1, FEMALE + 2


def sigmoid(logit: np.ndarray | float) -> np.ndarray:
    return np.asarray(0.5 + 0.5 * np.tanh(0.5 * logit))


@dataclass(frozen=True, slots=True, eq=False)
class Frames:
    """What the model hears in each 40 ms, before any smoothing. Slicing gives a part.

    `female`, `male`, `music` and `noise` are probabilities that sum to 1.
    """

    table: np.ndarray  # A row for each quantity, a column for each frame.
    start: float = 0.0

    def __len__(self) -> int:
        return int(self.table.shape[1])

    def __getitem__(self, part: slice) -> "Frames":
        return Frames(self.table[:, part], self.start + part.indices(len(self))[0] * STEP_SECONDS)

    @classmethod
    def join(cls, parts: Sequence["Frames"], start: float = 0.0) -> "Frames":
        tables = [part.table for part in parts] or [np.zeros((_PITCH + 1, 0), np.float32)]
        return cls(np.concatenate(tables, axis=1), start)

    @property
    def times(self) -> np.ndarray:
        """When each frame starts, in seconds."""
        return self.start + np.arange(len(self)) * STEP_SECONDS

    @property
    def speech(self) -> np.ndarray:
        return self.table[SPEECH, :]

    @property
    def song(self) -> np.ndarray:
        """The part of `music` that is a singing voice."""
        return self.table[SONG, :]

    @property
    def female_logit(self) -> np.ndarray:
        """Log odds that the voice sounds female, if there is a voice."""
        return self.table[FEMALE, :]

    @property
    def female(self) -> np.ndarray:
        return np.multiply(self.speech, sigmoid(self.female_logit))

    @property
    def male(self) -> np.ndarray:
        return np.multiply(self.speech, sigmoid(-self.female_logit))

    @property
    def music(self) -> np.ndarray:
        return np.add(self.table[MUSIC], self.song)

    @property
    def noise(self) -> np.ndarray:
        return self.table[NOISE, :]

    @property
    def level(self) -> np.ndarray:
        """Decibels below full scale."""
        return self.table[_LEVEL, :]

    @property
    def pitch(self) -> np.ndarray:
        """Hz, or NaN where the sound has no pitch."""
        return self.table[_PITCH, :]


def hear(model: Model, windows: Sequence[Window]) -> list[Frames]:
    """The frames of each window. Many windows at once, from any recordings, are much cheaper."""
    if not windows:
        return []
    logits = np.concatenate(model.predict(windows)).T
    table = np.empty((_PITCH + 1, logits.shape[1]), np.float32)
    table[: FEMALE + 1] = logits
    kinds = table[:FEMALE]
    np.exp(kinds - kinds.max(axis=0), out=kinds)
    kinds /= kinds.sum(axis=0)
    features = np.concatenate([window.features[::2] for window in windows])
    table[_LEVEL] = 10 * np.log10(frame_power(features) + 1e-14)
    table[_PITCH] = track_pitch(features)
    return [Frames(part) for part in np.split(table, np.cumsum([window.steps for window in windows[:-1]]), axis=1)]


def iter_frames(windows: Iterator[Window], model: Model) -> Iterator[Frames]:
    """The frames of one recording's windows, a few minutes at a time."""
    while batch := list(islice(windows, BATCH_WINDOWS)):
        yield Frames.join(hear(model, batch))
        del batch  # Or two batches would be in memory at once.
