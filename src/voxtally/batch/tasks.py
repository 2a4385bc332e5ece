"""Group inputs into the tasks that a worker takes at once."""

import os
import stat
from collections.abc import Iterable, Iterator
from contextlib import suppress

from voxtally.audio.inputs import Input
from voxtally.storage import locations
from voxtally.storage.locations import ending_of

_TASK_CLIPS = 64
_TASK_BYTES = 2 << 20  # Of compressed audio: a few minutes, so that workers finish close together.
_SHRINKAGE = {".wav": 8, ".aif": 8, ".aiff": 8, ".sph": 8, ".flac": 4}  # If such a file were compressed.
_TASK_PARTS = 5_000  # Of one recording, which is decoded once for each task.
_LONGEST_EXCERPT = 60.0  # Seconds.
_TASK_SECONDS = 1_800.0  # Of excerpts from any recordings. The job sorts them, so each recording is opened once.


def iter_tasks(items: Iterable[Input], *, are_clips: bool = True) -> Iterator[list[Input]]:
    """The groups never depend on the number of workers, so neither does any rounding.

    Asking a store for each size would cost more than it saves, so `are_clips` stands in for the size of a URL.
    """
    task: list[Input] = []
    size, seconds = 0, 0.0
    for item in items:
        excerpt = _excerpt_seconds(item)
        joins_excerpts = task and excerpt and _excerpt_seconds(task[-1]) and seconds + excerpt <= _TASK_SECONDS
        if not (task and (joins_excerpts or task[-1].same_recording(item)) and len(task) < _TASK_PARTS):
            own = _size_of(item, _TASK_BYTES // 16 if are_clips else _TASK_BYTES)
            is_full = len(task) >= _TASK_CLIPS or size + own > _TASK_BYTES
            if task and (is_full or task[-1].is_portable != item.is_portable):
                yield task
                task, size, seconds = [], 0, 0.0
            size += own
        task.append(item)
        seconds += excerpt
    if task:
        yield task


def _excerpt_seconds(item: Input) -> float:
    """The length of a short part from within a recording, whose cost does not depend on the file's size; else 0."""
    start, end = item.part.start, item.part.end
    return end - start if item.is_portable and start and end and end - start <= _LONGEST_EXCERPT else 0.0


def is_long(item: Input) -> bool:
    """Whether it may hold minutes of audio, which are worth decoding on a core of their own."""
    return _size_of(item, _TASK_BYTES) >= _TASK_BYTES // 8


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
    return _TASK_BYTES + 1  # A pipe goes alone, since it could not be read again if a neighbour crashed.
