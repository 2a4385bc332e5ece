"""The one reader of manifests: tables, JSON lines, Kaldi directories, and a folder for each class."""

import json
import os
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from itertools import chain, islice
from pathlib import PurePath
from typing import IO, Any

from voxtally.audio.inputs import find_audio
from voxtally.datasets.entries import Entry, Labelled, Layout, Manifest, distinct
from voxtally.datasets.spellings import gender_of
from voxtally.errors import FormatError
from voxtally.features import acoustic
from voxtally.formats.rows import join_cells, to_json, unguard
from voxtally.formats.tables import Table, column_key, names_of
from voxtally.formats.text import iter_lines, look_ahead
from voxtally.storage import locations

_ENDINGS = (".csv", ".tsv", ".txt", ".tab", ".json", ".jsonl", ".ndjson", ".scp", ".manifest")
_KEYS_WITHIN_LINES = 1000


def open_manifest(source: locations.StrPath, layout: Layout) -> Manifest:
    """A file's kind is told from its content. A table may hold acoustic features in place of paths."""
    name = os.fspath(source)
    if os.path.basename(name) == "wav.scp":
        name = os.path.dirname(name) or "."
    if locations.is_folder(name):
        if not _is_kaldi(name):
            return _ClassFolders(name, layout)
        from voxtally.datasets.kaldi import KaldiDirectory

        return KaldiDirectory(name, layout)
    head, lines = look_ahead(iter_lines(name, layout.encoding))
    if head.lstrip().startswith("["):
        raise FormatError(name, "a manifest in JSON has one object on each line, and no brackets around them")
    return (_JsonManifest if head.lstrip().startswith("{") else _TableManifest)(name, lines, layout)


def is_manifest(name: str) -> bool:
    """Rather than a recording, or a folder of recordings."""
    if locations.is_folder(name):
        return _is_kaldi(name) or _has_class_folders(name)
    return locations.ending_of(name) in _ENDINGS


def _is_kaldi(folder: str) -> bool:
    return locations.fingerprint(locations.join(folder, "wav.scp")) is not None


def _has_class_folders(folder: str) -> bool:
    return os.path.isdir(folder) and any(map(gender_of, os.listdir(folder)))


def _roots(name: str, is_common_voice: bool = False) -> list[str]:
    folder = os.path.dirname(name)
    clips = locations.join(folder, "clips")
    return [*[clips] * (is_common_voice or os.path.isdir(clips)), folder, ""]


class _TableManifest(Manifest):
    def __init__(self, name: str, lines: Iterator[str], layout: Layout) -> None:
        audio = (*names_of(layout.audio), *[acoustic.NAMES[0]] * (layout.audio_column is None))
        self._table = table = Table(name, lines, [audio], ("Name the column", "audio_column"))
        super().__init__(name, layout, table.columns, _roots(name, "client_id" in table))
        self.has_decimal_comma = table.separator != ","
        for column in (layout.audio, layout.speaker, layout.declared, "offset", "start", "end", "duration"):
            table.find(column)  # Raises if it stands twice.

    def __iter__(self) -> Iterator[Entry]:
        for row in self._table.rows():
            cells = dict(zip(self._table.keys, map(unguard, map(str.strip, row.cells)), strict=True))
            yield self.entry(row.line, (row.source, row.cells), cells, row.problem)

    def write(self, rows: Iterable[Labelled], added: Sequence[str], file: IO[str], output_format: str | None) -> None:
        """A row is written back as it came, unless the format changes."""
        table = self._table
        if output_format not in (None, "tsv" if table.separator == "\t" else "csv"):
            super().write(((content[1], results) for content, results in rows), added, file, output_format)
            return
        names = distinct([*table.keys, *added])[len(table.keys) :]
        file.write(f"{self._mark()}{table.header}{table.separator}{table.separator.join(names)}{table.line_ending}")
        for (source, _), results in rows:
            file.write(f"{source}{table.separator}{join_cells(map(results.get, added), table.separator)}")
            file.write(table.line_ending)

    def _mark(self) -> str:
        """A byte-order mark if the manifest had one, since Excel needs it to read UTF-8."""
        if os.path.isfile(self.name):
            with open(self.name, "rb") as file:
                return "\ufeff" * file.read(3).startswith((b"\xef\xbb\xbf", b"\xff\xfe", b"\xfe\xff"))
        return ""


class _JsonManifest(Manifest):
    is_cut_to_duration = True  # As NeMo reads it.

    def __init__(self, name: str, lines: Iterator[str], layout: Layout) -> None:
        objects = self._objects(lines)
        head = list(islice(objects, _KEYS_WITHIN_LINES))
        if head[0][2] is None:
            cause = "a manifest in JSON has one whole object on each line, and this is not one"
            raise FormatError(f"{name}, line {head[0][0]}", cause)
        self._lines = chain(head, objects)
        super().__init__(name, layout, list(dict.fromkeys(key for *_, one in head for key in one or ())), _roots(name))

    @staticmethod
    def _objects(lines: Iterator[str]) -> Iterator[tuple[int, str, Mapping[str, Any] | None]]:
        for number, line in enumerate(lines, 1):
            if text := line.strip("\ufeff\x1a \t\r\n"):
                fields = None
                with suppress(ValueError, RecursionError):
                    fields = json.loads(text)
                yield number, text, fields if isinstance(fields, dict) else None

    def __iter__(self) -> Iterator[Entry]:
        for number, text, fields in self._lines:
            if fields is None:
                content = (to_json({"unreadable_line": text}), ["unreadable_line"])
                yield self.entry(number, content, {}, "the line is not a JSON object")
            else:
                cells = {column_key(key): str(value).strip() for key, value in fields.items() if value is not None}
                yield self.entry(number, (text, list(fields)), cells)

    def write(self, rows: Iterable[Labelled], added: Sequence[str], file: IO[str], output_format: str | None) -> None:
        if output_format not in (None, "jsonl"):
            raise FormatError(self.name, "JSON lines have no fixed columns, so they stay JSON lines. Use .jsonl.")
        for (text, keys), results in rows:
            new = dict(zip(distinct([*keys, *added])[len(keys) :], map(results.get, added), strict=True))
            file.write(f"{text[:-1]}{'' if text[1:-1].strip() == '' else ', '}{to_json(new)[1:]}\n")


class _ClassFolders(Manifest):
    """Of CLASS/CLIP or CLASS/SPEAKER/CLIP."""

    def __init__(self, name: str, layout: Layout) -> None:
        if not _has_class_folders(name):
            raise FormatError(name, "a folder must hold the folders 'female' and 'male', or Kaldi's wav.scp")
        super().__init__(name, layout, ("path", "gender", "speaker"), [""])

    def __iter__(self) -> Iterator[Entry]:
        for number, audio in enumerate(find_audio(self.name), 1):
            *folders, _ = PurePath(os.path.relpath(audio.name, self.name)).parts or [""]
            cells = [audio.name, "".join(folders[:1]), "/".join(folders[:2]) if len(folders) > 1 else ""]
            entry = self.entry(number, cells, dict(zip(self.columns, cells, strict=True)), audio.problem)
            yield replace(entry, audio=audio.name, where=audio.name)
