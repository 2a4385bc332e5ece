"""Give each recording its one place in a results folder, and bring its earlier results there."""

import os
import posixpath
import re
from collections.abc import Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass, replace
from typing import Any

from voxtally.audio.inputs import Input
from voxtally.batch import records
from voxtally.batch.catalogue import Entry, Matching, Recording, read_catalogue
from voxtally.batch.origins import StoredResult, stored_in
from voxtally.errors import FormatError, without_secrets
from voxtally.formats.registry import FORMATS
from voxtally.formats.timelines import FAILED_SUFFIX
from voxtally.storage import locations
from voxtally.storage.drafts import sweep_drafts

_SET_ASIDE = re.compile(r"\.edited-\w{6}$")


@dataclass(frozen=True, slots=True)
class Placed(Input):
    """An input with its `target`."""

    real: str = ""
    siblings: tuple[str, ...] = ()  # Its results in other formats, and reasons why it had none.
    refusal: FormatError | None = None


def taken(item: Input, output: str, holder: str) -> FormatError:
    advice = "Segment a folder that holds both recordings, choose another output folder, or delete that file."
    return FormatError(item.name, f"{output} holds the timeline of {holder}. {advice}", kind="conflict")


def unwritable(item: Input, error: OSError) -> FormatError:
    return FormatError(item.name, f"its timeline cannot be written ({error.strerror})", kind="unwritable")


def place(items: Iterable[Input], paths: list[str], folder: str, output_format: str) -> Iterator[Placed]:
    """Name each result by its recording's path below the deepest folder that holds all of the sources.

    Where earlier results of these recordings mirror a larger tree, that tree is kept.
    """
    recordings, catalogue = _each_once(items), read_catalogue(folder)
    readable = [one for one in recordings if not one.item.problem]
    depth = locations.common_depth(paths)
    _name(readable, depth)
    Matching(catalogue).assign(readable)
    if (wider := min((found for one in readable for found in _depths_of(one)), default=depth)) < depth:
        _name(readable, wider)
    for above in {posixpath.dirname(name) for name in (*catalogue, *(one.stem for one in readable))}:
        sweep_drafts(os.path.join(folder, above))
        sweep_drafts(os.path.join(folder, records.FOLDER, above))
    shelf, given = _Shelf(folder, catalogue), set(map(locations.absolute, paths))
    refusals = {one: refusal for one in readable if (refusal := shelf.gather(one))}
    for recording in recordings:
        item, target, refusal = recording.item, "", refusals.get(recording)
        if not item.problem:
            target = shelf.target_of(recording, output_format)
            if locations.absolute(locations.join(folder, target)) in given:
                refusal = FormatError(item.name, f"its timeline would overwrite the input {target}", kind="conflict")
            refusal = refusal or shelf.reserve(target, recording)
        siblings = tuple(entry.name for entry in recording.entries if entry.name != target)
        own: dict[str, Any] = {name: getattr(item, name) for name in Input.__slots__} | {"target": target}
        yield Placed(**own, real=recording.real, siblings=siblings, refusal=refusal)


def _each_once(items: Iterable[Input]) -> list[Recording]:
    """A link gives way to the file that it leads to. Signed URLs that look alike may differ, so they all stay."""
    found: dict[object, Recording] = {}
    for item in items:
        if not _SET_ASIDE.search(item.name):
            real = locations.real(item.name)
            key = item.source if locations.is_url(real) else real
            if key not in found or locations.links_in(item.name) < locations.links_in(found[key].item.name):
                found[key] = Recording(replace(item, name=without_secrets(item.name)), real)
    return list(found.values())


def _name(recordings: list[Recording], depth: int) -> None:
    for recording in recordings:
        recording.stem = "/".join(locations.steps(recording.item.name)[depth:])


def _depths_of(recording: Recording) -> Iterator[int]:
    """Of the roots from which its results mirror its present path."""
    above = locations.steps(recording.item.name)[:-1] if recording.entries else []
    for entry in recording.entries:
        mirrored = entry.name.split("/")[:-1]
        if mirrored and above[-len(mirrored) :] == mirrored:
            yield len(above) - len(mirrored)


class _Shelf:
    """The names in a results folder, and whose they are."""

    def __init__(self, folder: str, catalogue: dict[str, Entry]) -> None:
        self._folder, self._entries = folder, catalogue
        self._reserved: dict[str, Recording] = {}

    def gather(self, recording: Recording) -> FormatError | None:
        """Move the recording's results to where they belong now."""
        try:
            for entry in list(recording.entries):
                if entry in recording.entries:
                    self._bring(entry, recording)
        except OSError as error:
            return unwritable(recording.item, error)
        return None

    def target_of(self, recording: Recording, output_format: str) -> str:
        own = (one.name for one in recording.entries if one.output_format == output_format)
        return next((name for name in own if not name.endswith(FAILED_SUFFIX)), self._name(recording, output_format))

    def reserve(self, name: str, recording: Recording) -> FormatError | None:
        output, holder = locations.join(self._folder, name), self._reserved.setdefault(name, recording)
        if holder is not recording:
            return taken(recording.item, output, holder.item.name)
        if (entry := self._entries.get(name)) and entry.owner is not recording and not self._evict(entry, recording):
            return taken(recording.item, output, entry.real)
        return None

    def _name(self, recording: Recording, output_format: str) -> str:
        full = recording.stem + FORMATS[output_format].endings[0]
        if output_format != "ina" or any((one.name, one.output_format) == (full, "ina") for one in recording.entries):
            return full
        # Its scripts expect show.csv for show.mp3. A second show keeps its ending.
        bare = posixpath.splitext(recording.stem)[0] + FORMATS[output_format].endings[0]
        holder, entry = self._reserved.get(bare, recording), self._entries.get(bare)
        is_namesake = entry and entry.owner is not recording and not full.endswith(f"{_last(entry.source)}.csv")
        return full if holder is not recording or is_namesake else bare

    def _bring(self, entry: Entry, recording: Recording) -> None:
        name = self._name(recording, entry.output_format)
        if entry.name.endswith(FAILED_SUFFIX):
            if (entry.name, entry.real) != (name + FAILED_SUFFIX, recording.real):
                self._forget(entry)  # It is about to be tried again.
            return
        other = self._entries.get(name)
        if self._reserved.setdefault(name, recording) is not recording:
            name = entry.name
        elif other is None or other is entry:
            if name != entry.name and name.casefold() == entry.name.casefold():  # Some disks take these for one.
                self._step_aside(entry, recording)
        elif other.owner is recording:  # Format 1 left a second result wherever a root changed.
            loser = min(entry, other, key=lambda one: self._worth(one, recording))
            self._forget(loser)
            if loser is entry:
                return
        elif other.owner:
            self._step_aside(other, other.owner)
        elif not self._evict(other, recording):
            name = entry.name
        self._move(entry, name, recording)

    def _worth(self, entry: Entry, recording: Recording) -> tuple[bool, ...]:
        stored = stored_in(self._folder, entry.name)
        return stored.digest is not None, entry.is_of(recording), stored.is_edited

    def _evict(self, entry: Entry, recording: Recording) -> bool:
        """Free a name whose result was deleted, or is of a file that the recording has replaced."""
        is_free = entry.real == recording.real or not locations.fingerprint(locations.join(self._folder, entry.name))
        if is_free:
            self._forget(entry)
        return is_free

    def _forget(self, entry: Entry) -> None:
        stored_in(self._folder, entry.name).forget()
        del self._entries[entry.name]
        if entry.owner:
            entry.owner.entries.remove(entry)

    def _step_aside(self, entry: Entry, recording: Recording) -> None:
        ending = posixpath.splitext(entry.name)[1]
        self._move(entry, f"moving-{records.digest(os.fsencode(entry.name))[:12]}{ending}", recording)

    def _move(self, entry: Entry, name: str, recording: Recording) -> None:
        """The new record goes first and the old one last, so that a kill leaves no result without one."""
        source = locations.absolute(recording.item.name)
        if (entry.name, entry.source, entry.real) == (name, source, recording.real):
            return
        old, path = stored_in(self._folder, entry.name), locations.join(self._folder, name)
        if old.origin is None or old.digest is None:
            self._forget(entry)
            return
        if name != entry.name:
            StoredResult(path).clear()
        replace(old.origin, source=source, real=recording.real).save(records.record_of(self._folder, name))
        if name != entry.name:
            locations.move(old.path, path)
            locations.remove(old.record)
            for left in (old.path, old.record):
                with suppress(OSError):
                    os.removedirs(os.path.dirname(left))
        del self._entries[entry.name]
        entry.name, entry.source, entry.real, self._entries[name] = name, source, recording.real, entry


def _last(source: str) -> str:
    return "".join(locations.steps(source)[-1:])
