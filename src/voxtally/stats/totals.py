"""The library's call that adds results up."""

import os
import re
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from voxtally.batch.jobs import Outcome
from voxtally.errors import Failure, FormatError
from voxtally.results import SEGMENT_LABELS, SPEECH_LABELS, female_share
from voxtally.stats.discovery import find_results
from voxtally.stats.groups import Grouping, Key
from voxtally.stats.metadata import Metadata, TimePattern
from voxtally.stats.sources import FAILED, ResultReader
from voxtally.storage.locations import StrPath

_RECORDINGS = "recordings"
_TICKS = 1_000_000  # In a second. Whole numbers add up the same in any order.


@dataclass(frozen=True, slots=True)
class Group:
    """The totals of one group. Speech that is `unsure`, or in a `mixed` clip, is undecided."""

    key: Key
    seconds: Mapping[str, float]
    recordings: int
    failed: int  # Recordings that have an error in place of a result.

    @property
    def female_share(self) -> float | None:
        """female / (female + male), or None if neither speaks."""
        return female_share(self.seconds)

    @property
    def speech_seconds(self) -> float:
        return round(sum(self.seconds[label] for label in SPEECH_LABELS), 3)

    @property
    def unsure_share(self) -> float | None:
        """Of all speech."""
        return self.seconds["unsure"] / self.speech_seconds if self.speech_seconds else None


@dataclass(frozen=True, slots=True)
class Tally:
    by: tuple[str, ...]
    groups: tuple[Group, ...]  # Sorted by key.
    total: Group
    models: tuple[str, ...]  # Where the results say.
    errors: tuple[str, ...]  # Of files that could not be read, and are left out whole.

    @property
    def columns(self) -> list[str]:
        # Columns of later labels come last, so that the first ones keep their places.
        older = [f"{label}_seconds" for label in ("female", "male", "unsure", "music", "noise", "silence")]
        newer = [column for label in SEGMENT_LABELS if (column := f"{label}_seconds") not in older]
        return [*self.by, *older[:2], "female_share", older[2], "unsure_share", *older[3:], _RECORDINGS, FAILED, *newer]

    def rows(self, groups: Iterable[Group] | None = None) -> Iterator[dict[str, Any]]:
        for group in self.groups if groups is None else groups:
            shares = {"female_share": group.female_share, "unsure_share": group.unsure_share}
            yield {
                **{f"{label}_seconds": seconds for label, seconds in group.seconds.items()},
                **{name: share and round(share, 4) for name, share in shares.items()},
                _RECORDINGS: group.recordings,
                FAILED: group.failed,
                **dict(zip(self.by, group.key, strict=False)),
            }


def tally(
    results: StrPath | Iterable[StrPath],
    by: str | Sequence[str] = (),
    *,
    metadata: StrPath | None = None,
    time_pattern: str | None = None,
    encoding: str | None = None,
    on_file: Callable[[Outcome[None]], None] | None = None,
) -> Tally:
    """Add up speaking time from results, by group.

    Args:
        results: Files and folders of timelines, voxtally's or inaSpeechSegmenter's, verdicts or labelled manifests.
        by: Any of recording, folder, folder:N, hour, day, weekday, month, year, or a column.
            "channel=folder:1" gives a grouping another name.
        metadata: A table with a `path` column, and more columns to group by.
        time_pattern: How paths spell their start time, such as "%Y-%m-%d/%H%M".
        encoding: Of text that is not Unicode.
        on_file: Called after each file, with its error if it has one.
    """
    paths = [os.fspath(path) for path in ([results] if isinstance(results, str | os.PathLike) else results)]
    by = tuple(dict.fromkeys([by] if isinstance(by, str) else by))
    names, groupings = [one.partition("=")[0] for one in by], [one.partition("=")[2] or one for one in by]
    table = None if metadata is None else Metadata(os.fspath(metadata), encoding)
    grouping = Grouping(groupings, table, None if time_pattern is None else TimePattern(time_pattern))
    sums: defaultdict[Key | None, Counter[str]] = defaultdict(Counter)
    models, errors = set[str](), []
    for file in map(ResultReader, find_results(paths, [os.fspath(metadata)] if metadata else [])):
        error = None
        try:
            for key, found in _add_up(file, grouping, encoding).items():
                sums[key].update(found)
            models |= file.models
        except FormatError as problem:
            error = Failure(problem if problem.is_about(file.path) else problem.within(file.path))
            errors.append(error)
        if on_file:
            on_file(Outcome(file.path, None, error))
    total = _group((), sums.pop(None, Counter()))
    groups = sorted((_group(key, found) for key, found in sums.items() if key is not None), key=_natural)
    return Tally(tuple(names), tuple(groups), total, tuple(sorted(models)), tuple(errors))


def _add_up(file: ResultReader, grouping: Grouping, encoding: str | None) -> dict[Key | None, Counter[str]]:
    """The sums of each group, and of all under None."""
    sums: defaultdict[Key | None, Counter[str]] = defaultdict(Counter)
    latest: dict[Key | None, tuple[str, int]] = {}
    for result in file.rows(encoding):
        for group, seconds in grouping.cut(result):
            for key in (group, None):
                if latest.get(key) != (result.recording, result.clip):
                    latest[key] = result.recording, result.clip
                    sums[key][FAILED if result.label == FAILED else _RECORDINGS] += 1
                sums[key][result.label] += round(seconds * _TICKS)
    return sums


def _group(key: Key, found: Counter[str]) -> Group:
    seconds = {str(label): round(found[label] / _TICKS, 3) for label in SEGMENT_LABELS}
    return Group(key, seconds, found[_RECORDINGS], found[FAILED])


def _natural(group: Group) -> list[str]:
    """So that 9 comes before 10."""
    return [re.sub(r"\d+", lambda number: number[0].zfill(20), value.casefold()) + value for value in group.key]
