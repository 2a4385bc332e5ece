"""Which part of its file a row names: a stretch of time, and a channel."""

import re
from collections import defaultdict
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from functools import lru_cache

from voxtally.audio.inputs import Input
from voxtally.errors import AudioError
from voxtally.formats.segments import END, START
from voxtally.formats.tables import MISSING
from voxtally.formats.text import check_order, parse_seconds
from voxtally.options import Part

_UNITS = dict.fromkeys(("", "_s", "_sec", "_secs", "_seconds"), 1) | dict.fromkeys(("_ms", "_(ms)", "_[ms]"), 1000)
_UNITS |= {"(ms)": 1000, "[ms]": 1000}
_TIMES = {
    "start": ("offset", *START, "begin_time", "starttime", "tmin", "xmin"),
    "end": (*END, "stop_time", "endtime", "tmax", "xmax"),
    "duration": ("duration", "dur"),
}
_SIDES = {"left": 0, "l": 0, "right": 1, "r": 1}
_LETTERS = {"a": 0, "b": 1}  # The sides of a call, in NIST's files.
_MIXED = frozenset({*MISSING, "average", "mix", "both", "mono", "stereo", "[]"})
_MOST_CHANNELS = 64
_MOST_PROBES = 10


@lru_cache(maxsize=64)
def _time_columns(keys: tuple[str, ...]) -> dict[str, tuple[str, int]]:
    """The key that holds each kind of time, and how many of its units make a second."""
    found: dict[str, tuple[str, int]] = {}
    for kind, names in _TIMES.items():
        for key, units in ((name + unit, units) for unit, units in _UNITS.items() for name in names):
            if key in keys:
                found.setdefault(kind, (key, units))
    if "onset" in keys and found["start"][0] == "offset" and "end" not in found:  # As phoneticians name the two ends.
        found |= {"start": ("onset", 1), "end": ("offset", 1)}
    return found


def _seconds(cells: Mapping[str, str], column: tuple[str, int] | None, decimal_comma: bool) -> float | None:
    if column is None or (text := cells[column[0]]).casefold() in MISSING:
        return None
    return parse_seconds(text, decimal_comma=decimal_comma) / column[1]


def duration_of(cells: Mapping[str, str], decimal_comma: bool) -> float | None:
    """What a row states under any name for it. Raises ValueError if that is no time."""
    return _seconds(cells, _time_columns(tuple(cells)).get("duration"), decimal_comma)


def stretch_of(cells: Mapping[str, str], decimal_comma: bool, is_cut_to_duration: bool) -> tuple[float, float | None]:
    """A row's start and end. Raises ValueError if they are no times, or are out of order."""
    if not (columns := _time_columns(tuple(cells))):
        return 0.0, None
    start, end = _seconds(cells, columns.get("start"), decimal_comma), None
    if "end" in columns and cells[columns["end"][0]] not in ("-1", "-1.0"):  # As in Kaldi, -1 is the file's end.
        end = _seconds(cells, columns["end"], decimal_comma)
    is_cut = start is not None or is_cut_to_duration or "offset" in cells
    if end is None and is_cut and (length := _seconds(cells, columns.get("duration"), decimal_comma)):
        end = round((start or 0) + length, 6)  # As in NeMo, a duration of 0 is all the rest.
    return (start or 0.0, None) if end is None else check_order(start or 0.0, end)


def channels_of(text: str) -> list[int]:
    """Those that a cell names, counted from 0, or none if it asks for the mix. Raises ValueError for other text."""
    if (plain := text.casefold()) in _MIXED:
        return []
    if (side := (_SIDES | _LETTERS).get(plain)) is not None:
        return [side]
    numbers = [number.removesuffix(".0") for number in re.split(r",\s*", plain.strip("[] "))]
    if not all(number.isdecimal() and len(number) < 3 and int(number) < _MOST_CHANNELS for number in numbers):
        raise ValueError(f"{text[:40]!r} is not a channel. Write a number from 0, left or right.")
    return sorted(set(map(int, numbers)))


def choose_channel(audio: Input, channels: Sequence[int]) -> int | None:
    """The one channel to read, or None where all of them are named."""
    if len(channels) == 1:
        return channels[0]
    if channels[-1] != len(channels) - 1 or _has_channel(audio, len(channels)):
        raise ValueError(f"it names the channels {channels}. Name one channel, or all of them.")
    return None


def first_channel(rows: Sequence[tuple[Input, str]]) -> int | None:
    """What a column `channel` calls the first channel, 0 or 1. None if it names something else, such as stations."""
    numbers: dict[Input, set[int]] = defaultdict(set)
    try:
        for audio, text in rows:
            if not audio.problem:
                numbers[replace(audio, part=Part(track=audio.part.track))].update(channels_of(text))
    except ValueError:
        return None
    every = set[int]().union(*numbers.values())
    if every <= {0}:
        return 0
    by_highest = sorted(numbers, key=lambda audio: -max(numbers[audio], default=0))[:_MOST_PROBES]
    if (probe := next((one for one in by_highest if _has_channel(one, 1)), None)) is None:
        return None  # The files are mono: a call's sides have been parted already.
    if 0 in every or (every == {1} and not _has_channel(probe, 2)):
        return 0  # No station has the number 0.
    if any(len(of_file) > 1 for of_file in numbers.values()):  # A file has only one station.
        return next((first for first in (0, 1) if _has_channel(probe, max(every) - first)), None)
    return None


def _has_channel(audio: Input, channel: int) -> bool:
    with suppress(AudioError):
        return bool(list(replace(audio, part=Part(0, 1, audio.part.track, channel)).audio().chunks()))
    return False
