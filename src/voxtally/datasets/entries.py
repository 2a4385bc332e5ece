"""A manifest's rows, whatever its format: which part of which file each one names, and what it declares."""

import os
from abc import ABC, abstractmethod
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import lru_cache
from itertools import chain
from typing import IO, Any
from unicodedata import normalize

from voxtally.audio.inputs import Input
from voxtally.datasets.spellings import AUDIO, DECLARED, SPEAKER
from voxtally.errors import FormatError
from voxtally.formats.registry import write_rows
from voxtally.formats.segments import END, START
from voxtally.formats.tables import MISSING, Column, column_key, names_of
from voxtally.formats.text import check_order, parse_seconds
from voxtally.options import WHOLE, Part
from voxtally.storage import locations

Labelled = tuple[Any, Mapping[str, Any]]
"""An entry's `content`, and the results to add to it."""

_START = ("offset", *START)


@dataclass(frozen=True, slots=True)
class Entry:
    """One row of a manifest."""

    line: int
    where: str  # For messages.
    content: Any  # What its manifest needs to write it back.
    cells: Mapping[str, str]  # By `column_key`.
    audio: str = ""
    part: Part = WHOLE
    speaker: str = ""
    declared: str = ""
    problem: str | None = None  # Why its audio cannot be read.
    is_broken: bool = False  # None of its cells can be trusted.

    def __getitem__(self, column: Column) -> str:
        return _cell(self.cells, column)

    def to_input(self) -> Input:
        name = self.audio or f"line {self.line}"
        return Input(name, name, self.part, problem=self.problem)


@dataclass(frozen=True, slots=True)
class Layout:
    """Where a manifest keeps things. What is None is found by its usual names and places."""

    audio_column: str | None = None
    speaker_column: str | None = None
    declared_column: str | None = None
    audio_root: locations.StrPath | None = None
    encoding: str | None = None

    @property
    def audio(self) -> Column:
        return self.audio_column or AUDIO

    @property
    def speaker(self) -> Column:
        return self.speaker_column or SPEAKER

    @property
    def declared(self) -> Column:
        return self.declared_column or DECLARED


class Manifest(ABC):
    """Can be iterated once, in flat memory."""

    has_decimal_comma = True
    is_cut_to_duration = False  # Whether a duration without a start names a part, or only describes the clip.

    def __init__(self, name: str, layout: Layout, columns: Sequence[str], roots: Sequence[str]) -> None:
        self.name, self.layout, self.columns, self.files = name, layout, columns, [name]
        self._roots = roots if layout.audio_root is None else [os.fspath(layout.audio_root)]
        self._keys = set(map(column_key, columns))
        self.locate = lru_cache(maxsize=256)(self._locate)
        self.require(*filter(None, [layout.speaker_column, layout.declared_column]))

    def __contains__(self, column: Column) -> bool:
        return not self._keys.isdisjoint(map(column_key, names_of(column)))

    def require(self, *columns: Column, argument: str | None = None) -> None:
        for column in columns:
            if column not in self:
                wanted = " or ".join(map(repr, names_of(column)[:4]))
                cause = f"there is no column {wanted} (found: {', '.join(repr(one[:30]) for one in self.columns[:20])})"
                raise FormatError(self.name, cause, remedy=("Name the column", argument) if argument else None)

    @abstractmethod
    def __iter__(self) -> Iterator[Entry]: ...

    def write(self, rows: Iterable[Labelled], added: Sequence[str], file: IO[str], output_format: str | None) -> None:
        """Write rows whose content is a list of cells, with results after them. None is the manifest's own format."""
        columns = distinct(chain(self.columns, added))
        whole = (dict(zip(columns, [*cells, *map(results.get, added)], strict=True)) for cells, results in rows)
        write_rows(whole, columns, file, output_format or "tsv")

    def entry(self, line: int, content: Any, cells: Mapping[str, str], problem: str | None = None) -> Entry:
        """The one place where cells get their meaning."""
        audio, part, is_broken = "", WHOLE, problem is not None
        if not is_broken:
            audio, problem = self.locate(_cell(cells, self.layout.audio))
            try:
                part = self._part(cells)
            except ValueError as error:
                problem = str(error)
        speaker, declared = _cell(cells, self.layout.speaker), _cell(cells, self.layout.declared)
        return Entry(
            line, f"{self.name}, line {line}", content, cells, audio, part, speaker, declared, problem, is_broken
        )

    def _part(self, cells: Mapping[str, str]) -> Part:
        def seconds(column: Column) -> float | None:
            text = _cell(cells, column)
            return None if text.casefold() in MISSING else parse_seconds(text, decimal_comma=self.has_decimal_comma)

        start, end = seconds(_START), seconds(END)
        is_cut = start is not None or self.is_cut_to_duration or "offset" in cells
        if end is None and is_cut and (length := seconds("duration")):  # As in NeMo, 0 means all the rest.
            end = round((start or 0) + length, 6)
        if end is None:
            return Part(start) if start else WHOLE
        return Part(*check_order(start or 0.0, end))

    def _locate(self, path: str) -> tuple[str, str | None]:
        """A path's place below the first root that has it, or else what is wrong."""
        if not path:
            return path, "the row names no audio file"
        places = list(dict.fromkeys(locations.join(root, path) for root in self._roots))
        # macOS spells accents apart from their letters, and Windows parts folders with backslashes.
        others = (normalize(form, place).replace("\\", "/") for form in ("NFC", "NFD") for place in places)
        # Only regular files count: a row that named a pipe or a terminal would wait for ever.
        found = next(
            (place for place in chain(places, others) if locations.is_url(place) or os.path.isfile(place)), None
        )
        return (found, None) if found else (path, f"no such file (looked for {' and '.join(places)})")


def _cell(cells: Mapping[str, str], column: Column) -> str:
    for key in _keys_of(column):
        if key in cells:
            return cells[key]
    return ""


@lru_cache(maxsize=256)
def _keys_of(column: Column) -> list[str]:
    return list(map(column_key, names_of(column)))


def distinct(names: Iterable[str]) -> list[str]:
    """The names, with a number after each that is already taken, so that no value is overwritten."""
    taken: dict[str, int] = {}
    for name in names:
        free = name
        while free in taken:
            taken[name] += 1
            free = f"{name}_{taken[name]}"
        taken[free] = 1
    return list(taken)
