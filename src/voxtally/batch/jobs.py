"""A job is what to do with each input. It runs alike in this process, in a worker and on a cluster."""

import os
from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any, Generic, TypeVar

from voxtally.analysis.smoothing import Smoothing
from voxtally.audio.inputs import Input
from voxtally.audio.reader import Progress
from voxtally.errors import AudioError, VoxtallyError
from voxtally.models.base import Model
from voxtally.storage.outputs import StrPath

Result = TypeVar("Result")


@dataclass(frozen=True, slots=True)
class Outcome(Generic[Result]):
    """What became of one input of a batch: a result, or an error that names the file and the cause."""

    path: str
    result: Result | None
    error: str | None = None

    @classmethod
    def of(cls, item: Input, result: Result | VoxtallyError) -> "Outcome[Result]":
        return cls(item.name, None, str(result)) if isinstance(result, VoxtallyError) else cls(item.name, result)


class Job(ABC, Generic[Result]):
    @abstractmethod
    def run(self, items: Sequence[Input], progress: Progress | None) -> list[Result | VoxtallyError]:
        """A result or an error for each item. An OSError, such as a full disk, stops the whole batch."""


@dataclass(frozen=True)
class Analysis(Job[Result]):
    """A job whose results depend on nothing but the audio, the model and the smoothing, so they can be kept."""

    model: Model
    smoothing: Smoothing

    @abstractmethod
    def to_record(self, result: Result) -> Any:
        """The result as JSON can hold it, in anything but a bare string."""

    @abstractmethod
    def from_record(self, record: Any) -> Result: ...

    def keeping(self, checkpoints: StrPath | None) -> Job[Result]:
        """The same job, which keeps finished chunks in that folder, if there is one."""
        if checkpoints is None:
            return self
        from voxtally.batch.records import Checkpointed

        return Checkpointed(self, os.fspath(checkpoints))


class RunLost(Exception):
    """A run crashed, hung or met a bug, so one of its items is suspect."""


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
            return [AudioError(f"{items[0].name}: {lost}")]
    return [result for item in items for result in blame_alone(run, [item])]
