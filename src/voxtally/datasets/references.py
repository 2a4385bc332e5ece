"""Recordings with reference timelines, from a table, a folder, or one file."""

import math
import os
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass

from voxtally.audio.inputs import Input, find_audio
from voxtally.datasets.entries import Entry, Manifest
from voxtally.datasets.examples import limited
from voxtally.datasets.spellings import gender_of
from voxtally.datasets.stored import StoredTimelines
from voxtally.errors import Failure, FormatError
from voxtally.formats.registry import TIMELINE_ENDINGS, recognise
from voxtally.formats.segments import SPELLINGS
from voxtally.formats.text import read_text
from voxtally.formats.timelines import parse_recordings, read_timeline
from voxtally.options import Part
from voxtally.results import Segment
from voxtally.storage import locations
from voxtally.storage.locations import ending_of

_ENDINGS = tuple(dict.fromkeys((*TIMELINE_ENDINGS, *map(str.lower, TIMELINE_ENDINGS))))
_KNOWN = tuple(dict.fromkeys(SPELLINGS.values()))


@dataclass(frozen=True, slots=True)
class Reference:
    audio: Input
    path: str
    segments: list[Segment]
    groups: Mapping[str, str]
    marks_pauses: bool = True


class ReferenceFinder:
    """`where` is a recording's timeline, a folder of timelines, the ending of those beside the recordings, or None."""

    def __init__(self, where: str | None, tier: str | None, encoding: str | None) -> None:
        self._tier, self._encoding = tier, encoding
        self._ending = where.lower() if where and where.lower() in _ENDINGS else None
        self._folder = StoredTimelines(where, tier, encoding) if where and locations.is_folder(where) else None
        self.single = None if self._ending or self._folder else where

    def in_manifest(self, manifest: Manifest, group_columns: Sequence[str]) -> list[Reference | Failure]:
        """For each row, its reference or what is wrong with it."""
        manifest.require(manifest.layout.audio, *group_columns)
        found: list[Reference | Failure] = []
        for entry in limited(manifest):
            try:
                found.append(self._of_entry(manifest, entry, group_columns))
            except FormatError as error:
                found.append(Failure(error.within(entry.where)))
        return self._checked(found)

    def of_recordings(self, source: str, part: Part) -> list[Reference | Failure]:
        """For one recording, or each of a folder, its reference or what is wrong with it."""
        found: list[Reference | Failure] = []
        for audio in find_audio(source, part):
            try:
                if audio.problem:
                    raise FormatError(audio.name, audio.problem)
                found.append(self._read(audio, self.single, {}))
            except FormatError as error:
                found.append(Failure(error))
        return self._checked(found)

    def _checked(self, found: list[Reference | Failure]) -> list[Reference | Failure]:
        if self._folder:
            self._folder.require_unshared()
        return found

    def _of_entry(self, manifest: Manifest, entry: Entry, group_columns: Sequence[str]) -> Reference:
        # A `reference` is a file, or a word for what the timeline beside the recording marks.
        named = entry["timeline"] or (entry["reference"] if "." in entry["reference"] else "")
        path, problem = manifest.locate(named) if named else (None, None)
        if entry.problem or problem:
            raise FormatError(entry.problem or problem)
        groups = {name: entry[name] for name in group_columns}
        return self._read(entry.to_input(), path, groups, entry["reference"].casefold() != "clip")

    def _read(self, audio: Input, path: str | None, groups: Mapping[str, str], pauses: bool = True) -> Reference:
        if path is None and self._folder:
            path, segments = self._folder.of(audio.name)
        else:
            path = path or self._beside(audio.name)
            segments = read_timeline(path, tier=self._tier, encoding=self._encoding)
        unscored = Segment(0, audio.part.start, "unscored")
        return Reference(audio, path, [unscored, *within(audio.part, segments, path)], groups, pauses)

    def _beside(self, audio: str) -> str:
        """The timeline that has the recording's name. Of two, one may be voxtally's own, so neither is chosen."""
        names = (stem + end for stem in (os.path.splitext(audio)[0], audio) for end in _ENDINGS)
        wanted = (name for name in names if self._ending in (None, ending_of(name)) and name != audio)
        # Where letter case does not matter, two names are one file.
        paths = list({_identity(name): name for name in reversed([*filter(os.path.isfile, wanted)])}.values())[::-1]
        if not paths:
            cause = "no timeline of its name lies beside it, and no CSV or TSV column gives its gender"
            raise FormatError(audio, cause, kind="missing")
        if len(paths) > 1 and len(paths := [*filter(self._may_be_timeline, paths)] or paths[:1]) > 1:
            both = " and ".join(map(os.path.basename, paths))
            cause = f"{both} lie beside it, and one may be a model's output and not the reference"
            raise FormatError(
                audio, cause, remedy=("Name the reference, or its ending such as .TextGrid,", "reference")
            )
        return paths[0]

    def _may_be_timeline(self, path: str) -> bool:
        """Transcripts, subtitles and notes lie beside recordings too."""
        if ending_of(path) in (".csv", ".tsv", ".textgrid"):
            return True
        with suppress(FormatError):
            text = read_text(path, self._encoding)
            if not text.strip() or recognise(text).name == "audacity":
                return True
            labels = {one.label for segments in parse_recordings(path, text).values() for one in segments}
            return any(gender_of(label) or label in _KNOWN for label in labels)
        return False


def _identity(path: str) -> object:
    status = os.stat(path)
    return (status.st_dev, status.st_ino) if status.st_ino else path.lower()


def within(part: Part, segments: Sequence[Segment], path: str) -> list[Segment]:
    """A stored timeline, which is timed from the start of its file, cut to a part. Its labels must be known."""
    if not any(one.label and one.end > one.start for one in segments):
        raise FormatError(path, "it marks nothing. If the recording has no speech, mark it as silence, music or noise.")
    first, last = part.start, math.inf if part.end is None else part.end
    return [
        Segment(max(one.start, first), min(one.end, last), _known_label(one, path))
        for one in segments
        if one.start < last and one.end >= first
    ]


def _known_label(segment: Segment, path: str) -> str:
    """A speaker's name must not be scored as non-speech."""
    if gender := gender_of(segment.label):
        return gender
    if segment.label and segment.label not in _KNOWN:
        known = ", ".join(_KNOWN)
        raise FormatError(path, f"the label {segment.label[:40]!r} at {segment.start:g} s is not one of {known}")
    return segment.label
