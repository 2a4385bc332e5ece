"""The same speech under worse conditions."""

import io
from collections.abc import Callable, Sequence

import av
import numpy as np
import soundfile
import soxr
from scipy.signal import butter, fftconvolve, sosfilt

RATE = 16_000
_TELEPHONE_BAND = butter(4, (300, 3400), "bandpass", fs=RATE, output="sos")
Degradation = Callable[[np.ndarray], np.ndarray | bytes]


def telephone(samples: np.ndarray) -> bytes:
    """300 to 3400 Hz, as 8 kHz µ-law."""
    band = soxr.resample(sosfilt(_TELEPHONE_BAND, samples), RATE, 8000)
    file = io.BytesIO()
    soundfile.write(file, 0.7 * band / np.abs(band).max(), 8000, "ULAW", format="WAV")
    return file.getvalue()


def mixed_with(backgrounds: Sequence[np.ndarray], snr_db: float) -> Degradation:
    rng = np.random.default_rng(0)

    def mix(samples: np.ndarray) -> np.ndarray:
        background = np.resize(backgrounds[rng.integers(len(backgrounds))], len(samples))
        return samples + background * samples.std() / (background.std() + 1e-9) * 10 ** (-snr_db / 20)

    return mix


def clipped(samples: np.ndarray) -> np.ndarray:
    return np.clip(samples * 6 / np.abs(samples).max(), -1, 1)


def rumble(samples: np.ndarray) -> np.ndarray:
    noise = sosfilt(butter(2, 120, fs=RATE, output="sos"), np.random.default_rng(0).standard_normal(len(samples)))
    return samples + noise * samples.std() / noise.std() * 10 ** (10 / 20)


def hum(samples: np.ndarray) -> np.ndarray:
    buzz = sum(np.sin(2 * np.pi * 50 * order * np.arange(len(samples)) / RATE) / order for order in range(1, 8))
    return samples + buzz * samples.std() / buzz.std()


def echoing(samples: np.ndarray) -> np.ndarray:
    """The echo takes 0.8 s to fade, and is 5 dB above the direct sound."""
    tail = np.random.default_rng(0).standard_normal(RATE) * np.exp(-6.9 * np.arange(RATE) / (0.8 * RATE))
    return fftconvolve(samples, np.r_[1, np.zeros(80), tail / np.linalg.norm(tail) * 10 ** (5 / 20)])[: len(samples)]


def muffled(samples: np.ndarray) -> np.ndarray:
    return sosfilt(butter(2, 800, fs=RATE, output="sos"), samples)


def quiet_caller(samples: np.ndarray) -> np.ndarray:
    band = sosfilt(_TELEPHONE_BAND, samples)
    return band * samples.std() / band.std() / 10


def loudest(samples: np.ndarray, seconds: float) -> slice:
    """Its ends lie on whole 10 ms."""
    length, energy = min(int(seconds * RATE), len(samples)), np.cumsum(np.square(np.pad(samples, (1, 0)), dtype=float))
    start = int(np.argmax((energy[length:] - energy[:-length])[:: RATE // 100])) * (RATE // 100)
    return slice(start, start + length)


def coded_as(container_format: str, codec: str, bit_rate: int = 0) -> Degradation:
    def encode(samples: np.ndarray) -> bytes:
        file = io.BytesIO()
        with av.open(file, "w", format=container_format) as container:
            stream = container.add_stream(codec, rate=RATE, layout="mono", bit_rate=bit_rate)
            frame = av.AudioFrame.from_ndarray(samples[None], "flt", "mono")
            frame.rate = RATE
            container.mux([*stream.encode(frame), *stream.encode(None)])
        return file.getvalue()

    return encode
