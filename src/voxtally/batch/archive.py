"""The job that gives each recording a timeline file, unless it has one that is up to date or corrected."""

import errno
import io
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import asdict, dataclass, replace
from typing import Any, cast

from voxtally.audio.inputs import Input
from voxtally.audio.reader import Progress
from voxtally.batch import records
from voxtally.batch.analyses import TimelineJob
from voxtally.batch.jobs import Job
from voxtally.batch.origins import Origin, StoredResult, find_stored, stored_in
from voxtally.batch.placement import Placed, source_of, taken, unwritable
from voxtally.errors import AudioError, FormatError, VoxtallyError
from voxtally.formats.segments import as_written
from voxtally.formats.timelines import FAILED_SUFFIX, read_seconds, write_timeline
from voxtally.results import Timeline, female_share
from voxtally.storage import locations
from voxtally.storage.fingerprints import content_digest
from voxtally.storage.outputs import refuse_overwrite, write_whole

# Failures of one name. Any other, such as a full disk, would meet every file, and stops the batch.
# Windows gives EACCES for a file that is open in Excel, and ENOENT for a path that is too long.
_OF_ONE_NAME = {
    getattr(errno, name)
    for name in "ENAMETOOLONG EISDIR ENOTDIR EEXIST EILSEQ EINVAL EACCES EPERM EBUSY ENOENT ELOOP".split()  # noqa: SIM905
}


@dataclass(frozen=True, slots=True)
class Saved:
    """Where a recording's timeline is, and its totals."""

    output: str
    seconds: dict[str, float]
    damaged_seconds: float
    reused: bool  # An earlier run made it.
    correction: str | None = None  # The timeline that was corrected by hand, whose totals these are.
    set_aside: tuple[str, ...] = ()  # Where edited timelines went that no longer count.

    @property
    def female_share(self) -> float | None:
        return female_share(self.seconds)


@dataclass
class _Case:
    """A recording, the record that its timeline should have, and the results that it has so far."""

    item: Placed
    wanted: Origin
    own: StoredResult
    others: list[StoredResult]
    correction: str | None = None
    corrected_seconds: dict[str, float] | None = None
    misread: FormatError | None = None  # Why its edited timeline cannot be added up.

    @property
    def is_current(self) -> bool:
        known, wanted = self.own.origin, self.wanted
        if known is None or known.fingerprint is None or self.own.digest != known.digest:
            return False
        return (known.fingerprint, known.settings) == (wanted.fingerprint, wanted.settings)


@dataclass(frozen=True)
class ArchiveJob(Job[Saved]):
    analysis: TimelineJob
    folder: str
    output_format: str
    redo_corrected: bool = False
    are_clips = False

    def run(self, items: Sequence[Input], progress: Progress | None) -> list[Saved | VoxtallyError]:
        settings = self.analysis.describe()
        cases = [self._examine(cast(Placed, item), settings) for item in items]
        stale = [case.item for case in cases if isinstance(case, _Case) and not self._is_done(case)]
        made = dict(zip((item.target for item in stale), self.analysis.analyse(stale, progress), strict=True))
        return [self._finish(one, made.get(one.item.target)) if isinstance(one, _Case) else one for one in cases]

    def mark_failure(self, item: Input, error: VoxtallyError) -> None:
        """Leave the reason where the timeline would be, unless the audio as it is now has a timeline."""
        if not (isinstance(error, AudioError) and item.target):
            return
        case = self._examine(cast(Placed, item), self.analysis.describe())
        # Audio that is out of reach, or was deleted after its analysis, keeps its timeline.
        if not isinstance(case, _Case) or not case.wanted.fingerprint:
            return
        timelines = [one for one in (case.own, *case.others) if one.origin and one.digest and not one.is_failure]
        if any(
            one.origin and replace(one.origin, settings=case.wanted.settings).has_audio_of(case.wanted)
            for one in timelines
        ):
            return
        with suppress(OSError, FormatError):
            if case.own in timelines and error.kind not in ("crashed", "timeout", "unreadable"):
                case.own.forget()
                timelines.remove(case.own)
            case.wanted.save(records.record_of(self.folder, item.target + FAILED_SUFFIX))
            with write_whole(case.own.path + FAILED_SUFFIX) as file:
                file.write(f"{error}\n")
            for one in timelines:
                _supersede(one, True)

    def _examine(self, item: Placed, analysis: dict[str, Any]) -> _Case | VoxtallyError:
        if item.problem or item.refusal:
            return item.refusal or next(iter(self.analysis.analyse([item], None)))  # type: ignore[return-value]
        own = stored_in(self.folder, item.target)
        if own.origin is None and own.digest is not None:
            own = self._adopt(own)
        if (
            own.origin
            and own.digest is not None
            and item.real not in (own.origin.real, locations.real(own.origin.real))
        ):
            return taken(item, own.path, own.origin.real)
        mention = item.name if self.output_format in ("json", "jsonl", "rttm") else None
        settings = {**analysis, **asdict(item.part), "format": self.output_format, "path": mention}
        fingerprint = locations.fingerprint(str(item.source))
        is_known = own.origin and own.origin.fingerprint == fingerprint
        content = (own.origin.content if own.origin and is_known else None) or content_digest(item.real)
        wanted = Origin(source_of(item), item.real, fingerprint, content, settings)
        case = _Case(item, wanted, own, [stored_in(self.folder, name) for name in item.siblings])
        corrections = [] if self.redo_corrected else [one for one in (own, *case.others) if one.corrects(wanted)]
        if corrections:
            latest = max(corrections, key=lambda one: one.modified)
            try:
                case.corrected_seconds, case.correction = read_seconds(latest.path), latest.path
            except FormatError as error:
                remedy = ("Repair it, or have it made again", "redo_corrected")
                case.misread = FormatError(item.name, *error.args, remedy=remedy, kind="conflict")
                if latest is not own:
                    return case.misread
        return case

    def _adopt(self, stored: StoredResult) -> StoredResult:
        """Take over its record from a results folder that holds this one, or lies within it."""
        if (found := find_stored(stored.path)).origin:
            with suppress(OSError):
                locations.move(found.record, stored.record)
        return replace(stored, origin=found.origin)

    def _is_done(self, case: _Case) -> bool:
        return case.is_current or (case.correction is not None and case.own.corrects(case.wanted))

    def _finish(self, case: _Case, timeline: Timeline | AudioError | None) -> Saved | VoxtallyError:
        if isinstance(timeline, AudioError):
            return timeline
        try:
            origin, kept = (case.own.origin, None) if timeline is None else self._save(case, timeline)
            assert origin
            if timeline is None:
                _supersede(case.own, False)
            locations.remove(case.own.path + FAILED_SUFFIX)
            set_aside = tuple(filter(None, [kept, *(self._outdate(one, case.wanted) for one in case.others)]))
        except FormatError as error:
            return error
        except OSError as error:
            if error.errno not in _OF_ONE_NAME:
                raise
            return unwritable(case.item, error)
        seconds, correction = case.corrected_seconds or dict(origin.seconds), case.correction
        return Saved(case.own.path, seconds, origin.damaged_seconds, timeline is None, correction, set_aside)

    def _save(self, case: _Case, timeline: Timeline) -> tuple[Origin, str | None]:
        own, buffer = case.own, io.StringIO()
        write_timeline(timeline, buffer, self.output_format, source=case.item.name)
        content = buffer.getvalue().encode(errors="surrogateescape")
        if case.misread and not _is_remnant(records.read_bytes(own.path) or b"", content):
            raise case.misread
        seconds = as_written(timeline, self.output_format).seconds
        origin = replace(
            case.wanted, digest=records.digest(content), seconds=seconds, damaged_seconds=timeline.damaged_seconds
        )
        refuse_overwrite(own.path, [case.item.source])
        replaces = None if own.digest == origin.digest else own.digest
        kept = own.clear() if replaces and own.is_edited and not case.misread else None
        # The record goes first, so that every timeline has one. Its digests show whether the timeline followed.
        replace(origin, replaces=replaces).save(own.record)
        with write_whole(own.path, "wb") as file:
            file.write(content)
        if replaces:
            origin.save(own.record)
        return origin, kept

    def _outdate(self, other: StoredResult, current: Origin) -> str | None:
        """Note whether a result in another format still holds. Returns where it went, if it was set aside."""
        if other.is_failure or (self.redo_corrected and other.is_edited):
            return other.forget()
        if known := other.origin:
            _supersede(other, (known.fingerprint, known.analysis) != (current.fingerprint, current.analysis))
        return None


def _supersede(stored: StoredResult, superseded: bool) -> None:
    if stored.origin and stored.origin.superseded != superseded:
        replace(stored.origin, superseded=superseded).save(stored.record)


def _is_remnant(content: bytes, whole: bytes) -> bool:
    """Whether an unreadable timeline was cut short or wiped, and so holds nobody's work."""
    return whole.startswith(content) or not any(digit in content for digit in b"0123456789")
