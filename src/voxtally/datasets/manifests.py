"""The one door to manifests: it tells which kind a file, a folder or a data frame is."""

import os
import re
import shutil
import tempfile
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace
from pathlib import PurePath
from typing import TYPE_CHECKING, Any, Union

from voxtally.audio.inputs import find_audio
from voxtally.datasets.entries import METADATA_NAMES, Entry, Layout, Manifest
from voxtally.datasets.files import open_content
from voxtally.datasets.records import FrameManifest, JsonManifest
from voxtally.datasets.spellings import gender_of
from voxtally.datasets.tables import TableManifest
from voxtally.errors import FormatError
from voxtally.formats import parquet
from voxtally.formats.text import iter_lines, look_ahead
from voxtally.storage import locations
from voxtally.storage.sources import FileSource, NamedFile, is_file_source, name_of

if TYPE_CHECKING:
    import pandas

ManifestSource = Union[FileSource, "pandas.DataFrame", Manifest]

_ENDINGS = (".csv", ".tsv", ".txt", ".tab", ".json", ".jsonl", ".ndjson", ".scp", ".manifest", ".parquet", ".gz")
_JSON_LINES = re.compile(r"\s*+((#|//|```).*\s++)*+\{")  # After comments, which it then names as the fault.
_BYTE_ORDER_MARKS = (b"\xef\xbb\xbf", b"\xff\xfe", b"\xfe\xff")


def open_manifest(source: ManifestSource, layout: Layout) -> Manifest:
    """A file's kind is told from its content. A manifest that is open already is passed through."""
    if isinstance(source, Manifest):
        return source
    if hasattr(source, "itertuples"):
        return FrameManifest(source, layout)
    if hasattr(source, "to_pandas"):  # A table of Hugging Face, Arrow or Polars.
        return FrameManifest(source.to_pandas(), layout)
    if not is_file_source(source):
        raise TypeError(f"A manifest is a path, a binary file or a pandas DataFrame, not {type(source).__name__}.")
    if not isinstance(source, str | os.PathLike):
        return _open_file(source, layout)
    name = os.fspath(source)
    if os.path.basename(name) == "wav.scp":
        name = os.path.dirname(name) or "."
    return _open_folder(name, layout) if locations.is_folder(name) else _open_file(name, layout)


def is_manifest(name: str) -> bool:
    """Rather than a recording, or a folder of recordings."""
    if not locations.is_folder(name):
        return locations.ending_of(name_of(name)) in _ENDINGS
    with suppress(FormatError):  # A folder of recordings may hold a metadata.csv of another kind.
        if (table := _file_in(name, *METADATA_NAMES)) and "file_name" in _open_file(table, Layout()):
            return True
    if _file_in(name, "wav.scp") or _has_class_folders(name):
        return True
    return bool(_shards_in(name) and next(find_audio(name)).problem)


def _open_file(source: FileSource, layout: Layout) -> Manifest:
    magic, content = open_content(source)
    name = content.name
    if magic == parquet.SIGNATURE:
        return _open_parquet(name, [source if _can_seek(source) else _copy_of(content)], layout)
    head, lines = look_ahead(iter_lines(content, layout.encoding))
    if head.lstrip().startswith("["):
        raise FormatError(name, "a manifest in JSON has one object on each line, and no brackets around them")
    if _JSON_LINES.match(head):
        return JsonManifest(name, lines, layout)
    return TableManifest(name, lines, layout, magic.startswith(_BYTE_ORDER_MARKS))


def _can_seek(source: FileSource) -> bool:
    is_file = isinstance(source, str) and (locations.is_url(source) or os.path.isfile(source))
    return is_file and locations.ending_of(name_of(source)) != ".gz"


def _copy_of(content: NamedFile) -> NamedFile:
    """Parquet is read from its end, which a pipe cannot do."""
    copy: Any = tempfile.TemporaryFile()  # noqa: SIM115
    shutil.copyfileobj(content.file, copy)
    return NamedFile(content.name, copy)


def _open_parquet(name: str, shards: list[FileSource], layout: Layout) -> Manifest:
    from voxtally.datasets.parquet import ParquetManifest

    return ParquetManifest(name, shards, layout)


def _open_folder(name: str, layout: Layout) -> Manifest:
    if _file_in(name, "wav.scp"):
        from voxtally.datasets.kaldi import KaldiDirectory

        return KaldiDirectory(name, layout)
    if table := _file_in(name, *METADATA_NAMES):
        manifest = _open_file(table, layout)
        manifest.is_cut_to_duration = False
        if manifest.layout.declared in manifest or not _has_class_folders(name):
            return manifest
    if _has_class_folders(name):
        return _ClassFolders(name, layout)
    if table := next((path for path, _ in locations.walk(name, METADATA_NAMES.__contains__)), None):
        raise FormatError(
            name, f"its manifests are in its subfolders. Name one of them, such as {os.path.dirname(table)}"
        )
    if shards := _shards_in(name):
        return _open_parquet(name, [*shards], layout)
    kinds = "metadata.csv or metadata.jsonl, Parquet files, Kaldi's wav.scp, or the folders 'female' and 'male'"
    raise FormatError(name, f"a folder must hold {kinds}")


def _file_in(folder: str, *names: str) -> str | None:
    return next(filter(locations.fingerprint, (locations.join(folder, name) for name in names)), None)


def _shards_in(folder: str) -> list[str]:
    return [path for path, problem in locations.walk(folder, lambda name: name.endswith(".parquet")) if not problem]


def _has_class_folders(folder: str) -> bool:
    return os.path.isdir(folder) and any(map(gender_of, os.listdir(folder)))


class _ClassFolders(Manifest):
    """Of CLASS/CLIP or CLASS/SPEAKER/CLIP."""

    def __init__(self, name: str, layout: Layout) -> None:
        super().__init__(name, layout, ("path", "gender", "speaker"), [""])

    def _entries(self) -> Iterator[Entry]:
        for number, audio in enumerate(find_audio(self.name), 1):
            *folders, _ = PurePath(os.path.relpath(audio.name, self.name)).parts or [""]
            cells = [audio.name, "".join(folders[:1]), "/".join(folders[:2]) if len(folders) > 1 else ""]
            entry = self.entry(number, cells, dict(zip(self.columns, cells, strict=True)), audio.problem)
            yield replace(entry, audio=audio.name, where=audio.name)
