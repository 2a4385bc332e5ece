"""A table that says what is known of recordings besides their results."""

import os
from collections import defaultdict
from datetime import timedelta
from typing import TYPE_CHECKING, Any, TypeAlias

from voxtally.datasets.spellings import AUDIO
from voxtally.errors import FormatError
from voxtally.formats.spreadsheets import read_sheet, table_of
from voxtally.formats.tables import MISSING, Column, Row, Table
from voxtally.stats.discovery import ResultFile
from voxtally.stats.paths import PathIndex, steps_of
from voxtally.storage.locations import StrPath

if TYPE_CHECKING:
    import pandas

MetadataSource: TypeAlias = "StrPath | pandas.DataFrame"

_PATH = ("path", "recording", *AUDIO)


class Metadata:
    def __init__(self, source: MetadataSource, encoding: str | None = None) -> None:
        is_file = isinstance(source, str | os.PathLike)
        self.table = read_sheet(os.fspath(source), [_PATH], encoding) if is_file else _table_of_frame(source)
        self.rows: defaultdict[str, list[Row]] = defaultdict(list)  # By path.
        for row in self.table:
            path = row[_PATH].replace("\\", "/")
            self.rows["/" * path.startswith("/") + "/".join(steps_of(path))].append(row)
        self._index = PathIndex(self.rows)

    def rows_of(self, recording: str, file: ResultFile | None) -> list[Row]:
        fitting = self._index.fitting(recording, file)
        if len(fitting) > 1:
            raise FormatError(f"both {fitting[0]} and {fitting[1]} in {self.table.name} fit {recording}")
        return self.rows[fitting[0]] if fitting else []

    def texts(self, *columns: Column) -> dict[str, str]:
        """Each different text of the columns, and where it first stands."""
        places: dict[str, str] = {}
        for row in (row for rows in self.rows.values() for row in rows):
            for text in (row[column] for column in columns):
                if text not in places and text.casefold() not in MISSING:
                    places[text] = row.where
        return places


def _table_of_frame(frame: Any) -> Table:
    if not hasattr(frame, "itertuples"):
        raise TypeError(f"metadata must be a path or a pandas DataFrame, not {type(frame).__name__}.")
    if any(name is not None and name not in frame.columns for name in frame.index.names):
        frame = frame.reset_index()
    frame = frame.convert_dtypes()  # Whole numbers with gaps are held as floats.
    # pandas writes a column of dates without their midnights.
    texts = frame.astype({name: str for name, kind in frame.dtypes.items() if kind.kind == "M"}).astype(object)
    rows = (map(_text, row) for row in texts.where(frame.notna(), "").itertuples(index=False))
    return table_of("the metadata", [map(str, frame.columns), *rows], [_PATH])


def _text(value: object) -> str:
    return str(value.total_seconds() if isinstance(value, timedelta) else value)
