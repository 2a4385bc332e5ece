"""Run a manifest's rows through a batch, and pool what is heard by speaker."""

import pickle
import tempfile
from collections import deque
from collections.abc import Generator, Iterable, Iterator
from contextlib import closing
from dataclasses import dataclass, replace

from voxtally.analysis.pipeline import Pipeline
from voxtally.analysis.verdicts import Evidence, Verdict
from voxtally.audio.inputs import Input
from voxtally.batch.jobs import Job
from voxtally.batch.runner import run_job
from voxtally.datasets.entries import Entry
from voxtally.errors import Failure
from voxtally.options import Part, Resources
from voxtally.results import Clip


@dataclass(frozen=True, slots=True)
class JudgedEntry:
    """A manifest's row, with the verdict on it or its error, and the verdict on its speaker if rows are pooled."""

    entry: Entry
    verdict: Clip | None
    error: Failure | None = None
    evidence: Evidence | None = None
    speaker_verdict: Clip | None = None


def judge_entries(
    entries: Iterable[Entry], job: Job[Verdict], resources: Resources, usual: Part
) -> Generator[JudgedEntry, None, None]:
    waiting: deque[Entry] = deque()

    def inputs() -> Iterator[Input]:
        for entry in entries:
            waiting.append(entry)
            part = replace(usual, start=entry.part.start, end=entry.part.end)
            yield replace(entry.to_input(), part=part)

    with closing(run_job(job, inputs(), resources)) as outcomes:
        for outcome in outcomes:
            verdict, evidence = (outcome.result.clip, outcome.result.evidence) if outcome.result else (None, None)
            yield JudgedEntry(waiting.popleft(), verdict, outcome.error, evidence)


def pool_speakers(rows: Iterable[JudgedEntry], pipeline: Pipeline) -> Iterator[JudgedEntry]:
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
            verdicts[speaker] = evidence.verdict(pipeline, seconds, of_speaker=True)
        waiting.seek(0)
        for _ in range(count):
            entry, verdict, error = pickle.load(waiting)
            yield JudgedEntry(entry, verdict, error, speaker_verdict=verdicts.get(entry.speaker))
