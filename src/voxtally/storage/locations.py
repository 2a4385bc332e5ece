"""Local paths and fsspec URLs, behind the same few calls."""

import os
import posixpath
import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import suppress

from voxtally.errors import without_secrets
from voxtally.storage.fingerprints import local_fingerprint, remote_fingerprint
from voxtally.storage.remote import is_web, open_store, split_chain

StrPath = str | os.PathLike[str]

AUDIO_ENDINGS = frozenset(
    """
    .3gp .aac .ac3 .aif .aiff .amr .au .avi .caf .flac .m2ts .m4a .m4b .m4v .mka .mkv .mov .mp2 .mp3 .mp4 .mpeg .mpg
    .mts .mxf .oga .ogg .opus .sph .ts .w64 .wav .webm .wma .wmv
    """.split()  # noqa: SIM905
)
_URL = re.compile(r"[A-Za-z][A-Za-z0-9+]+(://|::\w+://)")


def is_url(location: object) -> bool:
    return isinstance(location, str) and _URL.match(location) is not None


def join(folder: str, name: str) -> str:
    return name if is_url(name) or os.path.isabs(name) else _child(folder, name)


def _child(folder: str, name: str) -> str:
    if not is_url(folder):
        return os.path.join(folder, name)
    folder, container = split_chain(folder)
    return f"{folder if folder.endswith('://') else folder.rstrip('/') + '/'}{name}{container}"


def split(location: str) -> tuple[str, str]:
    """The folder and the name. At the top, the name is empty."""
    if not is_url(location):
        return os.path.split(location)
    member, container = split_chain(location)
    scheme, _, path = member.partition("://")
    folder, _, name = path.rstrip("/").rpartition("/")
    return (f"{scheme}://{folder}{container}", name) if folder or container else (location, "")


def absolute(location: str) -> str:
    return location if is_url(location) else os.path.abspath(location)


def real(location: str) -> str:
    """One name for a file, whichever links lead to it and however it is signed."""
    if is_url(location) and not location.startswith("file://"):
        return without_secrets(location)
    with suppress(ValueError):
        return os.path.realpath(location.removeprefix("file://"))
    return location


def steps(location: str) -> list[str]:
    """The folders and the name of a path or URL, from the root. None of them can lead upwards, or holds a secret."""
    if is_url(location):
        member, container = split_chain(without_secrets(location))
        if container:
            return [*steps(container[2:]), *_steps_of(member.partition("://")[2])]
        path, mark, query = member.partition("?") if is_web(member) else (member, "", "")
        return _steps_of(path.replace("://", "/") + re.sub(r"[^\w.=-]", "_", mark + query))
    return _steps_of(os.path.abspath(location))


def _steps_of(address: str) -> list[str]:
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
    if is_web(location):  # fsspec takes any page for a folder.
        return False
    with suppress(OSError), open_store(location) as (store, path):
        return bool(store.isdir(path))
    return False


def fingerprint(location: str) -> str | None:
    """Text that changes when the file does, or None if there is no such file."""
    with suppress(OSError, ValueError):
        return (remote_fingerprint if is_url(location) else local_fingerprint)(location)
    return None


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


def move(location: str, destination: str) -> None:
    """Move a file within its store. Local folders are made as they are needed."""
    if is_url(location):
        with open_store(location) as (store, path), open_store(destination) as (_, new_path):
            if not is_object_store(store):
                store.makedirs(new_path.rpartition("/")[0], exist_ok=True)
            store.cp_file(path, new_path)
            store.rm_file(path)
    else:
        os.makedirs(os.path.dirname(destination) or ".", exist_ok=True)
        os.replace(location, destination)


def is_object_store(store: object) -> bool:
    """Whether it has no folders, and its files appear whole or not at all."""
    return any(name in getattr(store, "protocol", ()) for name in ("s3", "gs", "abfs"))


def without_repeated_folders(locations: Sequence[str]) -> list[str]:
    """The locations, less each folder that is, or is searched as part of, another. A link gives way to its target."""
    folders: dict[str, int] = {}
    indexes = [index for index, one in enumerate(locations) if not is_url(one) and os.path.isdir(one)]
    for index in sorted(indexes, key=lambda index: os.path.islink(os.path.abspath(locations[index]))):
        folders.setdefault(real(locations[index]), index)
    kept = {index for folder, index in folders.items() if folders.keys().isdisjoint(_searched_from(folder))}
    dropped = set(indexes) - kept
    return [one for index, one in enumerate(locations) if index not in dropped]


def without_aliases(locations: Sequence[str]) -> list[str]:
    """The locations, less each that leads through a link to one of the others."""
    reals = list(map(real, locations))
    fewest: dict[str, int] = {}
    for one, target in zip(locations, reals, strict=True):
        fewest[target] = min(fewest.get(target, count := links_in(one)), count)
    return [one for one, target in zip(locations, reals, strict=True) if links_in(one) == fewest[target]]


def links_in(location: str) -> int:
    """The number of its steps that its real path lacks."""
    return len(set(steps(location)) - set(steps(real(location))))


def _searched_from(path: str) -> Iterator[str]:
    """The folders whose search would come upon the path."""
    folder, name = os.path.split(path)
    if name and not _is_hidden(name):
        yield folder
        yield from _searched_from(folder)


def _is_hidden(name: str) -> bool:
    return name.startswith(".") or name == "__MACOSX"


def walk(folder: str, wanted: Callable[[str], bool]) -> Iterator[tuple[str, str | None]]:
    """The wanted files in and below a folder, hidden ones apart. A folder that cannot be listed comes with why.

    A link is passed over if the search finds its target anyway, so that nothing counts twice.
    """
    return _walk(folder, wanted, {real(folder)})


def _walk(folder: str, wanted: Callable[[str], bool], roots: set[str]) -> Iterator[tuple[str, str | None]]:
    try:
        entries = _list_remote(folder) if is_url(folder) else _list_local(folder)
    except OSError as error:
        yield folder, f"the folder cannot be read ({error.strerror})"
        return
    for name, is_folder, is_link in entries:
        if any(map(_is_hidden, name.split("/"))) or not (is_folder or wanted(name)):
            continue
        path = _child(folder, name)
        if is_folder and not is_link and len(roots) > 1 and real(path) in roots:
            continue
        if is_link and os.path.exists(target := real(path)):
            is_searched = not roots.isdisjoint(_searched_from(target))
            if target in roots or (is_searched and (is_folder or wanted(os.path.basename(target)))):
                continue
            if is_folder:
                roots.add(target)
        if is_folder:
            yield from _walk(path, wanted, roots)
        else:
            yield path, None


def _list_local(folder: str) -> list[tuple[str, bool, bool]]:
    """Sorted names, with whether each is a folder and whether it is a link. Pipes and devices are left out."""
    with os.scandir(folder) as entries:
        return sorted(
            (entry.name, os.path.isdir(entry), entry.is_symlink())
            for entry in entries
            if os.path.isfile(entry) or os.path.isdir(entry) or not os.path.exists(entry)
        )


def _list_remote(folder: str) -> list[tuple[str, bool, bool]]:
    with open_store(folder) as (store, path):
        path, entries = path.rstrip("/"), store.ls(path, detail=True)
        names = {entry["name"].rstrip("/"): entry["type"] == "directory" for entry in entries}
        found = {name.rpartition("/")[2]: is_folder for name, is_folder in names.items() if name != path}
        if is_object_store(store) and any(one["name"] == f"{path}/" and one["type"] == "directory" for one in entries):
            # Keys with // are in a folder with no name, which cannot be listed by itself.
            keys = (key for key in store.find(path) if key.startswith(f"{path}//") and not key.endswith("/"))
            found |= {key[len(path) + 1 :]: False for key in keys}
    return sorted((name, is_folder, False) for name, is_folder in found.items())
