"""A manifest's bytes: from a path, a URL or a pipe, gzipped or not, and the same from start to end."""

import io
import os
import stat
from collections.abc import Iterator
from contextlib import suppress
from functools import partial
from typing import IO, Any

from voxtally.errors import FormatError, kind_of
from voxtally.storage.sources import FileSource, NamedFile, name_of, open_binary

CHANGED = "it changed while it was being read, so rows would be missing. Run again once it is finished."
_BLOCK_BYTES = 1 << 16


def open_content(source: FileSource) -> tuple[bytes, NamedFile]:
    """The first bytes, which tell the format, and a file that gives all of them once."""
    name = name_of(source)
    file = io.BufferedReader(_Joined(_blocks(source)))
    if file.peek().startswith(b"\x1f\x8b"):
        file = io.BufferedReader(_Joined(_unzipped(name, file)))
    return file.peek()[:4], NamedFile(name, file)


def _blocks(source: FileSource) -> Iterator[bytes]:
    try:
        with open_binary(source) as file:
            before = _state(file)
            yield from iter(partial(file.read, _BLOCK_BYTES), b"")
            if _state(file) != before:
                raise FormatError(name_of(source), CHANGED)
    except OSError as error:
        raise FormatError(
            name_of(source), f"cannot be read ({error.strerror or error})", kind=kind_of(error)
        ) from error


def _state(file: IO[bytes]) -> tuple[int, int] | None:
    with suppress(OSError, AttributeError):
        if stat.S_ISREG((status := os.fstat(file.fileno())).st_mode):
            return status.st_size, status.st_mtime_ns
    return None


def _unzipped(name: str, file: IO[bytes]) -> Iterator[bytes]:
    import gzip
    import zlib

    try:
        yield from iter(partial(gzip.GzipFile(fileobj=file).read, _BLOCK_BYTES), b"")
    except (EOFError, zlib.error, gzip.BadGzipFile) as error:
        raise FormatError(name, f"the gzip file is cut off or damaged ({error})") from error


class _Joined(io.RawIOBase):
    """Blocks of bytes as a file."""

    def __init__(self, blocks: Iterator[bytes]) -> None:
        self._blocks, self._rest = blocks, memoryview(b"")

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int:
        self._rest = self._rest or memoryview(next(self._blocks, b""))
        count = min(len(buffer), len(self._rest))
        buffer[:count], self._rest = self._rest[:count], self._rest[count:]
        return count
