"""Worker processes, watched so that a crash or a hang costs one file.

The standard pools cannot do this: one crash breaks all of their tasks, none can be timed out,
and they import the caller's script again.
"""

import math
import os
import pickle
import queue
import signal
import subprocess
import sys
import threading
from collections import deque
from collections.abc import Sequence
from contextlib import suppress
from typing import Any

from voxtally.audio.inputs import Input
from voxtally.batch.jobs import Job, RunLost, blame_alone
from voxtally.batch.process_settings import thread_limits
from voxtally.batch.worker import receive_all, send
from voxtally.errors import VoxtallyError

_START_SECONDS = 600.0
_TICK_SECONDS = 0.25
_LAST_LINES, _LINE_BYTES = 100, 300  # Of a worker's standard error, which is shown only if it crashes.
_NOT_TELLING = (" ", "Traceback ", "Thread 0x", "Current thread ", "Extension modules:")


class _Crash(RunLost):
    pass


class _Hang(RunLost):
    kind = "timeout"


def pack(job: Job[Any]) -> bytes:
    return pickle.dumps((os.getcwd(), job))


class _Worker:
    def __init__(self) -> None:
        self.job: bytes | None = None
        self._process = subprocess.Popen(
            [sys.executable, "-P", "-X", "faulthandler", "-m", "voxtally.batch.worker"],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.PIPE,
            env={**os.environ, **thread_limits(1), "PYTHONPATH": os.pathsep.join(filter(None, sys.path))},
        )
        self._replies: queue.SimpleQueue[Any] = queue.SimpleQueue()
        self._said: deque[bytes] = deque(maxlen=_LAST_LINES)
        threading.Thread(target=self._listen, daemon=True).start()
        self._overhearing = threading.Thread(target=self._overhear, daemon=True)
        self._overhearing.start()

    def _overhear(self) -> None:
        assert self._process.stderr
        with self._process.stderr as pipe:
            for line in pipe:
                self._said.append(line[:_LINE_BYTES])

    def _cause_of_death(self) -> str:
        with suppress(subprocess.TimeoutExpired):  # It may close its pipes before it has said why.
            self._process.wait(1)
        cause = f"exit status {(status := self.stop())}"
        with suppress(ValueError):
            cause = f"{signal.Signals(-status).name}{', as when memory runs out' * (status == -9)}"
        self._overhearing.join(1)
        lines = [line.decode(errors="replace").rstrip() for line in list(self._said)]
        # Lines of a traceback are indented, and say less than the one that heads or ends it.
        telling = [line for line in lines if line and not line.startswith(_NOT_TELLING)]
        return ": ".join([cause, *telling[-2:]])

    def _listen(self) -> None:
        assert self._process.stdout
        try:
            with self._process.stdout as pipe:
                receive_all(pipe, self._replies)
        finally:
            self._replies.put(("gone", None))

    def ask(self, request: tuple[str, Any], timeout: float) -> Any:
        assert self._process.stdin
        if self.job is not None:
            self._said.clear()
        with suppress(OSError, ValueError):  # It has gone, and the replies will say so.
            send(self._process.stdin, request)
        ticks = 0  # Counted, not read off a clock, so that a suspended laptop is not taken for a hang.
        while ticks < math.ceil(timeout / _TICK_SECONDS):
            try:
                kind, content = self._replies.get(timeout=_TICK_SECONDS)
            except queue.Empty:
                ticks += 1
                continue
            if kind == "done":
                return content
            if kind == "raised":
                raise content
            if kind == "gone":
                raise _Crash(f"its worker crashed ({self._cause_of_death()})")
            ticks = 0
        raise _Hang(f"its worker made no progress for {timeout:g} s, and was stopped")

    def stop(self) -> int:
        assert self._process.stdin
        self._process.kill()
        with suppress(OSError):
            self._process.stdin.close()
        return self._process.wait()


class Processes:
    """Starts a worker for each thread that calls `run` at once, and reuses it."""

    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._idle: list[_Worker] = []
        self._all: set[_Worker] = set()
        self._closed = False

    def run(self, job: bytes, items: Sequence[Input], timeout: float) -> list[Any]:
        def attempt(some: Sequence[Input]) -> list[Any]:
            # The file may be innocent: workers are also killed for memory, or by hand.
            with suppress(_Crash):
                return self._attempt(job, some, timeout)
            return self._attempt(job, some, timeout, last=True)

        return blame_alone(attempt, items)

    def close(self) -> None:
        with self._lock:
            self._closed = True
            workers = list(self._all)
        for worker in workers:
            worker.stop()

    def _attempt(self, job: bytes, items: Sequence[Input], timeout: float, last: bool = False) -> list[Any]:
        with self._lock:
            if self._closed:
                raise VoxtallyError("The batch was stopped.")
            worker = self._idle.pop() if self._idle else _Worker()
            self._all.add(worker)
        try:
            if worker.job != job:
                worker.ask(("job", job), _START_SECONDS)
                worker.job = job
            results = worker.ask(("items", items), timeout)
        except Exception as error:
            worker.stop()
            with self._lock:
                self._all.discard(worker)
            if last and worker.job is None and isinstance(error, RunLost):
                raise VoxtallyError(
                    f"No worker process can be started: {error}", remedy=("Ask for 1 core", "jobs")
                ) from error
            raise
        with self._lock:
            self._idle.append(worker)
        return results
