"""A batch's memory: a small JSON file for each piece of finished work.

Separate files need no lock, so they serve many workers, network disks and object stores alike.
"""

import hashlib
import json
import os
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from typing import Any

from voxtally.storage import locations
from voxtally.storage.outputs import naming, sweep_drafts, write_whole
from voxtally.storage.sources import open_binary

FORMAT_VERSION = 1
FOLDER = ".voxtally"


def record_of(folder: str, name: str) -> str:
    """Where the record is of the file `name` in an output folder."""
    return locations.join(folder, f"{FOLDER}/{name}.state")


def digest(content: bytes) -> str:
    return hashlib.sha256(content).hexdigest()[:32]


def read_bytes(location: str) -> bytes | None:
    with suppress(OSError), open_binary(location) as file:
        return file.read()
    return None


def read_record(location: str) -> dict[str, Any]:
    """Empty if the record is missing, damaged or of another format. The work is then done again."""
    with suppress(ValueError, RecursionError):
        record = json.loads(read_bytes(location) or b"{}")
        if isinstance(record, dict) and record.get("format_version") == FORMAT_VERSION:
            if isinstance(settings := record.get("settings"), dict):
                settings.pop("costs", None)  # Records of 0.1.0 list them. They are the model's own.
                if "channel" not in settings:
                    settings |= {"channel": None, "track": settings.get("track") or None}
            return record
    return {}


def write_record(location: str, record: dict[str, Any]) -> None:
    text = json.dumps({"format_version": FORMAT_VERSION, **record}) + "\n"
    is_remote = locations.is_url(location)
    if not is_remote and not os.path.isdir(folder := os.path.dirname(location)):
        os.makedirs(folder, exist_ok=True)
    # A torn record is not valid JSON, so a local one can do without the cost of being written whole.
    with naming(location), write_whole(location) if is_remote else open(location, "w") as file:
        file.write(text)


@contextmanager
def checkpoints_for(output: str | None) -> Iterator[str | None]:
    """A folder beside an output file, for the records of the run that makes it. It goes when that run succeeds."""
    is_stream = not output or output == "-" or output.startswith(("/dev/std", "/dev/fd/"))
    if output is None or is_stream or (os.path.exists(output) and not os.path.isfile(output)):
        yield None
        return
    output = locations.absolute(output)
    name = os.path.basename(output)
    folder, began = output.removesuffix(name), time.time()
    checkpoints = f"{folder}.{name[:40]}.{digest(os.fsencode(name))[:8]}{FOLDER}"
    sweep_drafts(folder, began, name)
    yield checkpoints
    locations.remove(checkpoints, folder=True)
