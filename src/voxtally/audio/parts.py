"""Cut many parts from one recording while decoding it once. Compressed audio cannot be entered in the middle."""

import math
from collections import deque
from collections.abc import Generator, Iterator, Sequence
from contextlib import ExitStack, closing
from dataclasses import replace
from itertools import pairwise

from voxtally.audio.chunks import Chunk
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
        with closing(_Tape(replace(run[0], part=replace(run[0].part, end=None)).audio(progress))) as tape:
            for item, keep_from in zip(run, [*(later.part.start for later in run[1:]), math.inf], strict=True):
                yield _TapeAudio(item, tape, keep_from)


def _follows(one: Input, other: Input) -> bool:
    first, second = one.part, other.part
    in_order = first.end is not None and max(first.start, first.end - _LONGEST_OVERLAP) <= second.start
    return in_order and one.same_recording(other)


class _Tape:
    """Plays a recording forwards, and keeps only what the next part needs."""

    def __init__(self, audio: Audio) -> None:
        self._chunks = audio.chunks()
        self._kept: deque[Chunk] = deque()
        self._failure: str | None = None
        self.position = audio.part.start  # Of the first kept chunk.

    def play(self, keep_from: float) -> Iterator[Chunk]:
        index = 0
        while index < len(self._kept) or self._read():
            chunk = self._kept[index]
            if index == 0 and self.position + chunk.seconds <= keep_from:
                self.position += self._kept.popleft().seconds
            else:
                index += 1
            yield chunk

    def _read(self) -> bool:
        try:
            if self._failure is None and (chunk := next(self._chunks, None)):
                self._kept.append(chunk)
                return True
        except AudioError as error:
            self._failure = error.cause
        if self._failure is not None:
            raise AudioError(self._failure)
        return False

    def close(self) -> None:
        assert isinstance(self._chunks, Generator)
        self._chunks.close()


class _TapeAudio(Audio):
    def __init__(self, item: Input, tape: _Tape, keep_from: float) -> None:
        super().__init__(item.source, part=item.part, name=item.name)
        self._tape, self._keep_from = tape, keep_from

    def _decode(self, stack: ExitStack) -> tuple[float, Iterator[Chunk]]:
        return self._tape.position, self._tape.play(self._keep_from)
