"""Local paths and fsspec URLs, behind the same few calls. Every failure is an OSError that names the place."""

import io
import os
import posixpath
import re
import stat
import zlib
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from typing import IO, Any

from voxtally.errors import FormatError
from voxtally.storage import outputs
from voxtally.storage.outputs import StrPath, write_whole

_URL = re.compile(r"[A-Za-z][A-Za-z0-9+]+(://|::\w+://)")
_BLOCK_BYTES = 8 << 20


def is_url(location: object) -> bool:
    return isinstance(location, str) and _URL.match(location) is not None


def join(folder: str, name: str) -> str:
    if is_url(name) or os.path.isabs(name):
        return name
    return f"{folder.rstrip('/')}/{name}" if is_url(folder) else os.path.join(folder, name)


def absolute(location: str) -> str:
    return location if is_url(location) else os.path.abspath(location)


def steps(location: str) -> list[str]:
    """The folders and the name of a path or URL, from the root. None of them can lead upwards."""
    address = location.replace("://", "/") if is_url(location) else os.path.abspath(location)
    if os.sep == "\\":
        address = address.replace("\\", "/").replace(":", "")
    return [step for step in posixpath.normpath(f"/{address}").split("/") if step]


def common_depth(locations: Iterable[str]) -> int:
    """The number of steps to the deepest folder that holds, or is, each of the locations."""
    folders = ["/".join(steps(location)[: None if is_folder(location) else -1]) for location in locations]
    return len([step for step in posixpath.commonpath(folders or [""]).split("/") if step])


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
def _remote(url: str) -> Iterator[tuple[Any, str]]:
    with _remote_errors(url):
        import fsspec

        store, path = fsspec.url_to_fs(url)
        store.invalidate_cache()  # Or every listing would stay in memory, and hide later changes.
        yield store, path


class _RemoteFile(io.RawIOBase):
    def __init__(self, url: str) -> None:
        self.name = url
        self._failure: OSError | None = None
        with _remote(url) as (store, path):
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


def open_binary(location: StrPath) -> io.BufferedReader:
    """Use it in a `with` block: a URL that broke off raises its error on closing."""
    name = os.fspath(location)
    return io.BufferedReader(_RemoteFile(name), 1 << 16) if is_url(name) else open(name, "rb")


@contextmanager
def naming(path: str) -> Iterator[None]:
    """A failed write, as on a full disk, does not say which file it was."""
    try:
        yield
    except OSError as error:
        if error.filename is None or str(error.filename).endswith(".partial"):
            error.filename = path
        raise


@contextmanager
def write_text(location: StrPath) -> Iterator[IO[str]]:
    """Like `write_whole`. A URL's content is gathered here, and sent only once it is complete."""
    name = os.fspath(location)
    if not is_url(name):
        with naming(name), write_whole(name) as file:
            yield file
        return
    import tempfile

    with tempfile.TemporaryDirectory(prefix="voxtally-") as folder:
        draft = os.path.join(folder, "draft")
        with write_whole(draft) as file:
            yield file
        with _remote(name) as (store, path):
            if "s3" in store.protocol or "gs" in store.protocol or "abfs" in store.protocol:
                store.put_file(draft, path)  # An object appears whole or not at all.
            else:
                store.makedirs(path.rpartition("/")[0], exist_ok=True)
                store.put_file(draft, f"{path}.partial")
                store.mv(f"{path}.partial", path)


def refuse_overwrite(output: str, inputs: Iterable[str]) -> None:
    """Raise if writing `output` would destroy one of the inputs."""
    if not is_url(output := output.removeprefix("file://")):
        outputs.refuse_overwrite(output, (path.removeprefix("file://") for path in inputs))
    elif output in inputs:
        raise FormatError(f"{output}: this is also an input. Choose another name for the output.")


def is_folder(location: str) -> bool:
    if not is_url(location):
        return os.path.isdir(location)
    if location.startswith(("http:", "https:")):  # fsspec takes any page for a folder.
        return False
    with suppress(OSError), _remote(location) as (store, path):
        return bool(store.isdir(path))
    return False


def list_folder(folder: str) -> list[tuple[str, bool]]:
    """The name of each file and subfolder, sorted, and whether it is a folder. Pipes and devices are left out."""
    if not is_url(folder):
        with os.scandir(folder) as entries:
            return sorted(
                (entry.name, os.path.isdir(entry))
                for entry in entries
                if os.path.isfile(entry) or os.path.isdir(entry) or not os.path.exists(entry)
            )
    with _remote(folder) as (store, path):
        found = {entry["name"].rstrip("/"): entry["type"] == "directory" for entry in store.ls(path, detail=True)}
    return sorted((name.rpartition("/")[2], flag) for name, flag in found.items() if name != path.rstrip("/"))


def fingerprint(location: str) -> str | None:
    """Text that changes when the file does, or None if there is no such file."""
    with suppress(OSError, ValueError):
        if not is_url(location):
            status = os.stat(location)
            return f"{status.st_size}:{status.st_mtime_ns}:{_sample(location, status)}"
        with _remote(location) as (store, path):
            info = store.info(path)
        # `store.ukey` hashes all of `info`, whose keys depend on whether it came from a listing.
        stamps = ("ETag", "etag", "mtime", "Last-Modified", "created")
        return f"{info['size']}:{next((info[key] for key in stamps if info.get(key)), '')}"
    return None


def _sample(path: str, status: os.stat_result) -> int:
    """A checksum of the file's middle. Recordings of one length are often unpacked with one time."""
    if not stat.S_ISREG(status.st_mode):
        return 0
    with suppress(OSError), open(path, "rb", buffering=0) as file:
        file.seek(status.st_size // 2)
        return zlib.crc32(file.read(4096))
    return 0


def remove(location: str, *, folder: bool = False) -> None:
    """Remove a file, or a folder with all that it holds, if it is there."""
    with suppress(FileNotFoundError, NotADirectoryError):
        if is_url(location):
            with _remote(location) as (store, path):
                for name in store.find(path) if folder else [path]:
                    store.rm_file(name)  # `rm` would read brackets in a name as a pattern.
        elif folder:
            import shutil

            shutil.rmtree(location)
        else:
            os.remove(location)
