"""The model file: safetensors, with one JSON header for the version, settings and provenance."""

import hashlib
import json
import os
from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np
import safetensors.numpy

from voxtally.errors import ModelError
from voxtally.storage.locations import StrPath
from voxtally.storage.outputs import write_whole

FORMAT_VERSION = 2
MAX_BYTES = 256 << 20
# What every frame network of format 1 had, and so did not state.
_NETWORK_OF_FORMAT_1 = {
    "levelling": "all bands",
    "classes": {"sounds": ["speech", "song", "music", "noise"], "voices": ["female"]},
    "costs": {
        "activity_bias": 0.5,
        "activity_change": 4.0,
        "speech_bias": 0.5,
        "speech_change": 20.0,
        "music_distrust": 0.5,
        "lenient_bias": 1.0,
        "voice_change": 30.0,
        "voice_change_in_pause": 12.0,
    },
}


@dataclass(frozen=True, eq=False)
class ModelFile:
    """Everything that a model is. `kind` says which class runs it."""

    kind: str
    name: str
    settings: dict[str, Any]  # Front end, shape, classes, costs and calibration.
    weights: dict[str, np.ndarray]
    provenance: dict[str, Any] = field(default_factory=dict)

    @cached_property
    def version(self) -> str:
        """A digest of all that affects results."""
        digest = hashlib.sha256(json.dumps([self.kind, self.settings], sort_keys=True).encode())
        for name in sorted(self.weights):
            digest.update(self.weights[name].tobytes())
        return digest.hexdigest()[:12]

    def save(self, path: StrPath) -> None:
        stored = vars(self).get("_in_format_1")  # It is saved as it came, so that it keeps its version.
        header = {
            "format_version": 1 if stored else FORMAT_VERSION,
            "kind": self.kind,
            "name": self.name,
            "settings": (stored or self).settings,
            "provenance": self.provenance,
        }
        weights = {name: np.ascontiguousarray(array) for name, array in self.weights.items()}
        with write_whole(path, "wb") as file:
            file.write(safetensors.numpy.save(weights, {"voxtally": json.dumps(header)}))

    @classmethod
    def read(cls, path: StrPath) -> "ModelFile":
        where = os.fspath(path)
        try:
            if Path(path).stat().st_size > MAX_BYTES:
                raise ModelError(where, f"larger than the {MAX_BYTES >> 20} MB that a model may be")
            with safetensors.safe_open(where, "numpy") as file:
                header = json.loads(file.metadata()["voxtally"])
                if header["format_version"] > FORMAT_VERSION:
                    raise ModelError(where, "made by a newer voxtally. Upgrade to open it.")
                weights = {name: file.get_tensor(name) for name in file.keys()}  # noqa: SIM118
            model = cls(
                str(header["kind"]), str(header["name"]), dict(header["settings"]), weights, dict(header["provenance"])
            )
        except OSError as error:
            raise ModelError(where, f"cannot be read ({error.strerror or error})") from error
        except (safetensors.SafetensorError, ValueError, KeyError, TypeError, AttributeError, RecursionError) as error:
            raise ModelError(where, "not a voxtally model file, or a damaged one") from error
        if not all(np.isfinite(array).all() for array in weights.values()):
            raise ModelError(where, "the weights hold NaN or infinity")
        return _from_format_1(model) if header["format_version"] == 1 else model


def _from_format_1(stored: ModelFile) -> ModelFile:
    settings = stored.settings | {"calibration": {"female": stored.settings.get("calibration", {})}}
    model = replace(stored, settings=settings | (_NETWORK_OF_FORMAT_1 if stored.kind == "frame-network" else {}))
    vars(model).update(version=stored.version, _in_format_1=stored)  # Stored results quote its version.
    return model
