"""Audacity's label tracks: start, end and text, with no header."""

import re
from collections.abc import Iterator
from typing import IO

from voxtally.formats.text import at_line, check_order, parse_seconds
from voxtally.results import Segment, Timeline
from voxtally.speaker_results import Turn

SIGNATURE = re.compile(r"\A\s*(#[^\n]*\n\s*)*+\"?\d[\d.,eE+-]*\"?[ \t]+\"?\d[\d.,eE+-]*\"?(\s|\Z)")
_TABBED = re.compile(r'[^\t]+\t"?\d[^\t]*\t')  # Then a space may be a thousands mark.
# A backslash gives frequencies for the label above. A spreadsheet's error, such as #REF!, is no comment.
_SKIPPED = re.compile(r'\s*"?(\\|#(?![^\t]*\t"?\d))')


def read(name: str, text: str, tier: str | None) -> Iterator[tuple[None, Segment]]:
    for number, line in enumerate(text.split("\n"), 1):
        cells = line.split("\t", 2) if _TABBED.match(line) else line.split(maxsplit=2)
        fields = [cell.strip().strip('"') for cell in cells]  # A spreadsheet may add quotes.
        if fields and not _SKIPPED.match(line):
            with at_line(name, number):
                if len(fields) < 2:
                    raise ValueError("a label needs a start and an end")
                start, end = check_order(parse_seconds(fields[0]), parse_seconds(fields[1]))
            yield None, Segment(start, end, "".join(fields[2:]).strip())


def read_turns(name: str, text: str) -> Iterator[Turn]:
    return (Turn(one.start, one.end, (one.label,) if one.label else ()) for _, one in read(name, text, None))


def write(timeline: Timeline, file: IO[str], source: str) -> None:
    for segment in timeline:
        file.write(f"{segment.start:.6f}\t{segment.end:.6f}\t{segment.label}\n")
