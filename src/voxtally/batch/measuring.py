"""Take the same measure of many recordings, on all cores."""

from collections.abc import Callable, Generator, Iterable, Sequence
from dataclasses import dataclass
from typing import Generic

from voxtally.audio.inputs import Input
from voxtally.audio.parts import iter_audio
from voxtally.audio.reader import Audio, Progress
from voxtally.batch.jobs import Job, Outcome, Result
from voxtally.batch.runner import Resources, run_job
from voxtally.batch.tasks import iter_chunks
from voxtally.errors import AudioError, VoxtallyError


def measure_many(
    measure: Callable[[Audio], Result], items: Iterable[Input], jobs: int | None
) -> Generator[Outcome[Result], None, None]:
    """Lazily and in order, each result or error. Workers must be able to import `measure`."""
    return run_job(_MeasureJob(measure), iter_chunks(items), Resources(jobs))


@dataclass(frozen=True, slots=True)
class _MeasureJob(Job[Result], Generic[Result]):
    measure: Callable[[Audio], Result]

    def run(self, items: Sequence[Input], progress: Progress | None) -> list[Result | VoxtallyError]:
        results: list[Result | VoxtallyError] = []
        for audio in iter_audio(items, progress):
            try:
                results.append(self.measure(audio))
            except AudioError as error:
                results.append(error)
        return results
