"""A tally as one HTML page, with no script and nothing to fetch."""

from collections.abc import Callable

from voxtally.formats.html import page
from voxtally.formats.rows import printable
from voxtally.results import LABELS
from voxtally.stats import charts, statements
from voxtally.stats.figures import Tally
from voxtally.stats.sums import MOST_NAMED
from voxtally.stats.templating import render
from voxtally.stats.totals import FEWEST_ANSWERS
from voxtally.storage.locations import StrPath
from voxtally.storage.outputs import write_whole

DEFAULT_TITLE = "Speaking time by voice"


def save_report(tally: Tally, path: StrPath, title: str = DEFAULT_TITLE) -> None:
    """Write a tally as a self-contained page, whole or not at all."""
    with write_whole(path) as file:
        file.write(render_report(tally, title))


def render_report(tally: Tally, title: str = DEFAULT_TITLE) -> str:
    filters: dict[str, Callable[..., str]] = {
        "percent": statements.percent,
        "duration": statements.length,
        "interval": statements.interval,
        "counted": statements.counted,
        "clock": _clock,
        "number": "{:,}".format,
        "text": lambda value: printable(value) or "(none)",
    }
    body = render(
        "report.html",
        filters,
        tally=tally,
        total=tally.total,
        labels=LABELS,
        say=statements,
        trend=charts.trend(tally),
        hour_profile=charts.hour_profile(tally),
        fewest_answers=FEWEST_ANSWERS,
        most_named=MOST_NAMED,
    )
    return page(title, body)


def _clock(seconds: float) -> str:
    whole = round(seconds)
    return f"{whole // 3600:,}:{whole // 60 % 60:02}:{whole % 60:02}"
