"""Recordings with reference timelines, from a table, a folder, or one file."""

import math
import os
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from voxtally.audio.inputs import Input, find_audio
from voxtally.datasets.entries import Entry, Manifest
from voxtally.datasets.examples import limited
from voxtally.datasets.spellings import gender_of
from voxtally.errors import FormatError
from voxtally.formats.registry import TIMELINE_ENDINGS
from voxtally.formats.segments import SPELLINGS
from voxtally.formats.timelines import read_timeline
from voxtally.results import Segment

_ENDINGS = tuple(dict.fromkeys((*TIMELINE_ENDINGS, *map(str.lower, TIMELINE_ENDINGS))))
_KNOWN = tuple(dict.fromkeys(SPELLINGS.values()))


@dataclass(frozen=True, slots=True)
class Reference:
    audio: Input
    path: str
    segments: list[Segment]
    groups: Mapping[str, str]
    marks_pauses: bool = True


def timeline_beside(audio: str) -> str | None:
    """The timeline that has the recording's name, if there is one."""
    stems = (os.path.splitext(audio)[0], audio)
    return next(
        (stem + end for stem in stems for end in _ENDINGS if stem + end != audio and os.path.isfile(stem + end)), None
    )


def references_in(manifest: Manifest, group_columns: Sequence[str], tier: str | None) -> list[Reference | str]:
    """For each row, its reference or what is wrong with it."""
    manifest.require(manifest.layout.audio, *group_columns)
    found: list[Reference | str] = []
    for entry in limited(manifest):
        try:
            found.append(_of_entry(manifest, entry, group_columns, tier))
        except FormatError as error:
            found.append(str(error.within(entry.where)))
    return found


def references_beside(source: str, path: str | None, tier: str | None) -> list[Reference | str]:
    """For one recording, or each of a folder, its reference or what is wrong with it."""
    found: list[Reference | str] = []
    for audio in find_audio(source):
        try:
            found.append(f"{audio.name}: {audio.problem}" if audio.problem else _read(audio, path, tier, {}))
        except FormatError as error:
            found.append(str(error))
    return found


def _of_entry(manifest: Manifest, entry: Entry, group_columns: Sequence[str], tier: str | None) -> Reference:
    # A `reference` is a file, or a word for what the timeline beside the recording marks.
    named = entry["timeline"] or (entry["reference"] if "." in entry["reference"] else "")
    path, problem = manifest.locate(named) if named else (None, None)
    if entry.problem or problem:
        raise FormatError(entry.problem or problem)
    groups = {name: entry[name] for name in group_columns}
    return _read(entry.to_input(), path, tier, groups, entry["reference"].casefold() != "clip")


def _read(
    audio: Input, path: str | None, tier: str | None, groups: Mapping[str, str], pauses: bool = True
) -> Reference:
    """A reference is timed from the start of its file. What lies outside the chosen part is left out."""
    if (path := path or timeline_beside(audio.name)) is None:
        raise FormatError(
            audio.name, "no timeline of its name lies beside it, and no CSV or TSV column gives its gender"
        )
    first, last = audio.part.start, math.inf if audio.part.end is None else audio.part.end
    segments = [
        Segment(max(one.start, first), min(one.end, last), _known_label(one, path))
        for one in read_timeline(path, tier=tier)
        if one.start < last and one.end >= first
    ]
    return Reference(audio, path, [Segment(0, first, "unscored"), *segments], groups, pauses)


def _known_label(segment: Segment, path: str) -> str:
    """A speaker's name must not be scored as non-speech."""
    if gender := gender_of(segment.label):
        return gender
    if segment.label and segment.label not in _KNOWN:
        known = ", ".join(_KNOWN)
        raise FormatError(path, f"the label {segment.label[:40]!r} at {segment.start:g} s is not one of {known}")
    return segment.label
