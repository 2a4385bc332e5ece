"""RTTM, the diarization format: a row for each turn, with its onset and its duration."""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import replace
from pathlib import PurePath
from typing import IO

from voxtally.formats.text import at_line, parse_seconds
from voxtally.results import LABELS, SPEECH_LABELS, Timeline
from voxtally.speaker_results import Turn

# A file with no rows at all is RTTM too, of a recording in which nobody speaks.
SIGNATURE = re.compile(
    r"^[ \t]*(SPEAKER|SPKR-INFO)([ \t]+\S+){2}[ \t]+([\d.-]|<NA>)|\A(\s*+;;[^\n]*+)*+\s*+\Z",
    re.MULTILINE | re.IGNORECASE,
)


def parse(name: str, text: str) -> Iterator[Turn]:
    rows = list(_rows(name, text))
    marks: defaultdict[str | None, set[str]] = defaultdict(set)
    for turn, mark in rows:
        marks[turn.recording].add(mark)
    channels = {recording: _channels(found) for recording, found in marks.items()}
    for turn, mark in rows:
        channel = channels[turn.recording].get(mark)
        yield turn if channel is None else replace(turn, channel=channel)


def _channels(marks: set[str]) -> dict[str, int]:
    """The channel, counted from 0, that each of a recording's marks stands for, or nothing if they mean the mix."""
    if all(re.fullmatch("[A-H]", mark) for mark in marks):
        return {mark: ord(mark) - ord("A") for mark in marks}
    if not all(re.fullmatch("[0-9]{1,2}", mark) for mark in marks):
        return {}
    numbers = {mark: int(mark) for mark in marks}
    if set(numbers.values()) in ({0}, {1}):  # What diarizers write for a mix.
        return {}
    first = min(*numbers.values(), 1)  # The format counts from 1, and some tools from 0.
    return {mark: number - first for mark, number in numbers.items()}


def _rows(name: str, text: str) -> Iterator[tuple[Turn, str]]:
    for number, line in enumerate(text.split("\n"), 1):
        fields = line.partition(";;")[0].split()
        if not fields or "SPEAKER" not in fields[0].upper() or fields[0].startswith("#"):
            continue
        with at_line(name, number):
            if fields[0].upper() != "SPEAKER":
                raise ValueError(f"a row begins with {fields[0][:40]!r}, not with SPEAKER")
            if len(fields) < 8:
                raise ValueError(f"a SPEAKER row needs at least 8 fields, and this has {len(fields)}")
            start, length = parse_seconds(fields[3]), parse_seconds(fields[4])
        # Spaces in a name are not allowed, but some tools write them.
        speaker = " ".join(fields[7 : max(len(fields) - 2, 8)]).partition(" <NA>")[0]
        speakers = () if speaker == "<NA>" else (speaker,)
        yield Turn(start, round(start + length, 6), speakers, recording=fields[1]), fields[2].upper()


def write(timeline: Timeline, file: IO[str], source: str) -> None:
    write_many([(PurePath(source).stem, timeline)], file)


def write_many(recordings: Iterable[tuple[str, Timeline | str]], file: IO[str]) -> None:
    for name, timeline in recordings:
        for segment in timeline if isinstance(timeline, Timeline) else ():
            if segment.label in SPEECH_LABELS or segment.label not in ("", *LABELS):
                times = f"{segment.start:.3f} {segment.duration:.3f}"
                file.write(
                    f"SPEAKER {recording_id(name)} 1 {times} <NA> <NA> {recording_id(segment.label)} <NA> <NA>\n"
                )


def recording_id(name: str) -> str:
    return re.sub(r"[\s;]", "_", name) or "audio"
