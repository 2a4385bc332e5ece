"""pyannote's segmentation 3.0 (Plaquet and Bredin, 2023): which of up to three speakers talk, in 10 s of audio."""

from typing import NamedTuple

import numpy as np

from voxtally.audio.chunks import SAMPLE_RATE
from voxtally.models.base import STEP_SAMPLES
from voxtally.models.pretrained.runtime import open_session

WINDOW_STEPS = 10 * SAMPLE_RATE // STEP_SAMPLES
_HOP, _FIRST_CENTRE = 270, 495  # Of its frames, in samples.
_SHORTEST = SAMPLE_RATE // 2
_AT_ONCE = 4  # Windows. More are no faster, and each takes 15 MB.


class Speakers(NamedTuple):
    speech_logit: np.ndarray  # For each step, the log odds that anybody talks.
    alone: np.ndarray  # (steps, 3): the probability that each speaker, and no other, talks.


class Segmentation:
    def __init__(self, graph: bytes) -> None:
        self._session = open_session(graph)

    def __call__(self, windows: list[np.ndarray]) -> list[Speakers]:
        """Each window fills whole steps."""
        results: dict[int, Speakers] = {}
        for length in set(map(len, windows)):
            alike = [index for index, window in enumerate(windows) if len(window) == length]
            for first in range(0, len(alike), _AT_ONCE):
                group = alike[first : first + _AT_ONCE]
                results |= zip(group, self._run(np.array([windows[index] for index in group])), strict=True)
        return [results[index] for index in range(len(windows))]

    def _run(self, samples: np.ndarray) -> list[Speakers]:
        length = samples.shape[1]
        samples = samples / (samples.std(axis=1, keepdims=True) + np.float32(1e-9))
        samples = np.pad(samples, ((0, 0), (0, max(_SHORTEST - length, 0))), mode="wrap")
        classes = np.exp(self._session.run(None, {"input_values": samples[:, None]})[0])
        nearest = np.rint((np.arange(STEP_SAMPLES // 2, length, STEP_SAMPLES) - _FIRST_CENTRE) / _HOP).astype(int)
        classes = classes[:, nearest.clip(0, classes.shape[1] - 1)]  # Nobody, each speaker alone, then each pair.
        return [Speakers(np.log((1.002 - one[:, 0]) / (one[:, 0] + 0.002)), one[:, 1:4]) for one in classes]
