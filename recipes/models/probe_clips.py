"""Short clips of one voice each, to fit the probe on: real voices, changed ones, and real songs."""

from collections.abc import Iterator
from dataclasses import replace
from typing import NamedTuple

import numpy as np
from scoring import frames_by
from trials import by_speaker, roughen

from voxtally.models.base import STEP_SAMPLES, Model
from voxtally.training.augmentation import backgrounds
from voxtally.training.augmentation.acoustics import at_level, transmit
from voxtally.training.augmentation.corpus import Corpus, Voice
from voxtally.training.augmentation.scenes import HOPS_PER_STEP
from voxtally.training.augmentation.targets import VOICES
from voxtally.training.augmentation.voice_changes import UNCHANGED, Utterance, VoiceChanges, sing, speak

_REAL_ROUNDS, _CHANGED_CLIPS, _SONG_CLIPS, _CLIPS_OVER_MUSIC = 3, 7000, 3000, 2000
_CLIPS_PER_SPEAKER = {"emodb": 40}  # Otherwise three, or twelve of a child. Its few actors are the only raised voices.
_CHANGES = {"raised": 0.4, "lowered": 0.18, "sung": 0.18, "restyled": 0.14, "aged": 0.1}
_SECONDS, _MOST_STEPS, _FEWEST_STEPS = (1.5, 4), 100, 8
_ROUGH_SHARE = 0.6


class Clip(NamedTuple):
    samples: np.ndarray
    has_voice: np.ndarray  # For each step.
    answers: dict[str, bool]  # Whether it is `female`, a `child` and a `song`, as far as is known.
    speaker: str
    is_real: bool


def voice_clips(corpus: Corpus) -> Iterator[Clip]:
    rng = np.random.default_rng(0)
    for voice, spoken, change in _utterances(corpus, rng):
        if spoken and (has_voice := _has_voice(spoken)).sum() >= _FEWEST_STEPS:
            answers = {name: bool(target > 0) for name, target in zip(VOICES, spoken.targets, strict=False) if target}
            answers |= {} if change == "sung" else {"song": False}
            samples = _recorded(spoken.samples[: len(has_voice) * STEP_SAMPLES], corpus, rng)
            yield Clip(samples, has_voice, answers, voice.speaker, not change)


def clips_over_music(corpus: Corpus) -> Iterator[Clip]:
    """Speech with music that is about as loud, or else loud music would be what tells a song."""
    rng = np.random.default_rng(2)
    for _ in range(_CLIPS_OVER_MUSIC):
        spoken = speak(corpus.draw_voice(rng), rng.uniform(*_SECONDS), VoiceChanges(), rng)
        if (has_voice := _has_voice(spoken)).sum() >= _FEWEST_STEPS:
            speech = spoken.samples[: len(has_voice) * STEP_SAMPLES]
            music = at_level(backgrounds.music(corpus, len(speech), rng), rng.uniform(-5, 7))
            yield Clip(at_level(transmit(speech + music, rng), -26), has_voice, {"song": False}, "", False)


def song_clips(corpus: Corpus, finder: Model) -> Iterator[Clip]:
    """Where a song has a voice is model-labelled, by `finder`."""
    rng = np.random.default_rng(1)
    for _ in range(_SONG_CLIPS):
        samples = backgrounds.recorded(corpus.songs, STEP_SAMPLES * int(rng.integers(50, _MOST_STEPS)), 1.15, rng)
        (frames,) = frames_by(finder)([samples := _recorded(samples, corpus, rng)])
        has_voice = frames.speech + frames.song > 0.5
        if has_voice.sum() >= _FEWEST_STEPS:
            yield Clip(samples, has_voice, {"song": True}, "", True)


def _has_voice(spoken: Utterance) -> np.ndarray:
    steps = min(len(spoken.samples) // STEP_SAMPLES, _MOST_STEPS)
    return spoken.active[HOPS_PER_STEP // 2 :: HOPS_PER_STEP][:steps]


def _recorded(samples: np.ndarray, corpus: Corpus, rng: np.random.Generator) -> np.ndarray:
    return roughen(samples, corpus, rng) if rng.random() < _ROUGH_SHARE else at_level(samples, -26)


def _utterances(corpus: Corpus, rng: np.random.Generator) -> Iterator[tuple[Voice, Utterance | None, str]]:
    """Each with the name of its change, if any."""
    clips = by_speaker(voice for voice in corpus.voices if voice.female is not None or voice.child)
    for own in clips * _REAL_ROUNDS:
        for index in rng.permutation(len(own))[: _CLIPS_PER_SPEAKER.get(own[0].corpus, 12 if own[0].child else 3)]:
            yield own[index], speak(own[index], rng.uniform(*_SECONDS), UNCHANGED, rng), ""
    women, men = ([own for own in clips if own[0].female is female] for female in (True, False))
    for change in rng.choice(list(_CHANGES), _CHANGED_CLIPS, p=list(_CHANGES.values())):
        speakers = women if change == "aged" or rng.random() < 0.5 else men
        own, seconds = speakers[rng.integers(len(speakers))], rng.uniform(*_SECONDS)
        voice = own[rng.integers(len(own))]
        if change == "sung":
            yield voice, sing(voice, seconds, rng.uniform(1.5, 4), rng), change
        else:
            yield voice, speak(voice, seconds, replace(UNCHANGED, **{change: 1}), rng), change
