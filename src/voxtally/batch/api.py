"""The library's calls on many recordings."""

from __future__ import annotations

import os
from collections.abc import Generator, Iterable
from typing import TYPE_CHECKING

from voxtally.analysis.pipeline import Pipeline
from voxtally.audio.inputs import Sources, each_source, find_audio
from voxtally.audio.reader import Progress
from voxtally.batch.analyses import ClipJob, TimelineJob
from voxtally.batch.jobs import Outcome
from voxtally.batch.records import sole_run
from voxtally.batch.runner import run_job
from voxtally.errors import FormatError
from voxtally.formats.registry import TIMELINE_FORMATS
from voxtally.models.loading import ModelChoice
from voxtally.options import CLIP_CONFIDENCE, Options, Part, Resources
from voxtally.results import Clip, Timeline
from voxtally.storage.locations import StrPath, without_repeated_folders

if TYPE_CHECKING:
    from voxtally.batch.archive import Saved


def classify_many(
    sources: Sources,
    *,
    sample_rate: float | None = None,
    model: ModelChoice = None,
    confidence: float = CLIP_CONFIDENCE,
    singing: bool = Options.singing,
    start: float = Part.start,
    end: float | None = Part.end,
    track: int | None = Part.track,
    channel: int | None = Part.channel,
    jobs: int | None = None,
    timeout: float | None = None,
    scheduler: str | None = None,
    checkpoints: StrPath | None = None,
    progress: Progress | None = None,
) -> Generator[Outcome[Clip], None, None]:
    """Lazily and in order, the verdict on each clip, or its error.

    Args:
        sources: Files, folders, fsspec URLs, or anything else that `classify` takes.
        jobs: Worker processes; by default, one for each core. With 1, the work stays in this process.
        timeout: A file that makes no progress for this many seconds fails. By default, 120 in a worker.
        scheduler: The address of a Dask scheduler, to run there instead.
        checkpoints: A folder that keeps finished work, so that the same call resumes.
        progress: As for `classify`, but called only for audio that this process reads itself. Raise in it to cancel.

    The other arguments are as for `classify`.
    """
    job = ClipJob(Pipeline(model, Options(confidence=confidence, singing=singing)), checkpoints)
    return run_job(
        job,
        find_audio(sources, Part(start, end, track, channel), sample_rate),
        Resources(jobs, timeout, scheduler),
        progress,
    )


def segment_many(
    sources: Sources,
    *,
    sample_rate: float | None = None,
    model: ModelChoice = None,
    confidence: float = Options.confidence,
    min_segment: float = Options.min_segment,
    min_pause: float = Options.min_pause,
    start: float = Part.start,
    end: float | None = Part.end,
    track: int | None = Part.track,
    channel: int | None = Part.channel,
    jobs: int | None = None,
    timeout: float | None = None,
    scheduler: str | None = None,
    checkpoints: StrPath | None = None,
    progress: Progress | None = None,
) -> Generator[Outcome[Timeline], None, None]:
    """Lazily and in order, each recording's timeline, or its error. See `segment` and `classify_many`."""
    job = TimelineJob(Pipeline(model, Options(min_segment, min_pause, confidence)), checkpoints)
    return run_job(
        job,
        find_audio(sources, Part(start, end, track, channel), sample_rate),
        Resources(jobs, timeout, scheduler),
        progress,
    )


def segment_archive(
    sources: StrPath | Iterable[StrPath],
    output: StrPath,
    output_format: str = "csv",
    *,
    redo_corrected: bool = False,
    model: ModelChoice = None,
    confidence: float = Options.confidence,
    min_segment: float = Options.min_segment,
    min_pause: float = Options.min_pause,
    start: float = Part.start,
    end: float | None = Part.end,
    track: int | None = Part.track,
    channel: int | None = Part.channel,
    jobs: int | None = None,
    timeout: float | None = None,
    scheduler: str | None = None,
    progress: Progress | None = None,
) -> Generator[Outcome[Saved], None, None]:
    """Write each recording's timeline into the folder `output`, as the outcomes are taken.

    The folder has the same tree as the sources. A timeline that is up to date is not made again.
    Nor is one that was corrected by hand, while its audio is unchanged, unless `redo_corrected` is set.
    The other arguments are as for `segment_many`.
    """
    from voxtally.batch.archive import ArchiveJob  # Here, since start-up is most of a short job's time.
    from voxtally.batch.placement import place

    if output_format not in TIMELINE_FORMATS:
        raise ValueError(f"A timeline is written as one of {', '.join(TIMELINE_FORMATS)}, not as {output_format!r}.")
    paths = [os.fspath(source) for source in each_source(sources)]  # type: ignore[arg-type]
    folder = os.fspath(output)
    if os.path.exists(folder) and not os.path.isdir(folder):
        raise FormatError(folder, "this is a file, and the timelines need a folder", kind="conflict")
    analysis = TimelineJob(Pipeline(model, Options(min_segment, min_pause, confidence)))
    job = ArchiveJob(analysis, folder, output_format, redo_corrected)
    part, resources = Part(start, end, track, channel), Resources(jobs, timeout, scheduler)

    def outcomes() -> Generator[Outcome[Saved], None, None]:
        with sole_run(folder, paths):
            distinct = without_repeated_folders(paths)
            items = place(find_audio(distinct, part), paths, folder, output_format)
            yield from run_job(job, items, resources, progress, job.mark_failure)

    return outcomes()
