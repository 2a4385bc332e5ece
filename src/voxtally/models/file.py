"""The model file: safetensors, with one JSON header for the version, settings and provenance."""

import hashlib
import json
import os
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np
import safetensors.numpy

from voxtally.errors import ModelError
from voxtally.storage.outputs import StrPath, write_whole

FORMAT_VERSION = 1
MAX_BYTES = 256 << 20


@dataclass(frozen=True, eq=False)
class ModelFile:
    """Everything that a model is. `kind` says which class runs it."""

    kind: str
    name: str
    settings: dict[str, Any]  # Front end, shape and calibration.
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
        header = {
            "format_version": FORMAT_VERSION,
            "kind": self.kind,
            "name": self.name,
            "settings": self.settings,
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
                raise ModelError(f"{where}: larger than the {MAX_BYTES >> 20} MB that a model may be")
            with safetensors.safe_open(where, "numpy") as file:
                header = json.loads(file.metadata()["voxtally"])
                if header["format_version"] > FORMAT_VERSION:
                    raise ModelError(f"{where}: made by a newer voxtally. Upgrade to open it.")
                weights = {name: file.get_tensor(name) for name in file.keys()}  # noqa: SIM118
            model = cls(
                str(header["kind"]), str(header["name"]), dict(header["settings"]), weights, dict(header["provenance"])
            )
        except OSError as error:
            raise ModelError(f"{where}: cannot be read ({error.strerror or error})") from error
        except (safetensors.SafetensorError, ValueError, KeyError, TypeError, AttributeError, RecursionError) as error:
            raise ModelError(f"{where}: not a voxtally model file, or a damaged one") from error
        if not all(np.isfinite(array).all() for array in weights.values()):
            raise ModelError(f"{where}: the weights hold NaN or infinity")
        return model
