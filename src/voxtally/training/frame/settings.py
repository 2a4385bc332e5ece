"""The choices that a user has in training a frame network, or adapting one."""

from collections.abc import Sequence
from dataclasses import dataclass

from voxtally.models.loading import ModelChoice
from voxtally.storage.locations import StrPath


@dataclass(frozen=True)
class NetworkSettings:
    """A new frame network. Without recordings of music and noise, it meets only synthetic ones."""

    steps: int = 4000
    learning_rate: float = 7e-3
    music: Sequence[StrPath] = ()  # Files or folders, without speech.
    noise: Sequence[StrPath] = ()

    def __post_init__(self) -> None:
        if self.steps < 1 or not 0 < self.learning_rate <= 1:
            raise ValueError("steps must be at least 1, and learning_rate above 0 and at most 1.")


@dataclass(frozen=True)
class AdaptSettings(NetworkSettings):
    """Further training of a frame network, by default the shipped one."""

    steps: int = 100
    learning_rate: float = 5e-4
    base: ModelChoice = None
    strength: float = 0.5  # How far the weights move from the base's to the trained ones.

    def __post_init__(self) -> None:
        super().__post_init__()
        if not 0 <= self.strength <= 1:
            raise ValueError(f"strength must be between 0 and 1, not {self.strength}.")
