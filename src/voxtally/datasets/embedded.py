"""Audio that a row holds itself. It waits in a temporary file, so that workers can read it and memory stays flat."""

import io
import os
import re
import tempfile
import zlib
from collections.abc import Mapping
from contextlib import suppress
from typing import Any
from weakref import WeakValueDictionary

import numpy as np

from voxtally.storage.locations import ending_of

_SAME_LENGTH_SECONDS = 0.1


class _TemporaryPath(str):
    """Its file lasts for as long as anything holds the path."""

    folder: object = None

    def __del__(self) -> None:
        with suppress(OSError):
            os.remove(self)

    def __reduce__(self) -> tuple[type[str], tuple[str]]:
        return str, (str(self),)  # A worker's copy must not remove the file.


# A stopped call's paths may outlive it, and must not remove the files of the call that resumes it.
_PATHS: WeakValueDictionary[str, _TemporaryPath] = WeakValueDictionary()


class Spool:
    def __init__(self) -> None:
        self.folder: str | None = None  # A batch names one that is the same in every run, so that it can resume.
        self._temporary: tempfile.TemporaryDirectory[str] | None = None

    def keep(self, row: int, audio: Any) -> str | None:
        """A file with the audio of a cell, or None if it holds only a path. Raises ValueError if it is no audio."""
        if (content := _file_of(audio)) is None:
            return None
        if self.folder is None:
            self._temporary = tempfile.TemporaryDirectory(prefix="voxtally-")
            self.folder = self._temporary.name
        os.makedirs(self.folder, exist_ok=True)
        ending = ending_of(str(audio.get("path"))) if isinstance(audio, Mapping) and audio.get("bytes") else ".wav"
        ending = ending if re.fullmatch(r"\.[a-z0-9]{1,5}", ending) else ""
        name = os.path.join(self.folder, f"{row}-{zlib.crc32(content):08x}{ending}")
        if (path := _PATHS.get(name)) is None:
            path = _PATHS[name] = _TemporaryPath(name)
            path.folder = self._temporary
        with open(path, "wb") as file:
            file.write(content)
        os.utime(path, (0, 0))  # Checkpoints know a file by its time too.
        return path


def _file_of(audio: Any) -> bytes | None:
    """Hugging Face keeps audio as {"bytes", "path"}, and gives it out as {"array", "sampling_rate"}."""
    if not isinstance(audio, Mapping):
        return audio if isinstance(audio, bytes) else None
    if isinstance(audio.get("bytes"), bytes):
        return audio["bytes"]
    if audio.get("array") is None:
        return None
    import soundfile

    file = io.BytesIO()
    try:
        samples = np.asarray(audio["array"])
        samples = samples.T if samples.ndim == 2 and len(samples) < samples.shape[1] else samples
        # In a list, the width of whole numbers is lost, and the usual one is 16 bits.
        samples = samples / (2**15 if samples.dtype.kind == "i" else 1)
        samples = samples / max(np.abs(samples).max(initial=0), 1)
        soundfile.write(file, samples, int(audio["sampling_rate"]), "PCM_24", format="WAV")
    except (KeyError, TypeError, ValueError, IndexError, RuntimeError):
        raise ValueError("the row's audio is not an array of samples with a sampling_rate") from None
    return file.getvalue()


def is_as_long_as(path: str, seconds: float) -> bool:
    import soundfile

    with suppress(RuntimeError):
        return (
            abs(soundfile.info(os.fsencode(path) if os.name == "posix" else path).duration - seconds)
            < _SAME_LENGTH_SECONDS
        )
    return False
