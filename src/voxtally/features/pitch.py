"""Pitch in Hz, read off the salience that the front end has already computed."""

import numpy as np

from voxtally.features.frontend import MEL_BANDS, PITCH_CANDIDATES_HZ

_OCTAVES = np.log2(PITCH_CANDIDATES_HZ).astype(np.float32)
_VOICED_SALIENCE = 0.23
_OCTAVE_COST = 0.1


def track_pitch(features: np.ndarray, usual_hz: float | None = None) -> np.ndarray:
    """The pitch of each frame, NaN where unvoiced. Knowing `usual_hz` prevents octave slips."""
    salience = features[:, MEL_BANDS:]
    scores = salience
    if usual_hz is not None:
        scores = salience - _OCTAVE_COST * np.square(_OCTAVES - np.float32(np.log2(usual_hz)))
    best = scores.argmax(axis=1)
    inner = np.clip(best, 1, len(_OCTAVES) - 2)
    rows = np.arange(len(best))
    below, peak, above = (salience[rows, inner + shift] for shift in (-1, 0, 1))
    vertex = 0.5 * (above - below) / np.maximum(2 * peak - above - below, 1e-6)
    hz = np.exp2(_OCTAVES[inner] + np.clip(vertex, -1, 1) * (_OCTAVES[1] - _OCTAVES[0]))
    return np.where((peak > _VOICED_SALIENCE) & (best == inner), hz, np.float32("nan"))


def median_pitch(pitch: np.ndarray) -> float | None:
    """The median of the voiced frames, or None if there are none."""
    voiced = np.sort(pitch[~np.isnan(pitch)])
    return float(voiced[len(voiced) // 2]) if len(voiced) else None
