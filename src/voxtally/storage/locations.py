"""Local paths and fsspec URLs, behind the same few calls."""

import os
import posixpath
import re
import stat
import zlib
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress

from voxtally.storage.remote import open_store

StrPath = str | os.PathLike[str]

_URL = re.compile(r"[A-Za-z][A-Za-z0-9+]+(://|::\w+://)")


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


def ending_of(name: str) -> str:
    """In lower case, with its dot; or the whole name if it has no dot."""
    return name[max(name.rfind("."), 0) :].lower()


def is_folder(location: str) -> bool:
    if not is_url(location):
        return os.path.isdir(location)
    if location.startswith(("http:", "https:")):  # fsspec takes any page for a folder.
        return False
    with suppress(OSError), open_store(location) as (store, path):
        return bool(store.isdir(path))
    return False


def fingerprint(location: str) -> str | None:
    """Text that changes when the file does, or None if there is no such file."""
    with suppress(OSError, ValueError):
        if not is_url(location):
            status = os.stat(location)
            return f"{status.st_size}:{status.st_mtime_ns}:{_sample(location, status)}"
        with open_store(location) as (store, path):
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
            with open_store(location) as (store, path):
                for name in store.find(path) if folder else [path]:
                    store.rm_file(name)  # `rm` would read brackets in a name as a pattern.
        elif folder:
            import shutil

            shutil.rmtree(location)
        else:
            os.remove(location)


def walk(folder: str, wanted: Callable[[str], bool], above: tuple[str, ...] = ()) -> Iterator[tuple[str, str | None]]:
    """The wanted files in and below a folder, hidden ones apart. A folder that cannot be listed comes with why."""
    real = folder if is_url(folder) else os.path.realpath(folder)
    if real in above:  # A link that leads back up.
        return
    try:
        entries = _list_folder(folder)
    except OSError as error:
        yield folder, f"the folder cannot be read ({error.strerror})"
        return
    for name, is_folder in entries:
        if name.startswith(".") or name == "__MACOSX":
            continue
        if is_folder:
            yield from walk(join(folder, name), wanted, (*above, real))
        elif wanted(name):
            yield join(folder, name), None


def _list_folder(folder: str) -> list[tuple[str, bool]]:
    """The name of each file and subfolder, sorted, and whether it is a folder. Pipes and devices are left out."""
    if not is_url(folder):
        with os.scandir(folder) as entries:
            return sorted(
                (entry.name, os.path.isdir(entry))
                for entry in entries
                if os.path.isfile(entry) or os.path.isdir(entry) or not os.path.exists(entry)
            )
    with open_store(folder) as (store, path):
        found = {entry["name"].rstrip("/"): entry["type"] == "directory" for entry in store.ls(path, detail=True)}
    return sorted((name.rpartition("/")[2], flag) for name, flag in found.items() if name != path.rstrip("/"))
