"""Write rows as a table for people, CSV, TSV, JSON lines or a JSON array, without holding them all."""

import json
import re
from collections.abc import Callable, Iterable, Mapping, Sequence
from itertools import chain, islice
from typing import IO, Any

Rows = Iterable[Mapping[str, Any]]
RowWriter = Callable[[Rows, Sequence[str], IO[str]], None]

_MEASURED_ROWS = 500  # A table's columns are as wide as these rows need.
_FORMULA = re.compile(r"'*(?:[\t\r]|\s*[=+\-@].)", re.DOTALL)
_DECIMALS = {"female_probability": 2, "median_f0": 0, "speaker_female_probability": 2}


def guard(text: str) -> str:
    """Text that a spreadsheet would run as a formula gets an apostrophe in front."""
    return f"'{text}" if _FORMULA.match(text) else text


def unguard(text: str) -> str:
    return text[1:] if text.startswith("'") and _FORMULA.match(text) else text


def printable(text: str) -> str:
    """Text with line breaks, terminal codes and stray bytes spelled out."""
    return text if text.isprintable() else "".join(char if char.isprintable() else repr(char)[1:-1] for char in text)


def to_json(value: Any, indent: int | None = None) -> str:
    text = json.dumps(value, ensure_ascii=False, indent=indent)
    return text.encode(errors="backslashreplace").decode()  # A stray byte in a name must not spoil the UTF-8.


def join_cells(values: Iterable[Any], separator: str = ",") -> str:
    """A line of CSV or TSV, without its ending."""
    return separator.join(_cell(value, separator) for value in values)


def write_csv(rows: Rows, columns: Sequence[str], file: IO[str], separator: str = ",") -> None:
    file.write(join_cells(columns, separator) + "\n")
    for row in rows:
        file.write(join_cells(map(row.get, columns), separator) + "\n")


def write_tsv(rows: Rows, columns: Sequence[str], file: IO[str]) -> None:
    write_csv(rows, columns, file, "\t")


def write_jsonl(rows: Rows, columns: Sequence[str], file: IO[str]) -> None:
    for row in rows:
        file.write(to_json({column: row.get(column) for column in columns}) + "\n")


def write_json(rows: Rows, columns: Sequence[str], file: IO[str]) -> None:
    write_array(({column: row.get(column) for column in columns} for row in rows), file)


def write_document(document: Mapping[str, Any], file: IO[str]) -> None:
    file.write(to_json(document, indent=1) + "\n")


def write_array(objects: Iterable[Any], file: IO[str]) -> None:
    """A JSON array, with a line for each object."""
    file.write("[")
    for index, one in enumerate(objects):
        file.write(("," if index else "") + "\n" + to_json(one))
    file.write("\n]\n")


def readable(column: str, value: Any) -> str:
    """A value as people like to read it."""
    if isinstance(value, float):
        return f"{value:.1%}" if column.endswith("share") else f"{value:.{_DECIMALS.get(column, 2)}f}"
    return "" if value is None else printable(str(value))


def _cell(value: Any, separator: str) -> str:
    if not isinstance(value, str):
        return "" if value is None else str(value)
    if separator == "\t":  # Readers of TSV disagree about quotes.
        return guard(re.sub(r"[\t\r\n]", " ", value))
    text = guard(value)
    # Semicolons and tabs too, since a spreadsheet may split on them and start a formula in mid-cell.
    return '"' + text.replace('"', '""') + '"' if re.search(r'[",;|\t\r\n]|^ ', text) else text


def write_table(rows: Rows, columns: Sequence[str], file: IO[str]) -> None:
    rows = iter(rows)
    head = list(islice(rows, _MEASURED_ROWS))
    if len(head) < _MEASURED_ROWS:
        rare = ("error", "damaged_seconds")
        columns = [column for column in columns if column not in rare or any(row.get(column) for row in head)]
    layout = [
        (
            str.rjust if any(isinstance(row.get(column), int | float) for row in head) else str.ljust,
            max(len(readable(column, row.get(column))) for row in [{column: column}, *head]),
        )
        for column in columns
    ]
    for row in chain([{column: column for column in columns}], head, rows):
        cells = (
            align(readable(column, row.get(column)), width)
            for column, (align, width) in zip(columns, layout, strict=True)
        )
        file.write("  ".join(cells).rstrip() + "\n")
