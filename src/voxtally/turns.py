"""Stretches of a recording that someone else has marked, and the verdicts on them. Times are in seconds."""

from collections.abc import Iterator, Mapping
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

    @property
    def duration(self) -> float:
        return self.end - self.start


@dataclass(frozen=True, slots=True)
class JudgedTurn:
    """A turn, and the verdict on the part of it that nobody else overlaps."""

    turn: Turn
    verdict: Clip
    overlap_seconds: float


@dataclass(frozen=True, slots=True)
class Speakers(Mapping[str, Clip]):
    """A verdict for each speaker, by name and in order of first mention. `turns` keeps the order given."""

    speakers: Mapping[str, Clip]
    turns: tuple[JudgedTurn, ...]
    duration: float  # Of the audio.
    damaged_seconds: float
    model: Mapping[str, str]
    settings: Mapping[str, float]

    def __getitem__(self, speaker: str) -> Clip:
        return self.speakers[speaker]

    def __iter__(self) -> Iterator[str]:
        return iter(self.speakers)

    def __len__(self) -> int:
        return len(self.speakers)
