"""The papers' features of one recording."""

import math

import numpy as np

from voxtally.audio.reader import Audio, Source, read_audio
from voxtally.errors import AudioError
from voxtally.features import acoustic
from voxtally.features.frontend import SAMPLE_RATE
from voxtally.features.mfcc import MfccFrames, mfcc_frames


def acoustic_features(
    source: Source,
    *,
    sample_rate: float | None = None,
    variant: str = "voicecsv",
    resample: bool = False,
    start: float = 0.0,
    end: float | None = None,
    track: int = 0,
) -> dict[str, float | None]:
    """The decision-tree paper's 20 features of the first 20 seconds, by name. Any that the audio lacks is None.

    They are measured on the first channel at the file's own rate, as the paper does. With `resample`, they are
    measured on 16 kHz mono, as tree models do. The other arguments are as for `classify`.

    Raises:
        AudioError: The audio cannot be read, or is too short or silent.
    """
    return acoustic.by_name(measure_acoustic(Audio(source, sample_rate, start, end, track), variant, resample))


def measure_acoustic(audio: Audio, variant: str, resample: bool) -> np.ndarray:
    """The features in the order of `acoustic.NAMES`, with NaN for any that the audio lacks."""
    audio.end = min(audio.start + acoustic.SECONDS, math.inf if audio.end is None else audio.end)
    samples, rate = (read_audio(audio), SAMPLE_RATE) if resample else _first_channel(audio)
    try:
        return acoustic.measure(samples, rate, variant)
    except AudioError as error:
        raise AudioError(f"{audio.name}: {error}") from None


def _first_channel(audio: Audio) -> tuple[np.ndarray, float]:
    parts, rates = [np.zeros(0, np.float32)], set()
    for chunk in audio.chunks():
        parts.append(chunk.samples[0].copy())
        rates.add(chunk.rate)
    if len(rates) > 1:
        raise AudioError(f"{audio.name}: the sample rate changes within the first 20 s. Measure it with --resample.")
    return np.concatenate(parts), min(rates, default=SAMPLE_RATE)


def mfcc_features(
    source: Source,
    *,
    sample_rate: float | None = None,
    layout: str = "deltas",
    start: float = 0.0,
    end: float | None = None,
    track: int = 0,
) -> MfccFrames:
    """The SGRU paper's 38 MFCCs and F0, every 10 ms. `layout` is `deltas` or `static`."""
    return mfcc_frames(Audio(source, sample_rate, start, end, track), layout, start)
