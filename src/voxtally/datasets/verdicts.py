"""Run a manifest's rows through a batch, and pool what is heard by speaker."""

import pickle
import tempfile
from collections import deque
from collections.abc import Generator, Iterable, Iterator, Sequence
from contextlib import closing
from dataclasses import astuple, dataclass, replace
from typing import Any

from voxtally.analysis.speakers import without_spill
from voxtally.analysis.verdicts import Evidence, iter_evidence
from voxtally.audio.inputs import Input
from voxtally.audio.parts import iter_audio
from voxtally.audio.reader import Progress
from voxtally.batch.jobs import Analysis, Job
from voxtally.batch.runner import Resources, run_job
from voxtally.batch.tasks import iter_chunks
from voxtally.datasets.manifests import Entry
from voxtally.errors import AudioError, VoxtallyError
from voxtally.models.base import Model
from voxtally.results import Clip

Heard = tuple[Clip, Evidence]


@dataclass(frozen=True, slots=True)
class JudgedEntry:
    """A manifest's row, with the verdict on it or its error, and the verdict on its speaker if rows are pooled."""

    entry: Entry
    verdict: Clip | None
    error: str | None = None
    evidence: Evidence | None = None
    speaker_verdict: Clip | None = None


class EntryJob(Analysis[Heard]):
    def run(self, items: Sequence[Input], progress: Progress | None) -> list[Heard | VoxtallyError]:
        # In order of time, the parts of a recording come from one pass over it.
        order = sorted(range(len(items)), key=lambda index: (str(items[index].source), items[index].start))
        heard = iter_evidence(iter_audio([items[index] for index in order], progress), self.model, self.smoothing)
        results: dict[int, Heard | VoxtallyError] = {}
        for index, one in zip(order, heard, strict=True):
            if isinstance(one, AudioError):
                results[index] = AudioError(str(one))  # Without its traceback, which holds audio.
            else:
                audio, evidence = one
                clip = evidence.verdict(self.model, self.smoothing.confidence, audio.duration, audio.damaged_seconds)
                results[index] = clip, replace(evidence, pitches=[])  # In a pool, they would grow with every clip.
        return [results[index] for index in range(len(items))]

    def to_record(self, result: Heard) -> Any:
        return astuple(result[0]), astuple(result[1])

    def from_record(self, record: Any) -> Heard:
        return Clip(*record[0]), Evidence(*record[1])


def judge_entries(
    entries: Iterable[Entry], job: Job[Heard], resources: Resources, track: int = 0
) -> Generator[JudgedEntry, None, None]:
    waiting: deque[Entry] = deque()

    def inputs() -> Iterator[Input]:
        for entry in entries:
            waiting.append(entry)
            name = entry.audio or f"line {entry.line}"
            start, end = (0.0, None) if entry.problem else (entry.start, entry.end)
            yield Input(name, name, start, end, track, problem=entry.problem)

    with closing(run_job(job, iter_chunks(inputs()), resources)) as outcomes:
        for outcome in outcomes:
            verdict, evidence = outcome.result or (None, None)
            yield JudgedEntry(waiting.popleft(), verdict, outcome.error, evidence)


def pool_speakers(rows: Iterable[JudgedEntry], model: Model, confidence: float) -> Iterator[JudgedEntry]:
    """The same rows with their speakers' verdicts. They wait on disk until the last one has been heard."""
    pools: dict[str, tuple[Evidence, float]] = {}
    with tempfile.TemporaryFile() as waiting:
        count = 0
        for row in rows:
            if row.entry.speaker and row.verdict and row.evidence:
                evidence, seconds = pools.get(row.entry.speaker) or (Evidence(), 0.0)
                pools[row.entry.speaker] = evidence + row.evidence, seconds + row.verdict.duration
            pickle.dump((row.entry, row.verdict, row.error), waiting)
            count += 1
        verdicts = {}
        while pools:
            speaker, (evidence, seconds) = pools.popitem()
            verdicts[speaker] = without_spill(evidence).verdict(model, confidence, seconds)
        waiting.seek(0)
        for _ in range(count):
            entry, verdict, error = pickle.load(waiting)
            yield JudgedEntry(entry, verdict, error, speaker_verdict=verdicts.get(entry.speaker))
