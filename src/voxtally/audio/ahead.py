"""Decode in a second process, while this one runs the model.

A thread would not do: PyAV takes Python's lock back several times for every packet, 150,000 packets an hour.
"""

from __future__ import annotations

import os
import pickle
import queue
import subprocess
import sys
import threading
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from itertools import islice
from typing import IO

from voxtally.audio.chunks import Chunk, Cursor
from voxtally.errors import AudioError

_CHUNKS_AHEAD = 128  # About 30 MB, which is as much as the model takes at once.
_PIPE_BYTES = 1 << 20


def can_reopen(source: object) -> bool:
    """Whether it is a file on disk that another process knows by the same name."""
    is_path = isinstance(source, str | os.PathLike)
    return is_path and os.path.isfile(path := os.fspath(source)) and not path.startswith(("/dev/", "/proc/"))  # type: ignore[call-overload]


def take_over(read: Callable[[Cursor], Iterable[Chunk]], cursor: Cursor, own: Iterator[Chunk]) -> Iterator[Chunk]:
    """What `read` gives in another process. If that fails, the rest comes from `own`, which gives the same chunks."""
    count = 0
    with suppress(OSError, EOFError, pickle.UnpicklingError), _start() as process:
        assert process.stdin and process.stdout
        try:
            pickle.dump((read, cursor), process.stdin)
            process.stdin.close()
            while isinstance(reply := pickle.load(process.stdout), tuple):
                chunk, cursor.stated_seconds = reply
                count += 1
                yield chunk
        finally:
            process.kill()
        if reply:
            raise reply
        return
    yield from islice(own, count, None)


def _start() -> subprocess.Popen[bytes]:
    paths = {"PYTHONPATH": os.pathsep.join(filter(None, sys.path))}
    return subprocess.Popen(
        [sys.executable, "-P", "-m", __name__],
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        stderr=subprocess.DEVNULL,
        env={**os.environ, **paths, "OPENBLAS_NUM_THREADS": "1"},
        pipesize=_PIPE_BYTES,
    )


def _serve(requests: IO[bytes], pipe: IO[bytes]) -> None:
    """Send each chunk, and then None or an error."""
    read, cursor = pickle.load(requests)
    replies: queue.Queue[object] = queue.Queue(_CHUNKS_AHEAD)

    def decode() -> None:
        last: object = False  # A bug, which the other process will meet again and can show.
        try:
            for chunk in read(cursor):
                replies.put((chunk, cursor.stated_seconds))
            last = None
        except AudioError as error:
            last = error
        finally:
            replies.put(last)

    threading.Thread(target=decode, daemon=True).start()
    while (reply := replies.get()) is not False:
        pickle.dump(reply, pipe, pickle.HIGHEST_PROTOCOL)
        pipe.flush()
        if not isinstance(reply, tuple):
            return


if __name__ == "__main__":
    _serve(sys.stdin.buffer, sys.stdout.buffer)
