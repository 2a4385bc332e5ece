"""Group inputs into the chunks that a worker takes at once."""

import os
import stat
from collections.abc import Iterable, Iterator
from contextlib import suppress

from voxtally.audio.inputs import Input, ending_of
from voxtally.storage import locations

_CHUNK_CLIPS = 64
_CHUNK_BYTES = 2 << 20  # Of compressed audio: a few minutes, so that workers finish close together.
_SHRINKAGE = {".wav": 8, ".aif": 8, ".aiff": 8, ".sph": 8, ".flac": 4}  # If such a file were compressed.
_CHUNK_PARTS = 5_000  # Of one recording, which is decoded once for each chunk.


def iter_chunks(items: Iterable[Input], *, are_clips: bool = True) -> Iterator[list[Input]]:
    """The groups never depend on the number of workers, so neither does any rounding.

    Asking a store for each size would cost more than it saves, so `are_clips` stands in for the size of a URL.
    """
    chunk: list[Input] = []
    size = 0
    for item in items:
        if not (chunk and chunk[-1].same_recording(item) and len(chunk) < _CHUNK_PARTS):
            own = _size_of(item, _CHUNK_BYTES // 16 if are_clips else _CHUNK_BYTES)
            is_full = len(chunk) >= _CHUNK_CLIPS or size + own > _CHUNK_BYTES
            if chunk and (is_full or chunk[-1].is_portable != item.is_portable):
                yield chunk
                chunk, size = [], 0
            size += own
        chunk.append(item)
    if chunk:
        yield chunk


def _size_of(item: Input, unknown: int) -> int:
    if item.problem:
        return 0
    if locations.is_url(item.source) or hasattr(item.source, "dtype") or isinstance(item.source, bytes):
        return max(unknown, getattr(item.source, "nbytes", 0) // 16)
    if isinstance(item.source, str):
        status = None
        with suppress(OSError, ValueError):
            status = os.stat(item.source)
        if status is None or stat.S_ISREG(status.st_mode):
            return status.st_size // _SHRINKAGE.get(ending_of(item.source), 1) if status else 0
    return _CHUNK_BYTES + 1  # A pipe goes alone, since it could not be read again if a neighbour crashed.
