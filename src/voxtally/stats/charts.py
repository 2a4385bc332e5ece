"""The points and axes of the report's line charts, in percent of their width and height."""

from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Mapping, Sequence
from datetime import date, timedelta
from itertools import groupby
from math import ceil
from typing import NamedTuple

from voxtally.results import female_share
from voxtally.stats.figures import Group, Tally
from voxtally.stats.groups import CLOCK_FORMATS

_MOST_PANELS = 12
_MOST_TICKS = 6  # That fit a phone.
_SHOWN = {"day": "%d %b %Y", "week": "%G-W%V", "month": "%b %Y", "year": "%Y"}


class Point(NamedTuple):
    x: float
    y: float
    name: str
    share: float


class Chart(NamedTuple):
    unit: str
    overall: list[list[Point]]  # Unbroken lines.
    panels: dict[str, list[list[Point]]]  # For each value of the first grouping, if it has a few.
    x_ticks: list[tuple[float, str]]
    y_ticks: list[tuple[float, float]]
    ends: tuple[str, str]  # The names of the first and the last step.


def trend(tally: Tally) -> Chart | None:
    """By the shortest unit that was asked for, or else by one that suits the period."""
    days = {group.key[-1]: date.fromisoformat(group.key[-1].zfill(10)) for group in tally.days if group.key[-1]}
    if len(days) < 2:
        return None
    first, length = min(days.values()), (max(days.values()) - min(days.values())).days + 1
    suited = "day" if length <= 62 else "week" if length <= 200 else "month" if length <= 3660 else "year"
    asked = next((unit for unit in _SHOWN if unit in tally.time_units.values()), suited)
    for unit in (asked, suited):
        calendar = (first + timedelta(days) for days in range(length))
        steps = {day.strftime(CLOCK_FORMATS[unit]): day.strftime(_SHOWN[unit]) for day in calendar}
        if 1 < len(steps) <= 400:
            break
    return _chart(unit, tally.days, steps, lambda day: days[day].strftime(CLOCK_FORMATS[unit]))


def hour_profile(tally: Tally) -> Chart | None:
    hours = sorted({int(group.key[-1]) for group in tally.hours if group.key[-1]})
    if len(hours) < 2:
        return None
    return _chart("hour", tally.hours, {f"{hour:02}": f"{hour:02}:00" for hour in range(hours[0], hours[-1] + 1)}, str)


def _chart(unit: str, groups: Sequence[Group], steps: Mapping[str, str], step_of: Callable[[str], str]) -> Chart:
    """`steps` gives the name that is shown for each step of the horizontal axis."""
    series: defaultdict[str, list[Group]] = defaultdict(list)
    for group in groups:
        if group.key[-1] and len(group.key) > 1:
            series[group.key[0]].append(group)
    overall = _shares((group for group in groups if group.key[-1]), step_of)
    panels = {name: _shares(own, step_of) for name, own in series.items()} if 1 < len(series) <= _MOST_PANELS else {}
    highest = max((share for shares in (overall, *panels.values()) for share in shares.values()), default=0)
    top = max(ceil(highest * 4), 3) / 4
    places = {step: (index + 0.5) / len(steps) * 100 for index, step in enumerate(steps)}

    def lines(shares: Mapping[str, float]) -> list[list[Point]]:
        return [
            [Point(places[step], 100 - shares[step] / top * 100, steps[step], shares[step]) for step in run]
            for has_speech, run in groupby(steps, shares.__contains__)
            if has_speech
        ]

    every = ceil(len(steps) / (_MOST_TICKS if unit == "hour" else _MOST_TICKS - 2))
    x_ticks = [(places[step], steps[step]) for step in list(steps)[::every]]
    y_ticks = [(100 - quarter / 4 / top * 100, quarter / 4) for quarter in range(round(top * 4) + 1)]
    names, drawn = list(steps.values()), {name: lines(shares) for name, shares in panels.items()}
    return Chart(unit, lines(overall), drawn, x_ticks, y_ticks, (names[0], names[-1]))


def _shares(groups: Iterable[Group], step_of: Callable[[str], str]) -> dict[str, float]:
    seconds: defaultdict[str, Counter[str]] = defaultdict(Counter)
    for group in groups:
        seconds[step_of(group.key[-1])].update(group.seconds)
    return {step: share for step, sums in seconds.items() if (share := female_share(sums)) is not None}
