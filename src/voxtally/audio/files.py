"""A source as a file that a decoder can move about in."""

import io
import os
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from typing import IO, Any

from voxtally.errors import AudioError, kind_of
from voxtally.storage.sources import FileSource, open_binary

OWN_DESCRIPTORS = ("/dev/fd/", "/dev/stdin", "/proc/self/")  # Paths that mean something else in another process.


def can_reopen(source: object) -> bool:
    """Whether it is a file on disk that another process knows by the same name."""
    is_path = isinstance(source, str | os.PathLike)
    return is_path and os.path.isfile(path := str(source)) and not path.startswith(OWN_DESCRIPTORS)


def open_seekable(source: FileSource, stack: ExitStack) -> IO[bytes]:
    """The source as a file that starts at offset 0. Pipes are copied, since MP4 cannot be read without seeking."""
    file = stack.enter_context(open_binary(source))
    if not (hasattr(file, "seekable") and file.seekable() and file.tell() == 0):
        import shutil
        import tempfile

        copy = stack.enter_context(tempfile.SpooledTemporaryFile(8 << 20))  # noqa: SIM115
        shutil.copyfileobj(file, copy)
        file = copy
    file.seek(0)
    if not peek(file, 0, 1):
        raise AudioError("the file is empty", kind="empty")
    return file


@contextmanager
def naming_errors(name: str) -> Iterator[None]:
    try:
        yield
    except AudioError as error:
        raise error.within(name) from None
    except OSError as error:
        raise AudioError(name, f"cannot be read ({error.strerror or error})", kind=kind_of(error)) from None


def peek(file: IO[bytes], offset: int, count: int) -> bytes:
    """Read elsewhere in a file, without disturbing the decoder that is working through it."""
    resume = file.tell()
    file.seek(offset)
    data = file.read(count)
    file.seek(resume)
    return data


def section(file: IO[bytes], start: int, end: int) -> IO[bytes]:
    """Those bytes as a file of their own."""
    return io.BufferedReader(_Section(file, start, end))


class _Section(io.RawIOBase):
    def __init__(self, file: IO[bytes], start: int, end: int) -> None:
        self._file, self._start, self._size, self._at = file, start, end - start, 0

    def readable(self) -> bool:
        return True

    def seekable(self) -> bool:
        return True

    def seek(self, offset: int, whence: int = io.SEEK_SET) -> int:
        self._at = max(offset + (0, self._at, self._size)[whence], 0)
        return self._at

    def readinto(self, buffer: Any) -> int:
        if self._at >= self._size:
            return 0
        self._file.seek(self._start + self._at)
        data = self._file.read(min(len(buffer), self._size - self._at))
        buffer[: len(data)] = data
        self._at += len(data)
        return len(data)
