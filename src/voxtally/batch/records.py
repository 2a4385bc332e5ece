"""A batch's memory: a small JSON file for each piece of finished work.

Separate files need no lock, so they serve many workers, network disks and object stores alike.
"""

import hashlib
import json
import os
import re
import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import asdict, dataclass
from typing import Any

from voxtally import __version__
from voxtally.audio.inputs import Input
from voxtally.audio.reader import Progress
from voxtally.batch.jobs import Analysis, Job, Result
from voxtally.errors import AudioError, VoxtallyError
from voxtally.storage import locations

FORMAT_VERSION = 1
FOLDER = ".voxtally"
_DRAFT = re.compile(r"\.(.*)\.[0-9a-f]{8}\.partial")  # As `write_whole` names them.


def describe_analysis(job: Analysis[Any]) -> dict[str, Any]:
    """All that a result depends on, apart from its input."""
    return {"voxtally": __version__, "model": job.model.info, **asdict(job.smoothing)}


def describe_part(item: Input) -> dict[str, Any]:
    return {"start": item.start, "end": item.end, "track": item.track}


def record_of(folder: str, name: str) -> str:
    """Where the record is of the file `name` in an output folder."""
    return locations.join(folder, f"{FOLDER}/{name}.state")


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
    text = json.dumps({"format_version": FORMAT_VERSION, **record}) + "\n"
    is_remote = locations.is_url(location)
    if not is_remote and not os.path.isdir(folder := os.path.dirname(location)):
        os.makedirs(folder, exist_ok=True)
    # A torn record is not valid JSON, so a local one can do without the cost of being written whole.
    with locations.naming(location), locations.write_text(location) if is_remote else open(location, "w") as file:
        file.write(text)


@dataclass(frozen=True, slots=True)
class Checkpointed(Job[Result]):
    """Keeps each chunk's results in a record, named by a digest of all that they depend on."""

    job: Analysis[Result]
    folder: str

    def run(self, items: Sequence[Input], progress: Progress | None) -> list[Result | VoxtallyError]:
        if not items[0].is_portable:
            return self.job.run(items, progress)
        prints = {name: locations.fingerprint(name) for name in dict.fromkeys(str(item.source) for item in items)}
        parts = [(item.name, item.problem, describe_part(item)) for item in items]
        key = json.dumps([type(self.job).__name__, describe_analysis(self.job), prints, parts])
        location = locations.join(self.folder, f"{digest(key.encode())}.state")
        with suppress(LookupError, TypeError):
            stored = read_record(location)["results"]
            if len(stored) == len(items):
                return [AudioError(one) if isinstance(one, str) else self.job.from_record(one) for one in stored]
        results = self.job.run(items, progress)
        # A file that is there and failed may work next time.
        failed = (item for item, one in zip(items, results, strict=True) if isinstance(one, VoxtallyError))
        if not any(prints[str(item.source)] for item in failed):
            stored = [str(one) if isinstance(one, VoxtallyError) else self.job.to_record(one) for one in results]
            write_record(location, {"results": stored})
        return results


def sweep_drafts(folder: str, before: float, name: str | None = None) -> None:
    """Remove the unfinished files that killed runs left in a local folder, or only those of one name."""
    with suppress(OSError, ValueError), os.scandir(folder or ".") as entries:
        for entry in entries:
            draft = _DRAFT.fullmatch(entry.name)
            if draft and name in (None, draft[1]) and entry.stat().st_mtime < before:
                os.remove(entry)


@contextmanager
def checkpoints_for(output: str | None) -> Iterator[str | None]:
    """A folder beside an output file, for the records of the run that makes it. It goes when that run succeeds."""
    if (
        output is None
        or output.startswith(("/dev/std", "/dev/fd/"))
        or (os.path.exists(output) and not os.path.isfile(output))
    ):
        yield None
        return
    output = locations.absolute(output)
    name = os.path.basename(output)
    folder, began = output.removesuffix(name), time.time()
    checkpoints = f"{folder}.{name[:40]}.{digest(os.fsencode(name))[:8]}{FOLDER}"
    sweep_drafts(folder, began, name)
    yield checkpoints
    locations.remove(checkpoints, folder=True)
