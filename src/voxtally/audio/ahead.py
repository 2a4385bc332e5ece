"""Decode in a second process, while this one runs the model.

A thread would not do: PyAV takes Python's lock back several times for each packet, and an hour has 150,000.
The samples cross in shared memory, since a pipe would cost the decoder, which is the slower side, a third more.
"""

from __future__ import annotations

import mmap
import os
import pickle
import struct
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterable, Iterator
from contextlib import ExitStack, suppress
from itertools import islice
from typing import IO

import numpy as np

from voxtally.audio.chunks import CHUNK_SAMPLES, Chunk, Cursor
from voxtally.errors import AudioError

Read = Callable[[Cursor], Iterable[Chunk]]
Mix = Callable[[Chunk], Chunk]

# The shared memory holds the number of chunks taken so far, the request, and a ring of slots for samples.
_TAKEN = struct.Struct("q")
_SLOTS = 96  # Over two minutes of sound: about what is decoded while the model judges a batch.
_SLOT_BYTES = 3 * 4 * CHUNK_SAMPLES  # Holds a chunk of stereo.
_WAIT_SECONDS = 0.01


def take_over(read: Read, mix: Mix, cursor: Cursor, own: Iterator[Chunk]) -> Iterator[Chunk]:
    """The chunks that `read` gives in another process, which also mixes them down while it has time to spare.

    If that fails, the rest come from `own`, their twin.
    """
    taken = 0
    with suppress(OSError, EOFError, pickle.UnpicklingError), ExitStack() as stack:
        shared, pipe = _start(pickle.dumps((read, mix, cursor)), stack)
        while (reply := pickle.load(pipe)) is not None:
            if isinstance(reply, AudioError):
                raise reply
            if reply:
                samples, cursor.stated_seconds, *rest = reply
                samples = _slot(shared, taken, samples).copy() if isinstance(samples, tuple) else samples
                _TAKEN.pack_into(shared, 0, taken := taken + 1)
                yield Chunk(samples, *rest)
        return
    yield from islice(own, taken, None)


def _start(request: bytes, stack: ExitStack) -> tuple[mmap.mmap, IO[bytes]]:
    file = stack.enter_context(
        open(os.memfd_create("voxtally"), "r+b") if hasattr(os, "memfd_create") else tempfile.TemporaryFile()  # noqa: SIM115
    )
    file.truncate((1 + _SLOTS) * _SLOT_BYTES)
    shared = stack.enter_context(mmap.mmap(file.fileno(), 0))
    shared.write(_TAKEN.pack(0) + request)
    environment = {**os.environ, "PYTHONPATH": os.pathsep.join(filter(None, sys.path)), "OPENBLAS_NUM_THREADS": "1"}
    command = [sys.executable, "-P", "-m", __name__]
    process = subprocess.Popen(command, stdin=file, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL, env=environment)
    stack.enter_context(process)
    stack.callback(process.kill)
    assert process.stdout
    return shared, process.stdout


def _slot(shared: mmap.mmap, number: int, shape: tuple[int, ...]) -> np.ndarray:
    return np.ndarray(shape, np.float32, shared, (1 + number % _SLOTS) * _SLOT_BYTES)


def _serve(shared: mmap.mmap, pipe: IO[bytes]) -> None:
    """Tell of each chunk, and then send None or an error."""

    def send(reply: object) -> None:
        pickle.dump(reply, pipe)
        pipe.flush()

    read, mix, cursor = pickle.loads(shared[_TAKEN.size : _SLOT_BYTES])
    bytes(8 << 20)  # Freeing a large block makes glibc keep smaller ones, and not fault them in for every chunk.
    mixes_until = 0
    try:
        for number, chunk in enumerate(read(cursor)):
            while number >= _TAKEN.unpack_from(shared)[0] + _SLOTS:
                send(())  # This fails once the other process has gone.
                time.sleep(_WAIT_SECONDS)
                mixes_until = number + _SLOTS
            if number < mixes_until or len(chunk.samples) > 2:
                chunk = mix(chunk)
            if fits := chunk.samples.nbytes <= _SLOT_BYTES:
                _slot(shared, number, chunk.samples.shape)[:] = chunk.samples
            samples = chunk.samples.shape if fits else chunk.samples
            send((samples, cursor.stated_seconds, chunk.rate, chunk.start, chunk.speakers, chunk.lost, chunk.missing))
        send(None)
    except AudioError as error:
        send(error)


if __name__ == "__main__":
    _serve(mmap.mmap(sys.stdin.fileno(), 0), sys.stdout.buffer)
