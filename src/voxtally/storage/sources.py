"""The one way to open what a user hands over: a path, a URL, bytes, or a file that is open already."""

import io
import os
from contextlib import AbstractContextManager, nullcontext
from dataclasses import dataclass
from typing import IO, TypeGuard

from voxtally.errors import without_secrets
from voxtally.storage.locations import is_url
from voxtally.storage.remote import RemoteFile


@dataclass(frozen=True, slots=True)
class NamedFile:
    """An open file, and what messages call it. The name is never used as a path."""

    name: str
    file: IO[bytes]


FileSource = str | os.PathLike[str] | bytes | bytearray | memoryview | IO[bytes] | NamedFile


def is_file_source(source: object) -> TypeGuard[FileSource]:
    is_open = hasattr(source, "read") and not isinstance(source, io.TextIOBase)
    return is_open or isinstance(source, str | os.PathLike | bytes | bytearray | memoryview | NamedFile)


def name_of(source: object) -> str:
    """What messages and results call it. A signed URL cannot be opened by this name."""
    if isinstance(source, str | os.PathLike):
        return without_secrets(os.fspath(source))
    name = getattr(source, "name", None)
    return name if isinstance(name, str) else f"<{type(source).__name__}>"


def open_binary(source: FileSource) -> AbstractContextManager[IO[bytes]]:
    """A file that was open stays open. A URL that broke off raises its error on leaving the block."""
    if isinstance(source, bytes | bytearray | memoryview):
        return io.BytesIO(source)
    if not isinstance(source, str | os.PathLike):
        return nullcontext(source.file if isinstance(source, NamedFile) else source)
    name = os.fspath(source)
    if "\0" in name:
        raise OSError(None, "a file name cannot hold a null character")
    if name == "/dev/stdin" and not os.path.exists(name):  # Windows has no such file.
        return open(0, "rb", closefd=False)
    return io.BufferedReader(RemoteFile(name), 1 << 16) if is_url(name) else open(name, "rb")
