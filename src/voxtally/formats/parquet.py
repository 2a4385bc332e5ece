"""Parquet, through pyarrow."""

from collections.abc import Sequence
from typing import IO

from voxtally.formats.rows import Rows


def write(rows: Rows, columns: Sequence[str], file: IO[str]) -> None:
    import pyarrow.parquet

    table = pyarrow.Table.from_pylist([{column: row.get(column) for column in columns} for row in rows])
    pyarrow.parquet.write_table(table, file.buffer)  # type: ignore[attr-defined]
