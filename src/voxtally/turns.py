"""Stretches of a recording that someone else has marked, and the verdicts on them. Times are in seconds."""

from collections.abc import Mapping
from dataclasses import dataclass

from voxtally.results import Clip


@dataclass(frozen=True, slots=True)
class Span:
    """A stretch of a timeline file. Unlike segments, spans may leave gaps, overlap, and carry any label."""

    start: float
    end: float
    label: str

    @property
    def duration(self) -> float:
        return self.end - self.start


@dataclass(frozen=True, slots=True)
class Turn:
    """A row of an RTTM file, or a subtitle cue."""

    start: float
    end: float
    speakers: tuple[str, ...] = ()  # A cue may name nobody, or several people.
    id: str | None = None
    text: str | None = None
    recording: str | None = None
    describes_sound: bool = False  # Such as "[door slams]".


@dataclass(frozen=True, slots=True)
class JudgedTurn:
    """A turn, and the verdict on the part of it that nobody else overlaps."""

    turn: Turn
    verdict: Clip
    overlap_seconds: float


@dataclass(frozen=True, slots=True)
class Speakers:
    """A verdict for each speaker, in order of first mention, and for each turn, in the order given."""

    speakers: Mapping[str, Clip]
    turns: tuple[JudgedTurn, ...]
    duration: float  # Of the audio, up to the end of the last turn.
    damaged_seconds: float
    model: Mapping[str, str]
    settings: Mapping[str, float]
