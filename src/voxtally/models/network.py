"""The frame network in NumPy: convolutions, bidirectional SGRU layers, and a linear head."""

from collections.abc import Iterator, Mapping, Sequence

import numpy as np

from voxtally.errors import ModelError
from voxtally.features import frontend
from voxtally.models import high_voices
from voxtally.models.base import Model, Window
from voxtally.models.file import ModelFile
from voxtally.models.sgru import SGRULayer, fold_norm

KIND = "frame-network"
_Convolution = tuple[np.ndarray, np.ndarray]  # A matrix for each tap, and the bias.


class Network(Model):
    def __init__(self, file: ModelFile) -> None:
        super().__init__(file)
        main, second = high_voices.split(file)
        self._levelling, self._layers = main.settings["levelling"], Layers(main)
        self._second = second and Network(second)
        # One trial step shows at load time that the shapes fit together.
        trial = Window(np.zeros(0, np.float32), np.zeros((2, frontend.FEATURE_COUNT), np.float32))
        self._layers.run([own_inputs(trial, self._levelling)])[0].reshape(1, len(self.classes) - bool(second))

    def predict(self, windows: Sequence[Window]) -> list[np.ndarray]:
        logits = self._layers([own_inputs(window, self._levelling) for window in windows])
        return high_voices.reconsider(self._second, self.classes, windows, logits) if self._second else logits


def own_inputs(window: Window, levelling: str) -> np.ndarray:
    """The front end's features, with a row for each step."""
    return frontend.network_input(window.features, levelling).reshape(window.steps, -1)


class Layers:
    """Turns each window's inputs, shaped (steps, inputs), into its logits."""

    def __init__(self, file: ModelFile) -> None:
        if file.settings["front_end"] != frontend.SETTINGS:
            raise ValueError("it needs another front end")
        self._name, shape = file.name, file.settings["shape"]
        weights = {name: array.astype(np.float32, copy=False) for name, array in file.weights.items()}
        self._convolutions = _convolutions(weights, shape["taps"])
        self._recurrent = [SGRULayer.from_weights(weights, f"sgru.{index}") for index in range(shape["layers"])]
        self._head = np.split(np.ascontiguousarray(weights["head.weight"].T), [shape["channels"]])
        self._head_bias = weights["head.bias"]

    def __call__(self, windows: Sequence[np.ndarray]) -> list[np.ndarray]:
        outputs = {}
        for group in _similar_lengths(list(map(len, windows))):
            with np.errstate(all="ignore"):
                logits = self.run([windows[index] for index in group])
            if not np.isfinite(logits).all():
                raise ModelError(self._name, "the network's output overflowed")
            for column, index in enumerate(group):
                outputs[index] = logits[: len(windows[index]), column]
        return [outputs[index] for index in range(len(windows))]

    def run(self, windows: list[np.ndarray]) -> np.ndarray:
        """Logits shaped (steps, windows, classes). Time comes first, so each step is contiguous."""
        lengths = np.array(list(map(len, windows)))
        steps, batch = lengths.max(), len(windows)
        inputs = np.zeros((steps, batch, windows[0].shape[1]), np.float32)
        for column, window in enumerate(windows):
            inputs[: len(window), column] = window
        padding = np.arange(steps)[:, None] >= lengths

        states = local = _through(self._convolutions, inputs, padding)
        for layer in self._recurrent:
            states = layer(states, padding)
        near, far = (
            values.reshape(steps * batch, -1) @ weight
            for values, weight in zip((local, states), self._head, strict=True)
        )
        return np.reshape(near + far + self._head_bias, (steps, batch, -1))


def _convolutions(weights: Mapping[str, np.ndarray], taps: Sequence[int]) -> list[_Convolution]:
    folded = (fold_norm(weights, f"convolutions.{index}") for index in range(len(taps)))
    return [(weight.reshape(count, -1, len(bias)), bias) for count, (weight, bias) in zip(taps, folded, strict=True)]


def _through(convolutions: list[_Convolution], inputs: np.ndarray, padding: np.ndarray) -> np.ndarray:
    """Each but the first adds to its input."""
    rows = inputs.reshape(padding.size, -1)
    for index, (taps, bias) in enumerate(convolutions):
        result = _convolve(rows, taps, padding.shape[1])
        result += bias
        np.maximum(result, 0, out=result)
        if index:
            result += rows
        result[padding.ravel()] = 0
        rows = result
    return rows.reshape(*padding.shape, -1)


def _convolve(rows: np.ndarray, taps: np.ndarray, batch: int) -> np.ndarray:
    """Convolve over time, where one step is `batch` rows."""
    centre = len(taps) // 2
    result: np.ndarray = rows @ taps[centre]
    for distance in range(1, centre + 1):
        shift = distance * batch
        result[shift:] += rows[:-shift] @ taps[centre - distance]
        result[:-shift] += rows[shift:] @ taps[centre + distance]
    return result


def _similar_lengths(lengths: list[int]) -> Iterator[list[int]]:
    """Groups of indices, such that little of a group's work is spent on padding."""
    group: list[int] = []
    for index in sorted(range(len(lengths)), key=lambda index: -lengths[index]):
        if len(group) >= 8 and lengths[index] < 0.75 * lengths[group[0]]:
            yield group
            group = []
        group.append(index)
    if group:
        yield group
