"""The 20 acoustic features of the decision-tree paper, as Kory Becker's R function `specan3` computes them.

Its quirks are kept, since tables and models made with it depend on them. docs/features.md lists them.
"""

import math

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from voxtally.errors import AudioError
from voxtally.features.low_bins import lowest_bins

MEANINGS = {
    "meanfreq": "mean frequency below 280 Hz",
    "sd": "spread of the spectrum below 280 Hz",
    "median": "median frequency below 280 Hz",
    "Q25": "lower quartile of the spectrum below 280 Hz",
    "Q75": "upper quartile of the spectrum below 280 Hz",
    "IQR": "distance between the spectrum's quartiles",
    "skew": "skewness of the spectrum's heights",
    "kurt": "peakedness of the spectrum's heights",
    "sp.ent": "spectral entropy",
    "sfm": "spectral flatness",
    "mode": "strongest frequency below 280 Hz",
    "centroid": "centre of the spectrum below 280 Hz",
    "meanfun": "mean pitch",
    "minfun": "lowest pitch",
    "maxfun": "highest pitch",
    "meandom": "mean dominant frequency",
    "mindom": "lowest dominant frequency",
    "maxdom": "highest dominant frequency",
    "dfrange": "range of the dominant frequency",
    "modindx": "movement of the dominant frequency",
}
NAMES = tuple(MEANINGS)
_UNITLESS = ("skew", "kurt", "sp.ent", "sfm", "modindx")  # The others are in kHz.
VARIANTS = ("voicecsv", "current")  # The conventions of seewave 2.0.2, which made voice.csv, and of 2.2.4.
SECONDS = 20

_TOP_HZ = 280
_FRAME = 2048
_FRAME_WINDOW = np.hanning(_FRAME)
_FRAMES_IN_CACHE = 16
_GATE = 0.05
_TIE = 1e-9  # Values this close count as equal, or the FFT's rounding would choose among them.


def check_variant(variant: str) -> None:
    if variant not in VARIANTS:
        raise ValueError(f"variant must be one of {', '.join(VARIANTS)}, not {variant!r}.")


def measure(samples: np.ndarray, rate: float, variant: str = "voicecsv") -> np.ndarray:
    """The features of one channel with full scale at 1, in the order of NAMES. Those it lacks are NaN.

    Raises AudioError, with a reason but no file name, if the audio is too short or silent.
    """
    check_variant(variant)
    old = variant == "voicecsv"
    wave = np.multiply(samples[: int(SECONDS * rate)], 32768, dtype=float)
    even = len(wave) // 2 * 2
    bins = int(_TOP_HZ * even // rate if old or even < 4 else _TOP_HZ * even**2 // (rate * (even - 2)))
    if len(wave) < _FRAME + old or bins < 2:
        raise AudioError("too short for the acoustic features, which need more than 2,048 samples")
    size = np.abs(wave)
    if not np.isfinite(peak := size.max()):
        raise AudioError("the audio holds samples that are NaN or infinite")
    if not peak:
        raise AudioError("silent, so it has no acoustic features")
    gated = (wave * (size > _GATE * peak))[: len(wave) - old]
    with np.errstate(all="ignore"):
        return np.array([*_spectral(wave, bins), *_fundamental(gated, rate), *_dominant(gated, rate, old)])


def _hann(length: int) -> np.ndarray:
    """`np.hanning` by adding angles, since a cosine for each sample would take a tenth of all the time."""
    coarse, fine = (2 * np.pi / (length - 1) * steps for steps in (np.arange(0, length, 256), np.arange(256)))
    cosines = np.column_stack([np.cos(coarse), -np.sin(coarse)]) @ np.array([np.cos(fine), np.sin(fine)])
    return 0.5 - 0.5 * cosines.ravel()[:length]


def _spectral(wave: np.ndarray, bins: int) -> tuple[float, ...]:
    weights = np.abs(lowest_bins(wave * _hann(len(wave)), bins))
    weights /= weights.sum()
    khz = _TOP_HZ / 1000 * np.arange(bins) / (bins - 1)
    mean = weights @ khz
    spread = np.sqrt(weights @ np.square(khz - mean))
    median, lower, upper = khz.take(np.searchsorted(np.cumsum(weights), [0.5, 0.25, 0.75], "right"), mode="clip")
    heights = (weights - 1 / bins) / weights.std(ddof=1)
    squares = np.square(heights)
    skew, kurtosis = squares @ heights / (bins - 1), squares @ squares / (bins - 1)
    nonzero = np.where(weights == 0, 1e-5, weights)
    entropy = -weights @ np.log(nonzero) / math.log(bins)
    thinned = nonzero[:: round(bins / 256)] if bins > 4000 else nonzero
    flatness = np.exp(np.log(thinned).mean()) / thinned.mean()
    mode = khz[weights.argmax()]
    return mean, spread, median, lower, upper, upper - lower, skew, kurtosis, entropy, flatness, mode, mean


def _frame_groups(wave: np.ndarray, hop: int) -> list[np.ndarray]:
    frames = sliding_window_view(wave, _FRAME)[::hop]
    return [frames[first : first + _FRAMES_IN_CACHE] for first in range(0, len(frames), _FRAMES_IN_CACHE)]


def _fundamental(gated: np.ndarray, rate: float) -> tuple[float, ...]:
    """The mean, least and greatest pitch, from each frame's cepstrum."""
    shortest, periods = int(rate // _TOP_HZ), [np.zeros(0, int)]
    for frames in _frame_groups(gated + 1e-6 * (gated == 0), _FRAME // 2) if shortest < _FRAME // 2 else []:
        magnitudes = np.abs(np.fft.rfft(frames))
        cepstra = np.fft.irfft(np.log(magnitudes[magnitudes.min(axis=1) >= 1e-7]))[:, shortest : _FRAME // 2]
        best = (cepstra >= cepstra.max(axis=1, keepdims=True) - _TIE).argmax(axis=1)
        periods.append(best[best > 0] + shortest)
    khz = rate / (1000 * np.concatenate(periods))
    return (khz.mean(), khz.min(), khz.max()) if len(khz) else (math.nan,) * 3


def _dominant(gated: np.ndarray, rate: float, bin_offset: int) -> tuple[float, ...]:
    """The mean, least and greatest of each frame's strongest frequency, their range, and their movement."""
    bins = max(round(_FRAME * 1000 * min(22, math.ceil(rate / 2000) - 1) / rate), 1)
    parts = []
    for frames in _frame_groups(gated, _FRAME):
        magnitudes = np.abs(np.fft.rfft(frames * _FRAME_WINDOW)[:, :bins])
        peaks = magnitudes.max(axis=1)
        best = (magnitudes >= (1 - _TIE) * peaks[:, None]).argmax(axis=1)
        parts.append(np.where(peaks > 0, (best + bin_offset) * rate / (_FRAME * 1000), np.nan))
    khz = np.concatenate(parts)
    known, jumps = (values[~np.isnan(values)] for values in (khz, np.abs(np.diff(khz))))
    if not len(known):
        return (math.nan,) * 5
    span = known.max() - known.min()
    movement = 0.0 if not span else jumps.mean() / span if len(jumps) else math.nan
    return known.mean(), known.min(), known.max(), span, movement


def in_words(name: str, value: float) -> str:
    """A feature's value for people, in Hz if it is a frequency."""
    return f"{value:.4g}" if name in _UNITLESS else f"{1000 * value:.1f} Hz"


def by_name(values: np.ndarray) -> dict[str, float | None]:
    return {name: None if math.isnan(value) else value for name, value in zip(NAMES, values.tolist(), strict=True)}


def why_missing(values: np.ndarray) -> str | None:
    """The first missing feature and its usual cause, or None if all are there."""
    reasons = {
        "meanfreq": "there is no sound below 280 Hz",
        "meanfun": "no frame has a pitch",
        "meandom": "no whole frame holds sound",
        "modindx": "no two neighbouring frames hold sound",
    }
    name = next((name for name, value in zip(NAMES, values, strict=True) if math.isnan(value)), None)
    return name and f"{name} is missing" + (f", as when {reasons[name]}" if name in reasons else "")
