"""Timelines of many recordings."""

from collections.abc import Generator, Iterator, Sequence
from dataclasses import astuple
from functools import partial
from typing import Any

from voxtally.analysis.smoothing import Smoothing
from voxtally.analysis.timelines import build_timeline
from voxtally.analysis.together import hear_together
from voxtally.audio.inputs import Input, Sources, find_audio
from voxtally.audio.reader import Progress
from voxtally.batch.jobs import Analysis, Outcome
from voxtally.batch.runner import Resources, run_job
from voxtally.batch.tasks import iter_chunks
from voxtally.defaults import MIN_PAUSE, MIN_SEGMENT, SEGMENT_CONFIDENCE
from voxtally.errors import AudioError, VoxtallyError
from voxtally.models.base import WINDOW_STEPS
from voxtally.models.loading import ModelChoice, load_model
from voxtally.results import Segment, Timeline
from voxtally.storage.outputs import StrPath


def segment_many(
    sources: Sources,
    *,
    sample_rate: float | None = None,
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
    checkpoints: StrPath | None = None,
    progress: Progress | None = None,
) -> Generator[Outcome[Timeline], None, None]:
    """Lazily and in order, each recording's timeline, or its error. See `segment` and `classify_many`."""
    job = TimelineJob(load_model(model), Smoothing(min_segment, min_pause, confidence)).keeping(checkpoints)
    chunks = iter_chunks(find_audio(sources, start, end, track, sample_rate), are_clips=False)
    return run_job(job, chunks, Resources(jobs, timeout, scheduler), progress)


class TimelineJob(Analysis[Timeline]):
    def run(self, items: Sequence[Input], progress: Progress | None) -> list[Timeline | VoxtallyError]:
        return list(self.segment(items, progress))

    def segment(self, items: Sequence[Input], progress: Progress | None) -> Iterator[Timeline | AudioError]:
        read = partial(build_timeline, model=self.model, smoothing=self.smoothing)
        return hear_together((item.audio(progress) for item in items), self.model, WINDOW_STEPS, read)

    def to_record(self, result: Timeline) -> Any:
        return astuple(result)

    def from_record(self, record: Any) -> Timeline:
        return Timeline(tuple(Segment(*segment) for segment in record[0]), *record[1:])
