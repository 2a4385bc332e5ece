"""Find the pretrained files, in a folder or through Hugging Face's client, and check them against their digests."""

import hashlib
import os
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path

from voxtally.errors import ModelError

FOLDER_VARIABLE = "VOXTALLY_PRETRAINED"


@dataclass(frozen=True)
class PretrainedFile:
    repository: str
    revision: str
    name: str
    size: int
    sha256: str

    @property
    def url(self) -> str:
        return f"https://huggingface.co/{self.repository}/resolve/{self.revision}/{self.name}"


WHISPER = PretrainedFile(
    "openai/whisper-base",
    "e37978b90ca9030d5170a5c07aadb050351a65bb",
    "model.safetensors",
    290_403_936,
    "07cadb9f25677c8d50df603e66a98fbd842cce45047139baeb16e6219a1e807b",
)
SEGMENTATION = PretrainedFile(
    "onnx-community/pyannote-segmentation-3.0",
    "733a93b6473d019a773298e08cefa686894b1854",
    "onnx/model.onnx",
    5_986_908,
    "057ee564753071c0b09b5b611648b50ac188d50846bff5f01e9f7bbf1591ea25",
)


def locate(file: PretrainedFile) -> Path:
    """With a folder in the environment variable, nothing is fetched. Otherwise the file is, once."""
    return _checked(file, os.environ.get(FOLDER_VARIABLE))


@lru_cache
def _checked(file: PretrainedFile, folder: str | None) -> Path:
    path = _in_folder(file, Path(folder)) if folder else _from_hub(file)
    with open(path, "rb") as content:
        if hashlib.file_digest(content, "sha256").hexdigest() != file.sha256:
            raise ModelError(
                path.resolve(), f"this is not the {file.repository} that voxtally knows. Delete it, and try again."
            )
    return path


def _in_folder(file: PretrainedFile, folder: Path) -> Path:
    """By its ending and size, so that it may have any name and lie in any subfolder."""
    for path in sorted(folder.rglob(f"*{Path(file.name).suffix}")):
        if path.is_file() and path.stat().st_size == file.size:
            return path
    raise ModelError(folder, f"{FOLDER_VARIABLE} names this folder, but it holds no whole copy of {file.url}")


def _from_hub(file: PretrainedFile) -> Path:
    os.environ.setdefault("HF_HUB_DISABLE_TELEMETRY", "1")  # Read as the client loads.
    from huggingface_hub import hf_hub_download

    try:
        return Path(hf_hub_download(file.repository, file.name, revision=file.revision, token=False))
    except Exception as error:  # Its errors come from several libraries, with no common base.
        raise ModelError(
            "accurate",
            f"its pretrained files cannot be fetched from Hugging Face ({type(error).__name__}). Connect once, or "
            f"put these two in a folder, and name it in {FOLDER_VARIABLE}:\n  {WHISPER.url}\n  {SEGMENTATION.url}",
        ) from error
