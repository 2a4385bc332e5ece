"""What happens to sound on its way to a file: rooms, telephones, overload."""

from functools import cache

import numpy as np
import soxr
from scipy.signal import butter, fftconvolve, sosfilt

from voxtally.audio.chunks import SAMPLE_RATE


def log_uniform(rng: np.random.Generator, low: float, high: float) -> float:
    return float(low * (high / low) ** rng.random())


def smooth_noise(rng: np.random.Generator, count: int, spacing: float) -> np.ndarray:
    """A random curve of about unit size that changes course every `spacing` points."""
    knots = rng.standard_normal(int(count / spacing) + 3)
    return np.interp(np.arange(count) / spacing + rng.random(), np.arange(len(knots)), knots)


def power(samples: np.ndarray) -> float:
    return float(samples @ samples) / max(len(samples), 1) + 1e-12


def at_level(samples: np.ndarray, decibels: float) -> np.ndarray:
    return samples * np.float32(10 ** (decibels / 20) / np.sqrt(power(samples)))


def change_speed(samples: np.ndarray, ratio: float) -> np.ndarray:
    return np.asarray(soxr.resample(samples, SAMPLE_RATE * ratio, SAMPLE_RATE, "MQ"))


def reverberate(samples: np.ndarray, rooms: list[np.ndarray], rng: np.random.Generator) -> np.ndarray:
    """Add a room: a measured one, damped since most are halls, or a small synthetic one."""
    length = SAMPLE_RATE * 3 // 4
    if rooms and rng.random() < 0.5:
        tail = rooms[rng.integers(len(rooms))][40:length]
        decay_seconds = log_uniform(rng, 0.25, 3)
    else:
        tail = rng.standard_normal(length, np.float32) * (rng.random(length) < log_uniform(rng, 0.02, 1))
        decay_seconds = log_uniform(rng, 0.12, 0.9)
    tail = tail * np.exp(-6.9 * np.arange(len(tail)) / (decay_seconds * SAMPLE_RATE))
    tail *= 10 ** (rng.uniform(-14, 5) / 20) / (np.linalg.norm(tail) + 1e-9)
    response = np.concatenate([[1], np.zeros(rng.integers(10, 200)), tail]).astype(np.float32)
    return np.asarray(fftconvolve(samples, response)[: len(samples)] / np.linalg.norm(response))


@cache
def _band(low_hz: int, high_hz: int, order: int) -> np.ndarray:
    low_cut = butter(order // 2, low_hz, "highpass", fs=SAMPLE_RATE, output="sos")
    return np.vstack([low_cut, butter(order, high_hz, fs=SAMPLE_RATE, output="sos")])


def band_limit(samples: np.ndarray, low_hz: int, high_hz: int, order: int = 12) -> np.ndarray:
    return np.asarray(sosfilt(_band(low_hz, high_hz, order), samples), np.float32)


def transmit(samples: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """Pass through a random channel, which is often a perfect one."""
    if rng.random() < 0.08:
        limit = np.float32(np.sqrt(power(samples)) * rng.uniform(1, 4))
        samples = np.clip(samples, -limit, limit) if rng.random() < 0.5 else np.tanh(samples / limit) * limit
    choice = rng.random()
    if choice < 0.17:
        low_hz, high_hz = 50 * int(rng.integers(4, 9)), 100 * int(rng.integers(31, 39))
        return band_limit(samples, low_hz, high_hz, int(rng.choice([6, 10, 16])))
    if choice < 0.35:
        return band_limit(samples, 20 * int(rng.integers(1, 10)), 500 * int(rng.integers(7, 16)))
    return samples
