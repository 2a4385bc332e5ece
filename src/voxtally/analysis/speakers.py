"""A verdict for each speaker and each turn, from one pass over the audio."""

from collections import defaultdict, deque
from collections.abc import Hashable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property

import numpy as np

from voxtally.analysis.channels import Channels, Crosstalk, in_step
from voxtally.analysis.conversation import turn_taking
from voxtally.analysis.frames import Frames
from voxtally.analysis.pipeline import Pipeline
from voxtally.analysis.smoothing import Voices
from voxtally.analysis.verdicts import Evidence
from voxtally.audio.reader import Audio
from voxtally.errors import AudioError
from voxtally.models.base import STEP_SECONDS
from voxtally.results import Clip
from voxtally.speaker_results import JudgedTurn, Speakers, Turn

_NEEDS_TURNS = "so nothing tells its speakers apart. Give the turns too: a diarizer's output, or subtitles."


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
    """Turns that name a channel are judged on it alone, unless the audio has only one."""
    named = sorted({turn.channel for turn in turns if turn.channel is not None})
    channels = Channels(audio) if named else None
    streams: Sequence[Iterable[np.ndarray]]
    if channels and channels.count > 1:
        streams, groups = channels.split(named), [[turn for turn in turns if turn.channel == one] for one in named]
    else:
        streams, groups = channels.split([0]) if channels else [audio], [list(turns)]
    names = (name for turn in turns for one in (turn, *turn.parts) for name in one.speakers if name)
    pooled = {name: _TurnEvidence() for name in names}
    followers = [_Follower(pipeline, group, pooled) for group in groups]
    for offset, heard in _iter_in_step(pipeline, map(pipeline.frames, streams)):
        for follower, voices in zip(followers, heard, strict=True):
            follower.follow(offset, voices)
    gathered = {id(one.turn): one.gathered for follower in followers for one in follower.placed}
    return _result(pipeline, audio, pooled, [(turn, gathered[id(turn)]) for turn in turns])


def judge_channels(pipeline: Pipeline, audio: Audio) -> Speakers:
    """Each channel is a speaker, and each stretch of speech on it is a turn."""
    channels, crosstalk = Channels(audio), Crosstalk()
    if channels.count == 1 and audio.part.channel is None:
        raise AudioError(audio.name, f"it has one channel, {_NEEDS_TURNS}", kind="no_track")
    numbers = [(audio.part.channel or 0) + index for index in range(channels.count)]
    frames = crosstalk.mute(map(pipeline.frames, channels.split(range(channels.count))))
    found: list[list[tuple[int, int, _TurnEvidence]]] = [[] for _ in numbers]
    for offset, heard in _iter_in_step(pipeline, frames):
        for runs, voices in zip(found, heard, strict=True):
            gatherer = _Gatherer(pipeline, voices, np.ones(len(voices.weight), bool))
            edges = np.flatnonzero(np.diff(voices.is_speech, prepend=False, append=False))
            for first, last in edges.reshape(-1, 2).tolist():
                goes_on = runs and runs[-1][1] == offset + first
                start, _, earlier = runs.pop() if goes_on else (offset + first, 0, _TurnEvidence())
                runs.append((start, offset + last, earlier + gatherer.gather(first, last)))
    if crosstalk.is_one_sound:
        raise AudioError(audio.name, f"its channels carry the same voices, {_NEEDS_TURNS}", kind="no_track")
    pooled, turns = {}, []
    for number, runs in zip(numbers, found, strict=True):
        name = f"channel {number}"
        pooled[name] = _total([gathered for _, _, gathered in runs])
        for first, last, gathered in runs:
            end = min(round(last * STEP_SECONDS, 3), round(audio.duration, 3))
            turns.append((Turn(round(first * STEP_SECONDS, 3), end, (name,), channel=number), gathered))
    return _result(pipeline, audio, pooled, sorted(turns, key=lambda one: one[0].start))


def _total(parts: Sequence[_TurnEvidence]) -> _TurnEvidence:
    """Added by halves, since each addition copies the pitches so far."""
    half = len(parts) // 2
    return _total(parts[:half]) + _total(parts[half:]) if half else sum(parts, _TurnEvidence())


def _result(
    pipeline: Pipeline, audio: Audio, pooled: Mapping[str, _TurnEvidence], turns: Sequence[tuple[Turn, _TurnEvidence]]
) -> Speakers:
    options, part = pipeline.options, audio.part
    return Speakers(
        {name: gathered.verdict(pipeline, of_speaker=True) for name, gathered in pooled.items()},
        tuple(
            JudgedTurn(turn, gathered.verdict(pipeline), round(gathered.overlapped_frames * STEP_SECONDS, 3))
            for turn, gathered in turns
        ),
        round(audio.duration, 3),
        round(audio.damaged_seconds, 3),
        pipeline.model.info,
        {"confidence": options.confidence, "singing": options.singing, "track": part.track, "channel": part.channel},
        turn_taking(pooled, ((turn.start, turn.end, turn.speaker) for turn, _ in turns if any(turn.speakers))),
    )


def _iter_in_step(pipeline: Pipeline, channels: Iterable[Iterable[Frames]]) -> Iterator[tuple[int, list[Voices]]]:
    """A few minutes at a time: the first frame's number, and the voices of each channel."""
    offset = 0
    for found in zip(*map(pipeline.iter_voices, in_step(list(channels))), strict=True):
        heard = [voices[final] for voices, final in found]
        yield offset, heard
        offset += len(heard[0].weight)


class _Follower:
    """Gathers what is heard in the turns of one channel, or of the mix, for each turn and into `pooled`."""

    def __init__(self, pipeline: Pipeline, turns: Sequence[Turn], pooled: dict[str, _TurnEvidence]) -> None:
        self._pipeline, self._pooled = pipeline, pooled
        self.placed = _frames_of([one for turn in turns for one in (turn, *turn.parts)])
        self._coming = deque(
            sorted((one for one in self.placed if not one.turn.describes_sound), key=lambda one: one.first)
        )
        self._active: list[_TurnFrames] = []

    def follow(self, offset: int, voices: Voices) -> None:
        speaking = np.zeros(len(voices.weight), int)
        self._active = [one for one in self._active if one.last > offset]
        while self._coming and self._coming[0].first < offset + len(speaking):
            self._active.append(self._coming.popleft())
        for one in self._active:
            speaking[max(one.fresh - offset, 0) : max(one.last - offset, 0)] += 1
        gatherer = _Gatherer(self._pipeline, voices, speaking <= 1)
        found: defaultdict[str, list[_TurnEvidence]] = defaultdict(list)
        for one in self._active:
            gathered = gatherer.gather(one.first - offset, one.last - offset)
            one.gathered += gathered
            if len(one.turn.speakers) > 1:  # Nothing says which part is whose.
                gathered = _TurnEvidence(overlapped_speech=gathered.overlapped_speech or bool(gathered.evidence.weight))
            elif one.fresh > one.first:
                gathered = gatherer.gather(one.fresh - offset, one.last - offset)
            for name in filter(None, one.turn.speakers):
                found[name].append(gathered)
        for name, parts in found.items():
            self._pooled[name] += _total(parts)


def _frames_of(turns: Sequence[Turn]) -> list[_TurnFrames]:
    placed = [_TurnFrames(turn, round(turn.start / STEP_SECONDS), round(turn.end / STEP_SECONDS), 0) for turn in turns]
    reached: dict[Hashable, int] = {}
    for one in sorted(placed, key=lambda one: one.first):
        if one.turn.describes_sound or one.turn.parts:  # Its parts speak for it.
            one.fresh = one.last
            continue
        # Unnamed cues with the same times are one line, as in subtitles in two languages.
        party = one.turn.speakers or (one.first, one.last)
        one.fresh = min(max(one.first, reached.get(party, 0)), one.last)
        reached[party] = max(reached.get(party, 0), one.last)
    return placed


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
