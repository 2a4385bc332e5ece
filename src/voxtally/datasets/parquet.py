"""Parquet files as a manifest. They may hold the audio itself, as Hugging Face's do."""

import json
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from typing import IO, Any

import pyarrow

from voxtally.datasets.entries import Added, Entry, Labelled, Layout, distinct, roots_beside
from voxtally.datasets.files import CHANGED
from voxtally.datasets.records import RecordManifest, with_audio_column
from voxtally.errors import FormatError
from voxtally.formats import parquet
from voxtally.storage import locations
from voxtally.storage.sources import FileSource, name_of


class ParquetManifest(RecordManifest):
    """One file, or the shards of one table. A row's content is its position, and its values without the audio."""

    format = "parquet"
    row_word = "row"

    def __init__(self, name: str, shards: Sequence[FileSource], layout: Layout) -> None:
        self._shards, self._schema = shards, parquet.read_schema(shards[0])
        self._prints = self._fingerprints()
        for shard in shards[1:]:
            if not parquet.read_schema(shard).equals(self._schema):
                raise FormatError(name_of(shard), f"its columns are not those of {name_of(shards[0])}")
        columns = distinct(self._schema.names)
        if columns != self._schema.names:
            raise FormatError(name, "two columns have the same name. Rename one of them.")
        layout = with_audio_column(layout, {field.name: _holds_audio(field.type) for field in self._schema})
        super().__init__(name, layout, columns, roots_beside(name_of(shards[0])))
        self.files = list(map(name_of, shards))

    def _fingerprints(self) -> list[str | None]:
        return [locations.fingerprint(shard) for shard in self._shards if isinstance(shard, str)]

    def _batches(self) -> Iterator[pyarrow.RecordBatch]:
        for shard in self._shards:
            yield from parquet.iter_batches(shard)
        if self._fingerprints() != self._prints:
            raise FormatError(self.name, CHANGED)

    def _entries(self) -> Iterator[Entry]:
        classes, audio = _class_names(self._schema), self.layout.audio_column
        records = (record for batch in self._batches() for record in batch.to_pylist())
        for position, record in enumerate(records):
            record |= {key: names.get(record[key]) for key, names in classes.items()}
            held = record.get(audio)
            light = (
                {audio: held.get("path")}
                if isinstance(held, dict)
                else {audio: None}
                if isinstance(held, bytes)
                else {}
            )
            yield self.entry_of(position + 1, (position, record | light), record)

    def record(self, content: Any) -> Mapping[str, Any]:
        return content[1]

    def write(self, rows: Iterable[Labelled], added: Added, file: IO[str], output_format: str) -> None:
        if output_format != "parquet":
            return super().write(rows, added, file, output_format)
        schema = self._schema
        for name, kind in zip(self.new_names(added), added.values(), strict=True):
            schema = schema.append(pyarrow.field(name, parquet.arrow_type(kind)))
        parquet.write_batches(self._extended(iter(rows), added, schema), schema, file)

    def _extended(
        self, rows: Iterator[Labelled], added: Added, schema: pyarrow.Schema
    ) -> Iterator[pyarrow.RecordBatch]:
        """The files are read a second time, so that every value keeps its type, and no audio waits in memory."""
        row, first = next(rows, None), 0
        for batch in self._batches():
            positions, results = [], []
            while row is not None and row[0][0] < first + len(batch):
                positions.append(row[0][0] - first)
                results.append(row[1])
                row = next(rows, None)
            first += len(batch)
            if positions:
                kept = batch if len(positions) == len(batch) else batch.take(positions)
                new = [parquet.to_array([one.get(key) for one in results], kind) for key, kind in added.items()]
                yield pyarrow.RecordBatch.from_arrays([*kept.columns, *new], schema=schema)


def _holds_audio(kind: pyarrow.DataType) -> bool:
    if pyarrow.types.is_struct(kind):
        names = {field.name for field in kind}
        return "bytes" in names or "array" in names
    return pyarrow.types.is_binary(kind) or pyarrow.types.is_large_binary(kind)


def _class_names(schema: pyarrow.Schema) -> dict[str, dict[int, str]]:
    """Hugging Face stores a class as its number, and lists the names in the file's metadata."""
    with suppress(KeyError, TypeError, ValueError, AttributeError):
        features = json.loads(schema.metadata[b"huggingface"])["info"]["features"]
        return {
            key: dict(enumerate(one["names"]))
            for key, one in features.items()
            if isinstance(one, dict) and one.get("_type") == "ClassLabel" and key in schema.names
            if pyarrow.types.is_integer(schema.field(key).type)
        }
    return {}
