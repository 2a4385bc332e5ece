"""Live samples or raw PCM, in pieces of any size, as 16 kHz mono blocks."""

from collections.abc import Iterator

import numpy as np

from voxtally.audio.chunks import MAX_CHANNELS, Resampler, check_rate, full_scale
from voxtally.audio.mixing import mix_down
from voxtally.errors import AudioError

ENCODINGS = {"s16le": "<i2", "s32le": "<i4", "f32le": "<f4", "u8": "u1"}  # As FFmpeg names them.
_BLOCK_SECONDS = 0.04

Samples = np.ndarray | bytes | bytearray | memoryview


class LiveAudio:
    """Regroups what is pushed into equal blocks, so that nothing later depends on how it was cut."""

    def __init__(self, sample_rate: float, channels: int, encoding: str) -> None:
        check_rate(sample_rate)
        if not 1 <= channels <= MAX_CHANNELS:
            raise ValueError(f"channels must be between 1 and {MAX_CHANNELS}, not {channels}.")
        if encoding not in ENCODINGS:
            raise ValueError(f"encoding must be one of {', '.join(ENCODINGS)}, not {encoding!r}.")
        self._rate, self._channels, self._dtype = sample_rate, channels, np.dtype(ENCODINGS[encoding])
        self._resampler = Resampler()
        self._block = np.empty(round(_BLOCK_SECONDS * sample_rate) * channels, np.float32)
        self._filled = self._converted = 0
        self._odd_bytes = b""

    @property
    def seconds(self) -> float:
        """How much has been turned into blocks."""
        return self._converted / self._rate

    def push(self, samples: Samples) -> Iterator[np.ndarray]:
        values = self._interleaved(samples)
        while len(values):
            part, values = np.split(values, [len(self._block) - self._filled])
            self._block[self._filled : self._filled + len(part)] = full_scale(part)
            self._filled += len(part)
            if self._filled == len(self._block):
                yield self._convert()

    def flush(self) -> np.ndarray:
        return np.concatenate([self._convert(), self._resampler.flush()])

    def _interleaved(self, samples: Samples) -> np.ndarray:
        if isinstance(samples, bytes | bytearray | memoryview):
            data = self._odd_bytes + bytes(samples)
            values = np.frombuffer(data, self._dtype, len(data) // self._dtype.itemsize)
            self._odd_bytes = data[values.nbytes :]
            return values
        values = np.asarray(samples)
        if values.ndim != 1 and values.shape[1:] != (self._channels,):
            raise AudioError(
                f"samples must be a vector or be shaped (time, {self._channels}); found shape {values.shape}. "
                "Set channels= for more channels.",
                kind="not_audio",
            )
        return values.reshape(-1)

    def _convert(self) -> np.ndarray:
        count, self._filled = self._filled // self._channels, 0
        self._converted += count
        channels = self._block[: count * self._channels].reshape(count, self._channels).T.copy()
        return self._resampler.push(mix_down(channels, self._rate), self._rate)
