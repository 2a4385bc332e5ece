"""Files behind fsspec URLs. Every failure is an OSError that names the URL."""

import io
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

_BLOCK_BYTES = 8 << 20


@contextmanager
def _remote_errors(url: str) -> Iterator[None]:
    """Each store's library has exceptions of its own, with no common base."""
    try:
        yield
    except FileNotFoundError as error:
        raise FileNotFoundError(2, "No such file or directory", url) from error
    except Exception as error:
        if isinstance(error, ModuleNotFoundError) and error.name == "fsspec":
            raise
        raise OSError(None, str(error) or type(error).__name__, url) from error


@contextmanager
def open_store(url: str) -> Iterator[tuple[Any, str]]:
    with _remote_errors(url):
        import fsspec

        store, path = fsspec.url_to_fs(url)
        store.invalidate_cache()  # Or every listing would stay in memory, and hide later changes.
        yield store, path


class RemoteFile(io.RawIOBase):
    def __init__(self, url: str) -> None:
        self.name = url
        self._failure: OSError | None = None
        with open_store(url) as (store, path):
            self._file = store.open(path, "rb", block_size=_BLOCK_BYTES)

    def readable(self) -> bool:
        return True

    def seekable(self) -> bool:
        return bool(self._file.seekable())

    def seek(self, offset: int, whence: int = 0) -> int:
        with _remote_errors(self.name):
            return int(self._file.seek(offset, whence))

    def tell(self) -> int:
        return int(self._file.tell())

    def readinto(self, buffer: Any) -> int:
        try:
            with _remote_errors(self.name):
                data = self._file.read(len(buffer))
        except OSError as error:
            self._failure = error  # A decoder in C would swallow it, and take the file for a shorter one.
            return 0
        buffer[: len(data)] = data
        return len(data)

    def close(self) -> None:
        if hasattr(self, "_file"):
            self._file.close()
        super().close()
        if failure := self._failure:
            self._failure = None
            raise failure
