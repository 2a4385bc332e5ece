"""What scoring clips and scoring timelines share: groups of rows, and the rows of several models."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import replace
from typing import Any

from voxtally.datasets.entries import distinct
from voxtally.errors import Failure, FormatError
from voxtally.evaluation.reports import Evaluation, Scores
from voxtally.options import Part

MAX_GROUPS = 5000
Columns = Mapping[str, Sequence[Any]]


def require_some(name: str, rows: list[int], problems: list[str]) -> None:
    if not rows:
        errors = [one.exception if isinstance(one, Failure) else FormatError(one) for one in problems[:5]]
        lines = [f"{name}: there is nothing to score.", *(": ".join(error.args) for error in errors)]
        raise FormatError("\n  ".join(lines), remedy=next((error.remedy for error in errors if error.remedy), None))


def members_of(name: str, cells: Sequence[Mapping[str, str]]) -> dict[str, dict[str, list[int]]]:
    """The rows that hold each value of each column."""
    members: dict[str, dict[str, list[int]]] = defaultdict(lambda: defaultdict(list))
    for row, groups in enumerate(cells):
        for column, value in groups.items():
            members[column][value].append(row)
    for column, values in members.items():
        if len(values) > MAX_GROUPS:
            raise FormatError(name, f"the column {column!r} has {len(values):,} values; the limit is {MAX_GROUPS:,}")
    return members


def score_groups(
    members: dict[str, dict[str, list[int]]], counted: list[int], score: Callable[[list[int]], Scores]
) -> dict[str, dict[str, Scores]]:
    wanted = set(counted)
    return {
        column: {key: score(rows) for key in sorted(values) if (rows := [row for row in values[key] if row in wanted])}
        for column, values in members.items()
    }


def part_columns(parts: Sequence[Part]) -> Columns:
    """Those of start, end and channel that any row names."""
    columns = {name: [getattr(part, name) for part in parts] for name in ("start", "end", "channel")}
    is_cut = any(columns["start"]) or any(columns["end"])
    wanted = ["start", "end"] * is_cut + ["channel"] * any(one is not None for one in columns["channel"])
    return {name: columns[name] for name in wanted}


def combined(
    evaluations: Sequence[Evaluation],
    shared: Columns,
    groups: Sequence[Mapping[str, str]],
    errors: Iterable[str | None],
) -> Evaluation:
    """The first, with the others. Its rows hold the shared columns, and then each model's, numbered from the second."""
    asked = [(name, [row[name] for row in groups]) for name in groups[0] if name not in shared]
    own = [pair for one in evaluations for pair in one.columns.items()]
    names = distinct([*shared, *(name for name, _ in own), "error", *(name for name, _ in asked)])
    values = [*shared.values(), *(column for _, column in own), list(errors), *(column for _, column in asked)]
    return replace(evaluations[0], others=evaluations[1:], columns=dict(zip(names, values, strict=True)))
