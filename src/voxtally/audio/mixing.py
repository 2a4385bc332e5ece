"""Several channels as one."""

from functools import lru_cache

import numpy as np

from voxtally.errors import AudioError

_LOUDEST = 1e10  # Above floats scaled as 32-bit integers; squares of more would overflow.
_PROBED_SAMPLES = 1_500
_PROBE_RATE = 3_400  # Hz. Differences between samples this far apart keep a voice, and lose most of any hum.
_USUAL_SIX = ("FL", "FR", "FC", "LFE", "BL", "BR")  # What players take six channels for, unless the file says.
# Dialogue is in the centre. No channel is dropped, since some formats call any six microphones 5.1.
_WEIGHTS = {"FC": 1.0, "FL": 0.25, "FR": 0.25}
_OTHER_WEIGHT = 0.15


def mix_down(samples: np.ndarray, rate: float, speakers: tuple[str, ...] = ()) -> np.ndarray:
    """The mean of the channels, favouring a centre speaker, with any that would cancel the loudest turned over."""
    with np.errstate(all="ignore"):
        mono = samples[0]
        if len(samples) > 1:
            weights = _weights(len(samples), speakers)
            mono = np.where(_cancels(samples, rate), -weights, weights) @ samples
        if not float(mono @ mono) <= _LOUDEST**2 * len(mono):
            raise AudioError("the audio holds samples that are NaN, infinite or far beyond full scale", kind="damaged")
    return np.ascontiguousarray(mono)


@lru_cache(32)
def _weights(channels: int, speakers: tuple[str, ...]) -> np.ndarray:
    if channels == len(_USUAL_SIX):
        speakers = speakers or _USUAL_SIX
    weights = np.ones(channels)
    if channels > 2 and "FC" in speakers:
        weights = np.array([_WEIGHTS.get(speaker, _OTHER_WEIGHT) for speaker in speakers])
    return (weights / weights.sum()).astype(np.float32)


def _cancels(samples: np.ndarray, rate: float) -> np.ndarray:
    """Which channels are in opposite phase. An offset or a hum that is opposite does not make the voice so."""
    step = samples.shape[1] // _PROBED_SAMPLES | 1
    probe = np.array(samples[:, ::step], order="C")
    probe -= probe.sum(axis=1, keepdims=True) / max(probe.shape[1], 1)
    products = probe @ probe.T
    loudest = int(products.diagonal().argmax())
    if (cancels := _oppose(products, loudest)).any():
        changes = np.diff(samples[:, :: max(round(rate / _PROBE_RATE), 1)])
        cancels &= _oppose(changes @ changes.T, loudest)
    return cancels


def _oppose(products: np.ndarray, reference: int) -> np.ndarray:
    return np.asarray(products[reference] < -0.5 * np.sqrt(products.diagonal() * products[reference, reference]))
