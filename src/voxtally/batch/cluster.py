"""Run tasks on Dask. Each of its threads hands them to a watched process, as on a single machine."""

import os
import time
from collections.abc import Iterator, Sequence
from concurrent.futures import CancelledError
from contextlib import contextmanager
from functools import lru_cache
from typing import Any

from distributed import Client, KilledWorker

from voxtally import __version__
from voxtally.audio.inputs import Input
from voxtally.batch.jobs import Pool
from voxtally.batch.processes import Processes
from voxtally.errors import AudioError, VoxtallyError

_CONNECT_SECONDS = 15
_RECOUNT_SECONDS = 10
_PROCESSES = Processes()  # On a Dask worker, these live as long as it does.


def run_task(version: str, job: bytes, items: Sequence[Input], timeout: float) -> list[Any]:
    if version != __version__:
        raise VoxtallyError(f"A worker has voxtally {__version__}, and this machine has {version}. Install the same.")
    return _PROCESSES.run(job, items, timeout)


class _Submitted:
    def __init__(self, future: Any, items: Sequence[Input]) -> None:
        self._future, self._items = future, items

    def done(self) -> bool:
        return bool(self._future.done())

    def result(self) -> list[Any]:
        try:
            return self._future.result()
        except KilledWorker as killed:
            cause = f"each cluster worker that took it died. See the log of the last, {killed.last_worker.address}."
            return [AudioError(item.name, cause, kind="crashed") for item in self._items]
        except (VoxtallyError, OSError, CancelledError):
            raise
        except Exception as error:
            advice = "The scheduler and every worker need voxtally, with its 'cluster' extra."
            raise VoxtallyError(f"The cluster cannot run the batch ({error}). {advice}") from error


@contextmanager
def open_cluster(address: str, job: bytes, timeout: float) -> Iterator[Pool]:
    is_file = address.endswith(".json") or os.path.isfile(address)
    try:
        if is_file:
            os.stat(address)  # Dask would wait for it to appear.
        where: dict[str, Any] = {"scheduler_file" if is_file else "address": address}
        client = Client(**where, timeout=_CONNECT_SECONDS, set_as_default=False)
    except (OSError, ValueError) as error:
        raise VoxtallyError(address, f"no Dask scheduler answers there ({error})") from error

    @lru_cache(maxsize=1)
    def count_threads(_period: float) -> int:
        return max(sum(client.nthreads().values()), 1)

    def submit(items: Sequence[Input]) -> _Submitted:
        return _Submitted(client.submit(run_task, __version__, shared_job, items, timeout, pure=False), items)

    with client:
        # A task, not scattered data, so that it is made again if the workers that hold it die.
        shared_job = client.submit(bytes, job)
        try:
            yield submit, lambda: count_threads(time.monotonic() // _RECOUNT_SECONDS)
        except Exception as error:
            if isinstance(error, CancelledError) or client.status != "running":
                raise VoxtallyError(address, "the scheduler was lost. Run the command again to resume.") from error
            raise
