"""Verdicts on many clips, which go through the model together."""

import json
import os
import stat
from collections.abc import Generator, Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import astuple, dataclass, replace
from itertools import groupby

from voxtally.analysis.parts import cut_parts
from voxtally.analysis.pooling import Sums, sums_of
from voxtally.analysis.smoothing import Smoothing
from voxtally.analysis.verdicts import iter_evidence
from voxtally.audio.reader import Audio, Progress
from voxtally.batch.inputs import Input, Sources, find_audio
from voxtally.batch.jobs import Job, Outcome
from voxtally.batch.runner import Resources, run_job
from voxtally.defaults import CLIP_CONFIDENCE
from voxtally.errors import AudioError, VoxtallyError
from voxtally.formats import locations
from voxtally.models.base import Model
from voxtally.models.loading import ModelChoice, load_model
from voxtally.outputs import StrPath
from voxtally.results import Clip

Heard = tuple[Clip, Sums]

_CHUNK_CLIPS = 64
_CHUNK_BYTES = 12 << 20
_CHUNK_PARTS = 5_000  # Of one recording, which is decoded once for each chunk.
_URL_BYTES = 1 << 20  # A guess, since asking for each size would cost more than it saves.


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
    smoothing = Smoothing(confidence=confidence, singing=singing)
    job = ClipJob(load_model(model), smoothing, checkpoints and locations.absolute(os.fspath(checkpoints)))
    chunks = iter_chunks(find_audio(sources, start, end, track, sample_rate))
    outcomes = run_job(job, chunks, Resources(jobs, timeout, scheduler), progress)
    return (Outcome(one.path, one.result and one.result[0], one.error) for one in outcomes)


def iter_chunks(items: Iterable[Input]) -> Iterator[list[Input]]:
    """Groups of inputs. They never depend on the number of workers, so neither does any rounding."""
    chunk: list[Input] = []
    size = 0
    for item in items:
        if not (chunk and _continues(chunk[-1], item) and len(chunk) < _CHUNK_PARTS):
            own = _size_of(item)
            if chunk and (len(chunk) >= _CHUNK_CLIPS or size + own > _CHUNK_BYTES or not _alike(chunk[-1], item)):
                yield chunk
                chunk, size = [], 0
            size += own
        chunk.append(item)
    if chunk:
        yield chunk


def _alike(one: Input, other: Input) -> bool:
    return one.is_portable == other.is_portable


def _continues(one: Input, other: Input) -> bool:
    """Whether both are parts of one file, in order."""
    same_file = one.is_portable and other.is_portable and one.source == other.source
    return same_file and one.start <= other.start and not (one.problem or other.problem)


def _size_of(item: Input) -> int:
    if not isinstance(item.source, str) or locations.is_url(item.source):
        return max(_URL_BYTES, getattr(item.source, "nbytes", 0))
    with suppress(OSError, ValueError):
        status = os.stat(item.source)
        return status.st_size if stat.S_ISREG(status.st_mode) else _CHUNK_BYTES + 1  # A pipe cannot be read twice.
    return 0


@dataclass(frozen=True, slots=True)
class ClipJob(Job[Heard]):
    model: Model
    smoothing: Smoothing
    checkpoints: str | None = None

    def run(self, items: Sequence[Input], progress: Progress | None) -> list[Heard | VoxtallyError]:
        if not self.checkpoints or not items[0].is_portable:
            return list(self._hear(items, progress))
        from voxtally.batch import records

        prints = {name: locations.fingerprint(name) for name in dict.fromkeys(str(item.source) for item in items)}
        parts = [(item.name, item.problem, records.describe_part(item)) for item in items]
        key = json.dumps([records.describe_analysis(self.model, self.smoothing), prints, parts])
        location = locations.join(self.checkpoints, f"{records.digest(key.encode())}.json")
        with suppress(KeyError, TypeError, IndexError):
            stored = records.read_record(location)["results"]
            return [AudioError(one) if isinstance(one, str) else (Clip(*one[0]), tuple(one[1])) for one in stored]
        results = list(self._hear(items, progress))
        # A file that is there and failed may work next time.
        failed = (item for item, one in zip(items, results, strict=True) if isinstance(one, VoxtallyError))
        if not any(prints[str(item.source)] for item in failed):
            stored = [str(one) if isinstance(one, VoxtallyError) else (astuple(one[0]), one[1]) for one in results]
            records.write_record(location, {"results": stored})
        return results

    def _hear(self, items: Sequence[Input], progress: Progress | None) -> Iterator[Heard | VoxtallyError]:
        for heard in iter_evidence(_iter_audio(items, progress), self.model, self.smoothing):
            if isinstance(heard, AudioError):
                yield heard
            else:
                audio, evidence = heard
                clip = evidence.verdict(self.model, self.smoothing.confidence, audio.duration, audio.damaged_seconds)
                yield clip, sums_of(evidence)


def _iter_audio(items: Sequence[Input], progress: Progress | None) -> Iterator[Audio]:
    runs: list[list[Input]] = []
    for item in items:
        if runs and _continues(runs[-1][-1], item):
            runs[-1].append(item)
        else:
            runs.append([item])
    for run in runs:
        if len(run) == 1:
            yield run[0].audio(progress)
        else:
            yield from cut_parts([item.audio(progress) for item in run])
