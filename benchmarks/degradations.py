"""The same speech under worse conditions."""

import io
from collections.abc import Callable, Sequence

import av
import numpy as np
import soundfile
import soxr
from scipy.signal import butter, sosfilt

RATE = 16_000
Degradation = Callable[[np.ndarray], np.ndarray | bytes]


def telephone(samples: np.ndarray) -> bytes:
    """300 to 3400 Hz, as 8 kHz µ-law."""
    band = soxr.resample(sosfilt(butter(4, (300, 3400), "bandpass", fs=RATE, output="sos"), samples), RATE, 8000)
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


def loudest_second(samples: np.ndarray) -> np.ndarray:
    energy = np.cumsum(np.square(np.pad(samples, (1, 0)), dtype=float))
    start = int(np.argmax(energy[RATE:] - energy[:-RATE])) if len(samples) > RATE else 0
    return samples[start : start + RATE]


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
