"""Where a manifest is written again, and in which format."""

import io
import os
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import PurePath
from typing import IO

from voxtally.datasets.entries import Manifest
from voxtally.errors import FormatError
from voxtally.formats.registry import FORMATS, ROW_FORMATS, format_of
from voxtally.storage import locations
from voxtally.storage.locations import StrPath
from voxtally.storage.outputs import refuse_overwrite, write_whole

MANIFEST_FORMATS = ("csv", "tsv", "jsonl", "parquet")
Output = StrPath | IO[str]


def path_of(output: Output | None) -> str | None:
    return os.fspath(output) if isinstance(output, str | os.PathLike) else None


def _ending(name: str) -> str:
    return PurePath(name.lower().removesuffix(".gz")).suffix


def choose_format(manifest: Manifest, path: str | None, asked: str | None) -> str:
    """The manifest's own, unless another is asked for, or the output has another ending."""
    if asked not in (None, *MANIFEST_FORMATS):
        raise ValueError(f"A manifest is written as one of {', '.join(MANIFEST_FORMATS)}, not as {asked!r}.")
    chosen, ending = asked or manifest.format, _ending(path or "")
    if not asked and ending in ("", ".txt"):
        chosen = "tsv" if chosen == "parquet" else chosen  # Text is expected there.
    elif not asked and (ending != _ending(manifest.name) or "parquet" in (ending[1:], chosen)):
        if (named := "jsonl" if ending == ".json" else format_of(f"_{ending}", MANIFEST_FORMATS)) is None:
            cause = f"{ending} is none of .csv, .tsv, .jsonl and .parquet"
            raise FormatError(path, cause, remedy=("Name a format", "output_format"))
        chosen = named
    if chosen == "parquet":
        import pyarrow  # noqa: F401  # A missing extra shows before the work.
    return chosen


def list_format(path: StrPath) -> str:
    """Of a list that goes beside the main output."""
    if chosen := format_of(f"_{_ending(os.fspath(path))}", ROW_FORMATS):
        return chosen
    if (ending := _ending(os.fspath(path))) not in ("", ".txt"):
        known = ", ".join(FORMATS[name].endings[0] for name in ROW_FORMATS if FORMATS[name].endings)
        raise FormatError(os.fspath(path), f"{ending} is none of {known}")
    return "csv"


def ending_for(manifest: Manifest, output_format: str) -> str:
    is_own = output_format == manifest.format and _ending(manifest.name) == ".json"
    return ".json" if is_own else FORMATS[output_format].endings[0]


def check_targets(targets: Iterable[Output | None], inputs: Iterable[object]) -> list[str]:
    """The paths among the targets. Raises if two are the same, or one is an input."""
    paths, inputs = list(filter(None, map(path_of, targets))), list(inputs)
    for index, path in enumerate(paths):
        if locations.absolute(path) in map(locations.absolute, paths[:index]):
            raise FormatError(path, "two outputs have this name. Give them different names.")
        refuse_overwrite(path, inputs)
    return paths


@contextmanager
def open_output(output: Output, *, for_excel: bool = False) -> Iterator[IO[str]]:
    """A path is written whole or not at all, and is gzipped if it ends in .gz.

    A manifest is not `for_excel`: scripts read it, so it has a byte-order mark only if it came with one.
    """
    if not isinstance(output, str | os.PathLike):
        yield output
    elif os.fspath(output).lower().endswith(".gz"):
        import gzip

        with write_whole(output, "wb") as binary:
            packed = gzip.GzipFile("", "wb", 6, binary, mtime=0)
            with io.TextIOWrapper(packed, "utf-8", "surrogateescape", "") as file:
                yield file
    else:
        with write_whole(output, for_excel=for_excel) as file:
            yield file
