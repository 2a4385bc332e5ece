"""The Simplified GRU in NumPy, for inference."""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np

NORM_EPSILON = 1e-5
# The gate is halved because sigmoid(x) = (1 + tanh(x / 2)) / 2, and tanh never overflows.
_HALVES = np.array([0.5, 1], "f4")[:, None, None]


def fold_norm(weights: Mapping[str, np.ndarray], prefix: str) -> tuple[np.ndarray, np.ndarray]:
    """The matrix and bias that do the work of a layer's matrix and its batch norm."""
    scale = weights[f"{prefix}.norm.weight"] / np.sqrt(weights[f"{prefix}.norm.running_var"] + NORM_EPSILON)
    bias = weights[f"{prefix}.norm.bias"] - weights[f"{prefix}.norm.running_mean"] * scale
    return weights[f"{prefix}.weight"] * scale, bias


@dataclass(frozen=True)
class SGRULayer:
    """One bidirectional layer whose directions share their weights. Gate first, then candidate."""

    weight: np.ndarray  # (2, inputs, H)
    bias: np.ndarray  # (2, 1, H)
    recurrent: np.ndarray  # (2, H, H)
    stabilised: bool = False  # SLi-GRU: the recurrent terms are normalised, so the state cannot run away.

    @classmethod
    def from_weights(cls, weights: Mapping[str, np.ndarray], prefix: str, stabilised: bool = False) -> "SGRULayer":
        weight, bias = fold_norm(weights, prefix)
        matrices = (weight, bias[None], weights[f"{prefix}.recurrent"])
        weight, bias, recurrent = (np.stack(np.hsplit(matrix, 2)) for matrix in matrices)
        return cls(weight * _HALVES, bias * _HALVES, recurrent if stabilised else recurrent * _HALVES, stabilised)

    def __call__(self, inputs: np.ndarray, padding: np.ndarray) -> np.ndarray:
        """Map (steps, batch, inputs) to (steps, batch, 2H). `padding` is True past each sequence's end."""
        steps, batch, _ = inputs.shape
        width = self.recurrent.shape[-1]
        drive = inputs.reshape(steps * batch, -1) @ self.weight
        drive += self.bias
        drive = drive.reshape(2, steps, batch, width)
        drive[1][padding] = -np.inf  # No candidate, so the backward state is zero until the last real step.

        states = np.zeros((steps + 1, 2 * batch, width), drive.dtype)
        terms = np.empty((2, 2 * batch, width), drive.dtype)
        keep, candidate = terms
        forward, backward = terms[:, :batch], terms[:, batch:]
        for step in range(steps):
            previous, state = states[step], states[step + 1]
            np.matmul(previous, self.recurrent, out=terms)
            if self.stabilised:
                terms -= terms.mean(axis=(0, 2), keepdims=True)
                terms *= _HALVES / np.sqrt(np.square(terms).mean(axis=(0, 2), keepdims=True) + NORM_EPSILON)
            forward += drive[:, step]
            backward += drive[:, -1 - step]
            np.tanh(keep, out=keep)
            keep *= 0.5
            keep += 0.5
            np.maximum(candidate, 0, out=candidate)
            np.subtract(previous, candidate, out=state)
            state *= keep
            state += candidate
        return np.concatenate([states[1:, :batch], states[:0:-1, batch:]], axis=-1)
