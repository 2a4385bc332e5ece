"""Decide which group each second of a result belongs to."""

import posixpath
import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from datetime import date, datetime, time, timedelta
from functools import cache, lru_cache
from itertools import islice
from unicodedata import normalize

from voxtally.errors import FormatError
from voxtally.formats.tables import Row
from voxtally.stats.dates import Moment
from voxtally.stats.figures import Key
from voxtally.stats.metadata import Metadata
from voxtally.stats.schedules import Schedule, Slot, cut_at_slots
from voxtally.stats.sources import ResultReader, ResultRow
from voxtally.stats.starts import Starts

CLOCK_FORMATS = {"hour": "%H", "day": "%Y-%m-%d", "weekday": "%u %a", "week": "%G-W%V", "month": "%Y-%m", "year": "%Y"}
_RECORDING = ("recording", "file", "path")
_FOLDER = re.compile(r"folder(?::([1-9]\d?))?")
_UNKNOWN = Moment()
_MOST_HOURS = 24 * 31  # Of one segment.


class UnknownGrouping(FormatError):
    """A fault of what was asked, which ends the tally. A fault of one result does not."""


class Grouping:
    """A key holds a value for each grouping, and then the day and the hour, which are empty where unknown."""

    def __init__(
        self, by: Sequence[str], metadata: Metadata | None, starts: Starts, schedule_times: str | None
    ) -> None:
        self.metadata, self.starts = metadata, starts
        self.described = {name for name in by if metadata and name in metadata.table}
        self.by = [name.lower() if _is_built_in(name.lower()) and name not in self.described else name for name in by]
        self.timed = [name for name in self.by if name in CLOCK_FORMATS and name not in self.described]
        self.schedule = Schedule(metadata, starts, schedule_times) if metadata and self.described else None
        self.has_date = self.has_time = False
        with suppress(*() if self.timed else (FormatError,)):  # Unless they are asked for, times only adorn the report.
            self.has_date, self.has_time = starts.known()
        self._unseen = {name for name in self.by if name not in self.described and not _is_built_in(name)}
        self._first: tuple[ResultReader, str] | None = None
        self._has_matched = self.has_described_time = False

    def place(self, reader: ResultReader, first: ResultRow) -> "Placement":
        """For the rows of one recording, which begin with `first`."""
        self._first = self._first or (reader, first.recording)
        own = {name for name in self.by if name not in self.described and first.cell(name) is not None}
        self._unseen -= own
        if first.is_segment and first.end > first.start:  # A line of JSON may leave a key out, but a timeline lacks it.
            for name in self.by:
                if name not in own and name not in self.described and not _is_built_in(name):
                    raise self._no_column(name, reader)
        timed = [name for name in self.timed if name not in own]
        if timed:
            self._check_times(timed)
        rows: list[Row] = []
        if self.metadata:
            had_matched, self._has_matched = self._has_matched, True  # Two rows that fit are another error.
            rows = self.metadata.rows_of(first.recording, reader.file_of(first.recording))
            self._has_matched = had_matched or bool(rows)
        slots = self.schedule.slots(first.recording, rows) if self.schedule else []
        return Placement(self, first.recording, own, slots, self._start(first.recording, rows, timed))

    def place_missing(self, reader: ResultReader, recording: str) -> Key:
        """As much as is known of the group of a recording that cannot be counted."""
        with suppress(FormatError):
            row = ResultRow.failure(recording)
            return self.place(reader, row).key_at(row, 0)
        rows: list[Row] = []
        with suppress(FormatError):
            rows = self.metadata.rows_of(recording, reader.file_of(recording)) if self.metadata else []
        values = (_value(name, recording, rows[0] if rows else None, name in self.described) for name in self.by)
        return (*values, "", "")

    def check_use(self) -> None:
        """Raise if, with all results read, something that was asked for has applied to none of them."""
        if self._first is None:
            return
        reader, recording = self._first
        if self._unseen:
            raise self._no_column(min(self._unseen), reader)
        if self.metadata and not self._has_matched:
            listed = ", ".join(islice(self.metadata.rows, 3)) or "nothing"
            cause = f"no path in it matches a result. It lists {listed}, and the results are of such as {recording}"
            raise FormatError(self.metadata.table.name, cause)
        if self.metadata and self.schedule and "start" in self.metadata.table and not self.has_described_time:
            raise FormatError(
                self.metadata.table.name,
                "every row's start and end lie outside its recording",
                remedy=("If they are times of day, choose clock", "schedule_times"),
            )

    def _no_column(self, name: str, reader: ResultReader) -> UnknownGrouping:
        columns = [*(self.metadata.table.columns if self.metadata else ()), *reader.columns]
        choices = ", ".join(dict.fromkeys(["recording", "folder", *CLOCK_FORMATS, *filter(None, columns[:40])]))
        remedy = None if self.metadata else ("Give a table of more columns", "metadata")
        return UnknownGrouping(f"there is no column {name!r} for {reader.path}. Group by {choices}", remedy=remedy)

    def _check_times(self, timed: list[str]) -> None:
        if set(timed) - {"hour"} and not self.has_date:
            raise UnknownGrouping(
                "no date is known, as from a column recorded_at or date in the metadata",
                remedy=("Say where paths hold %Y, %m and %d", "time_pattern"),
            )
        if "hour" in timed and self.has_date and not self.has_time:
            raise UnknownGrouping(
                "the recordings have a date but no time of day, so their hours are unknown",
                remedy=("Add a column time, or %H to the pattern. If all begin at one time, give it", "start_time"),
            )

    def _start(self, recording: str, rows: list[Row], timed: list[str]) -> Moment:
        began = _UNKNOWN
        if not (self.has_date or self.has_time):
            return began
        with suppress(*() if timed else (FormatError,)):
            began = self.starts.of(recording, rows)
        if set(timed) - {"hour"} and began.date is None:
            raise FormatError(f"the metadata has no date for {recording}")
        if "hour" in timed and self.has_time and began.time is None:
            raise FormatError(f"the metadata has no time of day for {recording}")
        return began


class Placement:
    """Cuts the rows of one recording into groups."""

    def __init__(self, grouping: Grouping, recording: str, own: set[str], slots: list[Slot], began: Moment) -> None:
        self._grouping, self._recording, self._own, self._slots, self._began = grouping, recording, own, slots, began
        clock = began.time or time()
        self._past_the_hour = clock.minute * 60 + clock.second + clock.microsecond / 1e6
        self._is_timed = any(began) or bool(grouping.timed)
        self._keys: dict[tuple[int, int], Key] = {}

    def cut(self, result: ResultRow, start: float, end: float) -> Iterator[tuple[Key, float]]:
        """The seconds of a stretch of the row that fall in each group."""
        for first, last, row in cut_at_slots(start, end, self._slots) if self._slots else [(start, end, None)]:
            self._grouping.has_described_time |= row is not None
            for hour, seconds in self._cut_at_hours(first, last) if self._is_timed else [(0, last - first)]:
                if self._own or (key := self._keys.get((row.line if row else 0, hour))) is None:
                    key = self._keys[row.line if row else 0, hour] = self._key(result, row, hour)
                yield key, seconds

    def key_at(self, result: ResultRow, moment: float) -> Key:
        return next(self.cut(result, moment, moment))[0]

    def _key(self, result: ResultRow, row: Row | None, hour: int) -> Key:
        grouping, times = self._grouping, _times(self._began, hour)
        values = (
            result.cell(name) or ""
            if name in self._own
            else times.get(name, "")
            if name in grouping.timed
            else _value(name, self._recording, row, name in grouping.described)
            for name in grouping.by
        )
        return (*values, times.get("day", ""), times["hour"] if self._began.time else "")

    def _cut_at_hours(self, start: float, end: float) -> Iterator[tuple[int, float]]:
        past = self._past_the_hour
        first, last = int((start + past) // 3600), int((end + past) // 3600)
        if last - first > _MOST_HOURS:
            raise FormatError(f"a segment is longer than the limit of {_MOST_HOURS} hours")
        for hour in range(first, last + 1):
            seconds = min(end, (hour + 1) * 3600 - past) - max(start, hour * 3600 - past)
            if hour == first or seconds > 0:
                yield hour, seconds


@cache
def _is_built_in(name: str) -> bool:
    return name in _RECORDING or name in CLOCK_FORMATS or _FOLDER.fullmatch(name) is not None


def _value(name: str, recording: str, row: Row | None, is_described: bool) -> str:
    if is_described:
        return normalize("NFC", row[name].replace("\xa0", " ")) if row else ""
    if level := _FOLDER.fullmatch(name):
        folder = posixpath.dirname(recording.replace("\\", "/"))
        return "".join(folder.strip("/").split("/")[int(level[1]) - 1 : int(level[1])]) if level[1] else folder or "."
    return recording if name in _RECORDING else ""


@lru_cache(maxsize=64)
def _times(began: Moment, hour: int) -> dict[str, str]:
    """With no start at all, hours count from the recording's beginning. A date alone stands for its midnight."""
    if not any(began):
        return {"hour": f"{hour:02}"}
    try:
        moment = datetime.combine(began.date or date.min, began.time or time()) + timedelta(hours=hour)
    except OverflowError:
        raise FormatError(f"{began.date} is too late a time") from None
    return {name: moment.strftime(code) for name, code in CLOCK_FORMATS.items() if began.date or name == "hour"}
