"""Find a time in an MP3 or AAC stream by counting its frames. Any table of contents that it has is far too coarse."""

from __future__ import annotations

import io
import os
import re
from bisect import bisect_right, insort
from dataclasses import dataclass
from functools import lru_cache
from typing import IO

import numpy as np

from voxtally.audio.files import peek
from voxtally.audio.frame_sync import HEADER_BYTES, is_adts, mpeg_frame_bytes

_BLOCK_BYTES = 1 << 17
_RUNS_REMEMBERED = 1024


@dataclass(frozen=True, slots=True)
class Run:
    """Frames of one kind that follow each other with nothing between them. Tags and damage end a run."""

    header: bytes  # Of its first frame.
    marks: list[tuple[int, int]]  # The numbers and offsets of some frames, as far as anyone has counted.

    @staticmethod
    def at(file: IO[bytes], offset: int) -> Run:
        """The run from that frame on. What was counted in a file on disk is remembered while it is unchanged."""
        header = peek(file, offset, HEADER_BYTES)
        if type(file) is io.BufferedReader and isinstance(file.raw, io.FileIO):
            status = os.fstat(file.fileno())
            return _remembered(header, offset, file.name, status.st_ino, status.st_size, status.st_mtime_ns)
        return Run(header, [(0, offset)])

    def find(self, file: IO[bytes], wanted: int) -> tuple[int, int]:
        """The number and offset of the wanted frame, or of the run's last frame."""
        number, offset = self.marks[bisect_right(self.marks, wanted, key=lambda mark: mark[0]) - 1]
        resume = file.tell()
        while number < wanted:
            file.seek(offset)
            count, size = _count(file.read(_BLOCK_BYTES), self.header, wanted - number)
            if not count:
                break
            number, offset = number + count, offset + size
            if offset > self.marks[-1][1] + _BLOCK_BYTES * 3 // 2:
                insort(self.marks, (number, offset))  # Another thread may have got further meanwhile.
        file.seek(resume)
        return number, offset


@lru_cache(_RUNS_REMEMBERED)
def _remembered(header: bytes, offset: int, *identity: object) -> Run:
    return Run(header, [(0, offset)])


def _count(data: bytes, header: bytes, most: int) -> tuple[int, int]:
    """How many frames like `header` are followed by another in `data`, up to `most`, and their size."""
    if len(header) < HEADER_BYTES or header[0] != 0xFF:
        return 0, 0
    if is_adts(header):
        return _count_aac(data, header, most)
    count = at = 0
    for step, frames in _mpeg_patterns(header[1], header[2] >> 2 & 3, header[2] >> 4):
        while count + step <= most and (found := frames.match(data, at)):
            count, at = count + step, found.end()
    return count, at


@lru_cache(16)
def _mpeg_patterns(kind: int, rate_index: int, likeliest: int) -> list[tuple[int, re.Pattern[bytes]]]:
    """Patterns that match so many frames. An hour has 138,000, and a loop in Python is too slow for them."""
    sizes = [
        b"[%b].{%d}" % (re.escape(bytes((byte, byte + 1))), size - 3)
        for index in sorted(range(16), key=lambda index: index != likeliest)
        for padding in (0, 1)
        if (size := mpeg_frame_bytes(kind, byte := index << 4 | rate_index << 2 | padding << 1))
    ]
    if not sizes:
        return []
    sync, rest = re.escape(bytes((0xFF, kind))), b"|".join(sizes)
    return [(step, re.compile(b"(?:%b(?:%b)){%d}(?=%b)" % (sync, rest, step, sync), re.DOTALL)) for step in (16, 1)]


def _count_aac(data: bytes, header: bytes, most: int) -> tuple[int, int]:
    """An ADTS header holds its frame's size in 13 bits, so every likely header can be checked at once."""
    if not data.startswith(header[:3]) or len(data) < 8:
        return 0, 0
    words = np.frombuffer(data, "<u2", len(data) // 2 - 3)
    at_even, at_odd = int.from_bytes(header[:2], "little"), int.from_bytes(header[1:3], "little")
    near = ((words == at_even) | (words == at_odd)).nonzero()[0]
    starts = 2 * near - (words[near] == at_odd)
    heads = np.ndarray(len(data) - 7, ">u8", data, 0, (1,))[starts].astype(int)  # The eight bytes from each.
    is_header = heads >> 40 & 0xFFFFFF == int.from_bytes(header[:3])
    starts, heads = starts[is_header], heads[is_header]
    ends = starts + (heads >> 21 & 0x1FFF)
    count = min(int(np.argmin(np.append(ends[:-1] == starts[1:], False))), most)
    if count < most and ends[count] in starts[count + 1 :]:  # What came between was sound that looks like a header.
        return count + 1, int(ends[count])
    return count, int(starts[count])
