"""Run a job over tasks of inputs: here, on this machine's cores, or on a cluster. Results keep their order."""

import os
from collections import deque
from collections.abc import Callable, Generator, Iterable, Iterator, Sequence
from contextlib import closing, contextmanager
from dataclasses import replace
from functools import partial
from itertools import chain, islice
from types import SimpleNamespace
from typing import Any

from voxtally.audio.inputs import Input
from voxtally.audio.reader import Progress
from voxtally.batch.jobs import Job, Outcome, Pending, Pool, Result, blame_alone, run_guarded
from voxtally.batch.tasks import is_long, iter_tasks
from voxtally.errors import VoxtallyError
from voxtally.options import Resources

DEFAULT_TIMEOUT = 120.0
_AHEAD_PER_WORKER = 32  # Tasks, so that one long recording does not leave the other workers idle.


def run_job(
    job: Job[Result],
    inputs: Iterable[Input],
    resources: Resources,
    progress: Progress | None = None,
    on_error: Callable[[Input, VoxtallyError], None] | None = None,
) -> Generator[Outcome[Result], None, None]:
    """Lazily, each input's outcome. `progress` hears of the audio that this process reads itself."""
    with closing(run_tasks(job, iter_tasks(inputs, are_clips=job.are_clips), resources, progress)) as finished:
        for items, results in finished:
            for item, result in zip(items, results, strict=True):
                if on_error and isinstance(result, VoxtallyError):
                    on_error(item, result)
                yield Outcome.of(item, result)


def run_tasks(
    job: Job[Any], tasks: Iterable[Sequence[Input]], resources: Resources, progress: Progress | None
) -> Generator[tuple[Sequence[Input], list[Any]], None, None]:
    run_here = partial(_run_here, job, progress)
    tasks = iter(tasks)
    head = [] if resources.jobs == 1 else list(islice(tasks, 2))
    tasks = chain(head, tasks)
    is_many = sum(len(task) for task in head if task[0].is_portable) > 1 or len(head) > 1
    if not (is_many or resources.timeout or resources.scheduler):
        for task in tasks:
            has_spare_core = len(task) == 1 and _count_cores(resources) > 1 and is_long(task[0])
            yield task, run_here([replace(task[0], read_ahead=True)] if has_spare_core else task)
        return
    with _open_pool(job, resources) as (submit, count_workers):
        pending: deque[tuple[Sequence[Input], Pending]] = deque()
        for task in tasks:
            pending.append((task, submit(task) if task[0].is_portable else _finished(run_here(task))))
            while pending and (pending[0][1].done() or len(pending) >= _AHEAD_PER_WORKER * count_workers()):
                items, future = pending.popleft()
                yield items, future.result()
        while pending:
            items, future = pending.popleft()
            yield items, future.result()


class _Cancelled(BaseException):
    """Carries what `progress` raised past the handlers that would blame it on a file."""


def _run_here(job: Job[Any], progress: Progress | None, items: Sequence[Input]) -> list[Any]:
    def report(seconds: float, total: float | None) -> None:
        assert progress
        try:
            progress(seconds, total)
        except Exception as error:
            raise _Cancelled(error) from None

    try:
        return blame_alone(lambda some: run_guarded(job, some, report if progress else None), items)
    except _Cancelled as cancelled:
        error = cancelled.args[0]
    raise error


def _count_cores(resources: Resources) -> int:
    # A scheduler such as Slurm grants only some of a machine's cores.
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
    return resources.jobs or cores


def _finished(results: list[Any]) -> Pending:
    return SimpleNamespace(done=lambda: True, result=lambda: results)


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

    count = _count_cores(resources)
    threads, processes = ThreadPoolExecutor(count), Processes()
    try:
        yield lambda items: threads.submit(processes.run, packed, items, timeout), lambda: count
    finally:
        threads.shutdown(wait=False, cancel_futures=True)
        processes.close()
        threads.shutdown()
