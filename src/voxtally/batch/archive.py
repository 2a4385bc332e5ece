"""Segment an archive into a folder that mirrors it, doing only what earlier runs have not."""

import errno
import io
import os
import posixpath
import time
from collections.abc import Generator, Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace

from voxtally.analysis.smoothing import Smoothing
from voxtally.audio.reader import Progress
from voxtally.batch import records
from voxtally.batch.chunks import iter_chunks
from voxtally.batch.inputs import Input, each_source, find_audio
from voxtally.batch.jobs import Job, Outcome
from voxtally.batch.runner import Resources, run_job
from voxtally.batch.timelines import TimelineJob
from voxtally.defaults import MIN_PAUSE, MIN_SEGMENT, SEGMENT_CONFIDENCE
from voxtally.errors import AudioError, FormatError, VoxtallyError
from voxtally.formats import locations
from voxtally.formats.timelines import FAILED_SUFFIX, SUFFIXES, write_timeline
from voxtally.models.loading import ModelChoice, load_model
from voxtally.outputs import StrPath, refuse_overwrite
from voxtally.results import female_share

_OF_ONE_NAME = (errno.ENAMETOOLONG, errno.EISDIR, errno.ENOTDIR, errno.EEXIST, errno.EILSEQ, errno.EINVAL)


@dataclass(frozen=True, slots=True)
class Saved:
    """Where a recording's timeline is, and its totals."""

    output: str
    seconds: dict[str, float]
    damaged_seconds: float
    reused: bool  # An earlier run made it.

    @property
    def female_share(self) -> float | None:
        return female_share(self.seconds)


def segment_archive(
    sources: StrPath | Iterable[StrPath],
    output: StrPath,
    output_format: str = "csv",
    *,
    model: ModelChoice = None,
    confidence: float = SEGMENT_CONFIDENCE,
    min_segment: float = MIN_SEGMENT,
    min_pause: float = MIN_PAUSE,
    start: float = 0.0,
    end: float | None = None,
    track: int = 0,
    jobs: int | None = None,
    timeout: float | None = None,
    scheduler: str | None = None,
    progress: Progress | None = None,
) -> Generator[Outcome[Saved], None, None]:
    """Write each recording's timeline into the folder `output`, as the outcomes are taken.

    The folder mirrors the tree of the sources. A timeline that is up to date is not made again.
    The other arguments are as for `segment_many`.
    """
    if output_format not in SUFFIXES:
        raise ValueError(f"A timeline is written as one of {', '.join(SUFFIXES)}, not as {output_format!r}.")
    paths = [os.fspath(source) for source in each_source(sources)]  # type: ignore[arg-type]
    folder = os.fspath(output)
    if os.path.exists(folder) and not os.path.isdir(folder):
        raise FormatError(f"{folder}: this is a file, and the timelines need a folder")
    analysis = TimelineJob(load_model(model), Smoothing(min_segment, min_pause, confidence))
    job = _ArchiveJob(analysis, folder, output_format)
    items = _with_targets(find_audio(paths, start, end, track), paths, folder, output_format)
    return run_job(job, iter_chunks(items), Resources(jobs, timeout, scheduler), progress, job.mark_failure)


def _with_targets(items: Iterable[Input], paths: list[str], folder: str, output_format: str) -> Iterator[Input]:
    """Name each item's result by its path below the deepest folder that holds all of the sources."""
    depth = locations.common_depth(paths)
    given, suffix, began = set(map(locations.absolute, paths)), SUFFIXES[output_format], time.time()
    swept, owners = None, dict[str, str]()
    for item in items:
        *above, name = locations.steps(item.name)[depth:] or [""]
        if above != swept:
            swept = above
            records.sweep_drafts(os.path.join(folder, *above), began)
            records.sweep_drafts(os.path.join(folder, records.FOLDER, *above), began)
        target = "/".join([*above, name])
        if output_format == "ina":  # Its scripts expect show.csv for show.mp3. A second show keeps its ending.
            bare = posixpath.splitext(target)[0]
            target = bare if owners.setdefault(bare, target) == target else target
        if locations.absolute(locations.join(folder, target + suffix)) in given:
            item = replace(item, problem=f"its timeline would overwrite the input {target + suffix}")
        yield item if item.problem else replace(item, target=target + suffix)


@dataclass(frozen=True, slots=True)
class _ArchiveJob(Job[Saved]):
    analysis: TimelineJob
    folder: str
    output_format: str

    def run(self, items: Sequence[Input], progress: Progress | None) -> list[Saved | VoxtallyError]:
        results: list[Saved | VoxtallyError] = []
        for item in items:
            try:
                results.append(self._save(item, progress))
            except VoxtallyError as error:
                results.append(error)
            except OSError as error:
                if error.errno not in _OF_ONE_NAME:
                    raise
                results.append(FormatError(f"{item.name}: its timeline cannot be written ({error.strerror})"))
        return results

    def mark_failure(self, item: Input, error: VoxtallyError) -> None:
        """Leave the reason where the timeline would be, in place of an outdated one."""
        # Audio that is out of reach, or was deleted after its analysis, keeps its timeline.
        if isinstance(error, AudioError) and item.target and locations.fingerprint(item.name):
            output = locations.join(self.folder, item.target)
            with suppress(OSError):
                if records.read_record(self._record_of(item)).get("source") == locations.absolute(item.name):
                    locations.remove(output)
                with locations.write_text(output + FAILED_SUFFIX) as file:
                    file.write(f"{error}\n")

    def _record_of(self, item: Input) -> str:
        return records.record_of(self.folder, item.target)

    def _save(self, item: Input, progress: Progress | None) -> Saved:
        if item.problem:
            raise FormatError(f"{item.name}: {item.problem}")
        output, source = locations.join(self.folder, item.target), locations.absolute(item.name)
        fingerprint = locations.fingerprint(item.name)
        settings = {**records.describe_analysis(self.analysis), **records.describe_part(item)}
        settings |= {"format": self.output_format, "path": item.name if "json" in self.output_format else None}
        known = records.read_record(self._record_of(item))
        if known and (content := records.read_bytes(output)) is not None:
            is_same_audio = fingerprint is not None and known.get("fingerprint") == fingerprint
            if not is_same_audio and known.get("source") != source:
                raise FormatError(
                    f"{item.name}: {output} holds the timeline of {known.get('source')}. "
                    "Segment a folder that holds both recordings, choose another output folder, or delete that file."
                )
            if is_same_audio and (known.get("settings"), known.get("digest")) == (settings, records.digest(content)):
                with suppress(KeyError):
                    return self._finish(Saved(output, known["seconds"], known["damaged_seconds"], reused=True))
        refuse_overwrite(output, [item.name])
        timeline = self.analysis.segment(item, progress)
        if isinstance(timeline, VoxtallyError):
            raise timeline
        text = io.StringIO()
        write_timeline(timeline, text, self.output_format, source=item.name)
        totals = {"seconds": timeline.seconds, "damaged_seconds": timeline.damaged_seconds}
        digest = records.digest(text.getvalue().encode(errors="surrogateescape"))
        # The record goes first, so that every timeline has one. Its digest shows whether the timeline followed.
        record = {"source": source, "fingerprint": fingerprint, "settings": settings, "digest": digest, **totals}
        records.write_record(self._record_of(item), record)
        with locations.write_text(output) as file:
            file.write(text.getvalue())
        return self._finish(Saved(output, dict(timeline.seconds.items()), timeline.damaged_seconds, reused=False))

    def _finish(self, saved: Saved) -> Saved:
        locations.remove(saved.output + FAILED_SUFFIX)
        return saved
