"""Turn read speech into something like talk: turns, short replies, overlaps, laughter, and a microphone for each."""

from dataclasses import dataclass, replace

import numpy as np
from scipy.ndimage import uniform_filter1d

from voxtally.models.base import STEP_SAMPLES, STEP_SECONDS
from voxtally.training.augmentation import acoustics
from voxtally.training.augmentation.acoustics import log_uniform, power, smooth_noise
from voxtally.training.augmentation.corpus import SPEECH_HOP, Corpus
from voxtally.training.augmentation.scenes import HOPS_PER_STEP, Scene, mix_in
from voxtally.training.augmentation.targets import NOISE, SPEECH
from voxtally.training.augmentation.voice_changes import Utterance, VoiceChanges, exclaim, speak

_HOPS_PER_SECOND = HOPS_PER_STEP / STEP_SECONDS
_FADE = np.linspace(0, 1, SPEECH_HOP, dtype=np.float32)


@dataclass
class _Party:
    rest: Utterance  # What is still to be said.
    track: np.ndarray

    def say(self, seconds: float) -> Utterance:
        """About that much, from the next word to a dip in the level."""
        rest = self.rest[max(int(self.rest.active.argmax()) - 2, 0) :]
        hops = int(seconds * _HOPS_PER_SECOND)
        if hops * 1.25 < len(rest.active):
            level = uniform_filter1d(
                np.square(rest[: int(hops * 1.25)].samples).reshape(-1, SPEECH_HOP).mean(axis=1), 3
            )
            hops = int(hops * 0.8) + int(level[int(hops * 0.8) :].argmin())
        else:
            hops = len(rest.active) - max(int(rest.active[::-1].argmax()) - 4, 0)
        hops += -hops % HOPS_PER_STEP
        said, self.rest = rest[:hops], rest[hops:]
        samples = said.samples.copy()
        if len(said.active) >= HOPS_PER_STEP:
            samples[:SPEECH_HOP] *= _FADE
            samples[-SPEECH_HOP:] *= _FADE[::-1]
        return replace(said, samples=samples)


def converse(corpus: Corpus, changes: VoiceChanges, steps: int, rng: np.random.Generator) -> Scene:
    """Readers one after the other, or people who keep answering each other, or single words between long pauses."""
    scene = Scene.of(np.zeros(steps * STEP_SAMPLES, np.float32), NOISE)
    parties: list[_Party] = []
    style = rng.random()
    is_lively, is_halting = style < 0.45, style > 0.9
    step = int(steps * rng.random()) if rng.random() < 0.12 else 0
    latest = None
    while step < steps - 4:
        seconds = (steps - step) * STEP_SECONDS
        others = [party for party in parties if party is not latest and party.rest.active.sum() > 25]
        if others and rng.random() < 0.8:
            latest = others[rng.integers(len(others))]
        elif not (latest and latest.rest.active.sum() > 25 and rng.random() < 0.3):
            latest = _Party(speak(corpus.draw_voice(rng), seconds, changes, rng), np.zeros_like(scene.samples))
            parties.append(latest)
        assert latest
        if is_halting or is_lively or rng.random() < 0.15:
            seconds = log_uniform(rng, 0.25, 0.9 if is_halting else 3.5)
        said = latest.say(seconds)
        span = scene.label(said, step, SPEECH)
        mix_in(latest.track, said.samples, span)
        pause = int(rng.choice([25, 70] if is_halting else [0, 6, 12, 25, 70]) * rng.random())
        if is_lively and rng.random() < 0.12:
            pause -= int(rng.integers(12))
        step = max(span.stop + pause, step + 1)
    for party in parties:
        scene.samples += _at_own_microphone(party.track, corpus, rng) if len(parties) > 1 else party.track
    if rng.random() < 0.3:  # People trail off, and turn away.
        scene.samples *= np.exp(rng.uniform(0, 0.8) * smooth_noise(rng, steps, 25), dtype=np.float32).repeat(
            STEP_SAMPLES
        )
    outbursts = corpus.laughs + corpus.shouts
    for sounds, chance, kinds in ((corpus.murmurs, 0.2, (SPEECH,)), (outbursts, 0.15, (SPEECH, NOISE))):
        if sounds and rng.random() < chance:
            said = exclaim(sounds[rng.integers(len(sounds))], rng)
            pauses = np.flatnonzero(~scene.allowed[:, SPEECH])
            span = scene.label(said, int(rng.choice(pauses)) if len(pauses) else int(rng.integers(steps)), *kinds)
            mix_in(scene.samples, said.samples * np.float32(10 ** rng.normal(-0.2, 0.25)), span)
    return scene


def _at_own_microphone(track: np.ndarray, corpus: Corpus, rng: np.random.Generator) -> np.ndarray:
    """Near, far or on the telephone, and now and then much quieter than the others."""
    choice, before = rng.random(), power(track)
    if choice < 0.12:
        track = acoustics.telephone(track, rng)
    elif choice < 0.22:
        track = acoustics.reverberate(track, corpus.rooms, rng)
    elif choice < 0.4:
        track = acoustics.equalise(track, rng)
    decibels = -rng.uniform(8, 25) if rng.random() < (0.5 if choice < 0.22 else 0.1) else rng.normal(0, 3)
    return track * np.float32(np.sqrt(before / power(track)) * 10 ** (decibels / 20))
