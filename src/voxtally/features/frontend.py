"""The network's input: mel magnitudes and pitch salience, from one FFT every 20 ms."""

from functools import cache
from typing import NamedTuple

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from voxtally.audio.chunks import SAMPLE_RATE
from voxtally.features.drone import drone_salience

HOP = 320
FFT_SIZE = 768  # 48 ms resolves the harmonics of a 70 Hz voice.
MARGIN = (FFT_SIZE - HOP) // 2  # Samples that a frame reaches beyond its own hop, on each side.
MEL_BANDS = 64
MEL_RANGE_HZ = (60.0, 7600.0)
PITCH_CANDIDATES_HZ = np.geomspace(60.0, 700.0, 48)
FEATURE_COUNT = MEL_BANDS + len(PITCH_CANDIDATES_HZ)
SETTINGS = {
    "name": "mel-salience",
    "sample_rate": SAMPLE_RATE,
    "hop": HOP,
    "fft_size": FFT_SIZE,
    "mel_bands": MEL_BANDS,
    "pitch_candidates": len(PITCH_CANDIDATES_HZ),
}

_BIN_HZ = np.fft.rfftfreq(FFT_SIZE, 1 / SAMPLE_RATE)
_PITCH_BINS = slice(2, 146)  # 40 Hz to 3 kHz: above the leak of a DC offset, within the telephone band.
_WINDOW = np.hanning(FFT_SIZE + 1)[:-1].astype(np.float32)
_FRAMES_AT_ONCE = 500
_BANDS_IN_BLOCK = 16


class Levelling(NamedTuple):
    bands: slice  # They set a window's level, so that gain does not matter.
    floor: float  # Below that level.
    removes_drone: bool = False  # For a network that was not trained on rumble and hum.


LEVELLINGS = {
    "all bands": Levelling(slice(None), 2e-3),
    "all bands, no drone": Levelling(slice(None), 2e-3, removes_drone=True),
    "speech bands": Levelling(slice(6, 48), 5e-4),  # 280 Hz to 3.9 kHz, which neither rumble nor a telephone changes.
}
_SALIENCE_SCALE = np.float32(6.0)  # Both kinds of feature end up near unit variance.
_TINY = 1e-10


def mel_filters(bin_hz: np.ndarray, bands: int, low_hz: float, high_hz: float) -> np.ndarray:
    """Triangular filters of height 1 on the HTK mel scale, shaped (bins, bands)."""
    edges = 700 * (np.geomspace(1 + low_hz / 700, 1 + high_hz / 700, bands + 2) - 1)
    rising = (bin_hz[:, None] - edges[:-2]) / (edges[1:-1] - edges[:-2])
    falling = (edges[2:] - bin_hz[:, None]) / (edges[2:] - edges[1:-1])
    return np.maximum(0, np.minimum(rising, falling))


@cache
def _mel_blocks() -> list[tuple[slice, slice, np.ndarray]]:
    """Bins, bands and their filters. The whole matrix is mostly zeros, which would take time too."""
    filters, blocks = mel_filters(_BIN_HZ, MEL_BANDS, *MEL_RANGE_HZ), []
    filters /= np.sqrt(filters.sum(axis=0))
    for first in range(0, MEL_BANDS, _BANDS_IN_BLOCK):
        bands = slice(first, first + _BANDS_IN_BLOCK)
        used = np.flatnonzero(filters[:, bands].any(axis=1))
        blocks.append((bins := slice(used[0], used[-1] + 1), bands, filters[bins, bands].astype(np.float32)))
    return blocks


@cache
def _comb_matrix() -> np.ndarray:
    """One comb for each candidate pitch, as in SWIPE' (Camacho and Harris, 2008).

    Teeth stand on the first and the prime harmonics only, so half the true pitch scores badly.
    """
    harmonic = _BIN_HZ[_PITCH_BINS, None] / PITCH_CANDIDATES_HZ
    combs = np.zeros_like(harmonic)
    for tooth in (1, 2, 3, 5, 7, 11):
        distance = np.abs(harmonic - tooth)
        combs += np.cos(2 * np.pi * harmonic) * np.where(distance < 0.25, 1.0, 0.5 * (distance < 0.75))
    combs /= np.sqrt(harmonic)
    # A flat spectrum must score zero, or noise would have a pitch.
    combs -= np.abs(combs) * combs.sum(axis=0) / np.abs(combs).sum(axis=0)
    return (combs / np.linalg.norm(np.maximum(combs, 0), axis=0)).astype(np.float32)


def frame_features(padded: np.ndarray) -> np.ndarray:
    """Features, shaped (frames, FEATURE_COUNT), of samples that carry MARGIN extra at each end."""
    frames = sliding_window_view(padded, FFT_SIZE)[::HOP]
    features = np.empty((len(frames), FEATURE_COUNT), np.float32)
    for start in range(0, len(frames), _FRAMES_AT_ONCE):
        rows = slice(start, start + _FRAMES_AT_ONCE)
        # With the default norm, NumPy transforms in float64 and takes eight times as long.
        magnitude = np.abs(np.fft.rfft(frames[rows] * _WINDOW, norm="forward"))
        for bins, bands, filters in _mel_blocks():
            np.matmul(magnitude[:, bins], filters, out=features[rows, bands])
        loudness = np.sqrt(magnitude[:, _PITCH_BINS])
        norm = np.sqrt(np.einsum("fb,fb->f", loudness, loudness) + _TINY)
        np.divide(loudness @ _comb_matrix(), norm[:, None], out=features[rows, MEL_BANDS:])
    return features


def clip_features(samples: np.ndarray) -> np.ndarray:
    """Features of a whole clip: a frame for each hop, the last one completed."""
    return frame_features(np.pad(samples, (MARGIN, MARGIN + -len(samples) % HOP), mode="edge"))


def frame_power(features: np.ndarray) -> np.ndarray:
    """About the mean square of each frame's samples within the mel range."""
    mel = features[..., :MEL_BANDS]
    return np.einsum("...b,...b->...", mel, mel) * np.float32(16 / 3)  # Undoes the Hann window.


def network_input(window: np.ndarray, levelling: str) -> np.ndarray:
    """Log-compress features shaped (..., frames, features), each window against its own level."""
    bands, floor, removes_drone = LEVELLINGS[levelling]
    level = np.sqrt(frame_power(window[..., :MEL_BANDS][..., bands]).mean(axis=-1, keepdims=True) / MEL_BANDS)
    mel = window[..., :MEL_BANDS] * (2 / (level + _TINY))[..., None]
    mel += floor
    np.log(mel, out=mel)
    mel *= 0.5
    mel += 1.0
    result = window * _SALIENCE_SCALE
    result[..., :MEL_BANDS] = mel
    if removes_drone:
        result[..., MEL_BANDS:] -= _SALIENCE_SCALE * drone_salience(window[..., :MEL_BANDS], window[..., MEL_BANDS:])
    return result
