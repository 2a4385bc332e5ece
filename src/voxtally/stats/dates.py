"""Read dates and times of day: a table's column as a whole, and the time in a path."""

import re
from collections.abc import Mapping
from contextlib import suppress
from datetime import date, datetime, time, timedelta
from typing import NamedTuple

from voxtally.errors import FormatError

DATE_ORDERS = ("dmy", "mdy", "ymd")
_SHORT_DATE = re.compile(r"(?<![\d:])(\d\d?)([/.-]) ?(\d\d?)\2 ?(\d{4}|\d\d)(?![\d:])")
_BARE_CLOCK = re.compile(r"(?!0\.)(\d\d?)\.?(\d\d)(?:\.?(\d\d))?")
_EXCEL_DAYS = re.compile(r"[2-6]\d{4}([.,]\d+)?|0[.,]\d{3,}")
_FIELDS = {"Y": "year", "m": "month", "d": "day", "H": "hour", "M": "minute", "S": "second"}


class Moment(NamedTuple):
    """A date, a time of day, or both."""

    date: "date | None" = None
    time: "time | None" = None

    def otherwise(self, other: "Moment") -> "Moment":
        return Moment(self.date or other.date, self.time or other.time)


def read_moments(cells: Mapping[str, str], order: str | None = None, *, are_times: bool = False) -> dict[str, Moment]:
    """Read a column, given as the place of each of its texts. All of its dates have their parts in one order."""
    short = {text: found for text in cells if (found := _SHORT_DATE.search(text))}
    if are_times:
        short = {text: found for text, found in short.items() if found[0] != text}  # 06.30.00 is a time.
    dates = _in_one_order(short, cells, order)
    moments = {}
    for text, where in cells.items():
        if (moment := _parse(text.replace(short[text][0], str(dates[text])) if text in short else text)) is None:
            example = "18:30" if are_times else "2025-03-31 18:30"
            raise FormatError(where, f"{text[:40]!r} is not a date or a time. Write it as in {example}.")
        moments[text] = moment
    return moments


def _in_one_order(short: Mapping[str, re.Match[str]], cells: Mapping[str, str], order: str | None) -> dict[str, date]:
    readings: dict[str, dict[str, date]] = {}
    misfits = {}
    for one in [order] if order else DATE_ORDERS:
        dates = {text: day for text, found in short.items() if (day := _date_in_order(found, one))}
        if len(dates) == len(short):
            readings[one] = dates
        else:
            misfits[one] = next(text for text in short if text not in dates)
    if not readings:
        first, other = (misfits.get(one) or misfits[order or "dmy"] for one in ("dmy", "mdy"))
        if first == other or not any(_date_in_order(short[first], one) for one in DATE_ORDERS):
            raise FormatError(cells[first], f"{first[:40]!r} is not a date{f' in the order {order}' if order else ''}")
        raise FormatError(cells[first], f"no one order of day and month fits both {first[:40]!r} and {other[:40]!r}")
    # A year of two digits seldom comes first. That order stays in question only if it brings the dates closer together.
    if short and len(readings) > 1 and min(readings, key=lambda one: _spread(readings[one])) != "ymd":
        readings.pop("ymd", None)
    if "dmy" in readings and all(found[2] == "." for found in short.values()):  # As in every country that writes dots.
        readings.pop("mdy", None)
    chosen = next(iter(readings.values()))
    if unclear := next((text for dates in readings.values() for text in dates if dates[text] != chosen[text]), None):
        raise FormatError(
            cells[unclear],
            f"{unclear[:40]!r} may have its day or its month first{', or its year' * ('ymd' in readings)}",
            remedy=(f"Choose {' or '.join(readings)}", "date_order"),
        )
    return chosen


def _date_in_order(found: re.Match[str], order: str) -> date | None:
    parts = dict(zip(order, found.group(1, 3, 4), strict=True))
    with suppress(ValueError):
        code = "%Y" if len(parts["y"]) == 4 else "%y"
        return datetime.strptime("{y} {m} {d}".format(**parts), f"{code} %m %d").date()
    return None


def _spread(dates: Mapping[str, date]) -> timedelta:
    return max(dates.values()) - min(dates.values())


def _parse(text: str) -> Moment | None:
    if _EXCEL_DAYS.fullmatch(text):  # A date or a time whose cell was shown as a number.
        days = float(text.replace(",", "."))
        moment = datetime(1899, 12, 30) + timedelta(seconds=round(days * 86400))
        return Moment(moment.date() if days >= 1 else None, None if text.isdigit() else moment.time())
    if clock := _BARE_CLOCK.fullmatch(text):
        text = ":".join(filter(None, clock.groups()))
    if re.fullmatch(r"24:00(:00)?", text):
        return Moment(None, time())
    if re.fullmatch(r"\d{4}-\d\d-\d\d([ T]\d\d:.*)?", text):
        with suppress(ValueError):
            moment = datetime.fromisoformat(text)
            return Moment(moment.date(), moment.time() if len(text) > 10 else None)
    from dateutil.parser import parse

    # dateutil takes what the text lacks from a default, so two defaults show what the text holds.
    with suppress(ValueError, ArithmeticError):
        defaults = datetime(2000, 1, 1, 0), datetime(2004, 3, 3, 1)
        one, other = (parse(text.replace("\u202f", " "), default=default, ignoretz=True) for default in defaults)
        has_date, has_time = one.date() == other.date(), one.hour == other.hour
        if has_date or (has_time and (one.date(), other.date()) == tuple(map(datetime.date, defaults))):
            return Moment(one.date() if has_date else None, one.time() if has_time else None)
    return None


class TimePattern:
    """Finds a start time anywhere in a path, by a pattern such as %Y-%m-%d/%H%M. A * stands for any text."""

    def __init__(self, pattern: str) -> None:
        self.pattern = pattern
        codes = re.findall("%(.?)", pattern)
        if not codes or not set(codes) <= _FIELDS.keys() or len(set(codes)) < len(codes) or pattern.count("*") > 3:
            raise FormatError(pattern, "a time pattern takes %Y, %m, %d, %H, %M and %S, each at most once")
        self.has_date, self.has_time = set("Ymd") <= set(codes), "H" in codes
        pieces = (
            rf"(?P<{_FIELDS[piece[1]]}>\d{{{4 if piece == '%Y' else 2}}})"
            if piece.startswith("%")
            else ".*?"
            if piece == "*"
            else re.escape(piece)
            for piece in re.split(r"(%.|\*)", pattern)
        )
        self._expression = re.compile(rf"(?<!\d){''.join(pieces)}")

    def find(self, path: str) -> Moment:
        if not (found := self._expression.search(path.replace("\\", "/"))):
            raise FormatError(path, f"there is no time like {self.pattern} in this path")
        fields = {"year": 2000, "month": 1, "day": 1} | {name: int(text) for name, text in found.groupdict().items()}
        try:
            moment = datetime(**fields)  # type: ignore[arg-type]
        except ValueError as error:
            raise FormatError(path, f"{found[0]} is not a time ({error})") from None
        return Moment(moment.date() if self.has_date else None, moment.time() if self.has_time else None)
