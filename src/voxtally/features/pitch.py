"""Pitch in Hz, read off the salience that the front end has already computed."""

from collections.abc import Sequence
from itertools import pairwise

import numpy as np

from voxtally.features.frontend import MEL_BANDS, PITCH_CANDIDATES_HZ

_OCTAVES = np.log2(PITCH_CANDIDATES_HZ).astype(np.float32)
_VOICED_SALIENCE = 0.23
_OCTAVE_COST = 0.1
_LEAST_SALIENCE, _HEIGHT_COST, _JUMP_COST = 0.05, 0.04, 0.6  # The costs are for each octave.


def track_pitch(features: np.ndarray, usual_hz: float | None = None) -> np.ndarray:
    """The pitch of each frame by itself, NaN where unvoiced. Knowing `usual_hz` prevents octave slips."""
    salience = features[:, MEL_BANDS:]
    scores = salience
    if usual_hz is not None:
        scores = salience - _OCTAVE_COST * np.square(_OCTAVES - np.float32(np.log2(usual_hz)))
    return _refine(salience, scores.argmax(axis=1))


def pitch_curves(windows: Sequence[np.ndarray]) -> np.ndarray:
    """The pitch of the windows' frames, end to end, along the path that best trades salience against jumps."""
    lengths = np.array(list(map(len, windows)))
    is_real = np.arange(lengths.max()) < lengths[:, None]
    salience = np.concatenate(windows)[:, MEL_BANDS:]
    gains = np.zeros((*is_real.shape, len(_OCTAVES)), np.float32)
    gains[is_real] = np.maximum(salience - _LEAST_SALIENCE - _HEIGHT_COST * (_OCTAVES - _OCTAVES[0]), 0)
    gains = gains.swapaxes(0, 1)
    # The best score of any path through each point is that of the best way there, plus that of the best way on.
    scores = np.concatenate([gains, gains[::-1]], axis=1)
    ramp = _JUMP_COST * _OCTAVES
    for before, now in pairwise(scores):
        upwards = np.maximum.accumulate(before + ramp, axis=1) - ramp
        now += np.maximum.accumulate((upwards - ramp)[:, ::-1], axis=1)[:, ::-1] + ramp
    through = scores[:, : len(windows)] + scores[::-1, len(windows) :] - gains
    return _refine(salience, through.argmax(axis=2).T[is_real])


def _refine(salience: np.ndarray, best: np.ndarray) -> np.ndarray:
    """Between the candidates, by a parabola. NaN where the best one is weak or at an end of the range."""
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
