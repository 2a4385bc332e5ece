"""A worker process. It takes pickled requests from its parent on standard input, and ends when that closes."""

import os
import pickle
import queue
import signal
import threading
import time
from contextlib import suppress
from typing import IO, Any

_BEAT_SECONDS = 0.1


def send(pipe: IO[bytes], message: Any) -> None:
    pipe.write(pickle.dumps(message))
    pipe.flush()


def receive_all(pipe: IO[bytes], inbox: "queue.SimpleQueue[Any]") -> None:
    """Pass on each message until the other side has gone."""
    with suppress(EOFError, OSError, pickle.UnpicklingError):
        while True:
            inbox.put(pickle.load(pipe))


def main() -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # The parent decides when to stop.
    replies = os.fdopen(os.dup(1), "wb")
    os.dup2(2, 1)  # Whatever a library prints must not land among the replies.
    # On Windows, loading a DLL waits for any thread that is reading standard input.
    pipe = os.fdopen(os.dup(0), "rb")
    with open(os.devnull, "rb") as nothing:
        os.dup2(nothing.fileno(), 0)
    from voxtally.batch.jobs import run_guarded
    from voxtally.batch.process_settings import keep_freed_memory

    keep_freed_memory()

    requests: queue.SimpleQueue[Any] = queue.SimpleQueue()
    last_beat = 0.0

    def listen() -> None:
        try:
            receive_all(pipe, requests)
        finally:
            os._exit(0)  # Even in mid-task, so that a killed parent leaves nothing behind.

    def beat(_seconds: float, _total: float | None) -> None:
        nonlocal last_beat
        if time.monotonic() - last_beat > _BEAT_SECONDS:
            last_beat = time.monotonic()
            send(replies, ("beat", None))

    threading.Thread(target=listen, daemon=True).start()
    while True:
        kind, content = requests.get()
        try:
            if kind == "job":
                folder, job = pickle.loads(content)
                with suppress(OSError):  # A cluster's node may lack it, and needs it only for relative paths.
                    os.chdir(folder)
                send(replies, ("done", None))
            else:
                send(replies, ("done", run_guarded(job, content, beat)))
        except Exception as error:
            send(replies, ("raised", error))


if __name__ == "__main__":
    main()
