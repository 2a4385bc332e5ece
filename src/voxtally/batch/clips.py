"""Verdicts on many clips, which go through the model together."""

from collections.abc import Generator, Sequence
from dataclasses import astuple
from typing import Any

from voxtally.analysis.smoothing import Smoothing
from voxtally.analysis.verdicts import classify_audio
from voxtally.audio.inputs import Input, Sources, find_audio
from voxtally.audio.parts import iter_audio
from voxtally.audio.reader import Progress
from voxtally.batch.jobs import Analysis, Outcome
from voxtally.batch.runner import Resources, run_job
from voxtally.batch.tasks import iter_chunks
from voxtally.defaults import CLIP_CONFIDENCE
from voxtally.errors import VoxtallyError
from voxtally.models.loading import ModelChoice, load_model
from voxtally.results import Clip
from voxtally.storage.outputs import StrPath


def classify_many(
    sources: Sources,
    *,
    sample_rate: float | None = None,
    model: ModelChoice = None,
    confidence: float = CLIP_CONFIDENCE,
    singing: bool = False,
    start: float = 0.0,
    end: float | None = None,
    track: int = 0,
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
        progress: As for `classify`, but called only for audio that this process reads itself.

    The other arguments are as for `classify`.
    """
    job = ClipJob(load_model(model), Smoothing(confidence=confidence, singing=singing)).keeping(checkpoints)
    chunks = iter_chunks(find_audio(sources, start, end, track, sample_rate))
    return run_job(job, chunks, Resources(jobs, timeout, scheduler), progress)


class ClipJob(Analysis[Clip]):
    def run(self, items: Sequence[Input], progress: Progress | None) -> list[Clip | VoxtallyError]:
        return list(classify_audio(iter_audio(items, progress), self.model, self.smoothing))

    def to_record(self, result: Clip) -> Any:
        return astuple(result)

    def from_record(self, record: Any) -> Clip:
        return Clip(*record)
