"""Read CSV and TSV files as people and spreadsheets save them, a row at a time."""

import csv
import re
from collections import deque
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import lru_cache
from itertools import chain, islice

from voxtally.errors import FormatError
from voxtally.formats.rows import unguard
from voxtally.formats.text import at_line, iter_lines, parse_number, parse_seconds
from voxtally.storage.sources import FileSource, name_of

Column = str | tuple[str, ...]
"""A column's name, or the names that it may go by, best first. Letter case, spaces and hyphens do not matter."""

MAX_COLUMNS = 20_000  # More than a spreadsheet has.
_SEPARATORS = "\t,;|"
_HEADER_WITHIN_LINES = 100
_LINES_IN_CELL = 20  # Of a TSV file.
MISSING = frozenset({"", "na", "n/a", "#n/a", "nan", "null", "none", "-"})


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
    problem: str | None = None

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
        if (text := self[column]).casefold() in MISSING:
            return None
        with at_line(self.table.name, self.line):
            return parse_number(text, decimal_comma=self.table.separator != ",")

    def seconds(self, column: Column) -> float | None:
        """Like `number`, but never negative, and a clock such as 1:02:03 is read too."""
        if (text := self[column]).casefold() in MISSING:
            return None
        try:
            return parse_seconds(text, decimal_comma=self.table.separator != ",")
        except ValueError as error:
            raise FormatError(self.where, error) from None


class Table:
    """A table that can be iterated once. Its header is the first line that holds every `required` column."""

    def __init__(
        self, name: str, lines: Iterable[str], required: Sequence[Column], remedy: tuple[str, str] | None = None
    ) -> None:
        self.name = name
        lines = iter(lines)
        head = list(islice(lines, _HEADER_WITHIN_LINES))
        self._header_line, self.separator, self.columns = _find_header(name, head, required, remedy)
        if len(self.columns) > MAX_COLUMNS:
            raise FormatError(name, f"more than the limit of {MAX_COLUMNS:,} columns")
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
                raise FormatError(self.name, f"two columns are named {key!r}. Rename one of them.")
            self._found[column] = None if key is None else self.keys.index(key)
        return self._found[column]

    def __contains__(self, column: Column) -> bool:
        return self.find(column) is not None

    def __iter__(self) -> Iterator[Row]:
        for row in self.rows():
            if row.problem:
                raise FormatError(row.where, row.problem)
            yield row

    def rows(self) -> Iterator[Row]:
        """Every row, even one with too many cells. Its last cell then holds the rest."""
        width = len(self.columns)
        for line, cells, source in self._tab_records() if self.separator == "\t" else self._quoted_records():
            is_header = source.lstrip("\ufeff") == self.header  # Files joined end to end repeat it.
            is_comment = source.startswith("#") and width > 1 and not any(cells[1:])
            if is_header or is_comment or not "".join(cells).strip(" \t\xa0\x1a"):
                continue
            if extra := len(cells[width:]):
                if "".join(cells[width:]).strip():
                    problem = (
                        f"{len(cells)} cells, but the header has {width}. Quote any cell that holds the separator."
                    )
                    yield Row(
                        self, line, [*cells[: width - 1], self.separator.join(cells[width - 1 :])], source, problem
                    )
                    continue
                source = source.rsplit(self.separator, extra)[0]
            lacking = width - len(cells)
            yield Row(self, line, cells[:width] + [""] * lacking, source + self.separator * lacking)

    def _tab_records(self) -> Iterator[tuple[int, list[str], str]]:
        """Common Voice leaves quotes unclosed, so a quote spans tabs or lines only if that makes one whole row."""
        ahead: deque[str] = deque(islice(self._lines, _LINES_IN_CELL))
        number = self._header_line + 1
        while ahead:
            source = ahead[0].rstrip("\r\n")
            cells, taken = source.split("\t"), 1
            if '"' in source:
                is_open = any(cell.startswith('"') and cell.count('"') % 2 for cell in cells)
                cells, taken = (is_open and self._whole_row(ahead)) or (list(map(_unquote, cells)), 1)
                source = "".join(islice(ahead, taken)).rstrip("\r\n")
            yield number, cells, source
            number += taken
            for _ in range(taken):
                ahead.popleft()
            ahead.extend(islice(self._lines, taken))

    def _whole_row(self, lines: deque[str]) -> tuple[list[str], int] | None:
        """The cells of a properly quoted row and its number of lines, unless its second line is a row by itself."""
        reader = csv.reader(lines, delimiter="\t", strict=True)
        with suppress(csv.Error):
            cells, width = next(reader), len(self.columns)
            swallows_row = reader.line_num > 1 and lines[0].count("\t") == lines[1].count("\t") == width - 1
            if len(cells) == width and not swallows_row:
                return cells, reader.line_num
        return None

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
            raise FormatError(f"{self.name}, line {number}", f"a quote is unclosed or out of place ({error})") from None


def read_table(path: FileSource, required: Sequence[Column], encoding: str | None = None) -> Table:
    """Open a CSV or TSV file of any size. Raises FormatError if it lacks a required column."""
    return Table(name_of(path), iter_lines(path, encoding), required)


def _unquote(cell: str) -> str:
    return cell[1:-1].replace('""', '"') if len(cell) > 1 and cell[0] == cell[-1] == '"' else cell


def _find_header(
    name: str, head: list[str], required: Sequence[Column], remedy: tuple[str, str] | None
) -> tuple[int, str, list[str]]:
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
        raise FormatError(name, "the file is empty")
    if any("\0" in line for line in head):
        raise FormatError(name, "this is not a text file. Save a spreadsheet as CSV.")
    found = ", ".join(repr(cell[:30]) for cell in nearest[2][:20])
    raise FormatError(
        name,
        f"there is no column {' or '.join(map(repr, names_of(nearest[3][0])[:4]))} (found: {found})",
        remedy=remedy,
    )
