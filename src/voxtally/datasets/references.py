"""Recordings with reference timelines, from a table, a folder, or one file."""

import os
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from voxtally.audio.inputs import Input, find_audio
from voxtally.datasets.examples import PATH, limited_rows, locate, open_table
from voxtally.datasets.genders import class_name, is_female
from voxtally.errors import FormatError
from voxtally.evaluation.timelines import REFERENCE_LABELS
from voxtally.formats.tables import Row
from voxtally.formats.timelines import read_timeline
from voxtally.turns import Span

_ENDINGS = (".csv", ".TextGrid", ".textgrid", ".txt", ".tsv", ".json", ".jsonl", ".rttm", ".srt", ".vtt")


@dataclass(frozen=True, slots=True)
class Reference:
    audio: Input
    path: str
    spans: list[Span]
    groups: Mapping[str, str]
    marks_pauses: bool = True


def timeline_beside(audio: str) -> str | None:
    """The timeline that has the recording's name, if there is one."""
    stems = (os.path.splitext(audio)[0], audio)
    return next(
        (stem + end for stem in stems for end in _ENDINGS if stem + end != audio and os.path.isfile(stem + end)), None
    )


def references_in_table(name: str, group_columns: Sequence[str], tier: str | None) -> list[Reference | str]:
    """For each row, its reference or what is wrong with it."""
    found: list[Reference | str] = []
    for row in limited_rows(open_table(name, [PATH, *group_columns])):
        try:
            found.append(_of_row(row, group_columns, tier))
        except FormatError as error:
            found.append(str(error) if str(error).startswith(row.where) else f"{row.where}: {error}")
    return found


def references_beside(source: str, path: str | None, tier: str | None) -> list[Reference | str]:
    """For one recording, or each of a folder, its reference or what is wrong with it."""
    found: list[Reference | str] = []
    for audio in find_audio(source):
        try:
            found.append(f"{audio.name}: {audio.problem}" if audio.problem else _read(audio.name, path, tier, {}))
        except FormatError as error:
            found.append(str(error))
    return found


def _of_row(row: Row, group_columns: Sequence[str], tier: str | None) -> Reference:
    # A `reference` is a file, or a word for what the timeline beside the recording marks.
    column = "timeline" if row["timeline"] else "reference" if "." in row["reference"] else None
    groups = {name: row[name] for name in group_columns}
    return _read(locate(row, PATH), column and locate(row, column), tier, groups, row["reference"].casefold() != "clip")


def _read(audio: str, path: str | None, tier: str | None, groups: Mapping[str, str], pauses: bool = True) -> Reference:
    if (path := path or timeline_beside(audio)) is None:
        raise FormatError(f"{audio}: no timeline of its name lies beside it, and no CSV or TSV column gives its gender")
    spans = [Span(span.start, span.end, _known_label(span, path)) for span in read_timeline(path, tier=tier)]
    return Reference(Input(audio, audio), path, spans, groups, pauses)


def _known_label(span: Span, path: str) -> str:
    """A speaker's name must not be scored as non-speech."""
    if (female := is_female(span.label)) is not None:
        return class_name(female)
    if span.label and span.label not in REFERENCE_LABELS:
        known = ", ".join(REFERENCE_LABELS)
        raise FormatError(f"{path}: the label {span.label[:40]!r} at {span.start:g} s is not one of {known}")
    return span.label
