"""Run a manifest's rows through a batch, and pool what is heard by speaker."""

from bisect import bisect_left
from collections import Counter, defaultdict, deque
from collections.abc import Generator, Iterable, Iterator
from contextlib import closing
from dataclasses import dataclass, field, replace
from itertools import accumulate

from voxtally.analysis.pipeline import Pipeline
from voxtally.analysis.verdicts import Evidence, Verdict
from voxtally.audio.inputs import Input
from voxtally.batch.jobs import Job, Outcome, Result
from voxtally.batch.runner import run_job
from voxtally.datasets.entries import Entry
from voxtally.errors import Failure
from voxtally.formats.spool import RowSpool
from voxtally.options import Resources
from voxtally.results import Clip


@dataclass(frozen=True, slots=True)
class JudgedEntry:
    """A manifest's row, with the verdict on it or its error, and the verdict on its speaker if rows are pooled."""

    entry: Entry
    verdict: Clip | None
    error: Failure | None = None
    evidence: Evidence | None = None
    speaker_verdict: Clip | None = None


def outcomes_of(
    entries: Iterable[Entry], job: Job[Result], resources: Resources
) -> Generator[tuple[Entry, Outcome[Result]], None, None]:
    waiting: deque[Entry] = deque()

    def inputs() -> Iterator[Input]:
        for entry in entries:
            waiting.append(entry)
            yield entry.to_input()

    with closing(run_job(job, inputs(), resources)) as outcomes:
        for outcome in outcomes:
            yield waiting.popleft(), outcome


def judged(entry: Entry, outcome: Outcome[Verdict]) -> JudgedEntry:
    verdict, evidence = (outcome.result.clip, outcome.result.evidence) if outcome.result else (None, None)
    return JudgedEntry(entry, verdict, outcome.error, evidence)


@dataclass(slots=True)
class _Pool:
    evidence: Evidence = field(default_factory=Evidence)
    seconds: float = 0.0
    pitches: Counter[int] = field(default_factory=Counter)  # Frames of speech, by their clip's median in whole Hz.

    def add(self, clip: Clip, evidence: Evidence) -> None:
        self.evidence += evidence
        self.seconds += clip.duration
        if clip.median_f0:
            self.pitches[round(clip.median_f0)] += evidence.speech_frames

    def verdict(self, pipeline: Pipeline) -> Clip:
        pitches = sorted(self.pitches)
        running = list(accumulate(map(self.pitches.__getitem__, pitches)))
        median = float(pitches[bisect_left(running, running[-1] / 2)]) if pitches else None
        return replace(self.evidence.verdict(pipeline, self.seconds, of_speaker=True), median_f0=median)


def pool_speakers(rows: Iterable[JudgedEntry], pipeline: Pipeline) -> Iterator[JudgedEntry]:
    """The same rows with their speakers' verdicts. They wait on disk until the last one has been heard."""
    pools: dict[str, _Pool] = defaultdict(_Pool)
    with RowSpool[tuple[Entry, Clip | None, Failure | None]]() as waiting:
        for row in rows:
            if row.entry.speaker and row.verdict and row.evidence:
                pools[row.entry.speaker].add(row.verdict, row.evidence)
            waiting.add((row.entry, row.verdict, row.error))
        verdicts = {}
        while pools:
            speaker, pool = pools.popitem()
            verdicts[speaker] = pool.verdict(pipeline)
        for entry, verdict, error in waiting:
            yield JudgedEntry(entry, verdict, error, speaker_verdict=verdicts.get(entry.speaker))
