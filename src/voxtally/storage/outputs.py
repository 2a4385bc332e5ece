"""Write files whole or not at all, one run at a time, and never over an input."""

import codecs
import os
import re
from collections.abc import Iterable, Iterator, Mapping
from contextlib import ExitStack, closing, contextmanager
from typing import IO, Any, Literal

from voxtally.errors import FormatError, without_secrets
from voxtally.storage.drafts import Draft
from voxtally.storage.locations import StrPath, is_object_store, is_url
from voxtally.storage.remote import open_store

_DESCRIPTOR = re.compile(r"/(?:dev|proc/self)/fd/(\d+)")
_STANDARD = {"/dev/stdout": 1, "/dev/stderr": 2}
_BLOCK_BYTES = 1 << 20
_SYNCS_AT_ONCE = 16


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


def write_each_whole(contents: Mapping[str, bytes]) -> dict[str, OSError | FormatError]:
    """Write a few dozen small files, and return the error of each that failed.

    They wait for the disk together, which takes little longer than one of them does.
    """
    errors: dict[str, OSError | FormatError] = {}
    drafts: dict[str, Draft] = {}

    @contextmanager
    def noting(path: str) -> Iterator[None]:
        try:
            with naming(path):
                yield
        except (OSError, FormatError) as error:
            errors[path] = error

    def sync(paths: list[str]) -> None:
        for path in paths:
            with noting(path):
                os.fsync(drafts[path].descriptor)

    with ExitStack() as stack:
        for path, content in contents.items():
            with noting(path):
                if len(contents) == 1 or is_url(path) or is_stream(path):
                    with write_whole(path, "wb") as file:
                        file.write(content)
                    continue
                draft = stack.enter_context(closing(Draft(path)))
                with open(draft.descriptor, "wb", closefd=False) as file:
                    file.write(content)
                drafts[path] = draft
        if drafts:
            from concurrent.futures import ThreadPoolExecutor

            with ThreadPoolExecutor(_SYNCS_AT_ONCE) as threads:
                list(threads.map(sync, (list(drafts)[first::_SYNCS_AT_ONCE] for first in range(_SYNCS_AT_ONCE))))
        for path in drafts.keys() - errors.keys():
            with noting(path):
                drafts[path].publish()
    return errors


def is_stream(path: str) -> bool:
    """Whether it is a pipe, a device or an open descriptor, none of which can be replaced."""
    return _descriptor_of(path) is not None or (os.path.exists(path) and not os.path.isfile(path))


def _descriptor_of(path: str) -> int | None:
    if numbered := _DESCRIPTOR.fullmatch(path):
        return int(numbered[1])
    if path not in _STANDARD and os.path.islink(path) and os.path.exists(path):  # A container's log often is one.
        return _descriptor_of(os.path.join(os.path.dirname(path), os.readlink(path)))
    return _STANDARD.get(path)


@contextmanager
def naming(path: str) -> Iterator[None]:
    """A failed write, as on a full disk, does not say which file it was."""
    try:
        yield
    except OSError as error:
        if error.filename is None or str(error.filename).endswith(".partial"):
            error.filename = without_secrets(path)
        raise


def _open(file: str | int, mode: str, closefd: bool = True) -> IO[Any]:
    text: dict[str, Any] = {"encoding": "utf-8", "errors": "surrogateescape", "newline": ""} if mode == "w" else {}
    return open(file, mode, closefd=closefd, **text)


@contextmanager
def _write_stream(path: str, mode: str) -> Iterator[IO[Any]]:
    descriptor = _descriptor_of(path)  # Opening it anew would erase a file that the shell opened to append.
    with _open(path if descriptor is None else os.dup(descriptor), mode) as file:
        yield file


@contextmanager
def _write_local(path: str, mode: str) -> Iterator[IO[Any]]:
    with closing(Draft(path)) as draft:
        with _open(draft.descriptor, mode, closefd=False) as file:
            yield file
        os.fsync(draft.descriptor)
        draft.publish()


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


def refuse_overwrite(output: StrPath, inputs: Iterable[object]) -> None:
    """Raise if writing `output` would destroy one of the inputs. Those that are no path or URL are passed over."""
    name = os.fspath(output).removeprefix("file://")
    if is_url(name) or os.path.isfile(name):
        for path in (os.fspath(one).removeprefix("file://") for one in inputs if isinstance(one, str | os.PathLike)):
            if path == name or (not is_url(name) and os.path.exists(path) and os.path.samefile(path, name)):
                raise FormatError(name, "this is also an input. Choose another name for the output.", kind="conflict")
