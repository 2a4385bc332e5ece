"""Audio as other libraries hold it: tensors, and the dictionaries of Hugging Face datasets and pyannote.

They are known by their shape alone, so none of those libraries is imported.
"""

from collections.abc import Mapping
from numbers import Integral
from typing import Any, NamedTuple, Protocol, cast

import numpy as np

from voxtally.errors import AudioError
from voxtally.storage.sources import FileSource, is_file_source, name_of


class ArrayLike(Protocol):
    def __array__(self) -> np.ndarray: ...


class Tensor(Protocol):
    def numpy(self) -> np.ndarray: ...


class SampleDecoder(Protocol):
    """What newer versions of Hugging Face datasets give for an audio column: TorchCodec's decoder."""

    def get_all_samples(self) -> Any: ...


Source = FileSource | ArrayLike | Tensor | SampleDecoder | Mapping[str, Any]
_SAMPLE_KEYS = ("array", "waveform", "raw")
_FILE_KEYS = ("bytes", "audio", "path")
_ARRAY_ATTRIBUTES = ("numpy", "__array__", "__array_interface__")


class Unwrapped(NamedTuple):
    source: FileSource | np.ndarray | SampleDecoder
    name: str
    sample_rate: float | None
    channel: int | None = None


def unwrap(source: Source, sample_rate: float | None) -> Unwrapped:
    """The file or the samples that a source holds. A rate that it states itself outranks `sample_rate`."""
    if isinstance(source, Mapping):
        return _unwrap_dictionary(source, sample_rate)
    if is_file_source(source) or hasattr(source, "get_all_samples"):
        return Unwrapped(cast(FileSource | SampleDecoder, source), name_of(source), sample_rate)
    if not is_array(source):
        raise TypeError(
            "Audio must be a path, bytes, a binary file, an array, a tensor or an audio dictionary, "
            f"not {type(source).__name__}."
        )
    if sample_rate is None:
        raise ValueError("An array needs sample_rate=, in Hz.")
    return Unwrapped(as_array(source), f"<{type(source).__name__}>", float(sample_rate))


def is_array(source: object) -> bool:
    return any(hasattr(source, attribute) for attribute in _ARRAY_ATTRIBUTES)


def as_array(source: Any) -> np.ndarray:
    if hasattr(source, "detach"):  # PyTorch's, which may be part of a graph or on a graphics card.
        source = source.detach().cpu()
        source = source.float() if source.is_floating_point() else source  # NumPy has no bfloat16.
    return np.asarray(source.numpy() if hasattr(source, "numpy") else source)


def decode_samples(decoder: SampleDecoder) -> tuple[np.ndarray, float]:
    try:
        decoded = decoder.get_all_samples()
    except (RuntimeError, ValueError) as error:
        raise AudioError(f"its decoder failed ({error})", kind="damaged") from error
    return as_array(decoded.data), decoded.sample_rate


def _unwrap_dictionary(fields: Mapping[str, Any], sample_rate: float | None) -> Unwrapped:
    key = next((key for key in (*_SAMPLE_KEYS, *_FILE_KEYS) if fields.get(key) is not None), None)
    if key is None:
        wanted, found = ", ".join((*_SAMPLE_KEYS, *_FILE_KEYS)), ", ".join(map(str, fields))
        raise TypeError(f"An audio dictionary needs a value for one of {wanted}. This one has the keys {found}.")
    content = as_array(fields[key]) if key in _SAMPLE_KEYS else fields[key]
    inner = unwrap(content, fields.get("sampling_rate") or fields.get("sample_rate") or sample_rate)
    name = fields.get("path") or fields.get("uri")
    channel = fields.get("channel")
    return inner._replace(
        name=name_of(name) if name and inner.name.startswith("<") else inner.name,
        channel=int(channel) if isinstance(channel, Integral) else inner.channel,
    )
