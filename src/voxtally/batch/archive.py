"""The job that gives each recording a timeline file, unless it has one that is up to date or corrected."""

import errno
import io
import re
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field, replace
from typing import Any, cast

from voxtally.audio.inputs import Input
from voxtally.audio.reader import Progress
from voxtally.batch import records
from voxtally.batch.analyses import TimelineJob
from voxtally.batch.jobs import Job
from voxtally.batch.origins import Origin, StoredResult, find_stored, stored_in
from voxtally.batch.placement import Placed, taken, unwritable
from voxtally.errors import AudioError, FormatError, VoxtallyError
from voxtally.formats.segments import as_written
from voxtally.formats.timelines import FAILED_SUFFIX, read_seconds, write_timeline
from voxtally.results import Timeline, female_share
from voxtally.storage import locations
from voxtally.storage.fingerprints import content_digest
from voxtally.storage.outputs import refuse_overwrite, write_each_whole, write_whole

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
    """A recording on its way through the job."""

    item: Placed
    wanted: Origin  # What its record should say.
    own: StoredResult
    others: list[StoredResult] = field(default_factory=list)
    error: VoxtallyError | None = None
    correction: str | None = None
    corrected_seconds: dict[str, float] | None = None
    misread: FormatError | None = None  # Why its edited timeline cannot be added up.
    made: Origin | None = None  # The record of its new timeline.
    set_aside: list[str | None] = field(default_factory=list)

    @property
    def is_done(self) -> bool:
        known, wanted = self.own.origin, self.wanted
        if known and known.fingerprint and self.own.digest == known.digest:
            return (known.fingerprint, known.settings) == (wanted.fingerprint, wanted.settings)
        return self.correction is not None and self.own.corrects(wanted)

    @property
    def saved(self) -> Saved:
        origin = self.made or self.own.origin
        assert origin
        seconds, set_aside = self.corrected_seconds or dict(origin.seconds), tuple(filter(None, self.set_aside))
        return Saved(self.own.path, seconds, origin.damaged_seconds, not self.made, self.correction, set_aside)


@contextmanager
def _blaming(case: _Case) -> Iterator[None]:
    try:
        yield
    except VoxtallyError as error:
        case.error = error
    except OSError as error:
        if error.errno not in _OF_ONE_NAME:
            raise
        case.error = unwritable(case.item, error)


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
        stale = [case for case in cases if not (case.error or case.is_done)]
        contents: dict[str, bytes] = {}
        timelines = list(self.analysis.analyse([case.item for case in stale], progress))
        for case, timeline in zip(stale, timelines, strict=True):
            with _blaming(case):
                if isinstance(timeline, AudioError):
                    raise timeline
                contents[case.own.path] = self._prepare(case, timeline)
        errors = write_each_whole(contents)
        for case in cases:
            with _blaming(case):
                if error := errors.get(case.own.path) if case.made else None:
                    raise error
                if not case.error:
                    self._conclude(case)
        return [case.error or case.saved for case in cases]

    def mark_failure(self, item: Input, error: VoxtallyError) -> None:
        """Leave the reason where the timeline would be, unless the audio as it is now has a timeline."""
        if not (isinstance(error, AudioError) and item.target):
            return
        case = self._examine(cast(Placed, item), self.analysis.describe())
        # Audio that is out of reach, or was deleted after its analysis, keeps its timeline.
        if case.error or not case.wanted.fingerprint:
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

    def _examine(self, item: Placed, analysis: dict[str, Any]) -> _Case:
        mention = item.name if self.output_format in ("json", "jsonl", "rttm") else None
        settings = {**analysis, **vars(item.part), "format": self.output_format, "path": mention}
        if item.problem or item.refusal:  # The analysis reports a problem.
            return _Case(item, Origin(item.name, item.real, None, None, settings), StoredResult(""), error=item.refusal)
        own = stored_in(self.folder, item.target)
        if own.origin is None and own.digest is not None:
            own = self._adopt(own)
        fingerprint, known = locations.fingerprint(str(item.source)), own.origin
        content = (known.content if known and known.fingerprint == fingerprint else None) or content_digest(item.real)
        wanted = Origin(locations.absolute(item.name), item.real, fingerprint, content, settings)
        case = _Case(item, wanted, own, [stored_in(self.folder, name) for name in item.siblings])
        if known and own.digest and known.real != item.real and locations.real(known.real) != item.real:
            case.error = taken(item, own.path, known.real)  # Another run was quicker.
        elif not self.redo_corrected and (edited := [one for one in (own, *case.others) if one.corrects(wanted)]):
            latest = max(edited, key=lambda one: one.modified)
            try:
                case.corrected_seconds, case.correction = read_seconds(latest.path), latest.path
            except FormatError as error:
                remedy = ("Repair it, or have it made again", "redo_corrected")
                case.misread = FormatError(item.name, *error.args, remedy=remedy, kind="conflict")
                case.error = None if latest is own else case.misread
        return case

    def _adopt(self, stored: StoredResult) -> StoredResult:
        """Take over its record from a results folder that holds this one, or lies within it."""
        if (found := find_stored(stored.path)).origin:
            with suppress(OSError):
                locations.move(found.record, stored.record)
        return replace(stored, origin=found.origin)

    def _prepare(self, case: _Case, timeline: Timeline) -> bytes:
        """Write the record, and return what the timeline is to hold."""
        own = replace(case.own) if case.own.digest else case.own  # Read anew: it may have been edited meanwhile.
        buffer = io.StringIO()
        write_timeline(timeline, buffer, self.output_format, source=case.item.name)
        content = buffer.getvalue().encode(errors="surrogateescape")
        if case.misread and not _is_remnant(records.read_bytes(own.path), content):
            raise case.misread
        digest, seconds = records.digest(content), as_written(timeline, self.output_format).seconds
        replaces = None if own.digest == digest else own.digest
        if replaces:
            refuse_overwrite(own.path, [case.item.source])
            if own.is_edited and not case.misread:
                case.set_aside.append(own.clear())
        case.made = replace(
            case.wanted, digest=digest, seconds=seconds, damaged_seconds=timeline.damaged_seconds, replaces=replaces
        )
        # The record goes first, so that every timeline has one. Its digests show whether the timeline followed.
        case.made.save(own.record)
        return content

    def _conclude(self, case: _Case) -> None:
        """With the timeline in place, note which of the recording's other results still hold."""
        origin, current = case.made or case.own.origin, case.wanted
        if origin and (origin.replaces or origin.superseded):
            replace(origin, replaces=None, superseded=False).save(case.own.record)
        if case.made:
            locations.remove(case.own.path + FAILED_SUFFIX)
        for other in case.others:
            if other.is_failure or (self.redo_corrected and other.is_edited):
                case.set_aside.append(other.forget())
            elif known := other.origin:
                _supersede(other, (known.fingerprint, known.analysis) != (current.fingerprint, current.analysis))


def _supersede(stored: StoredResult, superseded: bool) -> None:
    if stored.origin and stored.origin.superseded != superseded:
        replace(stored.origin, superseded=superseded).save(stored.record)


def _is_remnant(content: bytes | None, whole: bytes) -> bool:
    """Whether an unreadable timeline was cut short or wiped, and so holds nobody's work."""
    return content is not None and (whole.startswith(content) or not re.search(rb"\d", content))
