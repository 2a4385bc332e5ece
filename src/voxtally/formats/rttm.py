"""RTTM, the diarization format: a row for each turn, with its onset and its duration."""

import re
from collections.abc import Iterable, Iterator
from pathlib import PurePath
from typing import IO

from voxtally.formats.text import at_line, parse_seconds
from voxtally.results import SPEECH_LABELS, Timeline, Turn

# A file with no rows at all is RTTM too, of a recording in which nobody speaks.
SIGNATURE = re.compile(
    r"^[ \t]*(SPEAKER|SPKR-INFO)([ \t]+\S+){2}[ \t]+([\d.-]|<NA>)|\A(\s*+;;[^\n]*+)*+\s*+\Z",
    re.MULTILINE | re.IGNORECASE,
)


def parse(name: str, text: str) -> Iterator[Turn]:
    for number, line in enumerate(text.split("\n"), 1):
        fields = line.partition(";;")[0].split()
        if not fields or fields[0].upper() != "SPEAKER":
            continue
        with at_line(name, number):
            if len(fields) < 8:
                raise ValueError(f"a SPEAKER row needs at least 8 fields, and this has {len(fields)}")
            start, length = parse_seconds(fields[3]), parse_seconds(fields[4])
        # Spaces in a name are not allowed, but some tools write them.
        speaker = " ".join(fields[7 : max(len(fields) - 2, 8)]).partition(" <NA>")[0]
        yield Turn(start, round(start + length, 6), () if speaker == "<NA>" else (speaker,), recording=fields[1])


def write(timeline: Timeline, file: IO[str], source: str) -> None:
    write_many([(PurePath(source).stem, timeline)], file)


def write_many(recordings: Iterable[tuple[str, Timeline | str]], file: IO[str]) -> None:
    for name, timeline in recordings:
        for segment in timeline if isinstance(timeline, Timeline) else ():
            if segment.label in SPEECH_LABELS:
                times = f"{segment.start:.3f} {segment.duration:.3f}"
                file.write(f"SPEAKER {recording_id(name)} 1 {times} <NA> <NA> {segment.label} <NA> <NA>\n")


def recording_id(name: str) -> str:
    return re.sub(r"[\s;]", "_", name) or "audio"
