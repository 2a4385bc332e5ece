"""The SGRU paper's KNN baseline: a vote among the training clips whose frames have the nearest statistics."""

from collections.abc import Mapping, Sequence

import numpy as np


def summarise(pieces: Sequence[np.ndarray]) -> np.ndarray:
    """For each piece, the mean and the deviation of every input."""
    return np.array([np.concatenate([piece.mean(axis=0), piece.std(axis=0)]) for piece in pieces])


class Neighbours:
    def __init__(self, count: int, weights: Mapping[str, np.ndarray]) -> None:
        self._count, self._scale = count, weights["summary_deviation"]
        self._points, self._female = weights["summaries"] / self._scale, weights["female"] > 0
        if not 1 <= count <= len(self._points) == len(self._female):
            raise ValueError("the number of neighbours is out of range")

    def __call__(self, pieces: Sequence[np.ndarray]) -> np.ndarray:
        """The log odds of `female` for each piece of standardised frames."""
        norms = np.square(self._points).sum(axis=1)
        distances = (norms - 2 * (self._points @ point) for point in summarise(pieces) / self._scale)
        votes = np.array([self._female[row.argpartition(self._count - 1)[: self._count]].sum() for row in distances])
        return np.log((votes + 0.5) / (self._count - votes + 0.5))
