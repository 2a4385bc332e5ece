"""Test audio made from held-out speakers and sounds. Every choice about a model is made on it.

No voice is resynthesised. That would reward a model for knowing the traces of the augmentation, which real voices lack.
"""

from collections import Counter, defaultdict
from collections.abc import Iterable
from dataclasses import dataclass, replace

import numpy as np

from voxtally.audio.chunks import SAMPLE_RATE
from voxtally.models.base import STEP_SAMPLES
from voxtally.training.augmentation import backgrounds
from voxtally.training.augmentation.acoustics import at_level, equalise, log_uniform, reverberate, telephone, transmit
from voxtally.training.augmentation.corpus import SPEECH_HOP, Corpus, Voice
from voxtally.training.augmentation.scenes import HOPS_PER_STEP, Scene
from voxtally.training.augmentation.splicing import SceneMaker
from voxtally.training.augmentation.targets import MUSIC, NOISE, SONG, SPEECH
from voxtally.training.augmentation.voice_changes import UNCHANGED, Utterance, speak

_CLIPS_PER_SPEAKER = {"emodb": 20}  # Otherwise three. Its few actors are the only raised voices.
_PROGRAMMES, _ITEMS = 36, 6
_TURN_SECONDS = (8, 20)
_REPLIES, _REPLY_STEPS, _PAUSE_STEPS = 160, 12, 5
_CALLERS, _CALLER_STEPS, _CALLER_DB = 80, 50, -20


@dataclass(frozen=True)
class Trials:
    voices: list[Voice]
    clean: list[np.ndarray]  # A clip for each voice, as it is,
    rough: list[np.ndarray]  # and a part of it in a room, over a background, through some channel.
    long_turns: list[Voice]  # All of an adult's clips in a row, roughened.
    programmes: list[Scene]
    replies: list[Scene]  # Half a second between two turns of the other gender. Only the reply has labels.
    callers: list[Scene]  # Likewise two seconds, quiet and on the telephone.
    sounds: list[np.ndarray]  # Short clips without speech.


def make_trials(held: Corpus) -> Trials:
    rng, counts, voices = np.random.default_rng(0), Counter(), []
    for voice in held.voices:
        counts[voice.speaker] += 1
        if (
            voice.female is not None and counts[voice.speaker] <= _CLIPS_PER_SPEAKER.get(voice.corpus, 3)
        ) or voice.child:
            voices.append(voice)
    # About as common as they are in broadcasts.
    kinds = ((held.songs, 70), (held.music, 70), (held.noises, 80), ([laugh.samples for laugh in held.laughs], 20))
    sounds = [backgrounds.recorded(kind, 4 * SAMPLE_RATE, 1.1, rng) for kind, count in kinds for _ in range(count)]
    return Trials(
        voices,
        [voice.samples[: 6 * SAMPLE_RATE] for voice in voices],
        [_roughened(voice, log_uniform(rng, 1, 5), held, rng) for voice in voices],
        [replace(one, samples=_roughened(one, _TURN_SECONDS[1], held, rng)) for one in _joined_clips(held) * 3],
        [Scene.join([_item(held, rng) for _ in range(_ITEMS)]) for _ in range(_PROGRAMMES)],
        [_reply(voices, bool(number % 2), rng) for number in range(_REPLIES)],
        [_reply(voices, bool(number % 2), rng, is_caller=True) for number in range(_CALLERS)],
        [at_level(sound, -26) for sound in sounds],
    )


def by_speaker(voices: Iterable[Voice]) -> list[list[Voice]]:
    clips = defaultdict(list)
    for voice in voices:
        clips[voice.speaker].append(voice)
    return list(clips.values())


def _joined_clips(held: Corpus) -> list[Voice]:
    joined = []
    for clips in by_speaker(voice for voice in held.voices if voice.female is not None):
        samples = np.concatenate([at_level(one.samples[: len(one.is_speech) * SPEECH_HOP], 0) for one in clips])
        if len(samples) > _TURN_SECONDS[0] * SAMPLE_RATE:
            joined.append(
                replace(clips[0], samples=samples, is_speech=np.concatenate([one.is_speech for one in clips]))
            )
    return joined


def _roughened(voice: Voice, seconds: float, held: Corpus, rng: np.random.Generator) -> np.ndarray:
    return roughen(speak(voice, seconds, UNCHANGED, rng).samples, held, rng)


def roughen(samples: np.ndarray, corpus: Corpus, rng: np.random.Generator) -> np.ndarray:
    samples = equalise(samples, rng) if rng.random() < 0.5 else samples
    if rng.random() < 0.3:
        samples = reverberate(samples, corpus.rooms, rng)
    background = backgrounds.noise if rng.random() < 0.6 else backgrounds.music
    return at_level(transmit(samples + at_level(background(corpus, len(samples), rng), -rng.uniform(3, 35)), rng), -26)


def _reply(voices: list[Voice], is_female: bool, rng: np.random.Generator, *, is_caller: bool = False) -> Scene:
    def said(female: bool, steps: int) -> Utterance:
        """The loudest stretch of a clip."""
        alike = [voice for voice in voices if voice.female is female and len(voice.samples) > 3 * SAMPLE_RATE]
        whole, hops = speak(alike[rng.integers(len(alike))], 6, UNCHANGED, rng), steps * HOPS_PER_STEP
        level = np.square(whole.samples).reshape(len(whole.active), -1).mean(axis=1)
        first = int(np.convolve(level, np.ones(hops), "valid").argmax())
        return whole[first : first + hops]

    host, reply = said(not is_female, 60), said(is_female, _CALLER_STEPS if is_caller else _REPLY_STEPS)
    if is_caller:
        reply = replace(reply, samples=at_level(telephone(reply.samples, rng), _CALLER_DB))
    pause = np.zeros(_PAUSE_STEPS * STEP_SAMPLES, np.float32)
    samples = np.concatenate([host.samples, pause, reply.samples, pause, host.samples])
    least_below = 20 - _CALLER_DB * is_caller
    scene = Scene.of(
        at_level(samples + at_level(backgrounds.hiss(len(samples), rng), -rng.uniform(least_below, 50)), -26), NOISE
    )
    scene.label(reply, 60 + _PAUSE_STEPS, SPEECH)
    return scene


def _item(held: Corpus, rng: np.random.Generator) -> Scene:
    """As on the radio: some seconds with two speakers, or now and then a real song."""
    steps = int(rng.integers(100, 400))
    if rng.random() < 0.1:
        scene = Scene.of(backgrounds.recorded(held.songs, steps * STEP_SAMPLES, 1.15, rng), SONG, MUSIC)
    else:
        pair = {held.draw_voice(rng).speaker for _ in range(2)}
        adults = [voice for voice in held.voices if voice.female is not None]
        scene = SceneMaker(
            replace(held, voices=[v for v in adults if v.speaker in pair] or adults), UNCHANGED, rng
        ).scene(steps)
    scene.samples = at_level(scene.samples, rng.normal(-26, 3))
    return scene
