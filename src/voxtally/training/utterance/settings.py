"""The SGRU paper's set-up. Every default is the paper's, or the usual reading of what it leaves open."""

from dataclasses import dataclass

from voxtally.audio.chunks import SAMPLE_RATE
from voxtally.features.mfcc import HOP, LAYOUTS

ARCHITECTURES = ("sgru", "sligru", "gru", "lstm", "cnn", "knn")


@dataclass(frozen=True)
class UtteranceSettings:
    architecture: str = "sgru"
    f0: bool = True
    layout: str = "deltas"
    width: int = 200
    layers: int = 2
    epochs: int = 18
    epoch_clips: int | None = None  # How many clips an epoch draws; by default, as many as there are.
    clip_seconds: float = 3.0  # A longer clip gives a random part in training, and is judged in pieces.
    batch_size: int = 6
    learning_rate: float = 12e-4
    seed: int = 0

    def __post_init__(self) -> None:
        if self.architecture not in ARCHITECTURES or self.layout not in LAYOUTS:
            raise ValueError(f"architecture must be one of {ARCHITECTURES}, and layout one of {tuple(LAYOUTS)}.")
        if min(self.width, self.layers, self.epochs, self.batch_size) < 1 or not 0.1 <= self.clip_seconds <= 60:
            raise ValueError("Sizes must be at least 1, and clip_seconds between 0.1 and 60.")

    @property
    def piece_frames(self) -> int:
        return round(self.clip_seconds * SAMPLE_RATE / HOP)
