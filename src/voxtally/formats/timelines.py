"""Read and write timelines in every format. A file's format is told from its content, not its name."""

import os
from collections.abc import Iterable, Iterator
from dataclasses import replace
from typing import IO

from voxtally.errors import FormatError
from voxtally.formats.registry import FORMATS, TIMELINE_FORMATS, format_of, recognise
from voxtally.formats.segments import seconds_of, usual_label
from voxtally.formats.text import read_text
from voxtally.results import SEGMENT_LABELS, Segment, Timeline
from voxtally.storage.locations import StrPath
from voxtally.storage.outputs import write_whole
from voxtally.storage.sources import FileSource, name_of

FAILED_SUFFIX = ".failed"  # Of a file that says why a timeline is missing.


def save_timeline(
    timeline: Timeline | Iterable[Segment], path: StrPath, output_format: str | None = None, *, source: str = ""
) -> None:
    """Write a timeline, or any segments, whole or not at all, by default in the format of the path's ending.

    `source` is the recording's path, which JSON and RTTM mention.
    """
    if (output_format := output_format or format_of(path, TIMELINE_FORMATS)) is None:
        raise ValueError(
            f"The ending of {os.fspath(path)} names no format. Pass one of: {', '.join(TIMELINE_FORMATS)}."
        )
    if not isinstance(timeline, Timeline):
        timeline = Timeline(tuple(sorted(timeline, key=lambda segment: segment.start)))
    if output_format == "textgrid":
        timeline = replace(timeline, segments=tuple(_abutting(timeline, os.fspath(path))))
    with write_whole(path, for_excel=True) as file:
        write_timeline(timeline, file, output_format, source=source)


def _abutting(segments: Iterable[Segment], path: str) -> Iterator[Segment]:
    """A tier of a TextGrid has no gap, no overlap, and no interval of no length."""
    end = 0.0
    for segment in segments:
        if segment.start < end - 1e-6 or not segment.duration:
            raise FormatError(path, f"a TextGrid cannot hold the overlap or point at {segment.start:g} s")
        if segment.start > end + 1e-6:
            yield Segment(end, end := segment.start, "")
        yield replace(segment, start=end)
        end = segment.end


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


def read_seconds(path: str) -> dict[str, float]:
    """The seconds for each label in a timeline that someone has edited."""
    if not (segments := read_timeline(path)):
        raise FormatError(path, "this holds no segments")
    seconds = seconds_of(segments)
    if unknown := [label for label in seconds if label not in SEGMENT_LABELS]:
        raise FormatError(path, f"the label {unknown[0][:40]!r} is none of {', '.join(SEGMENT_LABELS)}")
    return seconds


def parse_recordings(name: str, text: str, tier: str | None = None) -> dict[str | None, list[Segment]]:
    """The segments of each recording by its name, or of the only one under None."""
    recordings: dict[str | None, list[Segment]] = {}
    read = recognise(text).read_timelines
    assert read
    for recording, segment in read(name, text, tier):
        recordings.setdefault(recording, []).append(replace(segment, label=usual_label(segment.label)))
    return recordings if len(recordings) > 1 else {None: next(iter(recordings.values()), [])}
