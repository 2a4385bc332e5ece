"""Read CSV and TSV files as people and spreadsheets save them, a row at a time."""

import csv
import os
import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import lru_cache
from itertools import chain, islice

from voxtally.errors import FormatError
from voxtally.formats.rows import unguard
from voxtally.formats.text import at_line, iter_lines, parse_number, parse_seconds
from voxtally.outputs import StrPath

Column = str | tuple[str, ...]
"""A column's name, or the names that it may go by, best first. Letter case, spaces and hyphens do not matter."""

_SEPARATORS = "\t,;|"
_HEADER_WITHIN_LINES = 100
_MISSING = frozenset({"", "na", "n/a", "#n/a", "nan", "null", "none", "-"})


@lru_cache(maxsize=1024)
def column_key(name: str) -> str:
    """The form in which column names are compared. A unit, as in "Start (s)", is dropped."""
    bare = re.sub(r"[(\[](s|sec|secs|seconds)[)\]]$", "", name.strip().casefold())
    return "_".join(re.split(r"[\s_-]+", bare.strip("\ufeff# ")))


def names_of(column: Column) -> tuple[str, ...]:
    return (column,) if isinstance(column, str) else column


@dataclass(frozen=True, slots=True)
class Row:
    table: "Table"
    line: int
    cells: list[str]  # One for each column.
    source: str  # As written, without its line ending, and with a separator for each column.

    def __getitem__(self, column: Column) -> str:
        """The cell without spaces around it, or "" if the table has no such column."""
        index = self.table.find(column)
        return "" if index is None else unguard(self.cells[index].strip())

    def get(self, column: Column) -> str | None:
        """None if the table has no such column."""
        return None if self.table.find(column) is None else self[column]

    @property
    def where(self) -> str:
        return f"{self.table.name}, line {self.line}"

    def number(self, column: Column) -> float | None:
        """None if the cell is empty or says NA."""
        if (text := self[column]).casefold() in _MISSING:
            return None
        with at_line(self.table.name, self.line):
            return parse_number(text, decimal_comma=self.table.separator != ",")

    def seconds(self, column: Column) -> float | None:
        """Like `number`, but never negative, and a clock such as 1:02:03 is read too."""
        if (text := self[column]).casefold() in _MISSING:
            return None
        try:
            return parse_seconds(text, decimal_comma=self.table.separator != ",")
        except ValueError as error:
            raise FormatError(f"{self.where}: {error}") from None


class Table:
    """A table that can be iterated once. Its header is the first line that holds every `required` column."""

    def __init__(self, name: str, lines: Iterable[str], required: Sequence[Column]) -> None:
        self.name = name
        lines = iter(lines)
        head = list(islice(lines, _HEADER_WITHIN_LINES))
        self._header_line, self.separator, self.columns = _find_header(name, head, required)
        self.header = head[self._header_line - 1].rstrip("\r\n")
        self.line_ending = "\r\n" if head[self._header_line - 1].endswith("\r\n") else "\n"
        self.keys = [column_key(column) for column in self.columns]
        self._lines = chain(head[self._header_line :], lines)
        self._found: dict[Column, int | None] = {}

    def find(self, column: Column) -> int | None:
        """The column's position, or None."""
        if column not in self._found:
            key = next((key for key in map(column_key, names_of(column)) if key in self.keys), None)
            if key is not None and self.keys.count(key) > 1:
                raise FormatError(f"{self.name}: two columns are named {key!r}. Rename one of them.")
            self._found[column] = None if key is None else self.keys.index(key)
        return self._found[column]

    def __contains__(self, column: Column) -> bool:
        return self.find(column) is not None

    def __iter__(self) -> Iterator[Row]:
        width = len(self.columns)
        for line, cells, source in self._tab_records() if self.separator == "\t" else self._quoted_records():
            is_header = source.lstrip("\ufeff") == self.header  # Files joined end to end repeat it.
            is_comment = source.startswith("#") and width > 1 and not any(cells[1:])
            if is_header or is_comment or not "".join(cells).strip(" \t\xa0\x1a"):
                continue
            if extra := len(cells[width:]):
                if "".join(cells[width:]).strip():
                    raise FormatError(
                        f"{self.name}, line {line}: {len(cells)} cells, but the header has {width}. "
                        f"Put quotes around any cell that holds {self.separator!r}."
                    )
                source = source.rsplit(self.separator, extra)[0]
            lacking = width - len(cells)
            yield Row(self, line, cells[:width] + [""] * lacking, source + self.separator * lacking)

    def _tab_records(self) -> Iterator[tuple[int, list[str], str]]:
        """Common Voice leaves quotes unclosed, so a quote never carries a cell past a tab or a line's end."""
        for number, line in enumerate(self._lines, self._header_line + 1):
            source = line.rstrip("\r\n")
            yield number, [_unquote(cell) for cell in source.split("\t")], source

    def _quoted_records(self) -> Iterator[tuple[int, list[str], str]]:
        taken: list[str] = []

        def recorded() -> Iterator[str]:
            for line in self._lines:
                taken.append(line)
                yield line

        number = self._header_line + 1
        try:
            for cells in csv.reader(recorded(), delimiter=self.separator, skipinitialspace=True, strict=True):
                yield number, cells, "".join(taken).rstrip("\r\n")
                number += len(taken)
                taken.clear()
        except csv.Error as error:
            raise FormatError(f"{self.name}, line {number}: a quote is unclosed or out of place ({error})") from None


def read_table(path: StrPath, required: Sequence[Column], encoding: str | None = None) -> Table:
    """Open a CSV or TSV file of any size. Raises FormatError if it lacks a required column."""
    return Table(os.fspath(path), iter_lines(path, encoding), required)


def _unquote(cell: str) -> str:
    return cell[1:-1].replace('""', '"') if len(cell) > 1 and cell[0] == cell[-1] == '"' else cell


def _find_header(name: str, head: list[str], required: Sequence[Column]) -> tuple[int, str, list[str]]:
    wanted = [{column_key(alias) for alias in names_of(column)} for column in required]
    nearest: tuple[int, int, list[str], Sequence[Column]] = (0, 0, [], required)
    for number, line in enumerate(head, 1):
        for separator in sorted(_SEPARATORS, key=lambda mark: (-line.count(mark), mark != ",")):
            try:
                cells = next(csv.reader([line], delimiter=separator, skipinitialspace=True), [])
            except csv.Error:
                continue
            keys = set(map(column_key, cells))
            lacking = [column for column, aliases in zip(required, wanted, strict=True) if not aliases & keys]
            if not lacking and any(keys):
                return number, separator, cells
            nearest = max(nearest, (len(required) - len(lacking), len(cells), cells, lacking), key=lambda one: one[:2])
    if not any(nearest[2]):
        raise FormatError(f"{name}: the file is empty")
    found = ", ".join(repr(cell[:30]) for cell in nearest[2][:20])
    raise FormatError(f"{name}: there is no column {' or '.join(map(repr, names_of(nearest[3][0])))} (found: {found})")
