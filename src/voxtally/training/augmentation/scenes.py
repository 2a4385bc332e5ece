"""Splice voices, music and noise into short scenes in which every step has a label."""

from dataclasses import dataclass

import numpy as np

from voxtally.audio.chunks import SAMPLE_RATE
from voxtally.models.base import STEP_SAMPLES
from voxtally.training.augmentation import backgrounds
from voxtally.training.augmentation.acoustics import at_level, log_uniform, reverberate, transmit
from voxtally.training.augmentation.corpus import SPEECH_HOP, Corpus
from voxtally.training.augmentation.targets import MUSIC, NOISE, SONG, SPEECH, TARGET_COUNT
from voxtally.training.augmentation.voice_changes import Utterance, VoiceChanges, sing, speak

_HOPS_PER_STEP = STEP_SAMPLES // SPEECH_HOP
_STEPS_PER_SECOND = SAMPLE_RATE / STEP_SAMPLES


@dataclass
class Scene:
    samples: np.ndarray
    allowed: np.ndarray  # (steps, 4): the kinds of sound that count as right.
    targets: np.ndarray  # (steps, TARGET_COUNT)

    @classmethod
    def of(cls, samples: np.ndarray, *kinds: int) -> "Scene":
        steps = len(samples) // STEP_SAMPLES
        allowed = np.zeros((steps, 4), bool)
        allowed[:, kinds] = True
        return cls(samples, allowed, np.zeros((steps, TARGET_COUNT), np.float32))

    @classmethod
    def join(cls, scenes: list["Scene"]) -> "Scene":
        columns = zip(*((scene.samples, scene.allowed, scene.targets) for scene in scenes), strict=True)
        return cls(*map(np.concatenate, columns))

    def add(self, utterance: Utterance, first_step: int, kind: int, decibels: float) -> int:
        """Mix a voice in, label it, and return the step at which it ends."""
        steps = min(len(utterance.active) // _HOPS_PER_STEP, len(self.targets) - first_step)
        span = slice(first_step, first_step + steps)
        voice = utterance.samples[: steps * STEP_SAMPLES] * np.float32(10 ** (decibels / 20))
        self.samples[span.start * STEP_SAMPLES : span.stop * STEP_SAMPLES] += voice
        active = utterance.active[: steps * _HOPS_PER_STEP].reshape(steps, _HOPS_PER_STEP).mean(axis=1)
        overlaps = self.allowed[span][:, kind] & (active > 0)
        self.allowed[span][active == 1] = False
        self.allowed[span][active > 0, kind] = True
        self.targets[span][active > 0.5] = utterance.targets
        self.targets[span][overlaps] = 0
        return span.stop


@dataclass(frozen=True)
class SceneMaker:
    corpus: Corpus
    changes: VoiceChanges
    rng: np.random.Generator

    def scene(self, steps: int) -> Scene:
        """One shot, or two with a cut between them, as from music to an interview."""
        if self.rng.random() < 0.7:
            return self._shot(steps)
        cut = int(self.rng.integers(steps // 8, steps - steps // 8))
        first, second = self._shot(cut), self._shot(steps - cut)
        second.samples *= np.float32(10 ** self.rng.normal(0, 0.3))
        return Scene.join([first, second])

    def _shot(self, steps: int) -> Scene:
        shots = (self._talk, self._song, self._music, self._noise)
        shot = shots[self.rng.choice(4, p=(0.63, 0.17, 0.07, 0.13))](steps)
        shot.samples = transmit(shot.samples, self.rng)
        return shot

    def _in_room(self, samples: np.ndarray, chance: float) -> np.ndarray:
        return reverberate(samples, self.corpus.rooms, self.rng) if self.rng.random() < chance else samples

    def _talk(self, steps: int) -> Scene:
        rng, length = self.rng, steps * STEP_SAMPLES
        shot = Scene.of(np.zeros(length, np.float32), NOISE)
        voice, decibels = self.corpus.draw_voice(rng), 0.0
        step = int(steps * rng.random()) if rng.random() < 0.12 else 0
        while step < steps - 4:
            seconds = (steps - step) / _STEPS_PER_SECOND
            if rng.random() < 0.2:
                seconds = min(seconds, log_uniform(rng, 0.25, 2.5))
            step = shot.add(speak(voice, seconds, self.changes, rng), step, SPEECH, decibels)
            step += int(rng.choice([0, 0, 8, 25, 80]) * rng.random()) + 1
            voice, decibels = self.corpus.draw_voice(rng), rng.normal(0, 5)
        if rng.random() < 0.06:
            interruption = speak(voice, log_uniform(rng, 0.4, 3), self.changes, rng)
            shot.add(interruption, int(rng.integers(steps)), SPEECH, rng.normal(-2, 4))
        shot.samples = self._in_room(shot.samples, 0.35)

        bed = rng.random()
        if bed < 0.22:
            below = rng.uniform(2, 20)
            if self.corpus.songs and rng.random() < 0.1:
                shot.samples += at_level(backgrounds.recorded(self.corpus.songs, length, 1.3, rng), -below - 4)
            else:
                shot.samples += at_level(backgrounds.music(self.corpus, length, rng), -below)
            pauses = shot.allowed[:, NOISE].copy()
            shot.allowed[pauses, MUSIC] = shot.allowed[pauses, SONG] = True
            shot.allowed[:, NOISE] &= below > 14
        elif bed < 0.6:
            shot.samples += at_level(backgrounds.noise(self.corpus, length, rng), -rng.uniform(-1, 30))
        elif bed < 0.66:
            shot.samples += at_level(self._babble(length), -rng.uniform(8, 25))
        elif bed < 0.85:
            shot.samples += at_level(backgrounds.hiss(length, rng), -rng.uniform(20, 50))
        return shot

    def _babble(self, length: int) -> np.ndarray:
        crowd = (self.corpus.draw_voice(self.rng).samples for _ in range(self.rng.integers(5, 12)))
        return np.sum([np.roll(np.resize(at_level(one, 0), length), self.rng.integers(length)) for one in crowd], 0)

    def _song(self, steps: int) -> Scene:
        rng, length = self.rng, steps * STEP_SAMPLES
        if self.corpus.songs and rng.random() < 0.25:
            samples = backgrounds.recorded(self.corpus.songs, length, 1.35, rng)
            if rng.random() < 0.4:
                samples += at_level(backgrounds.music(self.corpus, length, rng), rng.uniform(-12, 0))
            return Scene.of(samples, SONG, MUSIC)
        shot = Scene.of(np.zeros(length, np.float32), MUSIC)
        is_quick = rng.random() < 0.3  # As in pop and rap, which only their place deep in the mix tells from speech.
        slowness = log_uniform(rng, 1, 2) if is_quick else log_uniform(rng, 2, 6)
        step = 0
        while step < steps - 10:
            if song := sing(self.corpus.draw_voice(rng), (steps - step) / _STEPS_PER_SECOND, slowness, rng):
                step = shot.add(song, step, SONG, 0)
            step += int(rng.integers(1, 12))
        if rng.random() < 0.25:  # Doubled, or echoed.
            shot.samples += np.roll(shot.samples, int(log_uniform(rng, 200, 5000))) * np.float32(rng.uniform(0.2, 0.8))
        shot.samples = self._in_room(shot.samples, 0.6)
        if is_quick or rng.random() < 0.65:
            above = rng.uniform(-2 if is_quick else -10, 6)
            shot.samples += at_level(backgrounds.music(self.corpus, length, rng), above)
        else:
            shot.samples += at_level(backgrounds.hiss(length, rng), -rng.uniform(20, 60))
            shot.allowed[shot.allowed[:, MUSIC], NOISE] = True
        return shot

    def _music(self, steps: int) -> Scene:
        samples = backgrounds.music(self.corpus, steps * STEP_SAMPLES, self.rng)
        if self.rng.random() < 0.2:
            samples += at_level(backgrounds.noise(self.corpus, len(samples), self.rng), -self.rng.uniform(8, 30))
        return Scene.of(self._in_room(samples, 0.15), MUSIC)

    def _noise(self, steps: int) -> Scene:
        rng, length = self.rng, steps * STEP_SAMPLES
        if rng.random() < 0.02:
            return Scene.of(np.zeros(length, np.float32), NOISE)
        samples = self._in_room(backgrounds.noise(self.corpus, length, rng, vocal=0.14), 0.25)
        if rng.random() < 0.5:
            samples += at_level(backgrounds.noise(self.corpus, length, rng), -rng.uniform(0, 40))
        return Scene.of(samples, NOISE)
