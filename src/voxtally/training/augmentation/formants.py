"""Move a voice's first formant alone, as opening or closing the jaw does."""

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from scipy.fft import irfft, rfft

from voxtally.audio.chunks import SAMPLE_RATE

_HOP = 256
_WINDOW = np.sqrt(np.hanning(2 * _HOP + 1)[:-1]).astype(np.float32)
_BIN_HZ = np.arange(80) * SAMPLE_RATE / (2 * _HOP)
_MOVED = np.interp(_BIN_HZ, (900, 2200), (1, 0))
_LARGEST_GAIN = 6.0


def move_first_formant(samples: np.ndarray, ratio: float, pitch_hz: float) -> np.ndarray:
    """Filter each frame so that its envelope is stretched by `ratio` below 900 Hz. The harmonics stay put."""
    padded = np.pad(samples, (_HOP, _HOP + -len(samples) % _HOP))
    spectra = rfft(sliding_window_view(padded, 2 * _HOP)[::_HOP] * _WINDOW)
    low = spectra[:, : len(_BIN_HZ)]
    power = np.abs(low) ** 2 + 1e-12

    def envelope(at_hz: np.ndarray) -> np.ndarray:
        blur = np.exp(-0.5 * np.square((_BIN_HZ[:, None] - at_hz) / (0.5 * pitch_hz)))
        return power @ (blur / blur.sum(axis=0)).astype(np.float32)

    low *= np.sqrt(envelope(_BIN_HZ / ratio**_MOVED) / envelope(_BIN_HZ)).clip(1 / _LARGEST_GAIN, _LARGEST_GAIN)
    frames = irfft(spectra) * _WINDOW
    return (frames[:-1, _HOP:] + frames[1:, :_HOP]).ravel()[: len(samples)]
