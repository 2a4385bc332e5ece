"""Files that only one run can hold at a time. The system lets go of them when a run is killed."""

import os
import sys
from collections.abc import Iterator
from contextlib import contextmanager, suppress

from voxtally.errors import FormatError

if sys.platform != "win32":
    import fcntl


def claim(path: str, output: str, permissions: int = 0o666) -> int:
    """Create the file on behalf of `output`, and return a descriptor that holds it until it is closed."""
    for _ in range(2):
        try:
            descriptor = os.open(path, os.O_RDWR | os.O_CREAT | os.O_EXCL | getattr(os, "O_BINARY", 0), permissions)
        except FileExistsError:
            remove_abandoned(path)
            continue
        if _hold(descriptor, path):
            return descriptor
        os.close(descriptor)
    raise FormatError(output, "another run is writing here. Wait for it, or choose another output.", kind="conflict")


def remove_abandoned(path: str) -> None:
    """Remove a claimed file, unless a run still holds it."""
    with suppress(OSError):
        if sys.platform == "win32":
            os.remove(path)  # This fails while the file is open.
            return
        with open(path, "r+b" if os.access(path, os.W_OK) else "rb") as file:  # NFS locks only what is writable.
            if _hold(file.fileno(), path):
                os.remove(path)


def _hold(descriptor: int, path: str) -> bool:
    if sys.platform == "win32":
        return True
    try:
        fcntl.flock(descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB)
    except BlockingIOError:
        return False
    except OSError:
        return True  # Some network disks have no locks.
    with suppress(FileNotFoundError):  # Another run may have removed it before it was locked.
        return os.path.samestat(os.fstat(descriptor), os.stat(path))
    return False


@contextmanager
def locked(path: str, output: str) -> Iterator[None]:
    os.makedirs(os.path.dirname(path), exist_ok=True)
    descriptor = claim(path, output)
    try:
        yield
    finally:
        os.close(descriptor)
        remove_abandoned(path)
