"""Find the result files that count: one for each recording."""

import json
import posixpath
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cache
from typing import Any

from voxtally.batch import records
from voxtally.batch.origins import Origin, StoredResult, find_stored
from voxtally.formats.registry import TIMELINE_ENDINGS
from voxtally.formats.timelines import FAILED_SUFFIX
from voxtally.storage import locations
from voxtally.storage.locations import AUDIO_ENDINGS, ending_of, walk

_ENDINGS = (*map(str.lower, TIMELINE_ENDINGS), FAILED_SUFFIX)  # The most trusted first.
_LOSSY = (".srt", ".vtt", ".rttm", FAILED_SUFFIX)  # These leave some labels out.


@dataclass(slots=True)
class ResultFile:
    path: str
    recording: str  # For results that name none: the file's place below the given folders, less its ending.
    folder: str | None = None  # The given folder that it was found in.
    problem: str | None = None
    audio: str | None = None  # Where its recording was when it was analysed, if that is known.
    model: Mapping[str, Any] | None = None  # Its name and version, if a batch kept a record of them.
    damaged_seconds: float = 0.0  # That count as silence, if a batch kept a record of them.
    track: int | None = None  # What was analysed of the recording, as in `Part`.
    channel: int | None = None

    @property
    def is_failure(self) -> bool:
        """Whether the file says why a timeline is missing."""
        return self.path.endswith(FAILED_SUFFIX)


@dataclass
class _Found:
    file: ResultFile
    stored: StoredResult
    origin: Origin | None = None  # Its own, or that of the result which it stands in for.

    @property
    def ending(self) -> str:
        return ending_of(locations.split(self.file.path)[1])


def find_results(paths: Sequence[str], skip: Iterable[str] = ()) -> Iterator[ResultFile]:
    """Each recording's current result, in the order in which they are found."""
    found = list(_find_files(paths, skip))
    counted = {
        id(one) for one in _once_across_folders(map(_current, _group([one for one in found if not one.file.problem])))
    }
    for one in found:
        if one.file.problem:
            yield one.file
        elif id(one) in counted:
            yield _described(one)


def _find_files(paths: Sequence[str], skip: Iterable[str]) -> Iterator[_Found]:
    depth, seen, is_folder = locations.common_depth(paths), set(map(locations.real, skip)), cache(locations.is_folder)
    settings: dict[str, Mapping[str, Any]] = {}
    for given in locations.without_repeated_folders(paths):
        folder = given if is_folder(given) else None
        files = dict(walk(given, lambda name: ending_of(name) in _ENDINGS)) if folder else {given: None}
        if not files:
            yield _Found(ResultFile(given, given, problem="the folder holds no results"), StoredResult(given))
        for path, problem in files.items():
            if (real := locations.real(path)) not in seen:
                seen.add(real)
                name = "/".join(locations.steps(path)[depth:]).removesuffix(FAILED_SUFFIX)
                stored = find_stored(path, is_folder)
                if origin := stored.origin:  # Most records say the same, and an archive has many.
                    own = {**origin.settings, "path": None}
                    stored.origin = replace(origin, seconds={}, settings=settings.setdefault(json.dumps(own), own))
                yield _Found(ResultFile(path, posixpath.splitext(name)[0], folder, problem), stored, stored.origin)


def _group(found: list[_Found]) -> Iterable[list[_Found]]:
    """The results of each recording: by their records, and by their names where they have none."""
    groups: defaultdict[object, list[_Found]] = defaultdict(list)
    key_of_name: dict[str, object] = {}
    for one, key in _recorded_keys(found):
        groups[key].append(one)
        key_of_name.setdefault(one.file.recording, key)
    unrecorded = [one for one in found if one.origin is None]
    in_full: defaultdict[str, list[_Found]] = defaultdict(list)  # show.wav.csv, under show.
    for one in found:
        bare, ending = posixpath.splitext(one.file.recording)
        if ending.lower() in AUDIO_ENDINGS:
            in_full[bare].append(one)
    for one in unrecorded:
        name = one.file.recording
        namesakes = () if name in key_of_name else in_full.get(name, ())
        # In inaSpeechSegmenter's layout, show.wav.csv beside show.csv is a second recording.
        name = next((other.file.recording for other in namesakes if not (_is_ina(one) and _is_ina(other))), name)
        groups[key_of_name.get(name, name)].append(one)
    return groups.values()


def _recorded_keys(found: list[_Found]) -> Iterator[tuple[_Found, object]]:
    recorded = [(one, one.origin, one.stored.folder, locations.real(one.origin.real)) for one in found if one.origin]
    twins: defaultdict[object, list[str]] = defaultdict(list)
    for _, origin, folder, real in recorded:
        twins[folder, origin.fingerprint].append(real)

    @cache
    def present_twin(folder: str, fingerprint: str | None) -> str | None:
        return next((real for real in twins[folder, fingerprint] if locations.fingerprint(real) == fingerprint), None)

    for one, origin, folder, real in recorded:
        # Format 1 left a result behind when its recording moved.
        may_be_left = not (origin.content or locations.is_url(real)) and len(twins[folder, origin.fingerprint]) > 1
        if may_be_left and not locations.fingerprint(real):
            real = present_twin(folder, origin.fingerprint) or real
        yield one, (folder, real)


def _is_ina(one: _Found) -> bool:
    return one.ending == ".csv" and (records.read_bytes(one.file.path) or b"").startswith(b"labels\t")


def _current(results: list[_Found]) -> _Found:
    """The latest correction of the recording as it is now, or else its latest result."""
    if len(results) == 1:
        return results[0]
    recorded = [(one, one.origin) for one in results if one.origin]
    if not recorded:
        return max(results, key=lambda one: (one.ending not in _LOSSY, one.stored.modified, _trust(one)))
    latest, origin = max(recorded, key=lambda pair: _recency(*pair))
    alike = (
        one for one, other in recorded if (other.fingerprint, other.analysis) == (origin.fingerprint, origin.analysis)
    )
    best = latest if latest.stored.is_failure else max(alike, key=_trust)
    corrections = [one for one, _ in recorded if one.stored.corrects(origin)]
    # Praat saves a corrected timeline as a file of its own, and format 1 kept no record of a failure.
    later = (one for one in results if not one.origin and one.stored.modified > latest.stored.modified)
    corrections += [one for one in later if one.ending in (".textgrid", FAILED_SUFFIX)]
    chosen = max(corrections, key=lambda one: one.stored.modified, default=best)
    chosen.origin = chosen.origin or origin
    return chosen


def _recency(one: _Found, origin: Origin) -> tuple[bool, bool, float]:
    """Format 1 did not mark what was superseded, so the audio and then the times decide."""
    is_of_present = not locations.is_url(origin.real) and locations.fingerprint(origin.real) == origin.fingerprint
    return not origin.superseded, is_of_present, StoredResult(one.stored.record).modified


def _trust(one: _Found) -> tuple[bool, int, int]:
    is_ina = one.origin is not None and one.origin.settings["format"] == "ina"
    rank = _ENDINGS.index(one.ending) if one.ending in _ENDINGS else 0
    return not is_ina or one.ending in _LOSSY, -rank, one.file.recording.count("/")


def _once_across_folders(results: Iterable[_Found]) -> Iterable[_Found]:
    """Results folders may overlap. They may also hold other models' answers, or other channels', and those stay."""
    chosen: dict[object, _Found] = {}
    for one in results:
        key = (
            (one.origin.real, one.origin.content or one.origin.fingerprint, one.origin.analysis)
            if one.origin
            else id(one)
        )
        if (other := chosen.get(key)) is None or other.stored.is_failure or one.stored.is_edited:
            chosen[key] = one
    return chosen.values()


def _described(one: _Found) -> ResultFile:
    if (origin := one.origin) is None:
        return one.file
    settings = origin.settings
    is_outdated = origin.replaces is not None and origin.replaces == one.stored.digest
    return replace(
        one.file,
        problem="this timeline is outdated, and could not be replaced. Run segment again." if is_outdated else None,
        audio=origin.source,
        model=settings["model"] if isinstance(settings.get("model"), dict) and not one.file.is_failure else None,
        damaged_seconds=origin.damaged_seconds,
        track=settings.get("track"),
        channel=settings.get("channel"),
    )
