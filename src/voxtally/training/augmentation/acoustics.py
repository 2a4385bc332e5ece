"""What happens to sound on its way to a file: rooms, microphones, telephones, overload, codecs."""

import io
from functools import cache

import av
import numpy as np
import soxr
from scipy.signal import butter, fftconvolve, istft, lfilter, oaconvolve, sosfilt, stft

from voxtally.audio.chunks import SAMPLE_RATE
from voxtally.audio.reader import read_audio

# Container, codec, sample rate, and the range of bit rates.
_CODECS = (
    ("mp3", "libmp3lame", 16_000, (16_000, 48_000)),
    ("ipod", "aac", 16_000, (12_000, 40_000)),
    ("ogg", "libopus", 16_000, (6_000, 14_000)),
    ("wav", "pcm_mulaw", 8_000, (64_000, 64_000)),
    ("wav", "g726", 8_000, (16_000, 16_000)),
    ("wav", "g723_1", 8_000, (6_300, 6_300)),  # Of the same family as the codecs of mobile phones.
)
_MP3_DECODER_DELAY = 529  # Samples, which its header leaves out.


def log_uniform(rng: np.random.Generator, low: float, high: float) -> float:
    return float(low * (high / low) ** rng.random())


def smooth_noise(rng: np.random.Generator, count: int, spacing: float) -> np.ndarray:
    """A random curve of about unit size that changes course every `spacing` points."""
    knots = rng.standard_normal(int(count / spacing) + 3)
    return np.interp(np.arange(count) / spacing + rng.random(), np.arange(len(knots)), knots)


def power(samples: np.ndarray) -> float:
    return float(samples @ samples) / max(len(samples), 1) + 1e-12


def at_level(samples: np.ndarray, decibels: float) -> np.ndarray:
    return samples * np.float32(10 ** (decibels / 20) / np.sqrt(power(samples)))


def change_speed(samples: np.ndarray, ratio: float) -> np.ndarray:
    return np.asarray(soxr.resample(samples, SAMPLE_RATE * ratio, SAMPLE_RATE, "MQ"))


def reverberate(samples: np.ndarray, rooms: list[np.ndarray], rng: np.random.Generator) -> np.ndarray:
    """Add a room: a measured one, damped since most are halls, or a small synthetic one."""
    length = SAMPLE_RATE * 3 // 4
    if rooms and rng.random() < 0.5:
        tail = rooms[rng.integers(len(rooms))][40:length]
        decay_seconds = log_uniform(rng, 0.25, 3)
    else:
        tail = rng.standard_normal(length, np.float32) * (rng.random(length) < log_uniform(rng, 0.02, 1))
        tail = lfilter([1], [1, -rng.uniform(0, 0.8)], tail)  # Walls and air take away the highs.
        decay_seconds = log_uniform(rng, 0.12, 1.0)
    tail = tail * np.exp(-6.9 * np.arange(len(tail)) / (decay_seconds * SAMPLE_RATE))
    tail *= 10 ** (rng.uniform(-14, 9) / 20) / (np.linalg.norm(tail) + 1e-9)
    response = np.concatenate([[1], np.zeros(rng.integers(10, 200)), tail]).astype(np.float32)
    return np.asarray(fftconvolve(samples, response)[: len(samples)] / np.linalg.norm(response), np.float32)


@cache
def _band(low_hz: int, high_hz: int, order: int) -> np.ndarray:
    low_cut = butter(order // 2, low_hz, "highpass", fs=SAMPLE_RATE, output="sos")
    return np.vstack([low_cut, butter(order, high_hz, fs=SAMPLE_RATE, output="sos")])


def band_limit(samples: np.ndarray, low_hz: int, high_hz: int, order: int = 12) -> np.ndarray:
    return np.asarray(sosfilt(_band(low_hz, high_hz, order), samples), np.float32)


def telephone(samples: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    low_hz, high_hz = 50 * int(rng.integers(4, 9)), 100 * int(rng.integers(31, 39))
    return band_limit(samples, low_hz, high_hz, int(rng.choice([6, 10, 16])))


def equalise(samples: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """Another microphone: a smooth random curve over frequency."""
    place = np.sqrt(np.linspace(0, 1, 129))
    orders = np.arange(1, 9)
    curve = (rng.standard_normal(len(orders)) * 0.6 / orders) @ np.cos(np.pi * orders[:, None] * place)
    response = np.fft.fftshift(np.fft.irfft(np.exp(curve * rng.uniform(0.3, 2)))) * np.hanning(256)
    return np.asarray(oaconvolve(samples, (response / np.linalg.norm(response)).astype(np.float32), "same"))


def suppress_noise(samples: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """Take away whatever is faint, as phones and conference programs do."""
    spectra = stft(samples, nperseg=512)[2]
    power = np.square(np.abs(spectra))
    floor = np.quantile(power[:, ::4], rng.uniform(0.3, 0.7), axis=1, keepdims=True) * np.float32(rng.uniform(1, 6))
    gain = np.maximum(power / (power + floor + 1e-20), np.float32(log_uniform(rng, 0.01, 0.3)))
    return np.asarray(istft(spectra * gain)[1][: len(samples)], np.float32)


def through_codec(samples: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    container_format, codec, rate, bit_rates = _CODECS[rng.integers(len(_CODECS))]
    file, gain = io.BytesIO(), np.float32(0.7 / (np.abs(samples).max() + 1e-9))
    with av.open(file, "w", format=container_format) as container:
        options = {"compression_level": "9" if codec == "libmp3lame" else "0"}
        options |= {"aac_coder": "fast"} if codec == "aac" else {}
        stream = container.add_stream(codec, rate, options, layout="mono", bit_rate=int(rng.uniform(*bit_rates)))
        assert isinstance(stream, av.AudioStream)
        frame = av.AudioFrame.from_ndarray((samples * gain)[None], "flt", "mono")
        frame.rate, frame.pts = SAMPLE_RATE, 0  # With a time, the container says how long the codec delays.
        container.mux([*stream.encode(frame), *stream.encode(None)])
    decoded = read_audio(file.getvalue())[_MP3_DECODER_DELAY * (container_format == "mp3") :][: len(samples)]
    return np.pad(decoded, (0, len(samples) - len(decoded))) / gain


def drop_packets(samples: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    packet = int(rng.choice([320, 640, 960]))
    arrives = rng.random(len(samples) // packet + 1) > rng.uniform(0.02, 0.15)
    return samples * arrives.repeat(packet)[: len(samples)]


def transmit(samples: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """Pass through a random channel, which is often a perfect one."""
    if rng.random() < 0.08:
        limit = np.float32(np.sqrt(power(samples)) * rng.uniform(1, 4))
        samples = np.clip(samples, -limit, limit) if rng.random() < 0.5 else np.tanh(samples / limit) * limit
    if rng.random() < 0.07 and len(samples) > SAMPLE_RATE // 4:
        samples = suppress_noise(samples, rng)
    choice = rng.random()
    if choice < 0.13:
        samples = telephone(samples, rng)
    elif choice < 0.3:
        samples = band_limit(samples, 20 * int(rng.integers(1, 10)), 500 * int(rng.integers(7, 16)))
    elif choice < 0.33:  # Through a wall, a mask or a pocket.
        samples = band_limit(samples, 40, 100 * int(rng.integers(6, 20)), 2)
    elif choice < 0.345:
        samples = drop_packets(samples, rng)
    return through_codec(samples, rng) if rng.random() < (0.3 if choice < 0.13 else 0.08) else samples
