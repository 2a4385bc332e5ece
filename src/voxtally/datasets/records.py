"""Manifests whose values have types: JSON lines and data frames."""

import json
import math
from collections.abc import Iterable, Iterator, Mapping
from contextlib import suppress
from dataclasses import replace
from datetime import timedelta
from itertools import chain, islice
from typing import IO, TYPE_CHECKING, Any

import numpy as np

from voxtally.datasets.entries import Added, Entry, Labelled, Layout, Manifest, distinct, roots_beside
from voxtally.datasets.spellings import AUDIO
from voxtally.errors import FormatError
from voxtally.formats.registry import write_rows
from voxtally.formats.rows import to_json
from voxtally.formats.tables import column_key

if TYPE_CHECKING:
    import pandas

_KEYS_WITHIN_LINES = 1000
_LONGEST_LIST = 64  # In a cell. A longer one is data, such as samples, and names nothing.


class RecordManifest(Manifest):
    def entry_of(self, line: int, content: Any, record: Mapping[str, Any]) -> Entry:
        cells = {column_key(key): _text(value) for key, value in record.items() if value is not None}
        audio = record.get(self.layout.audio_column or "")
        if not is_audio(audio):
            return self.entry(line, content, cells)
        try:
            return self.entry(line, content, cells, embedded=self.spool.keep(line, audio))
        except ValueError as error:
            return replace(self.entry(line, content, cells), problem=str(error))

    def write(self, rows: Iterable[Labelled], added: Added, file: IO[str], output_format: str) -> None:
        if output_format == "parquet":
            return super().write(rows, added, file, output_format)
        convert = _for_json if output_format == "jsonl" else _for_table
        records = ({key: convert(value) for key, value in one.items()} for one in self.joined(rows, added))
        write_rows(records, [*distinct(self.columns), *self.new_names(added)], file, output_format)


def with_audio_column(layout: Layout, holding: Mapping[str, bool]) -> Layout:
    """Names the column that holds audio itself, which wins over one of paths. `holding` says which columns could."""
    if layout.audio_column:
        named = next((name for name in holding if column_key(name) == column_key(layout.audio_column)), None)
        return replace(layout, audio_column=named or layout.audio_column)
    usual = [name for name in holding if column_key(name) in AUDIO]
    found = [name for name in usual or holding if holding[name]]
    return replace(layout, audio_column=found[0]) if len(found) == 1 or (found and usual) else layout


def is_audio(value: Any) -> bool:
    return isinstance(value, bytes) or (isinstance(value, Mapping) and not {"bytes", "array"}.isdisjoint(value))


def _text(value: Any) -> str:
    if isinstance(value, str):
        return value.strip()
    if isinstance(value, int | float | np.floating):
        return str(value).removesuffix(".0")
    if isinstance(value, Mapping):
        return str(value.get("path") or "")
    if isinstance(value, list | tuple | np.ndarray):
        return f"[{', '.join(map(_text, value))}]" if len(value) <= _LONGEST_LIST else ""
    if isinstance(value, timedelta):
        return str(value.total_seconds())
    return "" if isinstance(value, bytes) else str(value)


def _for_json(value: Any) -> Any:
    """Text cannot hold audio, so its path stands for it."""
    if isinstance(value, np.ndarray | np.generic):
        value = value.tolist()
    if is_audio(value):
        return _text(value) or None
    if isinstance(value, Mapping):
        return {str(key): _for_json(one) for key, one in value.items()}
    if isinstance(value, list | tuple):
        return list(map(_for_json, value))
    if isinstance(value, timedelta):
        return value.total_seconds()
    if isinstance(value, float):
        return value if math.isfinite(value) else None
    return value if isinstance(value, str | int | None) else str(value)


def _for_table(value: Any) -> Any:
    return to_json(plain) if isinstance(plain := _for_json(value), dict | list) else plain


class JsonManifest(RecordManifest):
    format = "jsonl"
    is_cut_to_duration = True  # As NeMo reads it.

    def __init__(self, name: str, lines: Iterator[str], layout: Layout) -> None:
        objects = self._objects(lines)
        head = list(islice(objects, _KEYS_WITHIN_LINES))
        if (first := head[0][2]) is None:
            cause = "a manifest in JSON has one whole object on each line, and this is not one"
            raise FormatError(f"{name}, line {head[0][0]}", cause)
        self._lines = chain(head, objects)
        columns = list(dict.fromkeys(key for *_, one in head for key in one or ()))
        layout = with_audio_column(layout, {key: is_audio(first.get(key)) for key in columns})
        super().__init__(name, layout, columns, roots_beside(name))

    @staticmethod
    def _objects(lines: Iterator[str]) -> Iterator[tuple[int, str, Mapping[str, Any] | None]]:
        for number, line in enumerate(lines, 1):
            if text := line.strip("\ufeff\x1a \t\r\n"):
                fields = None
                with suppress(ValueError, RecursionError):
                    fields = json.loads(text)
                yield number, text, fields if isinstance(fields, dict) else None

    def _entries(self) -> Iterator[Entry]:
        for number, text, fields in self._lines:
            if fields is None:
                content = (to_json({"unreadable_line": text}), ["unreadable_line"])
                yield self.entry(number, content, {}, "the line is not a JSON object")
            else:
                yield self.entry_of(number, (text, list(fields)), fields)

    def record(self, content: Any) -> Mapping[str, Any]:
        return json.loads(content[0])

    def write(self, rows: Iterable[Labelled], added: Added, file: IO[str], output_format: str) -> None:
        if output_format == "parquet":
            return super().write(rows, added, file, output_format)
        if output_format != "jsonl":
            raise FormatError(self.name, "JSON lines have no fixed columns. Write them as .jsonl or .parquet.")
        for (text, keys), results in rows:
            new = dict(zip(self.new_names(added, keys), map(results.get, added), strict=True))
            file.write(f"{text[:-1]}{', ' if keys and new else ''}{to_json(new)[1:]}\n")


class FrameManifest(RecordManifest):
    """A data frame of pandas. A row's content is its position."""

    format = "csv"
    row_word = "row"

    def __init__(self, frame: "pandas.DataFrame", layout: Layout) -> None:
        self._frame = frame
        levels = [name for name in frame.index.names if name is not None and name not in frame.columns]
        flat = frame.reset_index(levels) if levels else frame
        self._values = np.where(flat.isna().to_numpy(bool), np.array(None), flat.astype(object).to_numpy())
        columns = distinct(map(str, flat.columns))
        firsts = (next((one for one in column if one is not None), None) for column in self._values.T)
        layout = with_audio_column(layout, dict(zip(columns, map(is_audio, firsts), strict=True)))
        super().__init__("<DataFrame>", layout, columns, roots_beside(""))

    def _entries(self) -> Iterator[Entry]:
        return (self.entry_of(position + 1, position, self.record(position)) for position in range(len(self._values)))

    def record(self, content: Any) -> Mapping[str, Any]:
        return dict(zip(self.columns, self._values[content], strict=True))

    def to_pandas(self, rows: Iterable[Labelled], added: Added) -> "pandas.DataFrame":
        """Its own index and types are kept."""
        held = list(rows)
        new = {name: [one.get(key) for _, one in held] for name, key in zip(self.new_names(added), added, strict=True)}
        return self._frame.iloc[[position for position, _ in held]].assign(**new)
