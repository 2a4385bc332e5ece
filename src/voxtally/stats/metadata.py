"""What is known of recordings besides their results: a table of columns, and the time in their names."""

import posixpath
import re
from bisect import bisect_right
from collections import defaultdict
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from datetime import datetime
from itertools import pairwise, product
from math import inf
from unicodedata import normalize

from voxtally.datasets.spellings import AUDIO
from voxtally.errors import FormatError
from voxtally.formats.tables import Row, read_table

_Path = tuple[str, ...]

_PATH = ("path", "recording", *AUDIO)
_DATES = ("%Y-%m-%d", "%Y/%m/%d", "%d.%m.%Y", "%d/%m/%Y", "%m/%d/%Y", "%d %b %Y")
_CLOCKS = ("%H:%M", "%H:%M:%S", "%I:%M %p", "%I:%M:%S %p")
_FIELDS = {"Y": "year", "m": "month", "d": "day", "H": "hour", "M": "minute", "S": "second"}


@dataclass(frozen=True, slots=True)
class Slot:
    """The part of a recording that a row describes, such as one programme."""

    start: float
    end: float
    row: Row


class Metadata:
    def __init__(self, path: str, encoding: str | None = None) -> None:
        self.table = read_table(path, [_PATH], encoding)
        self._slots: defaultdict[_Path, list[Slot]] = defaultdict(list)
        for row in self.table:
            start, end = row.seconds("start") or 0.0, row.seconds("end")
            if end is not None and end < start:
                raise FormatError(row.where, "it ends before it starts")
            self._slots[_steps(row[_PATH])].append(Slot(start, inf if end is None else end, row))
        self._by_tail: defaultdict[_Path, list[_Path]] = defaultdict(list)
        self._by_bare_path: defaultdict[_Path, list[_Path]] = defaultdict(list)
        for steps, slots in self._slots.items():
            slots.sort(key=lambda slot: slot.start)
            for one, other in pairwise(slots):
                if other.start < one.end:
                    raise FormatError(other.row.where, f"line {one.row.line} already describes some of this time")
            self._by_bare_path[_bare(steps)].append(steps)
            for tail in {*_tails(steps), *_tails(_bare(steps))}:
                self._by_tail[tail].append(steps)

    def slots(self, recording: str) -> list[Slot]:
        """Those of the path that fits. Either path may lack the other's first folders, or its ending."""
        fitting = next(filter(None, self._candidates(_steps(recording))), [])
        if len(fitting) > 1:
            paths = " and ".join("/".join(path) for path in fitting[:2])
            raise FormatError(f"both {paths} in {self.table.name} fit {recording}")
        return self._slots[fitting[0]] if fitting else []

    def _candidates(self, steps: _Path) -> Iterator[list[_Path]]:
        """Best fit first."""
        yield [steps] * (steps in self._slots)
        yield self._by_tail.get(steps, [])
        for tail in _tails(steps):
            yield [path for path in (tail, _bare(tail)) if path in self._slots][:1] or self._by_bare_path.get(tail, [])
        yield [path for path in self._by_tail.get(_bare(steps), []) if path[-1] == _bare(steps)[-1]]


def cut_at_slots(start: float, end: float, slots: list[Slot]) -> Iterator[tuple[float, float, Row | None]]:
    """The stretch in pieces, each with the row that describes it, if one does."""
    index = bisect_right(slots, start, key=lambda slot: slot.end)
    while True:
        slot = slots[index] if index < len(slots) else None
        is_inside = slot is not None and slot.start <= start
        stop = min(end, inf if slot is None else slot.end if is_inside else slot.start)
        yield start, stop, slot.row if slot and is_inside else None
        if stop >= end:
            return
        start, index = stop, index + is_inside


def _steps(path: str) -> _Path:
    return tuple(step for step in re.split(r"[\\/]", normalize("NFC", path)) if step not in ("", ".", "..")) or ("",)


def _bare(steps: _Path) -> _Path:
    return (*steps[:-1], posixpath.splitext(steps[-1])[0])


def _tails(steps: _Path) -> list[_Path]:
    """Longest first."""
    return [steps[first:] for first in range(max(len(steps) - 32, 0), len(steps))]


def parse_moment(text: str) -> datetime:
    """A date and a time, in ISO form or as a spreadsheet saves them. Raises ValueError if it can be read two ways."""
    with suppress(ValueError):
        return datetime.fromisoformat(text)
    readings = set()
    for date, clock in product(_DATES, _CLOCKS):
        with suppress(ValueError):
            readings.add(datetime.strptime(text, f"{date} {clock}"))
    if len(readings) != 1:
        fault = "may have its day or its month first" if readings else "is not a date and a time"
        raise ValueError(f"{text[:40]!r} {fault}. Write it as in 2025-03-31 18:30.")
    return readings.pop()


class TimePattern:
    """Finds a start time anywhere in a path, by a pattern such as %Y-%m-%d/%H%M. A * stands for any text."""

    def __init__(self, pattern: str) -> None:
        self.pattern = pattern
        codes = re.findall("%(.?)", pattern)
        if not codes or not set(codes) <= _FIELDS.keys() or len(set(codes)) < len(codes) or pattern.count("*") > 3:
            raise FormatError(pattern, "a time pattern takes %Y, %m, %d, %H, %M and %S, each at most once")
        self.has_date = set("Ymd") <= set(codes)
        pieces = (
            rf"(?P<{_FIELDS[piece[1]]}>\d{{{4 if piece == '%Y' else 2}}})"
            if piece.startswith("%")
            else ".*?"
            if piece == "*"
            else re.escape(piece)
            for piece in re.split(r"(%.|\*)", pattern)
        )
        self._expression = re.compile(rf"(?<!\d){''.join(pieces)}")

    def find(self, path: str) -> datetime:
        if found := self._expression.search(path.replace("\\", "/")):
            fields = {"year": 2000, "month": 1, "day": 1} | {
                name: int(text) for name, text in found.groupdict().items()
            }
            try:
                return datetime(**fields)  # type: ignore[arg-type]
            except ValueError as error:
                raise FormatError(path, f"{found[0]} is not a time ({error})") from None
        raise FormatError(path, f"there is no time like {self.pattern} in this path")
