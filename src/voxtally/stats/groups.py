"""Decide which group each second of a result belongs to."""

import posixpath
import re
from collections.abc import Iterator, Sequence
from datetime import datetime, timedelta
from functools import lru_cache
from unicodedata import normalize

from voxtally.errors import FormatError
from voxtally.formats.tables import Row
from voxtally.formats.text import at_line
from voxtally.stats.metadata import Metadata, Slot, TimePattern, cut_at_slots, parse_moment
from voxtally.stats.sources import FAILED, ResultRow

Key = tuple[str, ...]

_CLOCK_FORMATS = {"hour": "%H", "day": "%Y-%m-%d", "weekday": "%u %a", "month": "%Y-%m", "year": "%Y"}
_START_COLUMN = "recorded_at"
_FOLDER = re.compile(r"folder(?::([1-9]\d?))?")
_MOST_HOURS = 24 * 31  # Of one segment.


class Grouping:
    def __init__(self, by: Sequence[str], metadata: Metadata | None, time_pattern: TimePattern | None) -> None:
        self._by, self._metadata, self._pattern = by, metadata, time_pattern
        self._described = {name for name in by if metadata and name in metadata.table}
        self._timed = [name for name in by if name in _CLOCK_FORMATS and name not in self._described]
        self._has_start_column = bool(metadata and _START_COLUMN in metadata.table)
        self._slots = lru_cache(maxsize=64)(self._find_slots)
        self._began = lru_cache(maxsize=64)(self._find_start)

    def cut(self, result: ResultRow) -> Iterator[tuple[Key, float]]:
        """The seconds of the result that fall in each group."""
        if not self._by:
            yield (), result.end - result.start
            return
        slots = self._slots(result.recording)
        timed = [name for name in self._timed if result.cell(name) is None]
        pieces = cut_at_slots(result.start, result.end, slots) if slots else [(result.start, result.end, None)]
        for start, end, row in pieces:
            for first, last, times in self._cut_at_hours(result, start, end, timed) if timed else [(start, end, {})]:
                yield tuple([times.get(name) or self._value(name, result, row) for name in self._by]), last - first

    def _value(self, name: str, result: ResultRow, row: Row | None) -> str:
        if name in self._described:
            return normalize("NFC", row[name].replace("\xa0", " ")) if row else ""
        if (value := result.cell(name)) is not None:
            return value
        if name in ("recording", "file", "path"):
            return result.recording
        if level := _FOLDER.fullmatch(name):
            folder = posixpath.dirname(result.recording.replace("\\", "/"))
            return (
                "".join(folder.strip("/").split("/")[int(level[1]) - 1 : int(level[1])]) if level[1] else folder or "."
            )
        if result.clip or result.label == FAILED:  # A line of JSON may leave a key out.
            return ""
        raise FormatError(
            f"there is no column {name!r}",
            remedy=("Group by recording, folder, hour or day, or give a table", "metadata"),
        )

    def _cut_at_hours(
        self, result: ResultRow, start: float, end: float, names: list[str]
    ) -> Iterator[tuple[float, float, dict[str, str]]]:
        began = self._began(result.recording)
        if names != ["hour"] and not (began and (self._has_start_column or (self._pattern and self._pattern.has_date))):
            raise FormatError(
                f"no date is known, as from a column {_START_COLUMN} in the metadata",
                remedy=("Say where paths hold %Y, %m and %d", "time_pattern"),
            )
        past = began.minute * 60 + began.second + began.microsecond / 1e6 if began else 0.0
        first, last = int((start + past) // 3600), int((end + past) // 3600)
        if last - first > _MOST_HOURS:
            raise FormatError(f"a segment is longer than the limit of {_MOST_HOURS} hours")
        for hour in range(first, last + 1):
            piece = max(start, hour * 3600 - past), min(end, (hour + 1) * 3600 - past)
            if hour == first or piece[1] > piece[0]:
                yield *piece, _times(began, hour)

    def _find_slots(self, recording: str) -> list[Slot]:
        return self._metadata.slots(recording) if self._metadata else []

    def _find_start(self, recording: str) -> datetime | None:
        """None if no start times are given at all. Hours then count from each recording's start."""
        if not self._has_start_column:
            return self._pattern.find(recording) if self._pattern else None
        row = next((slot.row for slot in self._slots(recording) if slot.row[_START_COLUMN]), None)
        if row is None:
            raise FormatError(f"the metadata has no {_START_COLUMN} for {recording}")
        with at_line(row.table.name, row.line):
            return parse_moment(row[_START_COLUMN])


@lru_cache(maxsize=64)
def _times(began: datetime | None, hour: int) -> dict[str, str]:
    if began is None:
        return {"hour": f"{hour:02}"}
    try:
        moment = began + timedelta(hours=hour)
    except OverflowError:
        raise FormatError(f"{began} is too late a time") from None
    return {name: moment.strftime(code) for name, code in _CLOCK_FORMATS.items()}
