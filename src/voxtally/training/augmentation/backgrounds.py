"""Music and noise for training scenes, varied far beyond the few hours that were recorded."""

import numpy as np
from scipy.signal import butter, lfilter, sosfilt

from voxtally.audio.chunks import SAMPLE_RATE
from voxtally.training.augmentation.acoustics import (
    at_level,
    band_limit,
    change_speed,
    log_uniform,
    power,
    reverberate,
    smooth_noise,
)
from voxtally.training.augmentation.corpus import Corpus
from voxtally.training.augmentation.voice_changes import vocal_noise


def recorded(sounds: list[np.ndarray], length: int, spread: float, rng: np.random.Generator) -> np.ndarray:
    """A random stretch of one of the sounds, at a speed up to `spread` times faster or slower."""
    sound = sounds[rng.integers(len(sounds))]
    ratio = log_uniform(rng, 1 / spread, spread)
    needed = int(length * ratio) + 16
    start = rng.integers(max(len(sound) - needed, 0) + 1)
    return _fill(change_speed(sound[start : start + needed], ratio), length, rng)


def _fill(sound: np.ndarray, length: int, rng: np.random.Generator) -> np.ndarray:
    """Cut the sound to length, or repeat it with gaps."""
    if len(sound) < length:
        gap = int(length * rng.random() ** 3)
        sound = np.roll(np.resize(np.pad(sound, (0, gap)), length), rng.integers(gap + 1))
    return at_level(sound[:length], 0)


def hiss(length: int, rng: np.random.Generator) -> np.ndarray:
    """White to brown noise."""
    pole = 1 - log_uniform(rng, 0.01, 1.5)
    return at_level(
        lfilter(np.array([1], "f4"), np.array([1, -pole], "f4"), rng.standard_normal(length, np.float32)), 0
    )


def rumble(length: int, rng: np.random.Generator) -> np.ndarray:
    """A car, a plane, or with gusts the wind."""
    low_pass = butter(int(rng.choice([2, 2, 4])), log_uniform(rng, 50, 300), fs=SAMPLE_RATE, output="sos")
    gusts = np.exp(rng.choice([0, 0, 0.3, 0.9]) * smooth_noise(rng, length, log_uniform(rng, 2000, 20_000)))
    return at_level((sosfilt(low_pass, rng.standard_normal(length)) * gusts).astype(np.float32), 0)


def clatter(length: int, rng: np.random.Generator) -> np.ndarray:
    """Knocks, keys, paper or applause: short bursts, sparse or dense."""
    onsets = (rng.random(length) < log_uniform(rng, 1, 300) / SAMPLE_RATE) * np.exp(rng.standard_normal(length))
    decay = np.exp(-1 / log_uniform(rng, 30, 1200))
    bursts = lfilter([1], [1, -decay], onsets) * rng.standard_normal(length)
    centre = log_uniform(rng, 150, 3500)
    band = butter(
        1, (centre / rng.uniform(1.1, 3), centre * rng.uniform(1.1, 2)), "bandpass", fs=SAMPLE_RATE, output="sos"
    )
    return at_level(sosfilt(band, bursts).astype(np.float32), 0)


def babble(corpus: Corpus, length: int, rng: np.random.Generator) -> np.ndarray:
    crowd = (corpus.draw_voice(rng).samples for _ in range(rng.integers(5, 12)))
    return at_level(np.sum([np.roll(np.resize(at_level(one, 0), length), rng.integers(length)) for one in crowd], 0), 0)


def next_door(corpus: Corpus, length: int, rng: np.random.Generator) -> np.ndarray:
    """Somebody talks in another room, which nobody would count as speaking time."""
    voice = reverberate(recorded([corpus.draw_voice(rng).samples], length, 1.1, rng), corpus.rooms, rng)
    return at_level(band_limit(voice, 20 * int(rng.integers(3, 15)), 200 * int(rng.integers(4, 20)), 2), 0)


def room_tone(corpus: Corpus, length: int, rng: np.random.Generator) -> np.ndarray:
    """A room in which nobody talks, with a voice from next door that barely rises out of its hiss."""
    floor = hiss(length, rng)
    in_speech_band = 10 * np.log10(power(band_limit(floor, 300, 3400, 4)))
    return floor + at_level(next_door(corpus, length, rng), in_speech_band + rng.uniform(-12, 1))


def _periodic(hz: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """A random waveform that follows a pitch for each sample."""
    harmonics = np.arange(1, min(rng.choice([1, 3, 8, 40]), 5000 // hz[0] + 1) + 1)
    weights = rng.random(len(harmonics)) * harmonics ** -rng.uniform(0, 2)
    cycle = (weights @ np.sin(harmonics[:, None] * np.linspace(0, 2 * np.pi, 4096, endpoint=False))).astype("f4")
    return cycle[(np.cumsum(hz) * (4096 / SAMPLE_RATE)).astype(int) % 4096]


def hum(length: int, rng: np.random.Generator) -> np.ndarray:
    """The mains, or a motor."""
    hz = rng.choice([50, 60, 100, 120]) if rng.random() < 0.6 else log_uniform(rng, 30, 300)
    return at_level(_periodic(np.full(length, hz), rng), 0)


def tone(length: int, rng: np.random.Generator) -> np.ndarray:
    """A pure tone, buzz, beep, sweep or siren."""
    drift = rng.choice([0, 0, 0.02, 0.4]) * smooth_noise(rng, length, log_uniform(rng, 4000, 60_000))
    samples = _periodic(log_uniform(rng, 50, 3000) * np.exp(drift), rng)
    if rng.random() < 0.3:
        samples *= np.arange(length) / log_uniform(rng, 2000, 20_000) % 1 < rng.uniform(0.2, 0.8)
    return at_level(samples, 0)


def noise(corpus: Corpus, length: int, rng: np.random.Generator, *, vocal: float = 0.0) -> np.ndarray:
    """Noise at unit power; `vocal` is the share of laughs and coughs."""
    choice = rng.random()
    if choice < vocal and corpus.laughs and rng.random() < 0.8:
        # Slowed down, they are like snores and growls; sped up, like animals.
        return recorded([corpus.laughs[rng.integers(len(corpus.laughs))].samples], length, rng.choice([1.15, 2.5]), rng)
    if choice < vocal and (sound := vocal_noise(corpus.draw_voice(rng), rng)) is not None:
        return _fill(sound, length, rng)
    if choice > 0.94:
        return tone(length, rng)
    if choice > 0.88:
        return clatter(length, rng)
    if choice > 0.8 or not corpus.noises:
        return hiss(length, rng)
    return recorded(corpus.noises, length, 1.7, rng)


def music(corpus: Corpus, length: int, rng: np.random.Generator) -> np.ndarray:
    """Instrumental music at unit power, sometimes two pieces at once."""
    if not corpus.music:
        return tone(length, rng)
    samples = recorded(corpus.music, length, 1.5, rng)
    if rng.random() < 0.2:
        samples = at_level(samples + at_level(recorded(corpus.music, length, 1.5, rng), rng.uniform(-10, 0)), 0)
    return samples
