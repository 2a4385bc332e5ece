"""Find the result files that count."""

import os
import posixpath
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from voxtally.batch import records
from voxtally.formats import timelines
from voxtally.formats.registry import TIMELINE_ENDINGS
from voxtally.storage import locations
from voxtally.storage.locations import ending_of, walk

# Where one recording has several results, the first of these counts.
_ENDINGS = (*map(str.lower, TIMELINE_ENDINGS), timelines.FAILED_SUFFIX)


@dataclass(slots=True)
class ResultFile:
    path: str
    recording: str  # For results that name none: the file's place below the given folders, less its ending.
    folder: str | None = None  # The given folder that it was found in.
    problem: str | None = None
    audio: str | None = None  # Where its recording was when it was analysed, if that is known.
    model: Mapping[str, Any] | None = None  # Its name and version, if a batch kept a record of them.
    damaged_seconds: float = 0.0  # That count as silence, if a batch kept a record of them.
    track: int | None = None  # What was analysed of the recording, as in `Part`.
    channel: int | None = None

    @property
    def is_failure(self) -> bool:
        """Whether the file says why a timeline is missing."""
        return self.path.endswith(timelines.FAILED_SUFFIX)


def find_results(paths: Sequence[str], skip: Iterable[str] = ()) -> Iterator[ResultFile]:
    """Each file once, and in a folder only one result of each recording."""
    depth = locations.common_depth(paths)
    seen = set(map(locations.absolute, skip))
    for given in paths:
        folder = given if locations.is_folder(given) else None
        found = dict(walk(given, lambda name: ending_of(name) in _ENDINGS)) if folder else {given: None}
        if not found:
            yield ResultFile(given, given, problem="the folder holds no results")
        chosen: dict[str, str] = {}
        for path in found:
            if locations.absolute(path) not in seen:
                seen.add(locations.absolute(path))
                name = "/".join(locations.steps(path)[depth:]).removesuffix(timelines.FAILED_SUFFIX)
                recording = posixpath.splitext(name)[0]
                chosen[recording] = min(chosen.get(recording, path), path, key=_preference)
        for recording, path in chosen.items():
            record = (
                records.read_record(records.record_of(given, path.removeprefix(given).lstrip("/\\"))) if folder else {}
            )
            settings = record["settings"] if isinstance(record.get("settings"), dict) else {}
            model = settings["model"] if isinstance(settings.get("model"), dict) else None
            facts = record.get("damaged_seconds", 0.0), settings.get("track"), settings.get("channel")
            yield ResultFile(path, recording, folder, found[path], record.get("source"), model, *facts)


def _preference(path: str) -> int:
    ending = ending_of(os.path.basename(path))
    return _ENDINGS.index(ending) if ending in _ENDINGS else 0
