"""Write files whole or not at all, and never over an input."""

import os
import re
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import IO, Any, Literal

from voxtally.errors import FormatError
from voxtally.storage.locations import StrPath, is_url
from voxtally.storage.remote import open_store

_DRAFT = re.compile(r"\.(.*)\.[0-9a-f]{8}\.partial")


@contextmanager
def write_whole(location: StrPath, mode: Literal["w", "wb"] = "w") -> Iterator[IO[Any]]:
    """Open a path or a URL for writing. It gets its content only if the block ends without an error."""
    name = os.fspath(location)
    with naming(name), (_write_remote if is_url(name) else _write_local)(name, mode) as file:
        yield file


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
def _write_local(path: str, mode: str) -> Iterator[IO[Any]]:
    text: dict[str, Any] = {"encoding": "utf-8", "errors": "surrogateescape", "newline": ""} if mode == "w" else {}
    if os.path.exists(path) and not os.path.isfile(path):  # A pipe or a device must not be replaced.
        with open(path, mode, **text) as file:
            yield file
        return
    target = Path(path).resolve()
    target.parent.mkdir(parents=True, exist_ok=True)
    draft = target.with_name(f".{target.name[:40]}.{os.urandom(4).hex()}.partial")
    try:
        with open(draft, mode, **text) as file:
            yield file
            file.flush()
            os.fsync(file.fileno())
        draft.replace(target)
    finally:
        draft.unlink(missing_ok=True)


@contextmanager
def _write_remote(url: str, mode: str) -> Iterator[IO[Any]]:
    import tempfile

    with tempfile.TemporaryDirectory(prefix="voxtally-") as folder:
        draft = os.path.join(folder, "draft")
        with _write_local(draft, mode) as file:
            yield file
        with open_store(url) as (store, path):
            if "s3" in store.protocol or "gs" in store.protocol or "abfs" in store.protocol:
                store.put_file(draft, path)  # An object appears whole or not at all.
            else:
                store.makedirs(path.rpartition("/")[0], exist_ok=True)
                store.put_file(draft, f"{path}.partial")
                store.mv(f"{path}.partial", path)


def sweep_drafts(folder: str, before: float, name: str | None = None) -> None:
    """Remove the unfinished files that killed runs left in a local folder, or only those of one name."""
    with suppress(OSError, ValueError), os.scandir(folder or ".") as entries:
        for entry in entries:
            draft = _DRAFT.fullmatch(entry.name)
            if draft and name in (None, draft[1]) and entry.stat().st_mtime < before:
                os.remove(entry)


def refuse_overwrite(output: StrPath, inputs: Iterable[object]) -> None:
    """Raise if writing `output` would destroy one of the inputs. Those that are no path or URL are passed over."""
    name = os.fspath(output).removeprefix("file://")
    if is_url(name) or os.path.isfile(name):
        for path in (os.fspath(one).removeprefix("file://") for one in inputs if isinstance(one, str | os.PathLike)):
            if path == name or (not is_url(name) and os.path.exists(path) and os.path.samefile(path, name)):
                raise FormatError(name, "this is also an input. Choose another name for the output.", kind="conflict")
