"""Excel's workbooks, through openpyxl."""

from collections.abc import Sequence
from typing import IO, Any

from voxtally.formats.rows import Rows, printable


def write(rows: Rows, columns: Sequence[str], file: IO[str]) -> None:
    from openpyxl import Workbook
    from openpyxl.cell import WriteOnlyCell

    book = Workbook(write_only=True)
    sheet = book.create_sheet()

    def cell(value: Any) -> Any:
        if isinstance(value, str):
            value = WriteOnlyCell(sheet, printable(value))
            value.data_type = "s"  # Or text that begins with = would be a formula.
        return value

    sheet.append(list(map(cell, columns)))
    for row in rows:
        sheet.append([cell(row.get(column)) for column in columns])
    book.save(file.buffer)  # type: ignore[attr-defined]
