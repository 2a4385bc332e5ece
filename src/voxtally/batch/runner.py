"""Run a job over chunks of inputs: here, on this machine's cores, or on a cluster. Results keep their order."""

import math
import os
from collections import deque
from collections.abc import Callable, Generator, Iterable, Iterator, Sequence
from contextlib import closing, contextmanager
from dataclasses import dataclass
from functools import partial
from itertools import chain, islice
from typing import Any, Protocol

from voxtally.audio.inputs import Input
from voxtally.audio.reader import Progress
from voxtally.batch.jobs import Job, Outcome, Result, blame_alone, run_guarded
from voxtally.errors import VoxtallyError

DEFAULT_TIMEOUT = 120.0
_AHEAD_PER_WORKER = 32  # Chunks, so that one long recording does not leave the other workers idle.


@dataclass(frozen=True, slots=True)
class Resources:
    """Where a batch runs."""

    jobs: int | None = None  # Worker processes; None for one on each core, 1 for none.
    timeout: float | None = None  # Seconds without progress before a file is given up.
    scheduler: str | None = None  # A Dask scheduler's address, or its scheduler file.

    def __post_init__(self) -> None:
        if self.jobs is not None and self.jobs < 1:
            raise ValueError(f"jobs must be at least 1, not {self.jobs}.")
        if self.timeout is not None and not 0 < self.timeout < math.inf:
            raise ValueError(f"timeout must be a positive number of seconds, not {self.timeout}.")


class Pending(Protocol):
    def done(self) -> bool: ...
    def result(self) -> list[Any]: ...


Pool = tuple[Callable[[Sequence[Input]], Pending], Callable[[], int]]
"""A call that submits a chunk, and one that counts the workers."""


class _Finished:
    def __init__(self, results: list[Any]) -> None:
        self._results = results

    def done(self) -> bool:
        return True

    def result(self) -> list[Any]:
        return self._results


def run_job(
    job: Job[Result],
    chunks: Iterable[Sequence[Input]],
    resources: Resources,
    progress: Progress | None = None,
    on_error: Callable[[Input, VoxtallyError], None] | None = None,
) -> Generator[Outcome[Result], None, None]:
    """Lazily, each input's outcome. `progress` hears of the audio that this process reads itself."""
    with closing(_run_chunks(job, chunks, resources, progress)) as finished:
        for items, results in finished:
            for item, result in zip(items, results, strict=True):
                if on_error and isinstance(result, VoxtallyError):
                    on_error(item, result)
                yield Outcome.of(item, result)


def _run_chunks(
    job: Job[Any], chunks: Iterable[Sequence[Input]], resources: Resources, progress: Progress | None
) -> Generator[tuple[Sequence[Input], list[Any]], None, None]:
    run_here = partial(blame_alone, lambda items: run_guarded(job, items, progress))
    chunks = iter(chunks)
    head = [] if resources.jobs == 1 else list(islice(chunks, 2))
    chunks = chain(head, chunks)
    is_many = sum(len(chunk) for chunk in head if chunk[0].is_portable) > 1 or len(head) > 1
    if not (is_many or resources.timeout or resources.scheduler):
        for chunk in chunks:
            yield chunk, run_here(chunk)
        return
    with _open_pool(job, resources) as (submit, count_workers):
        pending: deque[tuple[Sequence[Input], Pending]] = deque()
        for chunk in chunks:
            pending.append((chunk, submit(chunk) if chunk[0].is_portable else _Finished(run_here(chunk))))
            while pending and (pending[0][1].done() or len(pending) >= _AHEAD_PER_WORKER * count_workers()):
                items, future = pending.popleft()
                yield items, future.result()
        while pending:
            items, future = pending.popleft()
            yield items, future.result()


@contextmanager
def _open_pool(job: Job[Any], resources: Resources) -> Iterator[Pool]:
    from voxtally.batch.processes import Processes, pack

    packed, timeout = pack(job), resources.timeout or DEFAULT_TIMEOUT
    if resources.scheduler:
        from voxtally.batch.cluster import open_cluster

        with open_cluster(resources.scheduler, packed, timeout) as pool:
            yield pool
        return
    from concurrent.futures import ThreadPoolExecutor

    # A scheduler such as Slurm grants only some of a machine's cores.
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
    count = resources.jobs or cores
    threads, processes = ThreadPoolExecutor(count), Processes()
    try:
        yield lambda items: threads.submit(processes.run, packed, items, timeout), lambda: count
    finally:
        threads.shutdown(wait=False, cancel_futures=True)
        processes.close()
        threads.shutdown()
