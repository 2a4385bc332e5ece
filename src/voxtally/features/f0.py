"""The SGRU paper's F0: YIN (de Cheveigné and Kawahara, 2002) on frames of 25.6 ms."""

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from voxtally.audio.chunks import SAMPLE_RATE

RANGE_HZ = (60, 500)
_SHORTEST_LAG = SAMPLE_RATE // RANGE_HZ[1]
REACH = SAMPLE_RATE // RANGE_HZ[0] + 2  # Samples that the lagged copy needs beyond the frame.
_LAGS = np.arange(1, REACH + 1, dtype=np.float32)
_OCTAVE_COST = 0.06 * np.log2(_LAGS[_SHORTEST_LAG - 1 : -1])  # Twice the period fits as well as the period.
_FFT_SIZE = 720
_MOST_APERIODIC = 0.35
_QUIETEST = 1e-3  # Power, relative to the loudest frame within a second or so.
_LOUDNESS_FRAMES = 100
_MEDIAN_FRAMES = 5


def best_periods(spans: np.ndarray) -> np.ndarray:
    """For frames that carry REACH more samples, rows of the best pitch in Hz, its aperiodicity, and the power."""
    size = spans.shape[1] - REACH
    spans = spans - spans.mean(axis=1, keepdims=True)
    frame, whole = (np.fft.rfft(part, _FFT_SIZE, norm="ortho") for part in (spans[:, :size], spans))
    products = np.fft.irfft(frame.conj() * whole, _FFT_SIZE, norm="ortho")[:, 1 : REACH + 1] * _FFT_SIZE**0.5
    totals = np.cumsum(np.square(spans), axis=1)
    energy = totals[:, size - 1 : size]
    difference = np.maximum(energy + totals[:, size:] - totals[:, :REACH] - 2 * products, 0) + np.float32(1e-20)
    aperiodicity = difference * _LAGS / np.cumsum(difference, axis=1)

    before, at, after = (aperiodicity[:, _SHORTEST_LAG - 2 + shift : REACH - 2 + shift] for shift in range(3))
    is_dip = (at < before) & (at <= after)
    best = np.where(is_dip, at + _OCTAVE_COST, np.inf).argmin(axis=1)
    before, at, after, is_dip = (values[np.arange(len(best)), best] for values in (before, at, after, is_dip))
    vertex = np.clip(0.5 * (before - after) / np.maximum(before + after - 2 * at, 1e-9), -0.5, 0.5)
    return np.stack([SAMPLE_RATE / (best + _SHORTEST_LAG + vertex), np.where(is_dip, at, 1), energy[:, 0] / size], 1)


def choose_voiced(periods: np.ndarray) -> np.ndarray:
    """From `best_periods` of a whole recording, F0 in Hz, and NaN where unvoiced."""
    hz, aperiodicity, power = periods.T
    peaks = np.pad(np.maximum.reduceat(power, np.arange(0, len(power), _LOUDNESS_FRAMES)), 1)
    loudest = sliding_window_view(peaks, 3).max(axis=1).repeat(_LOUDNESS_FRAMES)[: len(power)]
    voiced = (aperiodicity < _MOST_APERIODIC) & (power > _QUIETEST * loudest)
    voiced &= np.convolve(voiced, [1, 0, 1])[1:-1] > 0  # A lone frame is chance.
    f0 = np.full(len(hz), np.nan, np.float32)
    if voiced.any():
        neighbours = sliding_window_view(np.pad(hz[voiced], _MEDIAN_FRAMES // 2, "reflect"), _MEDIAN_FRAMES)
        usual = np.median(neighbours, axis=1)
        f0[voiced] = np.where(np.abs(np.log2(hz[voiced] / usual)) > 0.3, usual, hz[voiced])  # Mends octave slips.
    return f0


def log_f0(f0: np.ndarray) -> np.ndarray:
    """Log F0, interpolated through unvoiced frames; all NaN if none is voiced."""
    voiced = np.flatnonzero(~np.isnan(f0))
    return np.interp(np.arange(len(f0)), voiced, np.log(f0[voiced])) if len(voiced) else f0
