"""Find a model by name or path, and hand it to the class that runs its kind."""

import os
from functools import lru_cache
from importlib import import_module
from importlib.util import find_spec
from pathlib import Path

from voxtally.errors import ModelError
from voxtally.models.base import Model
from voxtally.models.file import ModelFile
from voxtally.storage.locations import StrPath

ModelChoice = Model | StrPath | None

_SHIPPED = Path(__file__).parent / "weights"
# Named, not imported, so that a run pays only for the kind that it uses.
_CLASSES = {
    "accurate": ("voxtally.models.accurate", "Accurate"),
    "frame-network": ("voxtally.models.network", "Network"),
    "tree": ("voxtally.models.tree", "TreeModel"),
    "utterance": ("voxtally.models.utterance", "UtteranceModel"),
}


def shipped_models() -> list[str]:
    return sorted(path.stem for path in _SHIPPED.glob("*.safetensors"))


def usable_models() -> list[str]:
    """The shipped models whose extras are installed."""
    has_extra = all(map(find_spec, ("onnxruntime", "onnx", "huggingface_hub")))
    return [name for name in shipped_models() if name != "accurate" or has_extra]


def load_model(model: ModelChoice = None) -> Model:
    """A shipped model by name, or a model file. Recently used files are not read again."""
    if isinstance(model, Model):
        return model
    path = "default" if model is None else model
    if isinstance(path, str) and path.isidentifier() and (_SHIPPED / f"{path}.safetensors").exists():
        path = _SHIPPED / f"{path}.safetensors"
    if not os.path.isfile(path):
        raise ModelError(os.fspath(path), f"no such model file. The shipped models are: {', '.join(shipped_models())}.")
    status = os.stat(path)
    return _load(os.fspath(path), (status.st_ino, status.st_mtime_ns, status.st_size))


@lru_cache(maxsize=8)
def _load(path: str, _identity: tuple[int, int, int]) -> Model:
    file = ModelFile.read(path)
    if file.kind not in _CLASSES:
        raise ModelError(path, f"this voxtally cannot run a model of kind {file.kind!r}")
    module, name = _CLASSES[file.kind]
    try:
        model: Model = getattr(import_module(module), name)(file)
    except (ValueError, LookupError, TypeError, AttributeError, ArithmeticError) as error:
        raise ModelError(path, f"the settings and weights do not make a {file.kind} ({error})") from error
    return model
