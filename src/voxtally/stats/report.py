"""A tally as one HTML page, with no script and nothing to fetch."""

from collections.abc import Mapping, Sequence
from importlib.resources import files
from string import Template

from voxtally.formats.html import as_text, page
from voxtally.results import LABELS, SEGMENT_LABELS
from voxtally.stats.totals import Group, Tally
from voxtally.storage.locations import StrPath
from voxtally.storage.outputs import write_whole

DEFAULT_TITLE = "Speaking time by voice"
_CHARTED_GROUPS = 100  # The table holds them all.
_NAMES = {name: label.title for name, label in LABELS.items()}


def save_report(tally: Tally, path: StrPath, title: str = DEFAULT_TITLE) -> None:
    """Write a tally as a self-contained page, whole or not at all."""
    with write_whole(path) as file:
        file.write(render_report(tally, title))


def render_report(tally: Tally, title: str = DEFAULT_TITLE) -> str:
    total = tally.total
    groups = tally.groups if tally.by else (total,)
    longest = {group.key for group in sorted(groups, key=lambda group: -group.speech_seconds)[:_CHARTED_GROUPS]}
    charted = [group for group in groups if group.key in longest]
    scale = max((sum(group.seconds.values()) for group in charted), default=0.0)
    counts = {"Recordings that failed": total.failed, "Result files that could not be read": len(tally.errors)}
    left_out = "".join(
        f'<p class="warning">{what}, and are not counted: {count:,}.</p>' for what, count in counts.items() if count
    )
    body = Template(files(__package__).joinpath("report.html").read_text("utf-8")).substitute(
        share=_percent(total.female_share),
        speech=_length(total.speech_seconds),
        unsure=_percent(total.unsure_share),
        recordings=f"{total.recordings:,}",
        bounds=_bounds(total),
        left_out=left_out,
        by=as_text(f" by {' and '.join(tally.by)}" if tally.by else ""),
        cut=f"<p>The {_CHARTED_GROUPS} groups with the most speech, of {len(groups):,}.</p>"
        * (len(groups) > len(charted)),
        share_legend=_legend(SEGMENT_LABELS[:2]),
        share_bars="\n".join(map(_share_bar, charted)),
        time_legend=_legend(SEGMENT_LABELS),
        time_bars="\n".join(_time_bar(group, scale) for group in charted),
        heads="".join(f"<th scope=col>{as_text(name)}</th>" for name in tally.by or [""]),
        rows="\n".join(_table_row(group, list(map(_value, group.key))) for group in groups if tally.by),
        total=_table_row(total, ["All", *[""] * (len(tally.by) - 1)]),
        models=as_text(f" Model: {', '.join(tally.models)}." if tally.models else ""),
    )
    return page(title, body)


def _value(value: str) -> str:
    return value or "(none)"


def _name(group: Group) -> str:
    return as_text(" · ".join(map(_value, group.key)) or "All")


def _percent(share: float | None) -> str:
    return "n/a" if share is None else f"{share:.1%}"


def _length(seconds: float) -> str:
    if seconds >= 3600:
        return f"{seconds / 3600:,.1f} h"
    return f"{seconds / 60:.1f} min" if seconds >= 60 else f"{seconds:.1f} s"


def _clock(seconds: float) -> str:
    whole = round(seconds)
    return f"{whole // 3600:,}:{whole // 60 % 60:02}:{whole % 60:02}"


def _bounds(total: Group) -> str:
    if (total.unsure_share or 0) < 0.001:
        return ""
    least = total.seconds["female"] / total.speech_seconds
    most = least + total.seconds["unsure"] / total.speech_seconds
    return f" However the undecided time were divided, the share would lie between {least:.1%} and {most:.1%}."


def _legend(labels: Sequence[str]) -> str:
    return "".join(
        f'<span><i class="{label}"></i>{_NAMES[label]}</span>' for label in SEGMENT_LABELS if label in labels
    )


def _bar(seconds: Mapping[str, float], scale: float) -> str:
    return "".join(
        f'<i class="{label}" style="width:{seconds[label] / scale:.3%}" '
        f'title="{_NAMES[label]}: {_length(seconds[label])}"></i>'
        for label in SEGMENT_LABELS
        if seconds.get(label)
    )


def _share_bar(group: Group) -> str:
    decided = {label: group.seconds[label] for label in ("female", "male")}
    lacking = f"{group.failed:,} failed" if group.failed else "no speech"
    note = f"{_percent(group.unsure_share)} undecided" if group.speech_seconds else lacking
    return (
        f'<span>{_name(group)}</span><span class="bar halves">{_bar(decided, sum(decided.values()))}</span>'
        f"<b>{_percent(group.female_share)}</b><small>{note}</small>"
    )


def _time_bar(group: Group, scale: float) -> str:
    return (
        f'<span>{_name(group)}</span><span class="bar">{_bar(group.seconds, scale)}</span>'
        f"<b>{_length(sum(group.seconds.values()))}</b><small>{_length(group.speech_seconds)} of speech</small>"
    )


def _table_row(group: Group, names: list[str]) -> str:
    times = [_clock(group.seconds[label]) for label in SEGMENT_LABELS]
    cells = [_percent(group.female_share), *times, f"{group.recordings:,}"]
    heads = "".join(f"<th scope=row>{as_text(name)}</th>" for name in names)
    return f"<tr>{heads}{''.join(f'<td>{cell}</td>' for cell in cells)}</tr>"
