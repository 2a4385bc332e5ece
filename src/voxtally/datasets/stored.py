"""Find each recording's timeline in a folder of them, or in one file that holds many."""

import os
import posixpath
from collections import defaultdict
from dataclasses import dataclass

from voxtally.errors import FormatError
from voxtally.formats.registry import TIMELINE_ENDINGS
from voxtally.formats.text import read_text
from voxtally.formats.timelines import parse_recordings, read_timeline
from voxtally.results import Segment
from voxtally.storage import locations

_ENDINGS = frozenset(map(str.lower, TIMELINE_ENDINGS))


@dataclass(frozen=True, slots=True)
class _Stored:
    path: str
    folders: list[str]  # Those that its name gives.
    segments: list[Segment] | None = None  # If they have been read.


class StoredTimelines:
    """A timeline belongs to the recording whose path ends in its name, with or without the audio's ending."""

    def __init__(self, name: str, tier: str | None, encoding: str | None) -> None:
        self.name, self._tier, self._encoding = name, tier, encoding
        self._by_name: dict[str, list[_Stored]] = defaultdict(list)
        self._owners: dict[int, str] = {}
        self._conflict: str | None = None
        self._only: _Stored | None = None
        if locations.is_folder(name):
            depth = len(locations.steps(name))
            for path, _ in locations.walk(name, lambda file: locations.ending_of(file) in _ENDINGS):
                *folders, file = locations.steps(path)[depth:] or [""]
                self._by_name[os.path.splitext(file)[0]].append(_Stored(path, folders))
            return
        for recording, segments in parse_recordings(name, read_text(name, encoding), tier).items():
            if recording is None:
                self._only = _Stored(name, [], segments)
            else:
                *folders, file = posixpath.normpath("/" + recording.replace("\\", "/")).split("/")
                self._by_name[file].append(_Stored(name, list(filter(None, folders)), segments))

    def of(self, audio: str, but: str | None = None) -> tuple[str, list[Segment]]:
        """The file and the segments of a recording's timeline. The file `but` is passed over."""
        one = self._only or self._find(audio, but)
        owner = self._owners.setdefault(id(one), audio)
        if locations.steps(owner) != locations.steps(audio):
            self._conflict = f"{one.path} would be the timeline of both {owner} and {audio}"
        if one.segments is None:
            return one.path, read_timeline(one.path, tier=self._tier, encoding=self._encoding)
        return one.path, one.segments

    def require_unshared(self) -> None:
        """Raise if two of the recordings that were asked for got the same timeline."""
        if self._conflict:
            raise FormatError(self._conflict, "give each its own, in folders like those of the recordings")

    def _find(self, audio: str, but: str | None) -> _Stored:
        *folders, file = locations.steps(audio)
        found = [
            one
            for name in dict.fromkeys((file, os.path.splitext(file)[0]))
            for one in self._by_name.get(name, ())
            if one.folders == folders[len(folders) - len(one.folders) :]
            and not (but and locations.steps(one.path) == locations.steps(but))
        ]
        if not found:
            raise FormatError(audio, f"{self.name} has no timeline of its name", kind="missing")
        deepest = max(len(one.folders) for one in found)
        first, *others = (one for one in found if len(one.folders) == deepest)
        if others:
            raise FormatError(audio, f"both {first.path} and {others[0].path} have its name. Keep one of them there.")
        return first
