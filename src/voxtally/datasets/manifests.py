"""Manifests of clips, as tables or JSON lines. A row is written back as it came, with results after it."""

import json
import os
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import lru_cache
from itertools import chain
from typing import IO, Any
from unicodedata import normalize

from voxtally.errors import FormatError
from voxtally.formats.rows import join_cells, to_json, write_rows
from voxtally.formats.tables import Column, Table, column_key, names_of
from voxtally.formats.text import check_order, iter_lines, look_ahead, parse_seconds
from voxtally.storage import locations

AUDIO = (
    "audio_filepath",
    "path",
    "audio",
    "audio_path",
    "file",
    "file_name",
    "filename",
    "filepath",
    "file_path",
    "wav",
)
SPEAKER = ("client_id", "speaker", "speaker_id", "spk", "spk_id", "spkid")
DECLARED = ("gender", "sex", "label")

Labelled = tuple[Any, Mapping[str, Any]]
"""An entry's `content`, and the results to add to it."""


@dataclass(frozen=True, slots=True)
class Entry:
    """One row of a manifest."""

    line: int
    content: Any  # What its manifest needs to write it back.
    audio: str = ""
    start: float = 0.0
    end: float | None = None
    speaker: str = ""
    declared: str = ""
    problem: str | None = None


@dataclass(frozen=True, slots=True)
class Layout:
    """Where a manifest keeps things. What is None is found by its usual names and places."""

    audio_column: str | None = None
    speaker_column: str | None = None
    declared_column: str | None = None
    audio_root: str | None = None
    encoding: str | None = None


class Manifest(ABC):
    """Can be iterated once, in flat memory."""

    name: str
    files: Sequence[str]

    @abstractmethod
    def __iter__(self) -> Iterator[Entry]: ...

    @abstractmethod
    def write(self, rows: Iterable[Labelled], columns: Sequence[str], file: IO[str], output_format: str | None) -> None:
        """In the manifest's own format, unless another is named."""


def audio_finder(roots: Sequence[str]) -> Callable[[str], tuple[str, str | None]]:
    """A call that gives a path's place below the first root that has it, or else what is wrong."""

    @lru_cache(maxsize=256)
    def find(path: str) -> tuple[str, str | None]:
        if not path:
            return path, "the row names no audio file"
        places = list(dict.fromkeys(locations.join(root, path) for root in roots))
        # Only regular files count: a row that named a pipe or a terminal would wait for ever.
        # macOS spells accents apart from their letters, and other systems do not.
        spellings = chain(places, (normalize(form, place) for form in ("NFC", "NFD") for place in places))
        found = next((place for place in spellings if locations.is_url(place) or os.path.isfile(place)), None)
        return (found, None) if found else (path, f"no such file (looked for {' and '.join(places)})")

    return find


def write_converted(
    rows: Iterable[Labelled], own: Sequence[str], added: Sequence[str], file: IO[str], output_format: str
) -> None:
    """Write rows whose content is a list of cells."""
    columns = _distinct(chain(own, added))
    whole = (dict(zip(columns, [*cells, *map(results.get, added)], strict=True)) for cells, results in rows)
    write_rows(whole, columns, file, output_format)


def _distinct(names: Iterable[str]) -> list[str]:
    """The names, with a number after each that is already taken, so that no value is overwritten."""
    taken: dict[str, int] = {}
    for name in names:
        free = name
        while free in taken:
            taken[name] += 1
            free = f"{name}_{taken[name]}"
        taken[free] = 1
    return list(taken)


def read_manifest(name: str, layout: Layout) -> Manifest:
    """A table or JSON lines, whichever the content is."""
    head, lines = look_ahead(iter_lines(name, layout.encoding))
    if head.lstrip().startswith("["):
        raise FormatError(f"{name}: a manifest in JSON has one object on each line, and no brackets around them")
    return (_JsonManifest if head.lstrip().startswith("{") else _TableManifest)(name, lines, layout)


def _roots(name: str, layout: Layout, is_common_voice: bool = False) -> list[str]:
    if layout.audio_root is not None:
        return [layout.audio_root]
    folder = os.path.dirname(name)
    return [*[locations.join(folder, "clips")] * is_common_voice, folder, ""]


def _part(start: float | None, end: float | None, length: float | None) -> tuple[float, float | None]:
    start = start or 0.0
    if end is None and length:  # As in NeMo, a length of 0 means all the rest.
        end = round(start + length, 6)
    return (start, None) if end is None else check_order(start, end)


class _TableManifest(Manifest):
    def __init__(self, name: str, lines: Iterator[str], layout: Layout) -> None:
        self.name, self.files = name, [name]
        self._audio: Column = layout.audio_column or AUDIO
        self._speaker: Column = layout.speaker_column or SPEAKER
        self._declared: Column = layout.declared_column or DECLARED
        try:
            self._table = Table(
                name, lines, [self._audio, *filter(None, [layout.speaker_column, layout.declared_column])]
            )
        except FormatError as error:
            is_about_audio = repr(AUDIO[0]) in str(error)
            raise FormatError(f"{error}. Name the column with --audio-column.") if is_about_audio else error from None
        has_clips = "client_id" in self._table or os.path.isdir(os.path.join(os.path.dirname(name), "clips"))
        self._find = audio_finder(_roots(name, layout, has_clips))

    def __iter__(self) -> Iterator[Entry]:
        has_offset = "offset" in self._table  # Without one, a duration only describes the clip, in any unit.
        has_part = has_offset or ("start" in self._table and ("end", "stop") in self._table)
        for row in self._table.rows():
            audio, problem = self._find(row[self._audio])
            start, end = 0.0, None
            try:
                if has_part:
                    length = row.seconds("duration") if has_offset else None
                    start, end = _part(row.seconds(("offset", "start")), row.seconds(("end", "stop")), length)
            except (FormatError, ValueError) as error:
                problem = str(error).removeprefix(f"{row.where}: ")
            if row.problem:  # Its cells may have slipped into the wrong columns.
                audio, problem = "", row.problem
            content = (row.source, row.cells)
            yield Entry(row.line, content, audio, start, end, row[self._speaker], row[self._declared], problem)

    def write(self, rows: Iterable[Labelled], columns: Sequence[str], file: IO[str], output_format: str | None) -> None:
        table = self._table
        if output_format not in (None, "tsv" if table.separator == "\t" else "csv"):
            cells = ((content[1], results) for content, results in rows)
            write_converted(cells, table.columns, columns, file, str(output_format))
            return
        added = _distinct([*table.keys, *columns])[len(table.keys) :]
        file.write(f"{self._mark()}{table.header}{table.separator}{table.separator.join(added)}{table.line_ending}")
        for (source, _), results in rows:
            file.write(f"{source}{table.separator}{join_cells(map(results.get, columns), table.separator)}")
            file.write(table.line_ending)

    def _mark(self) -> str:
        """A byte-order mark if the manifest had one, since Excel needs it to read UTF-8."""
        if os.path.isfile(self.name):
            with open(self.name, "rb") as file:
                return "\ufeff" * file.read(3).startswith((b"\xef\xbb\xbf", b"\xff\xfe", b"\xfe\xff"))
        return ""


class _JsonManifest(Manifest):
    def __init__(self, name: str, lines: Iterator[str], layout: Layout) -> None:
        self.name, self.files = name, [name]
        self._lines, self._layout = lines, layout
        self._find = audio_finder(_roots(name, layout))

    def __iter__(self) -> Iterator[Entry]:
        is_first = True
        for number, line in enumerate(self._lines, 1):
            if text := line.strip("\ufeff\x1a \t\r\n"):
                fields = None
                with suppress(ValueError, RecursionError):
                    fields = json.loads(text)
                if is_first:
                    self._check(number, fields)
                    is_first = False
                if isinstance(fields, dict):
                    yield self._entry(number, text, fields)
                else:
                    content = (to_json({"unreadable_line": text}), ["unreadable_line"])
                    yield Entry(number, content, problem="the line is not a JSON object")

    def _check(self, number: int, fields: Any) -> None:
        where = f"{self.name}, line {number}"
        if not isinstance(fields, dict):
            raise FormatError(f"{where}: a manifest in JSON has one whole object on each line, and this is not one")
        audio = names_of(self._layout.audio_column or AUDIO)
        if not set(map(column_key, audio)) & set(map(column_key, fields)):
            found = ", ".join(repr(key[:30]) for key in list(fields)[:20])
            raise FormatError(f"{where}: there is no key {audio[0]!r} (found: {found}). Name it with --audio-column.")

    def _entry(self, number: int, text: str, fields: dict[str, Any]) -> Entry:
        values = {column_key(key): str(value).strip() for key, value in fields.items() if value is not None}

        def value(column: Column) -> str:
            return next((values[key] for key in map(column_key, names_of(column)) if key in values), "")

        layout = self._layout
        audio, problem = self._find(value(layout.audio_column or AUDIO))
        start, end = 0.0, None
        try:
            offset, length = (parse_seconds(value(key) or "0") for key in ("offset", "duration"))
            start, end = _part(offset, None, length)
        except ValueError as error:
            problem = str(error)
        speaker, declared = value(layout.speaker_column or SPEAKER), value(layout.declared_column or DECLARED)
        return Entry(number, (text, list(fields)), audio, start, end, speaker, declared, problem)

    def write(self, rows: Iterable[Labelled], columns: Sequence[str], file: IO[str], output_format: str | None) -> None:
        if output_format not in (None, "jsonl"):
            raise FormatError(f"{self.name}: JSON lines have no fixed columns, so they stay JSON lines. Use .jsonl.")
        for (text, keys), results in rows:
            added = dict(zip(_distinct([*keys, *columns])[len(keys) :], map(results.get, columns), strict=True))
            file.write(f"{text[:-1]}{'' if text[1:-1].strip() == '' else ', '}{to_json(added)[1:]}\n")
