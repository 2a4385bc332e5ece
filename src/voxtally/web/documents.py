"""The shapes of the JSON results, for the API's reference, and for checking a timeline that comes back."""

from dataclasses import dataclass
from itertools import pairwise
from typing import Self

from pydantic import BaseModel, ConfigDict, Field, FiniteFloat, model_validator

from voxtally import __version__
from voxtally.formats.json_objects import FORMAT_VERSION
from voxtally.formats.text import MAX_SECONDS
from voxtally.results import SEGMENT_LABELS, Segment


# Without `fail_fast`, a large body with a fault in every entry takes seconds and gigabytes to refuse.
class ResultDocument(BaseModel):
    model_config = ConfigDict(allow_inf_nan=False)

    duration: float = 0.0
    damaged_seconds: float = 0.0
    path: str = Field("", max_length=4096)
    model: dict[str, str] = Field({}, fail_fast=True)
    settings: dict[str, int | FiniteFloat | None] = Field({}, fail_fast=True)
    format_version: int = Field(FORMAT_VERSION, le=FORMAT_VERSION)
    voxtally: str = __version__


class TimelineDocument(ResultDocument):
    segments: list[Segment] = Field(fail_fast=True)
    seconds: dict[str, float] = Field({}, fail_fast=True)
    female_share: float | None = None
    corrected_from: list[Segment] = Field([], fail_fast=True)

    @model_validator(mode="after")
    def _in_order(self) -> Self:
        for index, segment in enumerate([*self.segments, *self.corrected_from]):
            if not 0 <= segment.start < segment.end <= MAX_SECONDS:
                raise ValueError(f"segment {index} must have 0 <= start < end <= {MAX_SECONDS:.0f}")
            if segment.label not in SEGMENT_LABELS:
                raise ValueError(f"segment {index} must have a label among {', '.join(SEGMENT_LABELS)}")
            if not 0 <= (segment.female_probability or 0) <= 1:
                raise ValueError(f"segment {index} must have a female_probability between 0 and 1")
        for index, (before, after) in enumerate(pairwise(self.segments), 1):
            if before.end != after.start:
                raise ValueError(f"segment {index} must start where the one before it ends, at {before.end:g} s")
        return self


@dataclass
class _Verdict:
    label: str
    female_probability: float | None
    speech_seconds: float
    median_f0: float | None
    overlap_seconds: float


@dataclass
class _TurnTaking:
    speaking_turns: int
    median_turn_seconds: float | None
    talks_over: int
    talked_over: int


@dataclass
class Speaker(_TurnTaking, _Verdict):
    speaker: str
    turns: int


@dataclass
class Cue(_Verdict):
    id: str | None
    start: float
    end: float
    speaker: str | None
    speaker_label: str | None
    text: str | None


@dataclass
class SpeakerTalkOvers:
    speaker: str
    over: str
    count: int


@dataclass
class LabelTalkOvers:
    label: str
    over: str
    count: int


@dataclass
class LabelTurns(_TurnTaking):
    label: str
    speakers: int


@dataclass
class Conversation:
    labels: list[LabelTurns]
    talk_overs: list[LabelTalkOvers]


class SpeakersDocument(ResultDocument):
    speakers: list[Speaker]
    talk_overs: list[SpeakerTalkOvers]
    conversation: Conversation
    cues: list[Cue]
