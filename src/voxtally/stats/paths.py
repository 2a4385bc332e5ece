"""Tell which of many paths names a recording, when either may lack its first folders or its ending."""

import os
import posixpath
import re
from collections import defaultdict
from collections.abc import Iterable, Iterator
from itertools import takewhile
from operator import eq
from unicodedata import normalize

from voxtally.stats.discovery import ResultFile
from voxtally.storage import locations

Steps = tuple[str, ...]

_ROOTED = re.compile(r"[\\/]|\w+:")


def steps_of(path: str) -> Steps:
    return tuple(step for step in re.split(r"[\\/]", normalize("NFC", path)) if step not in ("", ".", "..")) or ("",)


class PathIndex:
    def __init__(self, paths: Iterable[str]) -> None:
        self._paths = {steps_of(path): path for path in paths}
        self._folders = {folder for steps in self._paths for folder in steps[:-1]}
        self._by_tail: defaultdict[Steps, list[Steps]] = defaultdict(list)
        self._by_bare_path: defaultdict[Steps, list[Steps]] = defaultdict(list)
        for steps in self._paths:
            self._by_bare_path[_bare(steps)].append(steps)
            for tail in {*_tails(steps), *_tails(_bare(steps))}:
                self._by_tail[tail].append(steps)

    def fitting(self, recording: str, file: ResultFile | None = None) -> list[str]:
        """The paths that fit best. `file` is the recording's own result, which knows the folders above its name."""
        return [self._paths[steps] for steps in next(filter(None, self._candidates(steps_of(recording), file)), [])]

    def _candidates(self, steps: Steps, file: ResultFile | None) -> Iterator[list[Steps]]:
        """Best fit first."""
        yield [steps] * (steps in self._paths)
        yield self._of_its_folders(self._by_tail.get(steps, []), file)
        for tail in _tails(steps):
            yield [path for path in (tail, _bare(tail)) if path in self._paths][:1] or self._by_bare_path.get(tail, [])
        bare = _bare(steps)
        yield self._of_its_folders([path for path in self._by_tail.get(bare, []) if path[-1] == bare[-1]], file)

    def _of_its_folders(self, longer: list[Steps], file: ResultFile | None) -> list[Steps]:
        """Of paths with more folders than the recording's name has, those that can still be the recording's."""
        if file is None or not longer:
            return longer
        known = [locations.absolute(path) for path in (file.audio, file.path) if path]
        folders = [steps_of(path) for path in known]
        shared = {path: max(_shared_folders(path, steps) for steps in folders) for path in longer}
        most = max(shared.values())
        best = [path for path in longer if shared[path] == most]
        if whole := [path for path in best if len(path) == most + 1]:
            return whole
        # The rest differ in some folder. That may be the archive's root on another machine, or another channel.
        if any(len(steps) > most + 1 and steps[-most - 2] in self._folders for steps in folders):
            return []
        return [
            path
            for path in best
            if not (file.audio and not _ROOTED.match(self._paths[path]))
            and not any(_has_twin(place, path[-most - 2], most) for place in known)
        ]


def _shared_folders(one: Steps, other: Steps) -> int:
    """How many folders agree, from the file upwards."""
    return sum(takewhile(bool, map(eq, one[-2::-1], other[-2::-1])))


def _has_twin(path: str, folder: str, depth: int) -> bool:
    """Whether the file is also there with `folder` in place of the folder that has `depth` others below it."""
    above, *below = path.replace(os.sep, "/").rsplit("/", depth + 2)
    twin = "/".join([above, folder, *below[1:]])
    return twin != path and locations.fingerprint(twin) is not None


def _bare(steps: Steps) -> Steps:
    return (*steps[:-1], posixpath.splitext(steps[-1])[0])


def _tails(steps: Steps) -> list[Steps]:
    """Longest first."""
    return [steps[first:] for first in range(max(len(steps) - 32, 0), len(steps))]
