"""A batch's outcomes as a data frame."""

from collections.abc import Iterable, Iterator, Mapping
from dataclasses import asdict
from typing import TYPE_CHECKING, Any

from voxtally.batch.jobs import Outcome
from voxtally.results import Tabular, data_frame

if TYPE_CHECKING:
    import pandas


def to_pandas(outcomes: Iterable[Outcome[Any]]) -> "pandas.DataFrame":
    """The rows of each result, after its `path`. An input that failed gets one row, with its `error`.

    This takes what `classify_many`, `segment_many` or `segment_archive` gives, and needs pandas.
    """
    rows = [
        {"path": outcome.path, **row, "error": outcome.error and str(outcome.error)}
        for outcome in outcomes
        for row in list(_rows(outcome.result)) or [{}]
    ]
    columns = dict.fromkeys(column for row in rows for column in row if column not in ("path", "error"))
    return data_frame(rows, ["path", *columns, "error"])


def _rows(result: Any) -> Iterator[Mapping[str, Any]]:
    if isinstance(result, Tabular):
        yield from result.rows()
    elif result is not None:  # Where a timeline was saved, and its totals.
        row = asdict(result)
        seconds = {f"{label}_seconds": value for label, value in row.pop("seconds").items()}
        yield row | seconds | {"female_share": result.female_share}
