"""A batch's memory: a small JSON file for each piece of finished work.

Separate files need no lock, so they serve many workers, network disks and object stores alike.
"""

import hashlib
import json
import os
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import asdict
from typing import Any

from voxtally import __version__
from voxtally.analysis.smoothing import Smoothing
from voxtally.batch.inputs import Input
from voxtally.formats import locations
from voxtally.models.base import Model

FORMAT_VERSION = 1
FOLDER = ".voxtally"


def describe_analysis(model: Model, smoothing: Smoothing) -> dict[str, Any]:
    """All that a result depends on, apart from its input."""
    return {"voxtally": __version__, "model": model.info, **asdict(smoothing)}


def describe_part(item: Input) -> dict[str, Any]:
    return {"start": item.start, "end": item.end, "track": item.track}


def digest(content: bytes) -> str:
    return hashlib.sha256(content).hexdigest()[:32]


def read_bytes(location: str) -> bytes | None:
    with suppress(OSError), locations.open_binary(location) as file:
        return file.read()
    return None


def read_record(location: str) -> dict[str, Any]:
    """Empty if the record is missing, damaged or of another format. The work is then done again."""
    with suppress(ValueError, RecursionError):
        record = json.loads(read_bytes(location) or b"{}")
        if isinstance(record, dict) and record.get("format_version") == FORMAT_VERSION:
            return record
    return {}


def write_record(location: str, record: dict[str, Any]) -> None:
    with locations.write_text(location) as file:
        file.write(json.dumps({"format_version": FORMAT_VERSION, **record}) + "\n")


def sweep_drafts(folder: str, before: float, prefix: str = ".") -> None:
    """Remove the unfinished files that killed runs left in a local folder."""
    with suppress(OSError), os.scandir(folder) as entries:
        for entry in entries:
            if entry.name.startswith(prefix) and entry.name.endswith(".partial") and entry.stat().st_mtime < before:
                os.remove(entry)


@contextmanager
def checkpoints_for(output: str | None) -> Iterator[str | None]:
    """A folder beside an output file, for the records of the run that makes it. It goes when that run succeeds."""
    if output is None or output.startswith("/dev/") or (os.path.exists(output) and not os.path.isfile(output)):
        yield None
        return
    output = locations.absolute(output)
    name = os.path.basename(output)
    folder, began = output.removesuffix(name), time.time()
    checkpoints = f"{folder}.{name[:100]}{FOLDER}"
    sweep_drafts(folder, began, f".{name[:40]}.")
    yield checkpoints
    locations.remove(checkpoints, folder=True)
