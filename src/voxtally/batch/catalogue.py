"""Find the results that a folder already has for each recording, wherever the recording was at the time."""

import os
import posixpath
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from functools import cached_property

from voxtally.audio.inputs import Input
from voxtally.batch import records
from voxtally.batch.origins import read_origin
from voxtally.formats.registry import TIMELINE_FORMATS
from voxtally.storage import locations
from voxtally.storage.fingerprints import content_digest, timeless
from voxtally.storage.remote import is_web

_REQUESTS_AT_ONCE = 32


@dataclass(eq=False)
class Recording:
    """An input of this run."""

    item: Input
    real: str
    stem: str = ""  # The name of its results, less their ending.
    entries: list["Entry"] = field(default_factory=list)

    @cached_property
    def fingerprint(self) -> str | None:
        return locations.fingerprint(str(self.item.source))

    @cached_property
    def content(self) -> str | None:
        return content_digest(self.real)


@dataclass(eq=False, slots=True)
class Entry:
    """As much of a result's record as it takes to know its recording. An archive may have millions."""

    name: str
    output_format: str
    source: str
    real: str
    fingerprint: str | None
    content: str | None
    owner: Recording | None = None

    @property
    def root(self) -> tuple[str, ...]:
        return tuple(locations.steps(self.source)[: -len(self.name.split("/"))])

    def is_of(self, recording: Recording) -> bool:
        """Whether it was made from the bytes that the recording has now."""
        if not (self.fingerprint and recording.fingerprint):
            return False
        if self.fingerprint == recording.fingerprint:
            return self.real == recording.real or self.content in (None, recording.content)
        is_alike = timeless(self.fingerprint) == timeless(recording.fingerprint)
        return is_alike and (self.content == recording.content if self.content else self.real == recording.real)

    def has_left(self) -> bool:
        """Whether its recording is no longer where it was. A web address cannot be asked without its signature."""
        if is_web(self.real):
            return False
        return timeless(locations.fingerprint(self.real) or "") != timeless(self.fingerprint or "?")


def read_catalogue(folder: str) -> dict[str, Entry]:
    """The results that a folder has records of, by name."""

    def entry_of(name: str) -> Entry | None:
        origin = read_origin(records.record_of(folder, name))
        if origin is None or (output_format := origin.settings["format"]) not in TIMELINE_FORMATS:
            return None
        real = locations.real(origin.real)  # A link may have been left in its place.
        return Entry(name, output_format, origin.source, real, origin.fingerprint, origin.content)

    names = records.recorded_names(folder)
    if not locations.is_url(folder):
        return {entry.name: entry for entry in map(entry_of, names) if entry}
    from concurrent.futures import ThreadPoolExecutor

    with ThreadPoolExecutor(_REQUESTS_AT_ONCE) as threads:
        return {entry.name: entry for entry in threads.map(entry_of, names) if entry}


class Matching:
    """Gives each recording its entries. The surest signs go first, so that a copy never takes its original's."""

    def __init__(self, catalogue: dict[str, Entry]) -> None:
        self._free: dict[str, list[Entry]] = {}  # By the recording that they were made from.
        self._by_place: defaultdict[str, list[Entry]] = defaultdict(list)
        self._by_likeness: defaultdict[str, list[Entry]] | None = None
        self._moved_roots: set[tuple[str, ...]] = set()
        self._left: dict[Entry, bool] = {}
        for entry in catalogue.values():
            self._free.setdefault(entry.real, []).append(entry)

    def assign(self, recordings: Sequence[Recording]) -> None:
        self._assign_by(self._unchanged, recordings)
        for entries in self._free.values():
            for entry in entries:
                self._by_place[_place(entry.name, entry.source)].append(entry)
        for sign in (self._moved_with_its_root, self._moved, self._changed, self._changed_as_its_root_moved):
            self._assign_by(sign, recordings)

    def _assign_by(self, sign: "Sign", recordings: Sequence[Recording]) -> None:
        for recording in recordings:
            if self._free and not recording.entries:
                found = next((entry for entry in sign(recording) if entry.owner is None), None)
                recording.entries = self._free.pop(found.real) if found else []
                for entry in recording.entries:
                    entry.owner = recording

    def _unchanged(self, recording: Recording) -> Iterator[Entry]:
        is_remote = locations.is_url(recording.real)  # Asking a store about each would cost too much here.
        return (entry for entry in self._changed(recording) if is_remote or entry.is_of(recording))

    def _moved_with_its_root(self, recording: Recording) -> Iterator[Entry]:
        for entry in self._by_place.get(recording.stem, ()):
            if entry.is_of(recording) and (entry.fingerprint == recording.fingerprint or self._has_left(entry)):
                self._moved_roots.add(entry.root)
                yield entry

    def _moved(self, recording: Recording) -> Iterator[Entry]:
        if self._by_likeness is None:
            self._by_likeness = defaultdict(list)
            for entries in self._free.values():
                for entry in entries:
                    self._by_likeness[timeless(entry.fingerprint or "")].append(entry)
        name = posixpath.basename(recording.stem)
        alike = [one for one in self._by_likeness.get(timeless(recording.fingerprint or ""), ()) if not one.owner]
        for entry in sorted(alike, key=lambda one: (one.fingerprint != recording.fingerprint, name not in one.name)):
            if is_web(entry.real):  # Signed anew.
                has_moved = entry.real.partition("?")[0] == recording.real.partition("?")[0]
            else:  # Where a store gives only sizes and times, many recordings look alike.
                is_telling = not locations.is_url(entry.real) or '"' in str(entry.fingerprint) or name in entry.name
                has_moved = is_telling and self._has_left(entry)
            if has_moved and entry.is_of(recording):
                yield entry

    def _changed(self, recording: Recording) -> Iterator[Entry]:
        return iter(self._free.get(recording.real, ()))

    def _changed_as_its_root_moved(self, recording: Recording) -> Iterator[Entry]:
        entries = self._by_place.get(recording.stem, ())
        return (one for one in entries if one.root in self._moved_roots and not os.path.exists(one.real))

    def _has_left(self, entry: Entry) -> bool:
        if entry not in self._left:
            self._left[entry] = entry.has_left()
        return self._left[entry]


Sign = Callable[[Recording], Iterator[Entry]]


def _place(name: str, source: str) -> str:
    """The stem that a result of this name has."""
    return posixpath.join(posixpath.dirname(name), *locations.steps(source)[-1:])
