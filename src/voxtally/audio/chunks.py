"""Decoded sound at its own rate, and its way to 16 kHz mono."""

from dataclasses import dataclass

import numpy as np

from voxtally.errors import AudioError

SAMPLE_RATE = 16_000
RATE_LIMITS = (2_000, 768_000)
MAX_CHANNELS = 64
CHUNK_SAMPLES = 1 << 16
RIFF_LIMIT = 1 << 32  # Bytes. A larger WAV file cannot state its own length.
_LOUDEST = 1e10  # Above floats scaled as 32-bit integers; squares of more would overflow.


@dataclass(frozen=True, slots=True)
class Chunk:
    samples: np.ndarray  # (channels, time), float32, full scale at 1.
    rate: float
    lost: bool = False  # Silence that stands in for damaged audio.

    @property
    def seconds(self) -> float:
        return float(self.samples.shape[1] / self.rate)


def check_rate(rate: float) -> None:
    if not RATE_LIMITS[0] <= rate <= RATE_LIMITS[1]:
        raise AudioError(f"a sample rate of {rate:g} Hz is outside the supported {RATE_LIMITS[0]} to {RATE_LIMITS[1]}")


def full_scale(samples: np.ndarray) -> np.ndarray:
    """Integer or float samples as float32 with full scale at 1."""
    if samples.dtype.kind == "f":
        with np.errstate(over="ignore"):
            return samples.astype(np.float32, copy=False)
    if samples.dtype.kind not in "iu":
        raise AudioError(f"samples must be integers or floats, not {samples.dtype}")
    # Python's own integers arrive as int64, and hold 16-bit values.
    bits = 16 if samples.dtype.itemsize == 8 else 8 * samples.dtype.itemsize
    scaled = samples.astype(np.float32)
    scaled *= 2.0 ** (1 - bits)
    return scaled - 1 if samples.dtype.kind == "u" else scaled


def channels_first(samples: np.ndarray) -> np.ndarray:
    """An array of one or two dimensions as (channels, time). The shorter axis holds the channels."""
    if samples.ndim not in (1, 2) or (samples.ndim == 2 and min(samples.shape) > MAX_CHANNELS):
        raise AudioError(
            f"samples must be a vector, or have up to {MAX_CHANNELS} channels; found shape {samples.shape}"
        )
    if samples.ndim == 1 or not samples.size:
        return samples.reshape(1, -1)
    return samples.T if samples.shape[0] > samples.shape[1] else samples


def mix_down(samples: np.ndarray) -> np.ndarray:
    """The mean of the channels, with any that would cancel the loudest one turned over."""
    with np.errstate(all="ignore"):
        mono = samples[0]
        if len(samples) > 1:
            probe = np.ascontiguousarray(samples[:, ::13])
            products = probe @ probe.T
            loudest = products.diagonal().argmax()
            cancels = products[loudest] < -0.5 * np.sqrt(products.diagonal() * products[loudest, loudest])
            mono = (np.where(cancels, -1, 1) / len(samples)).astype(np.float32) @ samples
        if not float(mono @ mono) <= _LOUDEST**2 * len(mono):
            raise AudioError("the audio holds samples that are NaN, infinite or far beyond full scale")
    return np.ascontiguousarray(mono)


class Resampler:
    """Brings mono samples to 16 kHz. The rate may change from one push to the next."""

    def __init__(self) -> None:
        self._rate: float = SAMPLE_RATE

    def push(self, samples: np.ndarray, rate: float) -> np.ndarray:
        if rate != self._rate:
            check_rate(rate)
            rest = self.flush()
            if rate != SAMPLE_RATE:
                import soxr

                self._stream = soxr.ResampleStream(rate, SAMPLE_RATE, 1, quality="MQ")
            self._rate = rate
            return np.concatenate([rest, self.push(samples, rate)])
        return samples if rate == SAMPLE_RATE else np.asarray(self._stream.resample_chunk(samples))

    def flush(self) -> np.ndarray:
        """The samples that the filter still holds."""
        rest = np.zeros(0, np.float32)
        if self._rate != SAMPLE_RATE:
            rest, self._rate = self._stream.resample_chunk(rest, last=True), SAMPLE_RATE
        return rest
