"""The decision-tree paper's features of one recording."""

import math
from dataclasses import replace

import numpy as np

from voxtally.audio.chunks import SAMPLE_RATE
from voxtally.audio.reader import Audio, read_audio
from voxtally.errors import AudioError
from voxtally.features import acoustic


def measure_acoustic(audio: Audio, variant: str, resample: bool) -> np.ndarray:
    """The features in the order of `acoustic.NAMES`, with NaN for any that the audio lacks."""
    part = audio.part
    audio.part = replace(part, end=min(part.start + acoustic.SECONDS, math.inf if part.end is None else part.end))
    samples, rate = (read_audio(audio), SAMPLE_RATE) if resample else _first_channel(audio)
    try:
        return acoustic.measure(samples, rate, variant)
    except AudioError as error:
        raise error.within(audio.name) from None


def _first_channel(audio: Audio) -> tuple[np.ndarray, float]:
    parts, rates = [np.zeros(0, np.float32)], set()
    for chunk in audio.chunks():
        parts.append(chunk.samples[0].copy())
        rates.add(chunk.rate)
    if len(rates) > 1:
        cause = "the sample rate changes within the first 20 s"
        raise AudioError(audio.name, cause, remedy=("Measure it", "resample"), kind="out_of_range")
    return np.concatenate(parts), min(rates, default=SAMPLE_RATE)
