"""The first layers of Whisper's encoder (Radford et al., 2022), in 8-bit arithmetic."""

from collections.abc import Mapping, Sequence
from functools import cache
from pathlib import Path
from typing import Any

import numpy as np
import safetensors
from numpy.lib.stride_tricks import sliding_window_view
from onnx import TensorProto, helper, numpy_helper

from voxtally.audio.chunks import SAMPLE_RATE
from voxtally.models.pretrained.runtime import open_session

_FFT_SIZE, _HOP, _BANDS = 400, 160, 80
_WINDOW = np.hanning(_FFT_SIZE + 1)[:-1].astype(np.float32)
HEAD_WIDTH = 64
STEP_FRAMES = 4
PIECE_STEPS = 125  # Attention over more than 5 s costs more than it gives.
_SPEECH_BANDS = slice(5, 60)  # 200 to 3,600 Hz: a level that neither rumble nor a telephone changes.
_USUAL_LEVEL = -1.3  # Of those bands in Whisper's training audio, as a power of ten.
_LARGEST_WEIGHT = 63  # With more, processors that lack VNNI overflow.


@cache
def _mel_matrix() -> np.ndarray:
    """Slaney's filters: evenly spaced up to 1 kHz, then by equal ratios, each with the same area."""
    step = np.log(6.4) / 27
    mels = np.linspace(0, 15 + np.log(SAMPLE_RATE / 2000) / step, _BANDS + 2)
    edges = np.where(mels < 15, mels * 200 / 3, 1000 * np.exp(step * (mels - 15)))
    hz = np.fft.rfftfreq(_FFT_SIZE, 1 / SAMPLE_RATE)
    filters = np.array([np.interp(hz, edges[band : band + 3], (0, 1, 0)) for band in range(_BANDS)])
    return (filters.T * 2 / (edges[2:] - edges[:-2])).astype(np.float32)


def log_mel(samples: np.ndarray) -> np.ndarray:
    """Whisper's input, shaped (frames, bands), at one level whatever the gain."""
    frames = sliding_window_view(np.pad(samples, _FFT_SIZE // 2, mode="edge"), _FFT_SIZE)[:-1:_HOP]
    mel = np.square(np.abs(np.fft.rfft(frames * _WINDOW, norm="forward"))) @ _mel_matrix()
    mel *= 10**_USUAL_LEVEL / (mel[:, _SPEECH_BANDS].mean() + np.float32(1e-24))
    return (np.log10(mel + np.float32(10 ** (_USUAL_LEVEL - 5.5))) + 4) / 4


def read_weights(path: Path, depth: int) -> dict[str, np.ndarray]:
    """Of the encoder's first layers."""
    needed = ("conv", "embed", *(f"layers.{index}." for index in range(depth)))
    with safetensors.safe_open(path, "numpy") as file:
        names = {name.removeprefix("model.encoder."): name for name in file.keys()}  # noqa: SIM118
        return {short: file.get_tensor(name) for short, name in names.items() if short.startswith(needed)}


def quantise(weight: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """A matrix as small integers, and the scale of each of its rows."""
    scale = np.abs(weight).max(axis=1) / np.float32(_LARGEST_WEIGHT) + np.float32(1e-12)
    return np.rint(weight / scale[:, None]).astype(np.int8), scale


class _Graph:
    """Collects nodes. Arrays among their inputs become constants."""

    def __init__(self, weights: Mapping[str, np.ndarray]) -> None:
        self.weights, self.nodes, self.constants = weights, list[Any](), list[Any]()

    def add(self, operator: str, *inputs: str | np.ndarray, **attributes: Any) -> str:
        names = [one if isinstance(one, str) else self._constant(one) for one in inputs]
        self.nodes.append(helper.make_node(operator, names, [f"value{len(self.nodes)}"], **attributes))
        return str(self.nodes[-1].output[0])

    def _constant(self, array: np.ndarray) -> str:
        self.constants.append(numpy_helper.from_array(array, f"constant{len(self.constants)}"))
        return str(self.constants[-1].name)

    def dense(self, inputs: str, name: str) -> str:
        weight = self.weights[f"{name}.weight"]
        weight = weight.swapaxes(1, -1).reshape(len(weight), -1)
        bias = self.weights.get(f"{name}.bias", np.zeros(len(weight), np.float32))
        rounded, scale = quantise(weight)
        return self.add("DynamicQuantizeMatMul", inputs, rounded.T, scale, "", bias, domain="com.microsoft")

    def halve(self, states: str, width: int) -> str:
        """The mean of each pair of positions."""
        return self.add("ReduceMean", self.add("Reshape", states, np.array([1, -1, 2, width])), axes=[2], keepdims=0)

    def stem(self, mel: str) -> str:
        """The two convolutions. The second, which has a stride of 2, is a product with three shifted copies."""
        first = self.gelu(self.add("Conv", mel, self.weights["conv1.weight"], self.weights["conv1.bias"], pads=[1, 1]))
        padded = self.add("Pad", self.add("Transpose", first, perm=[0, 2, 1]), np.array([0, 1, 0, 0, 1, 0]))
        taps = (self.add("Slice", padded, *np.array([[tap], [tap - 3], [1], [2]])) for tap in range(3))
        return self.gelu(self.dense(self.add("Concat", *taps, axis=2), "conv2"))

    def norm(self, inputs: str, name: str) -> str:
        return self.add("LayerNormalization", inputs, self.weights[f"{name}.weight"], self.weights[f"{name}.bias"])

    def gelu(self, inputs: str) -> str:
        return self.add("Gelu", inputs, domain="com.microsoft")

    def layer(self, states: str, name: str, heads: int) -> str:
        normed = self.norm(states, f"{name}.self_attn_layer_norm")
        parts = (self.dense(normed, f"{name}.self_attn.{part}_proj") for part in "qkv")
        attended = self.add("MultiHeadAttention", *parts, num_heads=heads, domain="com.microsoft")
        states = self.add("Add", states, self.dense(attended, f"{name}.self_attn.out_proj"))
        wide = self.gelu(self.dense(self.norm(states, f"{name}.final_layer_norm"), f"{name}.fc1"))
        return self.add("Add", states, self.dense(wide, f"{name}.fc2"))


class Encoder:
    """Gives the states after some layers, for each step. Past `full_rate_layers`, positions are halved to save time."""

    def __init__(self, path: Path, layers: Sequence[int], full_rate_layers: int) -> None:
        weights = read_weights(path, max(layers))
        graph = _Graph(weights)
        self._positions = weights["embed_positions.weight"][: 2 * PIECE_STEPS].copy()
        width = self._positions.shape[1]
        states, by_step = graph.add("Add", graph.stem("mel"), "positions"), {}
        for number in range(1, max(layers) + 1):
            states = graph.layer(states, f"layers.{number - 1}", width // HEAD_WIDTH)
            by_step[number] = graph.halve(states, width) if number <= full_rate_layers else states
            states = by_step[number] if number == full_rate_layers else states
        unit = np.ones(width, np.float32)
        output = graph.add("Concat", *(graph.add("LayerNormalization", by_step[n], unit) for n in layers), axis=2)
        mel, positions, result = (
            helper.make_tensor_value_info(name, TensorProto.FLOAT, None) for name in ("mel", "positions", output)
        )
        body = helper.make_graph(graph.nodes, "encoder", [mel, positions], [result], graph.constants)
        operators = [helper.make_opsetid("", 17), helper.make_opsetid("com.microsoft", 1)]
        self._session = open_session(helper.make_model(body, opset_imports=operators, ir_version=8).SerializeToString())

    def __call__(self, samples: np.ndarray) -> np.ndarray:
        """Shaped (steps, layers * width), for samples that fill whole steps."""
        mel = log_mel(samples).reshape(-1, STEP_FRAMES, _BANDS)
        pieces = np.array_split(mel, -(-len(mel) // PIECE_STEPS))
        inputs = (
            {"mel": one.reshape(1, -1, _BANDS).mT, "positions": self._positions[: 2 * len(one)]} for one in pieces
        )
        return np.concatenate([self._session.run(None, one)[0][0] for one in inputs])
