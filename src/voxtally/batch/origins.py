"""What each timeline of a results folder was made from, and whether someone has corrected it since."""

import json
import os
from collections.abc import Callable, Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass, field, fields
from functools import cached_property
from typing import Any

from voxtally.batch import records
from voxtally.formats.timelines import FAILED_SUFFIX
from voxtally.storage import locations
from voxtally.storage.fingerprints import timeless


@dataclass(frozen=True, slots=True)
class Origin:
    """The record of one result: its recording, its settings, and what was written."""

    source: str  # Where the recording was, as it was given.
    real: str  # The same, with links followed.
    fingerprint: str | None
    content: str | None  # A digest of the audio's bytes. URLs have none, and nor have records of format 1.
    settings: Mapping[str, Any]
    digest: str = ""  # Of the result as it was written.
    seconds: Mapping[str, float] = field(default_factory=dict)
    damaged_seconds: float = 0.0
    replaces: str | None = None  # The digest of an outdated result, until the new one has taken its place.
    superseded: bool = False  # Whether the recording has a later result in another format.

    @property
    def analysis(self) -> str:
        """The settings that the segments depend on."""
        return json.dumps({name: value for name, value in self.settings.items() if name not in ("format", "path")})

    @property
    def part(self) -> tuple[Any, ...]:
        return *map(self.settings.get, ("start", "end", "channel")), self.settings.get("track") or 0

    def has_audio_of(self, other: "Origin") -> bool:
        """Whether both are of the same part of the same sound, though the file may have been copied or touched."""
        if not (self.fingerprint and other.fingerprint and self.part == other.part):
            return False
        if self.content and other.content:
            return self.content == other.content
        return timeless(self.fingerprint) == timeless(other.fingerprint)

    def save(self, location: str) -> None:
        records.write_record(location, {one.name: getattr(self, one.name) for one in fields(self)})


def read_origin(location: str) -> Origin | None:
    record = records.read_record(location)
    with suppress(LookupError, TypeError, AttributeError, ValueError):
        if record.pop("format_version") == 1:
            record = _from_format_1(record)
        origin = Origin(**record)
        texts = (origin.source, origin.real, origin.fingerprint or "", origin.settings["format"])
        if all(isinstance(text, str) for text in texts) and isinstance(origin.seconds, dict):
            return origin
    return None


def _from_format_1(record: dict[str, Any]) -> dict[str, Any]:
    settings = {name: value for name, value in record["settings"].items() if name != "costs"}  # The model's own.
    settings |= {"track": settings.get("track") or None, "channel": settings.get("channel")}
    source = record["source"]
    source = locations.real(source) if locations.is_url(source) else source
    # It went on naming the replaced result afterwards, so a correction that was put back would pass for outdated.
    return record | {"source": source, "real": source, "content": None, "settings": settings, "replaces": None}


@dataclass
class StoredResult:
    """A file in a results folder, and its record if it has one."""

    path: str
    record: str = ""
    origin: Origin | None = None
    folder: str = ""  # The results folder that keeps its record.

    @property
    def is_failure(self) -> bool:
        return self.path.endswith(FAILED_SUFFIX)

    @cached_property
    def digest(self) -> str | None:
        """None if the file is not there. One that cannot be read may hold someone's work."""
        if (content := records.read_bytes(self.path)) is not None:
            return records.digest(content)
        return "unread" if os.path.isfile(self.path) else None

    @property
    def is_edited(self) -> bool:
        """Whether it holds something that no batch wrote."""
        written = (self.origin.digest, self.origin.replaces) if self.origin else ()
        return not self.is_failure and self.digest not in (None, *written)

    @property
    def modified(self) -> float:
        with suppress(OSError, ValueError):
            return os.stat(self.path).st_mtime
        return 0.0

    def corrects(self, current: Origin) -> bool:
        return self.origin is not None and self.origin.has_audio_of(current) and self.is_edited

    def clear(self) -> str | None:
        """Free its name. What a person wrote is kept under another name, which is returned."""
        if self.is_edited:
            locations.move(self.path, kept := f"{self.path}.edited-{str(self.digest)[:6]}")
            return kept
        locations.remove(self.path)
        return None

    def forget(self) -> str | None:
        """Like `clear`, and its record goes too."""
        kept = self.clear()
        if self.record:
            locations.remove(self.record)
        return kept


def stored_in(folder: str, name: str) -> StoredResult:
    record = records.record_of(folder, name)
    return StoredResult(locations.join(folder, name), record, read_origin(record), folder)


def find_stored(path: str, is_folder: Callable[[str], bool] = locations.is_folder) -> StoredResult:
    """The file, with its record from whichever folder above it keeps one."""
    for folder, name in _places_of(path):
        if is_folder(locations.join(folder, records.FOLDER)) and (found := stored_in(folder, name)).origin:
            return StoredResult(path, found.record, found.origin, folder)
    return StoredResult(path)


def _places_of(path: str) -> Iterator[tuple[str, str]]:
    """Each folder above a file, with the file's name from there."""
    for resolve in (locations.absolute, locations.real):
        folder, name = locations.split(resolve(path))
        step = name
        while step:
            yield folder, name
            folder, step = locations.split(folder)
            name = f"{step}/{name}"
