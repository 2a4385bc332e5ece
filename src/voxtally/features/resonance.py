"""Resonance: how high a voice's formants lie. They are found by Burg's linear prediction, as in Praat."""

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from voxtally.audio.chunks import SAMPLE_RATE

_CEILINGS_HZ = range(4000, 7001, 250)
_SHARPNESS_TOLERANCE = 0.04  # A ceiling whose formants are this much broader than the best one's counts 1/e as much.
_USUAL_CEILING_HZ, _CEILING_SPREAD = 5250, 0.2  # A prior, for noisy sound in which all ceilings fit about as well.
_POLE_PAIRS = 5
_FORMANTS = 4
_EDGE_HZ = 50  # Poles nearer than this to either end of the band shape the spectrum's slope, and are no formants.
_PRE_EMPHASIS_HZ = 50
_WINDOW_SECONDS = 0.05
_EXCERPT_SAMPLES = 2048  # Longer than the window, since resampling spoils the ends.
_FEWEST_FRAMES, _MOST_FRAMES = 5, 400
_TELEPHONE_HZ, _WIDEBAND_HZ = 4200, 5500
_LEAST_POWER_ABOVE_TELEPHONE = 3e-5


def formants(samples: np.ndarray, times: np.ndarray, ceiling_hz: int) -> np.ndarray:
    """The first four of five formants below the ceiling, in Hz, with a row for each time. NaN where fewer are found."""
    return _formants(_spectra(samples, times), ceiling_hz)[0]


def resonance(samples: np.ndarray, times: np.ndarray) -> float | None:
    """The geometric mean of the first four formants in Hz, over the times at which the voice sounds.

    Linear prediction spreads its five formants below whatever ceiling it is given, so one ceiling for all would hide
    most of the difference between voices, and one for each gender would assume the answer. Many are tried instead,
    and those that give the sharpest formants count.

    None for too few times, and for sound of telephone quality, which has lost the upper formants.
    """
    if len(times) < _FEWEST_FRAMES:
        return None
    spectra = _spectra(samples, times[:: -(-len(times) // _MOST_FRAMES)])
    if _is_narrowband(spectra):
        return None
    heights, costs = [], []
    for ceiling in _CEILINGS_HZ:
        hz, bandwidths = _formants(spectra, ceiling)
        complete = ~np.isnan(hz).any(axis=1)
        if complete.sum() >= _FEWEST_FRAMES:
            heights.append(np.log(hz[complete]).mean())
            breadth = np.log(bandwidths[complete] / ceiling).mean() / _SHARPNESS_TOLERANCE
            costs.append(breadth + (np.log(ceiling / _USUAL_CEILING_HZ) / _CEILING_SPREAD) ** 2 / 2)
    if not heights:
        return None
    return float(np.exp(np.average(heights, weights=np.exp(np.min(costs) - costs))))


def _spectra(samples: np.ndarray, times: np.ndarray) -> np.ndarray:
    excerpts = sliding_window_view(np.pad(samples, _EXCERPT_SAMPLES // 2), _EXCERPT_SAMPLES)
    chosen = excerpts[np.round(times * SAMPLE_RATE).astype(int).clip(0, len(samples))].astype(float)
    return np.fft.rfft(chosen * (3 * np.hanning(_EXCERPT_SAMPLES)).clip(max=1))


def _frames(spectra: np.ndarray, ceiling_hz: int) -> np.ndarray:
    """Resampled to twice the ceiling, pre-emphasised, and under a Gaussian window."""
    rate = 2 * ceiling_hz
    band = np.fft.irfft(spectra, _EXCERPT_SAMPLES * rate // SAMPLE_RATE)
    emphasised = band[:, 1:] - np.exp(-2 * np.pi * _PRE_EMPHASIS_HZ / rate) * band[:, :-1]
    size = round(_WINDOW_SECONDS * rate)
    first = (emphasised.shape[1] - size) // 2
    return emphasised[:, first : first + size] * np.exp(-48 * np.square(np.linspace(-0.5, 0.5, size)))


def _is_narrowband(spectra: np.ndarray) -> bool:
    frames = _frames(spectra, _WIDEBAND_HZ)
    power = np.square(np.abs(np.fft.rfft(frames))).sum(axis=0)
    upper = power[np.linspace(0, _WIDEBAND_HZ, len(power)) > _TELEPHONE_HZ]
    return bool(upper.sum() <= _LEAST_POWER_ABOVE_TELEPHONE * power.sum())


def _formants(spectra: np.ndarray, ceiling_hz: int) -> tuple[np.ndarray, np.ndarray]:
    """Their frequencies and their bandwidths."""
    order = 2 * _POLE_PAIRS
    companions = np.tile(np.eye(order, k=-1), (len(spectra), 1, 1))
    companions[:, 0] = -_burg(_frames(spectra, ceiling_hz), order)[:, 1:]
    poles = np.linalg.eigvals(companions)
    hz = np.angle(poles) * ceiling_hz / np.pi
    hz[(hz < _EDGE_HZ) | (hz > ceiling_hz - _EDGE_HZ)] = np.nan
    bandwidths = -np.log(np.abs(poles).clip(1e-9, 1 - 1e-9)) * 2 * ceiling_hz / np.pi
    lowest = np.argsort(hz)[:, :_FORMANTS]
    return np.take_along_axis(hz, lowest, 1), np.take_along_axis(bandwidths, lowest, 1)


def _burg(frames: np.ndarray, order: int) -> np.ndarray:
    """The coefficients of each frame's prediction error filter."""
    filters = np.ones((len(frames), 1))
    forward = backward = frames
    for _ in range(order):
        forward, backward = forward[:, 1:], backward[:, :-1]
        power = np.vecdot(forward, forward) + np.vecdot(backward, backward)
        reflection = (-2 * np.vecdot(forward, backward) / (power + 1e-30))[:, None]
        forward, backward = forward + reflection * backward, backward + reflection * forward
        filters = np.pad(filters, ((0, 0), (0, 1)))
        filters = filters + reflection * filters[:, ::-1]
    return filters
