"""Decoded sound at its own rate, and its way to 16 kHz mono."""

from dataclasses import dataclass, replace

import numpy as np

from voxtally.errors import AudioError

SAMPLE_RATE = 16_000
RATE_LIMITS = (2_000, 768_000)
MAX_CHANNELS = 64
CHUNK_SAMPLES = 1 << 16


@dataclass(frozen=True, slots=True)
class Chunk:
    samples: np.ndarray  # (channels, time), float32, full scale at 1.
    rate: float
    start: float  # Seconds into the recording. A decoder may leap over what is not wanted.
    speakers: tuple[str, ...] = ()  # Of each channel, as FFmpeg names them, if the file says.
    lost: bool = False  # Silence that stands in for damaged audio.
    missing: float = 0.0  # Seconds that should follow, in a file that was cut off.

    @property
    def seconds(self) -> float:
        return float(self.samples.shape[1] / self.rate)

    @property
    def end(self) -> float:
        return self.start + self.seconds

    def cut(self, start: float, end: float) -> "Chunk":
        """What it holds between those times."""
        if start <= self.start and self.end + self.missing <= end:
            return self
        # The nudge settles a time halfway between two samples in one way, however `self.start` was added up.
        first, last = (round(min(max(time - self.start, 0), self.seconds) * self.rate + 0.01) for time in (start, end))
        missing = max(min(self.end + self.missing, end) - max(self.end, start), 0) if self.missing else 0.0
        return replace(self, samples=self.samples[:, first:last], start=self.start + first / self.rate, missing=missing)


@dataclass(slots=True)
class Cursor:
    """What a reader and its decoder tell each other. The reader may move it forwards between two chunks."""

    start: float  # Nothing before this time is wanted.
    end: float  # The decoder hands over what it has when it gets here.
    stated_seconds: float | None = None  # The recording's length, as far as the decoder knows it.
    is_compressed: bool = False


def check_rate(rate: float) -> None:
    if not RATE_LIMITS[0] <= rate <= RATE_LIMITS[1]:
        cause = f"a sample rate of {rate:g} Hz is outside the supported {RATE_LIMITS[0]} to {RATE_LIMITS[1]}"
        raise AudioError(cause, kind="out_of_range")


def full_scale(samples: np.ndarray) -> np.ndarray:
    """Integer or float samples as float32 with full scale at 1."""
    if samples.dtype.kind == "f":
        with np.errstate(over="ignore"):
            return samples.astype(np.float32, copy=False)
    if samples.dtype.kind not in "iu":
        raise AudioError(f"samples must be integers or floats, not {samples.dtype}", kind="not_audio")
    # Python's own integers arrive as int64, and hold 16-bit values.
    bits = 16 if samples.dtype.itemsize == 8 else 8 * samples.dtype.itemsize
    scaled = samples.astype(np.float32)
    scaled *= 2.0 ** (1 - bits)
    return scaled - 1 if samples.dtype.kind == "u" else scaled


def channels_first(samples: np.ndarray) -> np.ndarray:
    """An array of one or two dimensions as (channels, time). The shorter axis holds the channels."""
    if samples.ndim not in (1, 2) or (samples.ndim == 2 and min(samples.shape) > MAX_CHANNELS):
        raise AudioError(
            f"samples must be a vector, or have up to {MAX_CHANNELS} channels; found shape {samples.shape}",
            kind="not_audio",
        )
    if samples.ndim == 1 or not samples.size:
        return samples.reshape(1, -1)
    return samples.T if samples.shape[0] > samples.shape[1] else samples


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
