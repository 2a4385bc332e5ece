"""Cut many parts from one recording while opening it once, and decoding no stretch twice."""

import math
from collections import deque
from collections.abc import Generator, Iterator, Sequence
from contextlib import closing, suppress
from itertools import pairwise

from voxtally.audio.chunks import Chunk, Cursor
from voxtally.audio.inputs import Input
from voxtally.audio.reader import Audio, Progress
from voxtally.errors import AudioError

_LONGEST_OVERLAP = 60.0  # Seconds, which are held in memory for the next part.


def iter_audio(items: Sequence[Input], progress: Progress | None) -> Iterator[Audio]:
    """The audio of each item. Read each to its end before taking the next."""
    breaks = [index for index in range(1, len(items)) if not _follows(items[index - 1], items[index])]
    for first, last in pairwise([0, *breaks, len(items)] if items else []):
        run = items[first:last]
        if len(run) == 1:
            yield run[0].audio(progress)
            continue
        with closing(_Tape(run[0].audio())) as tape:
            for item, keep_from in zip(run, [*(later.part.start for later in run[1:]), math.inf], strict=True):
                yield _TapeAudio(item, progress, tape, keep_from)


def _follows(one: Input, other: Input) -> bool:
    first, second = one.part, other.part
    in_order = first.end is not None and max(first.start, first.end - _LONGEST_OVERLAP) <= second.start
    return in_order and one.same_recording(other)


class _Tape:
    """Plays a recording forwards, leaps over what no part needs, and keeps only what the next part does."""

    def __init__(self, audio: Audio) -> None:
        self._cursor = audio.cursor()
        self._chunks = audio.decode(self._cursor)
        self._kept: deque[Chunk] = deque()
        self._failure: AudioError | OSError | None = None

    def play(self, cursor: Cursor, keep_from: float) -> Generator[Chunk, None, None]:
        self._cursor.start, self._cursor.end = cursor.start, cursor.end
        index = 0
        while index < len(self._kept) or self._read():
            chunk, index = self._kept[index], index + 1
            # The latest chunk always stays, to tell a later part where the recording ends.
            while index > 1 and self._kept[0].end <= keep_from:
                self._kept.popleft()
                index -= 1
            cursor.stated_seconds = self._cursor.stated_seconds
            yield chunk

    def _read(self) -> bool:
        try:
            if self._failure is None and (chunk := next(self._chunks, None)):
                self._kept.append(chunk)
                return True
        except (AudioError, OSError) as error:
            self._failure = error
        if self._failure is not None:
            raise self._failure.with_traceback(None)
        return False

    def close(self) -> None:
        with suppress(OSError):  # A URL that broke off tells so here, after the last part that was read whole.
            self._chunks.close()


class _TapeAudio(Audio):
    def __init__(self, item: Input, progress: Progress | None, tape: _Tape, keep_from: float) -> None:
        super().__init__(item.source, item.sample_rate, item.part, progress, item.name)
        self._tape, self._keep_from = tape, keep_from

    def decode(self, cursor: Cursor) -> Generator[Chunk, None, None]:
        return self._tape.play(cursor, self._keep_from)
