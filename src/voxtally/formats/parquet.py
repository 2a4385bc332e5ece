"""Read and write Parquet in flat memory, through pyarrow."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from itertools import islice
from typing import IO, TYPE_CHECKING, Any

from voxtally.errors import FormatError, kind_of
from voxtally.formats.rows import Rows, to_json
from voxtally.formats.spool import RowSpool
from voxtally.storage.sources import FileSource, name_of, open_binary

if TYPE_CHECKING:
    import pyarrow

SIGNATURE = b"PAR1"
_BATCH_ROWS = 1024
_BATCH_BYTES = 2 << 20
_GROUP_ROWS = 100_000
_GROUP_BYTES = 16 << 20


@contextmanager
def _open(source: FileSource) -> Iterator["pyarrow.parquet.ParquetFile"]:
    import pyarrow.parquet

    try:
        with open_binary(source) as file:
            # With a buffer, a row group is read a page at a time.
            yield pyarrow.parquet.ParquetFile(file, buffer_size=1 << 20, pre_buffer=False)
    except (OSError, pyarrow.ArrowException, ValueError) as error:
        kind = kind_of(error) if isinstance(error, OSError) else "other"
        raise FormatError(name_of(source), f"cannot be read as Parquet ({error})", kind=kind) from error


def read_schema(source: FileSource) -> "pyarrow.Schema":
    with _open(source) as file:
        return file.schema_arrow


def iter_batches(source: FileSource) -> Iterator["pyarrow.RecordBatch"]:
    with _open(source) as file:
        # The stated size counts a repeated value once, so rows that could hold audio always come a few at a time.
        has_bytes = any(one.physical_type == "BYTE_ARRAY" and one.logical_type.type == "NONE" for one in file.schema)
        for index in range(file.num_row_groups):
            group = file.metadata.row_group(index)
            rows = max(_BATCH_BYTES * group.num_rows // max(group.total_byte_size, 1), 1)
            yield from file.iter_batches(min(rows, 16 if has_bytes else _BATCH_ROWS), [index], use_threads=False)


def write_batches(batches: Iterable["pyarrow.RecordBatch"], schema: "pyarrow.Schema", file: IO[str]) -> None:
    import pyarrow.parquet

    with pyarrow.parquet.ParquetWriter(file.buffer, schema) as writer:  # type: ignore[attr-defined]
        group, rows, size = [], 0, 0
        for batch in batches:
            group.append(batch)
            rows, size = rows + len(batch), size + batch.nbytes
            if rows >= _GROUP_ROWS or size >= _GROUP_BYTES:
                writer.write_table(pyarrow.Table.from_batches(group))
                group, rows, size = [], 0, 0
        if group:
            writer.write_table(pyarrow.Table.from_batches(group))


def write(rows: Rows, columns: Sequence[str], file: IO[str]) -> None:
    write_records(({column: row.get(column) for column in columns} for row in rows), columns, file, {})


def write_records(records: Rows, columns: Sequence[str], file: IO[str], types: Mapping[str, type]) -> None:
    """Keys that are not in `columns` follow them. A column that `types` lacks gets the type that fits all its values.

    That is known only after the last row, so the rows wait on disk. Values that share no type are written as text.
    """
    import pyarrow

    found: dict[str, set[Any]] = defaultdict(set, {column: set() for column in columns})
    records = iter(records)
    with RowSpool[list[Mapping[str, Any]]]() as batches:
        while batch := list(islice(records, _BATCH_ROWS)):
            batches.add(batch)
            for key in dict.fromkeys(key for record in batch for key in record if key not in types):
                found[key].add(_type_of([record.get(key) for record in batch]))
        kinds = {key: types.get(key) or _common_type(key, seen, batches) for key, seen in found.items()}
        schema = pyarrow.schema([(_unicode(key), arrow_type(kind)) for key, kind in kinds.items()])
        arrays = ([to_array([one.get(key) for one in batch], kinds[key]) for key in kinds] for batch in batches)
        write_batches((pyarrow.RecordBatch.from_arrays(one, schema=schema) for one in arrays), schema, file)


def arrow_type(kind: Any) -> "pyarrow.DataType":
    import pyarrow

    return {str: pyarrow.string(), float: pyarrow.float64()}[kind] if isinstance(kind, type) else kind


def to_array(values: list[Any], kind: Any) -> "pyarrow.Array":
    import pyarrow

    if kind is str:
        values = [one if one is None else _unicode(one) for one in values]
    return pyarrow.array(values, arrow_type(kind))


def _unicode(value: Any) -> str:
    with suppress(TypeError):
        value = value if isinstance(value, str) else to_json(value)
    return str(value).encode(errors="backslashreplace").decode()  # A path may hold stray bytes.


def _type_of(values: list[Any], kind: Any = None) -> Any:
    """Arrow's type for the values, or `str` if it has none."""
    import pyarrow

    with suppress(pyarrow.ArrowException, ValueError, OverflowError, TypeError):
        return pyarrow.array(values, kind).type
    return str


def _common_type(key: str, seen: set[Any], batches: Iterable[list[Mapping[str, Any]]]) -> Any:
    import pyarrow.parquet

    seen = seen - {pyarrow.null()}
    if seen and not any(kind is str for kind in seen):
        with suppress(pyarrow.ArrowException):
            schema = pyarrow.unify_schemas([pyarrow.schema([("_", one)]) for one in seen], promote_options="permissive")
            pyarrow.parquet.ParquetWriter(pyarrow.BufferOutputStream(), schema).close()  # It refuses an empty struct.
            kind = schema.types[0]
            if len(seen) == 1 or all(_type_of([one.get(key) for one in batch], kind) is not str for batch in batches):
                return kind
    return str
