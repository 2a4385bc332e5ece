"""The SGRU paper's model and its baselines: MFCC and F0 frames in, one verdict for each piece out."""

from collections.abc import Callable, Iterator, Mapping, Sequence

import numpy as np

from voxtally.errors import ModelError
from voxtally.features.mfcc import LAYOUTS, MFCC_COUNT, mfcc_frames
from voxtally.models.base import Window
from voxtally.models.encoders import Neighbours, PooledNetwork
from voxtally.models.file import ModelFile
from voxtally.models.gender_only import GenderOnlyModel

KIND = "utterance"
SHORTEST_PIECE = 10  # Frames.
_RUNAWAY = 1e6  # Log odds that only a state without bound can give.
Judge = Callable[[Sequence[np.ndarray]], np.ndarray]


def standardise(inputs: np.ndarray, weights: Mapping[str, np.ndarray]) -> np.ndarray:
    """Scale as the training set was. A model without F0 has no mean for it, and a missing F0 becomes the mean."""
    mean, deviation = weights["input_mean"], weights["input_deviation"]
    return np.nan_to_num((inputs[:, : len(mean)] - mean) / deviation)


def judge_pieces(judge: Judge, clips: Sequence[np.ndarray], piece_frames: int) -> list[np.ndarray]:
    """Each clip's logits, in equal pieces no longer than those trained on, which keeps the SGRU's state bounded."""
    groups = [np.array_split(clip, -(-len(clip) // piece_frames)) if len(clip) else [] for clip in clips]
    logits: Iterator[float] = iter(judge([piece for group in groups for piece in group]) if any(groups) else [])
    return [np.array([next(logits) for _ in group] or [0.0]) for group in groups]


class UtteranceModel(GenderOnlyModel):
    def __init__(self, file: ModelFile) -> None:
        super().__init__(file)
        settings = file.settings
        self._weights = {name: array.astype(np.float32, copy=False) for name, array in file.weights.items()}
        self._layout, self._piece_frames = settings["layout"], int(settings["piece_frames"])
        if self._layout not in LAYOUTS or self._piece_frames < SHORTEST_PIECE:
            raise ValueError("it needs another front end")
        self._judge: Judge
        if settings["architecture"] == "knn":
            self._judge = Neighbours(int(settings["neighbours"]), self._weights)
        else:
            self._judge = PooledNetwork(settings["architecture"], settings["layers"], self._weights)
        self.judge_inputs([np.zeros((2, MFCC_COUNT + 1), np.float32)])  # Shows that the shapes fit together.

    def judge_inputs(self, clips: Sequence[np.ndarray]) -> list[np.ndarray]:
        """The log odds of `female` in each piece of each clip, given as `MfccFrames.inputs`. NaN marks an overflow."""
        with np.errstate(all="ignore"):
            standardised = [standardise(clip, self._weights) for clip in clips]
            logits = judge_pieces(self._judge, standardised, self._piece_frames)
        return [np.where(np.abs(values) < _RUNAWAY, values, np.nan) for values in logits]

    def female_logits(self, windows: Sequence[Window]) -> list[np.ndarray]:
        logits = self.judge_inputs([mfcc_frames([window.samples], self._layout).inputs for window in windows])
        if any(np.isnan(values).any() for values in logits):
            raise ModelError(self.file.name, "the network's state overflowed. Train it again as 'sligru'.")
        return logits
