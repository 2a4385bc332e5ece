"""Audacity's label tracks: start, end and text, with no header."""

import re
from collections.abc import Iterator
from typing import IO

from voxtally.formats.text import at_line, check_order, parse_seconds
from voxtally.results import Segment, Timeline

SIGNATURE = re.compile(r"\A\s*(#[^\n]*\n\s*)*+\"?\d[\d.,eE+-]*\"?[ \t]+\"?\d[\d.,eE+-]*\"?(\s|\Z)")


def read(name: str, text: str, tier: str | None) -> Iterator[tuple[None, Segment]]:
    for number, line in enumerate(text.split("\n"), 1):
        fields = [field.strip('"') for field in line.strip().split(maxsplit=2)]  # A spreadsheet may add quotes.
        if fields and not fields[0].startswith(("\\", "#")):  # A backslash gives frequencies for the label above.
            with at_line(name, number):
                if len(fields) < 2:
                    raise ValueError("a label needs a start and an end")
                start, end = check_order(parse_seconds(fields[0]), parse_seconds(fields[1]))
            yield None, Segment(start, end, "".join(fields[2:]).strip())


def write(timeline: Timeline, file: IO[str], source: str) -> None:
    for segment in timeline:
        file.write(f"{segment.start:.6f}\t{segment.end:.6f}\t{segment.label}\n")
