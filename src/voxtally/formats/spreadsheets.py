"""Excel's workbooks, through openpyxl."""

import csv
import io
import warnings
from collections.abc import Iterable, Iterator, Sequence
from datetime import datetime, time, timedelta
from typing import IO, Any

from voxtally.errors import FormatError
from voxtally.formats.rows import Rows, printable
from voxtally.formats.tables import Column, Table, read_table
from voxtally.storage.locations import ending_of
from voxtally.storage.sources import open_binary

_MOST_ROWS = 1_048_575  # Below the header. Excel opens no more.


def write(rows: Rows, columns: Sequence[str], file: IO[str]) -> None:
    from openpyxl import Workbook
    from openpyxl.cell import WriteOnlyCell
    from openpyxl.utils import get_column_letter

    book = Workbook(write_only=True)
    sheet = book.create_sheet()
    sheet.freeze_panes = "A2"
    for number, column in enumerate(columns, 1):
        sheet.column_dimensions[get_column_letter(number)].width = max(len(column) + 2, 14)

    def cell(column: str, value: Any) -> Any:
        if isinstance(value, str | list | tuple | dict):
            value = WriteOnlyCell(sheet, printable(str(value)))
            value.data_type = "s"  # Or text that begins with = would be a formula.
        elif isinstance(value, float) and column.endswith(("_share", "_share_low", "_share_high", "_rate")):
            is_fraction = value <= 1
            value = WriteOnlyCell(sheet, value)
            value.number_format = "0.0%" if is_fraction else "General"
        return value

    sheet.append([cell(column, column) for column in columns])
    for count, row in enumerate(rows, 1):
        if count > _MOST_ROWS:
            sheet.close()
            raise FormatError(f"a workbook holds at most {_MOST_ROWS:,} rows", remedy=("Choose CSV", "output_format"))
        sheet.append([cell(column, row.get(column)) for column in columns])
    book.save(file.buffer)  # type: ignore[attr-defined]


def read_sheet(path: str, required: Sequence[Column], encoding: str | None = None) -> Table:
    """A CSV or TSV file, or the first sheet of a workbook that has the required columns."""
    if ending_of(path) not in (".xlsx", ".xlsm"):
        return read_table(path, required, encoding)
    errors = []
    for rows in _sheets(path):
        try:
            return table_of(path, rows, required)
        except FormatError as error:
            errors.append(error)
    raise errors[0] if errors else FormatError(path, "the workbook has no sheet")


def table_of(name: str, rows: Iterable[Iterable[str]], required: Sequence[Column]) -> Table:
    text = io.StringIO(newline="")
    csv.writer(text, delimiter=";").writerows(rows)  # With semicolons, a comma in a number is a decimal mark.
    text.seek(0)
    return Table(name, text, required)


def _sheets(path: str) -> list[list[list[str]]]:
    from openpyxl import load_workbook

    try:
        with open_binary(path) as file, warnings.catch_warnings(action="ignore"):  # They are of styles, not of values.
            sheets = load_workbook(file, data_only=True).worksheets
            return [list(_rows(sheet)) for sheet in sheets if sheet.sheet_state == "visible"]
    except OSError as error:
        raise FormatError(path, f"cannot be read ({error.strerror or error})") from None
    except Exception as error:  # openpyxl passes on whatever its ZIP and XML readers raise.
        raise FormatError(path, f"not an Excel workbook, or a damaged one ({error})") from None


def _rows(sheet: Any) -> Iterator[list[str]]:
    """Cells that are merged downwards give their value to each of their rows."""
    tops = {
        (row, merged.min_col): sheet.cell(merged.min_row, merged.min_col)
        for merged in sheet.merged_cells.ranges
        for row in range(merged.min_row, merged.max_row + 1)
    }
    for cells in sheet.iter_rows():
        yield [_text(tops.get((cell.row, cell.column), cell)) for cell in cells]


def _text(cell: Any) -> str:
    """A workbook keeps a date as midnight of that day, so only the cell's format tells whether it has a time."""
    value, shown = cell.value, cell.number_format.lower()
    if isinstance(value, datetime):
        value = (value + timedelta(seconds=0.5)).replace(microsecond=0)
        return str(value if "h" in shown or value.time() != time() else value.date())
    if isinstance(value, time):
        value = datetime.combine(datetime.min, value) - datetime.min
    if isinstance(value, timedelta):
        minutes, seconds = divmod(round(value.total_seconds(), 3), 60)
        clock = f"{minutes // 60:02.0f}:{minutes % 60:02.0f}"
        return f"{clock}:{seconds:06.3f}".removesuffix(".000") if seconds or "s" in shown else clock
    return "" if value is None else str(value)
