"""The frame network in NumPy: convolutions, bidirectional SGRU layers, and a linear head."""

from collections.abc import Iterator, Sequence

import numpy as np

from voxtally.errors import ModelError
from voxtally.features import frontend
from voxtally.models.base import Model, Window
from voxtally.models.file import ModelFile
from voxtally.models.sgru import SGRULayer, fold_norm

KIND = "frame-network"


class Network(Model):
    def __init__(self, file: ModelFile) -> None:
        super().__init__(file)
        if file.settings["front_end"] != frontend.SETTINGS:
            raise ValueError("it needs another front end")
        shape = file.settings["shape"]
        weights = {name: array.astype(np.float32, copy=False) for name, array in file.weights.items()}
        self._convolutions = []
        for index, taps in enumerate(shape["taps"]):
            weight, bias = fold_norm(weights, f"convolutions.{index}")
            self._convolutions.append((weight.reshape(taps, -1, len(bias)), bias))
        self._layers = [SGRULayer.from_weights(weights, f"sgru.{index}") for index in range(shape["layers"])]
        self._head = np.split(np.ascontiguousarray(weights["head.weight"].T), [shape["channels"]])
        self._head_bias = weights["head.bias"]
        # One trial step shows at load time that the shapes fit together.
        self._run([np.zeros((2, frontend.FEATURE_COUNT), np.float32)]).reshape(1, 1, len(self.classes))

    def predict(self, windows: Sequence[Window]) -> list[np.ndarray]:
        outputs = {}
        for group in _similar_lengths(windows):
            with np.errstate(all="ignore"):
                logits = self._run([windows[index].features for index in group])
            if not np.isfinite(logits).all():
                raise ModelError(self.file.name, "the network's output overflowed")
            for column, index in enumerate(group):
                outputs[index] = logits[: windows[index].steps, column]
        return [outputs[index] for index in range(len(windows))]

    def _run(self, features: list[np.ndarray]) -> np.ndarray:
        """Logits shaped (steps, windows, classes). Time comes first, so each step is contiguous."""
        lengths = np.array([len(window) // 2 for window in features])
        steps, batch = lengths.max(), len(features)
        inputs = np.zeros((steps, batch, 2 * frontend.FEATURE_COUNT), np.float32)
        for column, window in enumerate(features):
            inputs[: lengths[column], column] = frontend.network_input(window).reshape(lengths[column], -1)
        padding = np.arange(steps)[:, None] >= lengths

        local = inputs.reshape(steps * batch, -1)
        for index, (taps, bias) in enumerate(self._convolutions):
            result = _convolve(local, taps, batch)
            result += bias
            np.maximum(result, 0, out=result)
            if index:
                result += local
            result[padding.ravel()] = 0
            local = result
        states = local.reshape(steps, batch, -1)
        for layer in self._layers:
            states = layer(states, padding)
        logits = local @ self._head[0] + states.reshape(steps * batch, -1) @ self._head[1] + self._head_bias
        return np.asarray(logits.reshape(steps, batch, -1))


def _convolve(rows: np.ndarray, taps: np.ndarray, batch: int) -> np.ndarray:
    """Convolve over time, where one step is `batch` rows."""
    centre = len(taps) // 2
    result: np.ndarray = rows @ taps[centre]
    for distance in range(1, centre + 1):
        shift = distance * batch
        result[shift:] += rows[:-shift] @ taps[centre - distance]
        result[:-shift] += rows[shift:] @ taps[centre + distance]
    return result


def _similar_lengths(windows: Sequence[Window]) -> Iterator[list[int]]:
    """Groups of indices, such that little of a group's work is spent on padding."""
    group: list[int] = []
    for index in sorted(range(len(windows)), key=lambda index: -windows[index].steps):
        if len(group) >= 8 and windows[index].steps < 0.75 * windows[group[0]].steps:
            yield group
            group = []
        group.append(index)
    if group:
        yield group
