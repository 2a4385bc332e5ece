"""Splice voices, music and noise into scenes."""

from dataclasses import dataclass

import numpy as np
from scipy.ndimage import uniform_filter1d

from voxtally.models.base import STEP_SAMPLES, STEP_SECONDS
from voxtally.training.augmentation import backgrounds
from voxtally.training.augmentation.acoustics import at_level, log_uniform, power, reverberate, transmit
from voxtally.training.augmentation.conversations import converse
from voxtally.training.augmentation.corpus import Corpus
from voxtally.training.augmentation.scenes import Scene, mix_in
from voxtally.training.augmentation.targets import MUSIC, NOISE, SONG, SPEECH
from voxtally.training.augmentation.voice_changes import VoiceChanges, exclaim, sing

_FAINTEST_SPEECH_DB = -7.0  # Against its background. A network is not blamed for missing what is fainter.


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
        shot = shots[self.rng.choice(4, p=(0.63, 0.16, 0.055, 0.155))](steps)
        if self.rng.random() < 0.12:
            above = self.rng.uniform(-5, 18) + 10 * np.log10(power(shot.samples))
            shot.samples += at_level(backgrounds.rumble(len(shot.samples), self.rng), above)
        if self.rng.random() < 0.05:
            above = self.rng.uniform(-20, 5) + 10 * np.log10(power(shot.samples))
            shot.samples += at_level(backgrounds.hum(len(shot.samples), self.rng), above)
        shot.samples = transmit(shot.samples, self.rng)
        return shot

    def _in_room(self, samples: np.ndarray, chance: float) -> np.ndarray:
        return reverberate(samples, self.corpus.rooms, self.rng) if self.rng.random() < chance else samples

    def _talk(self, steps: int) -> Scene:
        rng, length, corpus = self.rng, steps * STEP_SAMPLES, self.corpus
        shot = converse(corpus, self.changes, steps, rng)
        shot.samples = self._in_room(shot.samples, 0.4)
        bed, choice = np.zeros(length, np.float32), rng.random()
        if choice < 0.22:
            below = rng.uniform(-3, 22)
            if corpus.songs and rng.random() < 0.15:
                bed = at_level(backgrounds.recorded(corpus.songs, length, 1.3, rng), -max(below, 1) - 4)
            else:
                bed = at_level(backgrounds.music(corpus, length, rng), -below)
            pauses = shot.allowed[:, NOISE].copy()
            shot.allowed[pauses, MUSIC] = shot.allowed[pauses, SONG] = True
            shot.allowed[:, NOISE] &= below > 14
        elif choice < 0.58:
            bed = at_level(backgrounds.noise(corpus, length, rng), -rng.uniform(-6, 32))
        elif choice < 0.65:
            bed = at_level(backgrounds.babble(corpus, length, rng), -rng.uniform(6, 25))
        elif choice < 0.88:
            bed = at_level(backgrounds.hiss(length, rng), -rng.uniform(12, 50))
        if rng.random() < 0.08:
            bed += at_level(backgrounds.next_door(corpus, length, rng), -rng.uniform(30, 45))
        _excuse_buried_speech(shot, bed)
        shot.samples += bed
        return shot

    def _song(self, steps: int) -> Scene:
        rng, length = self.rng, steps * STEP_SAMPLES
        if self.corpus.songs and rng.random() < 0.45:
            samples = backgrounds.recorded(self.corpus.songs, length, 1.35, rng)
            if rng.random() < 0.4:
                samples += at_level(backgrounds.music(self.corpus, length, rng), rng.uniform(-12, 0))
            return Scene.of(samples, SONG, MUSIC)
        shot = Scene.of(np.zeros(length, np.float32), MUSIC)
        is_quick = rng.random() < 0.3  # As in pop and rap, which only their place deep in the mix tells from speech.
        slowness = log_uniform(rng, 1, 2) if is_quick else log_uniform(rng, 2, 6)
        step = 0
        while step < steps - 10:
            if song := sing(self.corpus.draw_voice(rng), (steps - step) * STEP_SECONDS, slowness, rng):
                span = shot.label(song, step, SONG)
                mix_in(shot.samples, song.samples, span)
                step = span.stop
            step += int(rng.integers(1, 12))
        if rng.random() < 0.25:  # Doubled, or echoed.
            shot.samples += np.roll(shot.samples, int(log_uniform(rng, 200, 5000))) * np.float32(rng.uniform(0.2, 0.8))
        shot.samples = self._in_room(shot.samples, 0.6)
        if is_quick or rng.random() < 0.65:
            above = rng.uniform(0 if is_quick else -10, 6)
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
        sounds, kinds = (self.corpus.laughs, [NOISE]) if rng.random() < 0.5 else (self.corpus.shouts, [NOISE, SPEECH])
        if sounds and rng.random() < 0.14:  # These show what raised voices really sound like.
            shot, step = Scene.of(at_level(backgrounds.hiss(length, rng), -rng.uniform(15, 60)), NOISE), 0
            while step < steps - 10:
                cry = exclaim(sounds[rng.integers(len(sounds))], rng)
                mix_in(shot.samples, cry.samples, span := shot.label(cry, step, *kinds))
                step = span.stop + int(rng.integers(1, 20))
            return shot
        samples = self._in_room(backgrounds.noise(self.corpus, length, rng, vocal=0.22), 0.25)
        if (choice := rng.random()) < 0.45:
            samples += at_level(backgrounds.noise(self.corpus, length, rng), -rng.uniform(0, 40))
        elif choice < 0.65:
            samples = at_level(samples, rng.uniform(-25, 5)) + backgrounds.room_tone(self.corpus, length, rng)
        return Scene.of(samples, NOISE)


def _excuse_buried_speech(shot: Scene, bed: np.ndarray) -> None:
    voice, rest = (
        uniform_filter1d(np.square(one).reshape(-1, STEP_SAMPLES).mean(axis=1), 13) for one in (shot.samples, bed)
    )
    buried = shot.allowed[:, SPEECH] & (voice < rest * 10 ** (_FAINTEST_SPEECH_DB / 10))
    shot.allowed[buried], shot.targets[buried] = True, 0
