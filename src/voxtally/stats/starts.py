"""When each recording began, from the metadata or from its path."""

from collections.abc import Sequence
from functools import cached_property

from voxtally.errors import FormatError
from voxtally.formats.tables import Column, Row
from voxtally.stats.dates import DATE_ORDERS, Moment, TimePattern, read_moments
from voxtally.stats.metadata import Metadata

_RECORDED_AT, _DATE, _TIME = "recorded_at", ("date", "datetime", "date_time", "start_date"), ("time", "start_time")


class Starts:
    """The date and the time each come from the first that has them: recorded_at, the path, other columns, a default."""

    def __init__(
        self, metadata: Metadata | None, time_pattern: str | None, date_order: str | None, start_time: str | None
    ) -> None:
        if date_order not in (None, *DATE_ORDERS):
            raise ValueError(f"date_order must be one of {', '.join(DATE_ORDERS)}, not {date_order!r}.")
        self._metadata, self.date_order = metadata, date_order
        self._pattern = None if time_pattern is None else TimePattern(time_pattern)
        self._default = Moment()
        if start_time is not None:
            self._default = read_moments({start_time: "the start time"}, are_times=True)[start_time]._replace(date=None)

    @cached_property
    def _columns(self) -> dict[Column, dict[str, Moment]]:
        """Read only when needed, since a table may have a column `date` that means something else."""
        columns: dict[Column, dict[str, Moment]] = {}
        for column in (_RECORDED_AT, _DATE, _TIME):
            has_date, has_time = self._gives(columns)
            is_needed = column == _RECORDED_AT or not (has_date if column == _DATE else has_time)
            if is_needed and self._metadata and column in self._metadata.table:
                columns[column] = read_moments(self._metadata.texts(column), self.date_order, are_times=column == _TIME)
        return columns

    def _gives(self, columns: dict[Column, dict[str, Moment]]) -> tuple[bool, bool]:
        moments = [moment for column in columns.values() for moment in column.values()]
        has_date, has_time = (self._pattern.has_date, self._pattern.has_time) if self._pattern else (False, False)
        return has_date or any(one.date for one in moments), has_time or any(one.time for one in moments)

    def known(self) -> tuple[bool, bool]:
        """Whether any dates are given, and whether any times of day are."""
        has_date, has_time = self._gives(self._columns)
        return has_date, has_time or self._default.time is not None

    def of(self, recording: str, rows: Sequence[Row]) -> Moment:
        moment = self._in_column(_RECORDED_AT, rows)
        if self._pattern and not all(moment):
            moment = moment.otherwise(self._pattern.find(recording))
        for column in (_DATE, _TIME):
            moment = moment if all(moment) else moment.otherwise(self._in_column(column, rows))
        return moment.otherwise(self._default)

    def _in_column(self, column: Column, rows: Sequence[Row]) -> Moment:
        moments = self._columns.get(column, {})
        found = [(moments[row[column]], row) for row in rows if row[column] in moments]
        timed = [(moment.time, row) for moment, row in found if moment.time]
        if other := next((row for time, row in timed if time != timed[0][0]), None):
            raise FormatError(other.where, f"line {timed[0][1].line} gives this recording another start time")
        # A schedule's rows after midnight may bear the next day's date.
        return Moment(
            min((moment.date for moment, _ in found if moment.date), default=None), timed[0][0] if timed else None
        )
