"""Divide recordings among the metadata's rows, by their columns `start` and `end`."""

import re
from bisect import bisect_right
from collections.abc import Iterator, Sequence
from contextlib import suppress
from datetime import date, datetime
from itertools import pairwise
from math import inf
from typing import NamedTuple

from voxtally.errors import FormatError
from voxtally.formats.tables import Column, Row
from voxtally.stats.dates import Moment, read_moments
from voxtally.stats.metadata import Metadata
from voxtally.stats.starts import Starts

SCHEDULE_TIMES = ("clock", "hours", "minutes")
_END = ("end", "stop")
_HOUR, _DAY = 3600, 86400
_TWO_PARTS = re.compile(r"\d+:\d\d")
_HOUR_AND_MINUTE = re.compile(r"0\d{3}")
_LENGTH = re.compile(r"[-+]?[\d:.,'\u2019\s]+(e[-+]?\d+)?", re.IGNORECASE)


class Slot(NamedTuple):
    """The part of a recording that a row describes, such as one programme."""

    start: float
    end: float
    row: Row


class Schedule:
    """Both columns are read as a whole: as times of day, or as times since each recording began."""

    def __init__(self, metadata: Metadata, starts: Starts, schedule_times: str | None) -> None:
        if schedule_times not in (None, *SCHEDULE_TIMES):
            raise ValueError(f"schedule_times must be one of {', '.join(SCHEDULE_TIMES)}, not {schedule_times!r}.")
        self._metadata, self._starts = metadata, starts
        self._texts = metadata.texts("start", _END)
        self._has_lengths = "start" in metadata.table and "duration" in metadata.table and _END not in metadata.table
        self._clocks: dict[str, Moment] = {}
        self._reading = schedule_times or self._choose_reading()
        if self._has_lengths and (
            self._reading == "clock" or any(map(_TWO_PARTS.fullmatch, metadata.texts("duration")))
        ):
            raise FormatError(metadata.table.name, "the unit of the column duration is unclear. Give a column end.")
        if self._reading == "clock":
            self._read_clocks()
            if self._texts and not starts.known()[1]:
                raise FormatError(
                    metadata.table.name,
                    "start and end are times of day, but there is no column recorded_at to say when recordings began",
                    remedy=("Add it, or say where paths hold the time", "time_pattern"),
                )
        else:
            for path, rows in metadata.rows.items():  # A fault of the table is reported once, not for each result.
                self.slots(path, rows)

    def slots(self, recording: str, rows: Sequence[Row]) -> list[Slot]:
        """In order."""
        if self._clocks and rows:
            began = self._starts.of(recording, rows)
            if began.time is None:
                raise FormatError(f"the metadata does not say at what time {recording} began")
            slots = [slot for row in rows for slot in self._by_clock(row, began)]
        else:
            slots = list(map(self._since_start, rows))
        slots.sort(key=lambda slot: slot[:2])
        for index, (one, other) in enumerate(pairwise(slots)):  # A row with a start and no end lasts until the next.
            if one.end == inf and one.row["start"] and other.start > one.start:
                slots[index] = one._replace(end=other.start)
        if backwards := next((slot for slot in slots if slot.end < slot.start), None):
            raise FormatError(backwards.row.where, "it ends before it starts")
        for one, other in pairwise(slots):
            if other.start < one.end:
                raise FormatError(other.row.where, f"line {one.row.line} already describes some of this time")
        return slots

    def _since_start(self, row: Row) -> Slot:
        start = self._seconds(row, "start", 0.0)
        end = start + self._seconds(row, "duration", inf) if self._has_lengths else self._seconds(row, _END, inf)
        return Slot(start, end, row)

    def _seconds(self, row: Row, column: Column, default: float) -> float:
        if (seconds := row.seconds(column)) is None:
            return default
        return seconds * 60 if self._reading == "hours" and _TWO_PARTS.fullmatch(row[column]) else seconds

    def _by_clock(self, row: Row, began: Moment) -> list[Slot]:
        first, last = (self._clocks.get(row[column], Moment()) for column in ("start", _END))
        start, end = _after(began, first) or 0.0, _after(began, last)
        if end is None:
            is_on_already = start > _DAY / 2 and not (began.date and first.date)
            return [Slot(start - _DAY, inf, row)] * is_on_already + [Slot(start, inf, row)]
        if began.date and first.date and last.date:
            return [Slot(start, end, row)]
        end = start % _DAY + ((end - start) % _DAY or _DAY)
        # A time of day comes round again, so a programme that was on when the recording began is found a day earlier.
        return [Slot(start % _DAY - shift, end - shift, row) for shift in (_DAY, 0) if end > shift]

    def _read_clocks(self) -> None:
        self._clocks = read_moments(self._texts, self._starts.date_order, are_times=True)
        if day := next((text for text, moment in self._clocks.items() if moment.time is None), None):
            raise FormatError(self._texts[day], f"{day!r} has no time of day")

    def _choose_reading(self) -> str:
        if not all(map(_LENGTH.fullmatch, self._texts)):  # Such as 6:30 PM, or a date.
            return "clock"
        unclear = next(
            (text for text in self._texts if _TWO_PARTS.fullmatch(text) or _HOUR_AND_MINUTE.fullmatch(text)), None
        )
        may_be_clocks = (unclear or any(":" in text for text in self._texts)) and self._fit_the_clock()
        self._clocks = {}
        if unclear and may_be_clocks:
            return "clock"
        if unclear or may_be_clocks:
            text = unclear or next(text for text in self._texts if ":" in text)
            lengths = "hours and minutes, or minutes and seconds" if unclear else "the time"
            raise FormatError(
                self._texts[text],
                f"{text!r} is ambiguous: it may be a time of day, or {lengths} since the recording began",
                remedy=(f"Choose {'clock, hours or minutes' if unclear else 'clock or hours'}", "schedule_times"),
            )
        return "hours"

    def _fit_the_clock(self) -> bool:
        """Whether each recording's first row, read as times of day, is on within an hour of the recording's start."""
        is_telling = False  # Just after midnight, a time of day looks like a time since the start.
        with suppress(FormatError):
            self._read_clocks()
            for path, rows in self._metadata.rows.items():
                began, first = self._starts.of(path, rows), self._clocks.get(rows[0]["start"], Moment())
                if began.time and first.time:
                    if self._by_clock(rows[0], began)[0].start > _HOUR:
                        return False
                    is_telling |= first.time.hour > 0
            return is_telling
        return False


def _after(began: Moment, moment: Moment) -> float | None:
    """Seconds, which are within a day unless both have a date."""
    if moment.time is None or began.time is None:
        return None
    if began.date and moment.date:
        return (datetime.combine(moment.date, moment.time) - datetime.combine(began.date, began.time)).total_seconds()
    return (datetime.combine(date.min, moment.time) - datetime.combine(date.min, began.time)).total_seconds() % _DAY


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
