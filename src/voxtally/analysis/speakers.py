"""A verdict for each speaker and each turn that someone else has marked, from one pass over the audio."""

from collections import defaultdict, deque
from collections.abc import Hashable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property

import numpy as np

from voxtally.analysis.frames import iter_frames
from voxtally.analysis.smoothing import Smoothing, Voices, find_voices, iter_voices
from voxtally.analysis.verdicts import Evidence
from voxtally.analysis.windows import iter_windows
from voxtally.audio import Audio
from voxtally.models.base import STEP_SECONDS, Model
from voxtally.results import Clip
from voxtally.turns import JudgedTurn, Speakers, Turn

_MIXED_SHARE = 0.2  # Marked turns spill into their neighbours', so a speaker is mixed only with this much of each.


@dataclass(slots=True)
class _Heard:
    evidence: Evidence = field(default_factory=Evidence)
    frames: int = 0
    overlapped_frames: int = 0
    overlapped_speech: bool = False

    def __add__(self, other: "_Heard") -> "_Heard":
        return _Heard(*(getattr(self, name) + getattr(other, name) for name in self.__slots__))

    def verdict(self, model: Model, confidence: float) -> Clip:
        clip = self.evidence.verdict(model, confidence, (self.frames - self.overlapped_frames) * STEP_SECONDS)
        is_hidden = clip.label == "no_speech" and self.overlapped_speech
        return replace(clip, label="unsure", female_probability=0.5) if is_hidden else clip


@dataclass(slots=True)
class _Stretch:
    """A turn's frames. Those before `fresh` belong to an earlier turn of the same speaker too."""

    turn: Turn
    first: int
    last: int
    fresh: int
    heard: _Heard = field(default_factory=_Heard)


def judge_turns(audio: Audio, turns: Sequence[Turn], model: Model, smoothing: Smoothing) -> Speakers:
    stretches = _stretches(turns)
    pooled = {name: _Heard() for turn in turns for name in turn.speakers if name}
    for offset, voices, active in _iter_active(audio, stretches, model, smoothing):
        speaking = np.zeros(len(voices.weight), int)
        for stretch in active:
            speaking[max(stretch.fresh - offset, 0) : max(stretch.last - offset, 0)] += 1
        listener = _Listener(voices, speaking <= 1, model, smoothing)
        found: defaultdict[str, _Heard] = defaultdict(_Heard)
        for stretch in active:
            if stretch.turn.describes_sound:
                continue
            heard = listener.hear(stretch.first - offset, stretch.last - offset)
            stretch.heard += heard
            if len(stretch.turn.speakers) > 1:  # Nothing says which part is whose.
                heard = _Heard(overlapped_speech=heard.overlapped_speech or bool(heard.evidence.weight))
            elif stretch.fresh > stretch.first:
                heard = listener.hear(stretch.fresh - offset, stretch.last - offset)
            for name in filter(None, stretch.turn.speakers):
                found[name] += heard
        for name, heard in found.items():
            pooled[name] += heard
    return Speakers(
        {
            name: replace(heard, evidence=without_spill(heard.evidence)).verdict(model, smoothing.confidence)
            for name, heard in pooled.items()
        },
        tuple(
            JudgedTurn(
                one.turn,
                one.heard.verdict(model, smoothing.confidence),
                round(one.heard.overlapped_frames * STEP_SECONDS, 3),
            )
            for one in stretches
        ),
        round(audio.duration, 3),
        round(audio.damaged_seconds, 3),
        model.info,
        {"confidence": smoothing.confidence, "singing": smoothing.singing, "track": audio.track},
    )


def _stretches(turns: Sequence[Turn]) -> list[_Stretch]:
    stretches = [_Stretch(turn, round(turn.start / STEP_SECONDS), round(turn.end / STEP_SECONDS), 0) for turn in turns]
    reached: dict[Hashable, int] = {}
    for stretch in sorted(stretches, key=lambda one: one.first):
        if stretch.turn.describes_sound:
            stretch.fresh = stretch.last
            continue
        # Unnamed cues with the same times are one line, as in subtitles in two languages.
        party = stretch.turn.speakers or (stretch.first, stretch.last)
        stretch.fresh = min(max(stretch.first, reached.get(party, 0)), stretch.last)
        reached[party] = max(reached.get(party, 0), stretch.last)
    return stretches


def _iter_active(
    audio: Audio, stretches: list[_Stretch], model: Model, smoothing: Smoothing
) -> Iterator[tuple[int, Voices, list[_Stretch]]]:
    """A few minutes at a time: the first frame's number, the voices, and the stretches that touch them."""
    coming = deque(sorted(stretches, key=lambda one: one.first))
    active: list[_Stretch] = []
    offset = 0
    for voices, final in iter_voices(iter_frames(iter_windows(audio), model), model, smoothing):
        end = offset + final.stop - final.start
        while coming and coming[0].first < end:
            active.append(coming.popleft())
        yield offset, voices[final], active
        offset, active = end, [one for one in active if one.last > end]


@dataclass
class _Listener:
    voices: Voices
    alone: np.ndarray  # Where no two speakers overlap.
    model: Model
    smoothing: Smoothing

    def hear(self, first: int, last: int) -> _Heard:
        part = slice(max(first, 0), max(last, 0))
        own, alone = self.voices[part], self.alone[part]
        if not own.weight.any():
            own = self._second_look[part]
        solo = replace(
            own, weight=own.weight * alone, is_speech=own.is_speech & alone, turn_logit=own.turn_logit * alone
        )
        return _Heard(Evidence.of(solo), len(alone), int(np.count_nonzero(~alone)), bool(own.is_speech[~alone].any()))

    @cached_property
    def _second_look(self) -> Voices:
        """Like a short clip, a turn was marked because it holds a voice, so less evidence will do."""
        return find_voices(self.voices.frames, self.model, self.smoothing.lenient())


def without_spill(evidence: Evidence) -> Evidence:
    """A speaker's evidence, such that a little of another voice does not make them `mixed`."""
    if min(evidence.clearly_female_frames, evidence.clearly_male_frames) < _MIXED_SHARE * evidence.speech_frames:
        return replace(evidence, clearly_female_frames=0, clearly_male_frames=0)
    return evidence
