"""A job is what to do with each input. It runs alike in this process, in a worker and on a cluster."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any, Generic, Protocol, TypeVar

from voxtally.audio.inputs import Input
from voxtally.audio.reader import Progress
from voxtally.errors import AudioError, ErrorKind, Failure, VoxtallyError, without_secrets

Result = TypeVar("Result")


@dataclass(frozen=True, slots=True)
class Outcome(Generic[Result]):
    """What became of one input of a batch: a result, or an error that names the file and the cause."""

    path: str
    result: Result | None
    error: Failure | None = None

    @classmethod
    def of(cls, item: Input, result: Result | VoxtallyError) -> "Outcome[Result]":
        path = without_secrets(item.name)
        return cls(path, None, Failure(result)) if isinstance(result, VoxtallyError) else cls(path, result)


class Job(ABC, Generic[Result]):
    are_clips = True  # What to expect of an input whose size is unknown.

    @abstractmethod
    def run(self, items: Sequence[Input], progress: Progress | None) -> list[Result | VoxtallyError]:
        """A result or an error for each item. An OSError, such as a full disk, stops the whole batch."""


class Pending(Protocol):
    def done(self) -> bool: ...
    def result(self) -> list[Any]: ...


Pool = tuple[Callable[[Sequence[Input]], Pending], Callable[[], int]]
"""A call that submits a task, and one that counts the workers."""


class RunLost(Exception):
    """A run crashed, hung or met a bug, so one of its items is suspect."""

    kind: ErrorKind = "crashed"


def run_guarded(job: Job[Result], items: Sequence[Input], progress: Progress | None) -> list[Result | VoxtallyError]:
    try:
        return job.run(items, progress)
    except (OSError, ImportError):
        raise
    except Exception as error:
        raise RunLost(f"the analysis failed ({type(error).__name__}: {error})") from error


def blame_alone(run: Callable[[Sequence[Input]], list[Any]], items: Sequence[Input]) -> list[Any]:
    """Run the items together. If that run is lost, run each apart, so that only the culprit fails."""
    try:
        return run(items)
    except RunLost as lost:
        if len(items) == 1:
            return [AudioError(items[0].name, lost, kind=lost.kind)]
    return [result for item in items for result in blame_alone(run, [item])]
