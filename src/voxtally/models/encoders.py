"""The SGRU paper's classifiers in NumPy. Each gives the log odds of `female` for pieces of standardised frames."""

from collections.abc import Callable, Mapping, Sequence
from functools import partial

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from voxtally.models.declarations import sigmoid
from voxtally.models.sgru import SGRULayer

CNN_TAPS = 5
_BATCH_FRAMES = 4000
_Weights = Mapping[str, np.ndarray]
_Layer = Callable[[np.ndarray, np.ndarray], np.ndarray]  # Of inputs (frames, batch, inputs), and the padding.


def pad_pieces(pieces: Sequence[np.ndarray]) -> tuple[np.ndarray, np.ndarray]:
    """Inputs shaped (frames, batch, inputs), and flags that are True past each piece's end."""
    lengths = np.array([len(piece) for piece in pieces])
    inputs = np.zeros((lengths.max(), len(pieces), pieces[0].shape[1]), np.float32)
    for column, piece in enumerate(pieces):
        inputs[: len(piece), column] = piece
    return inputs, np.arange(len(inputs))[:, None] >= lengths


def judge_in_batches(pieces: Sequence[np.ndarray], judge: _Layer) -> np.ndarray:
    """One value for each piece. `judge` gets padded batches of pieces that are alike in length."""
    order = sorted(range(len(pieces)), key=lambda index: len(pieces[index]))
    values = np.empty(len(pieces))
    while order:
        size = max(_BATCH_FRAMES // len(pieces[order[-1]]), 1)
        values[order[-size:]] = judge(*pad_pieces([pieces[index] for index in order[-size:]]))
        del order[-size:]
    return values


class PooledNetwork:
    """Layers over the frames, their mean over time, and a linear layer."""

    def __init__(self, architecture: str, layers: int, weights: _Weights) -> None:
        self._layers = [_layer(architecture, weights, f"layers.{index}") for index in range(layers)]
        self._head, self._bias = (np.subtract(*weights[f"head.{part}"]) for part in ("weight", "bias"))

    def __call__(self, pieces: Sequence[np.ndarray]) -> np.ndarray:
        return judge_in_batches(pieces, self._judge)

    def _judge(self, states: np.ndarray, padding: np.ndarray) -> np.ndarray:
        for layer in self._layers:
            states = layer(states, padding)
        return np.mean(states @ self._head, axis=0, where=~padding) + self._bias


def _layer(architecture: str, weights: _Weights, prefix: str) -> _Layer:
    if architecture in ("sgru", "sligru"):
        return SGRULayer.from_weights(weights, prefix, stabilised=architecture == "sligru")
    if architecture == "cnn":
        return partial(_convolve, weights[f"{prefix}.taps.weight"].T, weights[f"{prefix}.taps.bias"])
    cell = [weights[f"{prefix}.cell.{name}_l0"].T for name in ("weight_ih", "bias_ih", "weight_hh", "bias_hh")]
    return partial(_run_both_ways, {"gru": _gru_step, "lstm": _lstm_step}[architecture], cell)


def _convolve(weight: np.ndarray, bias: np.ndarray, inputs: np.ndarray, padding: np.ndarray) -> np.ndarray:
    padded = np.pad(inputs * ~padding[..., None], ((CNN_TAPS // 2,) * 2, (0, 0), (0, 0)))
    taps = sliding_window_view(padded, CNN_TAPS, axis=0).reshape(padding.size, -1)
    return np.maximum(taps @ weight + bias, 0).reshape(*padding.shape, -1)


def _run_both_ways(
    step: Callable[..., np.ndarray], cell: list[np.ndarray], inputs: np.ndarray, padding: np.ndarray
) -> np.ndarray:
    weight, bias, recurrent, recurrent_bias = cell
    frames, batch = padding.shape
    mirrored = (~padding).sum(axis=0) - 1 - np.arange(frames)[:, None], np.arange(batch)
    drive = (inputs.reshape(padding.size, -1) @ weight + bias).reshape(frames, batch, -1)
    states = np.zeros((frames + 1, 2 * batch, len(recurrent)), np.float32)
    memory = np.zeros_like(states[0])
    for frame, both in enumerate(np.concatenate([drive, drive[mirrored]], axis=1)):
        states[frame + 1] = step(both, states[frame] @ recurrent + recurrent_bias, memory)
    return np.concatenate([states[1:, :batch], states[1:, batch:][mirrored]], axis=-1)


def _gru_step(drive: np.ndarray, recurrent: np.ndarray, state: np.ndarray) -> np.ndarray:
    """PyTorch's form, which applies the reset gate after the recurrent matrix. Updates `state`."""
    gates = 2 * state.shape[1]
    reset, keep = np.hsplit(sigmoid(drive[:, :gates] + recurrent[:, :gates]), 2)
    state[:] = keep * state + (1 - keep) * np.tanh(drive[:, gates:] + reset * recurrent[:, gates:])
    return state


def _lstm_step(drive: np.ndarray, recurrent: np.ndarray, memory: np.ndarray) -> np.ndarray:
    """Updates `memory`."""
    admit, keep, candidate, emit = np.hsplit(drive + recurrent, 4)
    memory[:] = sigmoid(keep) * memory + sigmoid(admit) * np.tanh(candidate)
    return sigmoid(emit) * np.tanh(memory)


def summarise(pieces: Sequence[np.ndarray]) -> np.ndarray:
    """For each piece, the mean and the deviation of every input."""
    return np.array([np.concatenate([piece.mean(axis=0), piece.std(axis=0)]) for piece in pieces])


class Neighbours:
    """The KNN baseline: a vote among the training clips whose frames have the nearest statistics."""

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
