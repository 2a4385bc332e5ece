"""Read and write timelines in every format. A file's format is told from its content, not its name."""

import os
from dataclasses import replace
from typing import IO

from voxtally.errors import FormatError
from voxtally.formats.registry import FORMATS, TIMELINE_FORMATS, format_of, recognise
from voxtally.formats.segments import usual_label
from voxtally.formats.text import read_text
from voxtally.results import Segment, Timeline
from voxtally.storage.locations import StrPath
from voxtally.storage.outputs import write_whole
from voxtally.storage.sources import FileSource, name_of

FAILED_SUFFIX = ".failed"  # Of a file that says why a timeline is missing.


def save_timeline(timeline: Timeline, path: StrPath, output_format: str | None = None, *, source: str = "") -> None:
    """Write a timeline whole or not at all, by default in the format of the path's ending.

    `source` is the recording's path, which JSON and RTTM mention.
    """
    if (output_format := output_format or format_of(path, TIMELINE_FORMATS)) is None:
        raise ValueError(
            f"The ending of {os.fspath(path)} names no format. Pass one of: {', '.join(TIMELINE_FORMATS)}."
        )
    with write_whole(path) as file:
        write_timeline(timeline, file, output_format, source=source)


def write_timeline(timeline: Timeline, file: IO[str], output_format: str, *, source: str = "") -> None:
    if output_format not in FORMATS or (write := FORMATS[output_format].write_timeline) is None:
        raise ValueError(f"A timeline is written as one of {', '.join(TIMELINE_FORMATS)}, not as {output_format!r}.")
    write(timeline, file, source)


def read_timeline(path: FileSource, *, tier: str | None = None, encoding: str | None = None) -> list[Segment]:
    """The segments of a timeline in any format that voxtally writes, in the file's order. They may leave gaps.

    Labels are kept as written, except that known ones become lower case and `noEnergy` becomes `silence`.
    `tier` chooses among the tiers of a TextGrid.
    """
    recordings = parse_recordings(name_of(path), read_text(path, encoding), tier)
    if len(recordings) > 1:
        raise FormatError(name_of(path), "this holds several recordings. Give each a file of its own.")
    return recordings[None]


def parse_recordings(name: str, text: str, tier: str | None = None) -> dict[str | None, list[Segment]]:
    """The segments of each recording by its name, or of the only one under None."""
    recordings: dict[str | None, list[Segment]] = {}
    read = recognise(text).read_timelines
    assert read
    for recording, segment in read(name, text, tier):
        recordings.setdefault(recording, []).append(replace(segment, label=usual_label(segment.label)))
    return recordings if len(recordings) > 1 else {None: next(iter(recordings.values()), [])}
