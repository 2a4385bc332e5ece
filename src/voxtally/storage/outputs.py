"""Write files whole or not at all, one run at a time, and never over an input."""

import codecs
import os
import re
import stat
import sys
import zlib
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from typing import IO, Any, Literal

from voxtally.errors import FormatError
from voxtally.storage import locks
from voxtally.storage.locations import StrPath, is_object_store, is_url
from voxtally.storage.remote import open_store

_DRAFT = re.compile(r"\..*\.[0-9a-f]{8}\.partial", re.DOTALL)
_DESCRIPTOR = re.compile(r"/(?:dev|proc/self)/fd/(\d+)")
_BLOCK_BYTES = 1 << 20


@contextmanager
def write_whole(location: StrPath, mode: Literal["w", "wb"] = "w", *, for_excel: bool = False) -> Iterator[IO[Any]]:
    """Open a path or a URL for writing. It gets its content only if the block ends without an error.

    With `for_excel`, a `.csv` file that is not all ASCII gets a byte-order mark, without which Excel garbles it.
    """
    name = os.fspath(location).removeprefix("file://")
    write = _write_remote if is_url(name) else _write_stream if is_stream(name) else _write_local
    with naming(name), write(name, mode) as file:
        yield file
        if for_excel and name.lower().endswith(".csv") and write is not _write_stream:
            file.flush()
            _mark_as_unicode(file.fileno())


def is_stream(path: str) -> bool:
    """Whether it is a pipe, a device or an open descriptor, none of which can be replaced."""
    return _descriptor_of(path) is not None or (os.path.exists(path) and not os.path.isfile(path))


def _descriptor_of(path: str) -> int | None:
    if numbered := _DESCRIPTOR.fullmatch(path):
        return int(numbered[1])
    return {"/dev/stdout": 1, "/dev/stderr": 2}.get(path)


@contextmanager
def naming(path: str) -> Iterator[None]:
    """A failed write, as on a full disk, does not say which file it was."""
    try:
        yield
    except OSError as error:
        if error.filename is None or str(error.filename).endswith(".partial"):
            error.filename = path
        raise


def _open(file: str | int, mode: str) -> IO[Any]:
    text: dict[str, Any] = {"encoding": "utf-8", "errors": "surrogateescape", "newline": ""} if mode == "w" else {}
    return open(file, mode, **text)


@contextmanager
def _write_stream(path: str, mode: str) -> Iterator[IO[Any]]:
    descriptor = _descriptor_of(path)  # Opening it anew would erase a file that the shell opened to append.
    with _open(path if descriptor is None else os.dup(descriptor), mode) as file:
        yield file


@contextmanager
def _write_local(path: str, mode: str) -> Iterator[IO[Any]]:
    target = os.path.realpath(path) if os.path.islink(path) else os.path.abspath(path)
    folder, name = os.path.split(target)
    if not os.path.isdir(folder):
        os.makedirs(folder, exist_ok=True)
    # One name for each target, so that a second run finds it held.
    draft = os.path.join(folder, f".{name[:40]}.{zlib.crc32(os.fsencode(name)):08x}.partial")
    old = os.stat(target) if os.path.exists(target) else None
    file = _open(locks.claim(draft, path, 0o600 if old else 0o666), mode)
    try:
        with file:
            yield file
            file.flush()
            os.fsync(file.fileno())
            if sys.platform == "win32":
                file.close()  # Windows cannot rename an open file. Elsewhere, closing it would give up the lock.
            elif old:
                _inherit_access(file.fileno(), old)
            os.replace(draft, target)
    except BaseException:
        locks.remove_abandoned(draft)
        raise


def _inherit_access(descriptor: int, old: os.stat_result) -> None:
    # Only root can give a file away, and some disks know neither owners nor modes.
    for owner in (-1, old.st_uid):
        with suppress(OSError):
            os.fchown(descriptor, owner, old.st_gid)
    with suppress(OSError):
        os.fchmod(descriptor, stat.S_IMODE(old.st_mode))


def _mark_as_unicode(descriptor: int) -> None:
    with open(descriptor, "r+b", closefd=False) as file:
        file.seek(0)
        if all(map(bytes.isascii, iter(lambda: file.read(_BLOCK_BYTES), b""))):
            return
        file.seek(0)
        carried = codecs.BOM_UTF8
        if file.peek().startswith(carried):
            return
        while block := file.read(_BLOCK_BYTES):
            file.seek(-len(block), os.SEEK_CUR)
            shifted = carried + block
            file.write(shifted[: len(block)])
            carried = shifted[len(block) :]
        file.write(carried)


@contextmanager
def _write_remote(url: str, mode: str) -> Iterator[IO[Any]]:
    import tempfile

    with tempfile.TemporaryDirectory(prefix="voxtally-") as folder:
        draft = os.path.join(folder, "draft")
        with _write_local(draft, mode) as file:
            yield file
        with open_store(url) as (store, path):
            if is_object_store(store):
                store.put_file(draft, path)
            else:
                store.makedirs(path.rpartition("/")[0], exist_ok=True)
                store.put_file(draft, f"{path}.partial")
                store.mv(f"{path}.partial", path)


def sweep_drafts(folder: str, name: str = "") -> None:
    """Remove the unfinished files that killed runs left in a local folder, or only those of one name."""
    with suppress(OSError, ValueError), os.scandir(folder or ".") as entries:
        for entry in entries:
            if entry.name.startswith(f".{name[:40]}") and _DRAFT.fullmatch(entry.name):
                locks.remove_abandoned(entry.path)


def refuse_overwrite(output: StrPath, inputs: Iterable[object]) -> None:
    """Raise if writing `output` would destroy one of the inputs. Those that are no path or URL are passed over."""
    name = os.fspath(output).removeprefix("file://")
    if is_url(name) or os.path.isfile(name):
        for path in (os.fspath(one).removeprefix("file://") for one in inputs if isinstance(one, str | os.PathLike)):
            if path == name or (not is_url(name) and os.path.exists(path) and os.path.samefile(path, name)):
                raise FormatError(name, "this is also an input. Choose another name for the output.", kind="conflict")
