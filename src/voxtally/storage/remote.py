"""Files behind fsspec URLs. Every failure is an OSError that names the URL, less its secrets."""

import errno
import io
import os
import re
from collections.abc import Iterator
from contextlib import contextmanager
from functools import lru_cache
from typing import Any

from voxtally.errors import without_secrets

_BLOCK_BYTES = 8 << 20
_SILENT_SECONDS = 120
# fsspec takes any :: for a link in a chain of URLs, but in an object's key it is plain text.
_CHAIN = re.compile(r"(?:zip|tar|libarchive|dir|reference|\w*cached?)(?:://.*?)??(::.*)", re.DOTALL)


def is_web(location: str) -> bool:
    return location[:8].lower().startswith(("http://", "https://"))


def split_chain(url: str) -> tuple[str, str]:
    """`zip://d/f.wav::x.zip` as `zip://d/f.wav` and `::x.zip`. Other URLs have no second part."""
    if (chain := _CHAIN.fullmatch(url)) and "://" in url[: chain.start(1)]:
        return url[: chain.start(1)], chain[1]
    return url, ""


@contextmanager
def _remote_errors(url: str) -> Iterator[None]:
    """Each store's library has exceptions of its own, with no common base. They may quote the URL, so they go."""
    try:
        yield
    except Exception as error:
        if isinstance(error, ModuleNotFoundError) and error.name == "fsspec":
            raise
        cause = error.__cause__ if is_web(url) and error.__cause__ else error  # Any failure of HTTP is "not found".
        if isinstance(cause, FileNotFoundError) or (status := getattr(cause, "status", None)) == 404:
            raise FileNotFoundError(errno.ENOENT, "No such file or directory", without_secrets(url)) from None
        reason = f"the server answers {status}" if status else str(cause) or type(cause).__name__
        raise OSError(None, without_secrets(reason), without_secrets(url)) from None


@contextmanager
def open_store(url: str) -> Iterator[tuple[Any, str]]:
    with _remote_errors(url):
        store, path = _store_of(url)
        store.invalidate_cache()  # Or every listing would stay in memory, and hide later changes.
        yield store, path


def _store_of(url: str) -> tuple[Any, str]:
    import fsspec

    scheme, _, path = (member := split_chain(url))[0].partition("://")
    if scheme == "zip" and os.path.isfile(archive := member[1][2:]):
        status = os.stat(archive)
        return _open_zip(os.path.abspath(archive), status.st_size, status.st_mtime_ns), path.strip("/")
    if is_web(url):  # Quoting a signed URL anew would spoil its signature.
        return fsspec.filesystem("http", encoded=bool(re.fullmatch(r"[!-~]+\?[!-~]+", url))), url
    if "::" in url and not _CHAIN.fullmatch(url):
        store = fsspec.url_to_fs(url.partition("::")[0])[0]
        return store, store._strip_protocol(url)
    store, path = fsspec.url_to_fs(url)
    return store, path


@lru_cache(maxsize=1)
def _open_zip(path: str, *_identity: int) -> Any:
    """Its table of contents is read once, not for each member."""
    import fsspec

    return fsspec.filesystem("zip", fo=path)


class RemoteFile(io.RawIOBase):
    def __init__(self, url: str) -> None:
        self.name = without_secrets(url)
        self._failure: OSError | None = None
        self._is_stream = False
        with open_store(url) as (store, path):
            self._store = store  # An archive closes its members when it is freed.
            if is_web(url):
                self._open_web(path)
            else:
                self._file = store.open(path, "rb", block_size=_BLOCK_BYTES)

    def _open_web(self, url: str) -> None:
        """A server that ignores ranges answers with the whole file, which is then read in one pass."""
        from aiohttp import ClientTimeout

        patience = ClientTimeout(sock_connect=_SILENT_SECONDS, sock_read=_SILENT_SECONDS)
        headers = {**self._store.kwargs.get("headers", {}), "Range": "bytes=0-0"}
        self._file = self._store.open(url, "rb", block_size=0, size=1, headers=headers, timeout=patience)
        self._is_stream = self._file.r.status != 206
        if not self._is_stream:
            total = self._file.r.headers.get("Content-Range", "").rpartition("/")[2]
            self._file.close()
            self._is_stream = not total.isdigit()
            block_size, size = (0, 1) if self._is_stream else (_BLOCK_BYTES, int(total))
            self._file = self._store.open(url, "rb", block_size=block_size, size=size, timeout=patience)

    def readable(self) -> bool:
        return True

    def seekable(self) -> bool:
        return not self._is_stream and bool(self._file.seekable())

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
