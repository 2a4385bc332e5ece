"""A batch's memory: a small JSON file for each piece of finished work.

Separate files need no lock, so they serve many workers, network disks and object stores alike.
"""

import hashlib
import json
import os
from collections.abc import Iterable, Iterator
from contextlib import AbstractContextManager, contextmanager, nullcontext, suppress
from typing import Any

from voxtally.storage import locations, locks
from voxtally.storage.drafts import sweep_drafts
from voxtally.storage.outputs import is_stream, naming, write_whole
from voxtally.storage.remote import open_store
from voxtally.storage.sources import open_binary

FORMAT_VERSION = 2
FOLDER = ".voxtally"
_SUFFIX = ".state"


def record_of(folder: str, name: str) -> str:
    """Where the record is of the file `name` in an output folder."""
    return locations.join(folder, f"{FOLDER}/{name}{_SUFFIX}")


def recorded_names(folder: str) -> list[str]:
    """The files of an output folder that have a record."""
    root = locations.join(folder, FOLDER)
    if locations.is_url(root):
        with open_store(root) as (store, path):
            names = [name.removeprefix(f"{path}/") for name in store.find(path)]
    else:
        paths = (os.path.join(above, name) for above, _, files in os.walk(root) for name in files)
        names = [path[len(root) + 1 :].replace(os.sep, "/") for path in paths]
    return sorted(name.removesuffix(_SUFFIX) for name in names if name.endswith(_SUFFIX))


def digest(content: bytes) -> str:
    return hashlib.sha256(content).hexdigest()[:32]


def read_bytes(location: str) -> bytes | None:
    with suppress(OSError), open_binary(location) as file:
        return file.read()
    return None


def read_record(location: str) -> dict[str, Any]:
    """Empty if the record is missing, damaged or of a later format. The work is then done again."""
    with suppress(ValueError, RecursionError):
        record = json.loads(content) if (content := read_bytes(location)) else None
        if isinstance(record, dict) and record.get("format_version") in range(1, FORMAT_VERSION + 1):
            return record
    return {}


def write_record(location: str, record: dict[str, Any]) -> None:
    content = json.dumps({"format_version": FORMAT_VERSION, **record}).encode() + b"\n"
    # A torn record is not valid JSON, so a new, local one can do without the cost of being written whole.
    if not locations.is_url(location):
        with suppress(FileExistsError, FileNotFoundError), naming(location), open(location, "xb") as file:
            file.write(content)
            return
    with write_whole(location, "wb") as file:
        file.write(content)


def sole_run(folder: str, sources: Iterable[str]) -> AbstractContextManager[None]:
    """Refuses a second run of these sources into a local folder. Runs of other sources may share the folder."""
    if locations.is_url(folder):
        return nullcontext()
    name = digest(json.dumps(sorted(map(locations.real, sources))).encode())[:12]
    return locks.locked(os.path.join(folder, FOLDER, f"{name}.lock"), folder)


@contextmanager
def checkpoints_for(output: str | None) -> Iterator[str | None]:
    """A folder beside an output file, for the records of the run that makes it. It goes when that run succeeds."""
    if not output or output == "-" or is_stream(output):
        yield None
        return
    folder, name = locations.split(locations.absolute(output))
    checkpoints = locations.join(folder, f".{name[:40]}.{digest(os.fsencode(name))[:8]}{FOLDER}")
    sweep_drafts(folder, name)
    yield checkpoints
    locations.remove(checkpoints, folder=True)
