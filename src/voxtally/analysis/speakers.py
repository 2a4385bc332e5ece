"""A verdict for each speaker and each turn that someone else has marked, from one pass over the audio."""

from collections import defaultdict, deque
from collections.abc import Hashable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property

import numpy as np

from voxtally.analysis.pipeline import Pipeline
from voxtally.analysis.smoothing import Voices
from voxtally.analysis.verdicts import Evidence
from voxtally.audio.reader import Audio
from voxtally.models.base import STEP_SECONDS
from voxtally.results import Clip, JudgedTurn, Speakers, Turn


@dataclass(slots=True)
class _TurnEvidence:
    evidence: Evidence = field(default_factory=Evidence)
    frames: int = 0
    overlapped_frames: int = 0
    overlapped_speech: bool = False

    def __add__(self, other: "_TurnEvidence") -> "_TurnEvidence":
        return _TurnEvidence(*(getattr(self, name) + getattr(other, name) for name in self.__slots__))

    def verdict(self, pipeline: Pipeline, of_speaker: bool = False) -> Clip:
        seconds = (self.frames - self.overlapped_frames) * STEP_SECONDS
        clip = self.evidence.verdict(pipeline, seconds, of_speaker=of_speaker)
        is_hidden = clip.label == "no_speech" and self.overlapped_speech
        return replace(clip, label="unsure", female_probability=0.5) if is_hidden else clip


@dataclass(slots=True)
class _TurnFrames:
    """A turn's frames. Those before `fresh` belong to an earlier turn of the same speaker too."""

    turn: Turn
    first: int
    last: int
    fresh: int
    gathered: _TurnEvidence = field(default_factory=_TurnEvidence)


def judge_turns(pipeline: Pipeline, audio: Audio, turns: Sequence[Turn]) -> Speakers:
    placed = _frames_of(turns)
    pooled = {name: _TurnEvidence() for turn in turns for name in turn.speakers if name}
    for offset, voices, active in _iter_active(pipeline, audio, placed):
        speaking = np.zeros(len(voices.weight), int)
        for one in active:
            speaking[max(one.fresh - offset, 0) : max(one.last - offset, 0)] += 1
        gatherer = _Gatherer(pipeline, voices, speaking <= 1)
        found: defaultdict[str, _TurnEvidence] = defaultdict(_TurnEvidence)
        for one in active:
            if one.turn.describes_sound:
                continue
            gathered = gatherer.gather(one.first - offset, one.last - offset)
            one.gathered += gathered
            if len(one.turn.speakers) > 1:  # Nothing says which part is whose.
                gathered = _TurnEvidence(overlapped_speech=gathered.overlapped_speech or bool(gathered.evidence.weight))
            elif one.fresh > one.first:
                gathered = gatherer.gather(one.fresh - offset, one.last - offset)
            for name in filter(None, one.turn.speakers):
                found[name] += gathered
        for name, gathered in found.items():
            pooled[name] += gathered
    return Speakers(
        {name: gathered.verdict(pipeline, of_speaker=True) for name, gathered in pooled.items()},
        tuple(
            JudgedTurn(
                one.turn, one.gathered.verdict(pipeline), round(one.gathered.overlapped_frames * STEP_SECONDS, 3)
            )
            for one in placed
        ),
        round(audio.duration, 3),
        round(audio.damaged_seconds, 3),
        pipeline.model.info,
        {"confidence": pipeline.options.confidence, "singing": pipeline.options.singing, "track": audio.part.track},
    )


def _frames_of(turns: Sequence[Turn]) -> list[_TurnFrames]:
    placed = [_TurnFrames(turn, round(turn.start / STEP_SECONDS), round(turn.end / STEP_SECONDS), 0) for turn in turns]
    reached: dict[Hashable, int] = {}
    for one in sorted(placed, key=lambda one: one.first):
        if one.turn.describes_sound:
            one.fresh = one.last
            continue
        # Unnamed cues with the same times are one line, as in subtitles in two languages.
        party = one.turn.speakers or (one.first, one.last)
        one.fresh = min(max(one.first, reached.get(party, 0)), one.last)
        reached[party] = max(reached.get(party, 0), one.last)
    return placed


def _iter_active(
    pipeline: Pipeline, audio: Audio, placed: list[_TurnFrames]
) -> Iterator[tuple[int, Voices, list[_TurnFrames]]]:
    """A few minutes at a time: the first frame's number, the voices, and the turns that touch them."""
    coming = deque(sorted(placed, key=lambda one: one.first))
    active: list[_TurnFrames] = []
    offset = 0
    for voices, final in pipeline.iter_voices(pipeline.frames(audio)):
        end = offset + final.stop - final.start
        while coming and coming[0].first < end:
            active.append(coming.popleft())
        yield offset, voices[final], active
        offset, active = end, [one for one in active if one.last > end]


@dataclass
class _Gatherer:
    pipeline: Pipeline
    voices: Voices
    alone: np.ndarray  # Where no two speakers overlap.

    def gather(self, first: int, last: int) -> _TurnEvidence:
        part = slice(max(first, 0), max(last, 0))
        own, alone = self.voices[part], self.alone[part]
        if not own.weight.any():
            own = self._lenient[part]
        solo = replace(
            own, weight=own.weight * alone, is_speech=own.is_speech & alone, run_logits=own.run_logits * alone
        )
        return _TurnEvidence(
            Evidence.of(solo), len(alone), int(np.count_nonzero(~alone)), bool(own.is_speech[~alone].any())
        )

    @cached_property
    def _lenient(self) -> Voices:
        """Like a short clip, a turn was marked because it holds a voice, so less evidence will do."""
        return self.pipeline.voices(self.voices.frames, lenient=True)
