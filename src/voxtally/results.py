"""What voxtally answers. A label says how a voice sounds, not who someone is."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from typing import Literal, get_args

ClipLabel = Literal["female", "male", "unsure", "mixed", "no_speech"]
SegmentLabel = Literal["female", "male", "unsure", "music", "noise", "silence"]
SEGMENT_LABELS: tuple[SegmentLabel, ...] = get_args(SegmentLabel)
SPEECH_LABELS = SEGMENT_LABELS[:3]


def female_share(seconds: Mapping[str, float] | Mapping[SegmentLabel, float]) -> float | None:
    """female / (female + male), or None if neither speaks."""
    female, male = seconds.get("female", 0.0), seconds.get("male", 0.0)
    return female / (female + male) if female + male else None


@dataclass(frozen=True, slots=True)
class Clip:
    """The verdict on one clip. Times are in seconds, and pitch is in Hz."""

    label: ClipLabel
    female_probability: float | None  # None when there is no speech to judge.
    speech_seconds: float
    duration: float
    median_f0: float | None
    damaged_seconds: float = 0.0  # Audio that could not be decoded, and counts as silence.


@dataclass(frozen=True, slots=True)
class Segment:
    """A stretch of audio with one label. Times are seconds from the start of the file."""

    start: float
    end: float
    label: SegmentLabel
    female_probability: float | None = None  # None when there is no speech to judge.

    @property
    def duration(self) -> float:
        return self.end - self.start


@dataclass(frozen=True, slots=True)
class Timeline:
    """Segments that cover a recording in order, with no gaps, and what produced them."""

    segments: tuple[Segment, ...]
    damaged_seconds: float = 0.0
    model: Mapping[str, str] = field(default_factory=dict)  # Its name and version.
    settings: Mapping[str, float | None] = field(default_factory=dict)

    def __iter__(self) -> Iterator[Segment]:
        return iter(self.segments)

    def __len__(self) -> int:
        return len(self.segments)

    def __getitem__(self, index: int) -> Segment:
        return self.segments[index]

    @property
    def duration(self) -> float:
        return round(self.segments[-1].end - self.segments[0].start, 3) if self.segments else 0.0

    @property
    def seconds(self) -> dict[SegmentLabel, float]:
        """Seconds for each label, those that never occur included."""
        totals = dict.fromkeys(SEGMENT_LABELS, 0.0)
        for segment in self.segments:
            totals[segment.label] += segment.duration
        return {label: round(total, 3) for label, total in totals.items()}

    @property
    def female_share(self) -> float | None:
        """female / (female + male), or None if neither speaks. Unsure time is left out."""
        return female_share(self.seconds)
