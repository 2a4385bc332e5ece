"""A hidden file that takes the place of a local one only when it is whole."""

import os
import re
import stat
import sys
import zlib
from contextlib import suppress

from voxtally.storage import locks

_NAME = re.compile(r"\..*\.[0-9a-f]{8}\.partial", re.DOTALL)


class Draft:
    """Write to its `descriptor`, sync that, and `publish`. A draft that is closed before then leaves nothing."""

    def __init__(self, path: str) -> None:
        self._target = os.path.realpath(path) if os.path.islink(path) else os.path.abspath(path)
        folder, name = os.path.split(self._target)
        if not os.path.isdir(folder):
            os.makedirs(folder, exist_ok=True)
        # One name for each target, so that a second run finds it held.
        self._path: str | None = os.path.join(folder, f".{name[:40]}.{zlib.crc32(os.fsencode(name)):08x}.partial")
        self._old = os.stat(self._target) if os.path.exists(self._target) else None
        self.descriptor = locks.claim(self._path, path, 0o600 if self._old else 0o666)

    def publish(self) -> None:
        assert self._path
        if sys.platform == "win32":
            self._let_go()  # Windows cannot rename an open file. Elsewhere, closing it would give up the lock.
        elif self._old:
            # Only root can give a file away, and some disks know neither owners nor modes.
            for owner in (-1, self._old.st_uid):
                with suppress(OSError):
                    os.fchown(self.descriptor, owner, self._old.st_gid)
            with suppress(OSError):
                os.fchmod(self.descriptor, stat.S_IMODE(self._old.st_mode))
        os.replace(self._path, self._target)
        self._path = None

    def close(self) -> None:
        self._let_go()
        if self._path:
            locks.remove_abandoned(self._path)

    def _let_go(self) -> None:
        descriptor, self.descriptor = self.descriptor, -1
        if descriptor >= 0:
            os.close(descriptor)


def sweep_drafts(folder: str, name: str = "") -> None:
    """Remove the unfinished files that killed runs left in a local folder, or only those of one name."""
    with suppress(OSError, ValueError), os.scandir(folder or ".") as entries:
        for entry in entries:
            if entry.name.startswith(f".{name[:40]}") and _NAME.fullmatch(entry.name):
                locks.remove_abandoned(entry.path)
