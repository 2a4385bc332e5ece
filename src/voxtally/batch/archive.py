"""Segment an archive into a folder that mirrors it, doing only what earlier runs have not."""

import os
import posixpath
import time
from collections.abc import Generator, Iterable, Iterator
from dataclasses import replace

from voxtally.analysis.smoothing import Smoothing
from voxtally.audio.inputs import Input, each_source, find_audio
from voxtally.audio.reader import Progress
from voxtally.batch import records
from voxtally.batch.jobs import Outcome
from voxtally.batch.runner import Resources, run_job
from voxtally.batch.saving import MirrorJob, Saved
from voxtally.batch.tasks import iter_chunks
from voxtally.batch.timelines import TimelineJob
from voxtally.defaults import MIN_PAUSE, MIN_SEGMENT, SEGMENT_CONFIDENCE
from voxtally.errors import FormatError
from voxtally.formats.timelines import SUFFIXES
from voxtally.models.loading import ModelChoice, load_model
from voxtally.storage import locations
from voxtally.storage.outputs import StrPath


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
    job = MirrorJob(analysis, folder, output_format)
    items = _with_targets(find_audio(paths, start, end, track), paths, folder, output_format)
    return run_job(
        job, iter_chunks(items, are_clips=False), Resources(jobs, timeout, scheduler), progress, job.mark_failure
    )


def _with_targets(items: Iterable[Input], paths: list[str], folder: str, output_format: str) -> Iterator[Input]:
    """Name each item's result by its path below the deepest folder that holds all of the sources."""
    depth = locations.common_depth(paths)
    given, suffix, began = set(map(locations.absolute, paths)), SUFFIXES[output_format], time.time()
    swept, owners = set[str](), dict[str, str]()
    for item in items:
        *above, name = locations.steps(item.name)[depth:] or [""]
        if (place := os.path.join(folder, *above)) not in swept:
            swept.add(place)
            records.sweep_drafts(place, began)
        target = "/".join([*above, name])
        if output_format == "ina":  # Its scripts expect show.csv for show.mp3. A second show keeps its ending.
            bare = posixpath.splitext(target)[0]
            target = bare if owners.setdefault(bare, target) == target else target
        if locations.absolute(locations.join(folder, target + suffix)) in given:
            item = replace(item, problem=f"its timeline would overwrite the input {target + suffix}")
        yield item if item.problem else replace(item, target=target + suffix)
