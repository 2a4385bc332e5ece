"""Decode a file to its last byte, with any files that were joined to it."""

import io
import math
import re
from collections.abc import Callable, Generator, Iterator
from contextlib import ExitStack
from functools import partial
from typing import IO

import numpy as np

from voxtally.audio.chunks import SAMPLE_RATE, Chunk, Cursor, check_rate
from voxtally.audio.extents import Link, link_at
from voxtally.audio.files import peek, section
from voxtally.audio.frame_sync import FRAME_SYNC, find_stream
from voxtally.audio.openings import FILES_AND_TAGS, find_opening
from voxtally.audio.transport import is_transport_stream
from voxtally.errors import AudioError

_BARE_OPENING = re.compile(b"ID3|" + FRAME_SYNC)  # Of MP3, AAC or AC-3; but also of a tag, or of junk.
_LONGEST_TRAILER = 1 << 16  # Bytes of tags or padding between two files.
_LOOK_AHEAD = 1 << 22  # Bytes that are searched before the decoder gets to them.
_SMALLEST_LOSS = 0.15  # Seconds. A stated length may count the codec's padding.


def decode(
    file: IO[bytes], cursor: Cursor, track: int | None, sample_rate: float | None
) -> Generator[Chunk, None, None]:
    """`sample_rate` is that of a file with no header."""
    size, offset, time, is_certain = file.seek(0, io.SEEK_END), 0, 0.0, True
    while True:
        link = link_at(file, offset, size, time)
        with ExitStack() as stack:
            try:
                chunks = _up_to_next_file(link, cursor, partial(_open, link, cursor, track, sample_rate, stack))
            except AudioError as error:
                if not offset:
                    raise
                if not is_certain:
                    return
                cause = f"another file is joined on at {time:.2f} s, and is left unread: {error.cause}"
                raise AudioError(cause, kind="damaged") from error
            for chunk in chunks:
                check_rate(chunk.rate)
                time = chunk.end
                yield chunk
        if (missing := link.origin + (link.promised_seconds or 0) - time) > _SMALLEST_LOSS:
            yield Chunk(np.zeros((1, 0), np.float32), SAMPLE_RATE, time, missing=missing)
        if (offset := offset + link.size) >= size:
            return
        is_certain = is_transport_stream(section(file, offset, size))
        opening = None if is_certain else find_opening(file, offset, min(offset + _LONGEST_TRAILER, size))
        if opening is not None:
            offset, is_certain = find_stream(file, offset, opening) or opening, True
        elif not (is_certain or _BARE_OPENING.match(peek(file, offset, 3))):
            return


def _up_to_next_file(link: Link, cursor: Cursor, open_link: Callable[[], Iterator[Chunk]]) -> Iterator[Chunk]:
    """Any bytes pass for plain samples. So where no length is stated, all that the decoder meets is searched."""

    def searched(chunks: Iterator[Chunk], start: int) -> Iterator[Chunk]:
        time, first = -math.inf, start
        for chunk in chunks:
            if first < min(link.file.tell() + _LOOK_AHEAD // 2, link.size):
                last = min(link.file.tell() + _LOOK_AHEAD, link.size)
                opening = find_opening(link.file, first, last, FILES_AND_TAGS)
                stream = None if cursor.is_compressed else find_stream(link.file, start, opening or last)
                if end := stream or opening:
                    link.file, link.size = section(link.file, 0, end), end
                    yield from (one.cut(time, math.inf) for one in open_link() if one.end > time)
                    return
                first = last
            time = chunk.end
            yield chunk

    return open_link() if link.open_from is None else searched(open_link(), link.open_from)


def _open(
    link: Link, cursor: Cursor, track: int | None, sample_rate: float | None, stack: ExitStack
) -> Iterator[Chunk]:
    if not (track or link.runs_on) and peek(link.file, 0, 4) == b"RIFF":
        from voxtally.audio import wav

        if chunks := wav.decode(link.file, link.origin, cursor, stack):
            return chunks
    from voxtally.audio.ffmpeg import Decoder

    return Decoder(link, cursor, track, sample_rate, stack).chunks()
