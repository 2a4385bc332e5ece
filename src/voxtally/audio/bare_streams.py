"""Find a time in an MP3 or AAC stream by counting its frames. Any table of contents that it has is far too coarse."""

from __future__ import annotations

import io
import os
import re
from bisect import bisect_right, insort
from collections import Counter
from dataclasses import dataclass
from functools import lru_cache
from itertools import islice
from typing import IO

import numpy as np

from voxtally.audio.files import peek

_BLOCK_BYTES = 1 << 17
_HEADER_BYTES = 6
_TELLING_FRAMES = 5  # So many in a row are no accident.
_RUNS_REMEMBERED = 1024
_LIKELY_HEADER = re.compile(rb"\xff[\xe2-\xfd](?=[\x10-\xef])")
# In kbit/s, by whether it is MPEG-1 and by layer: ISO/IEC 11172-3 and 13818-3.
_BIT_RATES = {
    (True, 2): (0, 32, 48, 56, 64, 80, 96, 112, 128, 160, 192, 224, 256, 320, 384, 0),
    (True, 3): (0, 32, 40, 48, 56, 64, 80, 96, 112, 128, 160, 192, 224, 256, 320, 0),
    (False, 2): (0, 8, 16, 24, 32, 40, 48, 56, 64, 80, 96, 112, 128, 144, 160, 0),
    (False, 3): (0, 8, 16, 24, 32, 40, 48, 56, 64, 80, 96, 112, 128, 144, 160, 0),
}


@dataclass(frozen=True, slots=True)
class Run:
    """Frames of one kind that follow each other with nothing between them. Tags and damage end a run."""

    header: bytes  # Of its first frame.
    marks: list[tuple[int, int]]  # The numbers and offsets of some frames, as far as anyone has counted.

    @staticmethod
    def at(file: IO[bytes], offset: int) -> Run:
        """The run from that frame on. What was counted in a file on disk is remembered while it is unchanged."""
        header = peek(file, offset, _HEADER_BYTES)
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


def begins_with_frames(file: IO[bytes]) -> bool:
    data = peek(file, 0, 1 << 14)
    return _count(data, data[:_HEADER_BYTES], _TELLING_FRAMES)[0] == _TELLING_FRAMES


def holds_frames(data: bytes) -> bool:
    """Anywhere in these bytes. Plain samples seldom repeat the start of a header, so few places need a closer look."""
    found = list(_LIKELY_HEADER.finditer(data))
    counts = Counter(one[0] for one in found)
    likely = (data[one.start() :] for one in found if counts[one[0]] >= _TELLING_FRAMES)
    return any(_count(rest, rest[:_HEADER_BYTES], _TELLING_FRAMES)[0] == _TELLING_FRAMES for rest in islice(likely, 8))


@lru_cache(_RUNS_REMEMBERED)
def _remembered(header: bytes, offset: int, *identity: object) -> Run:
    return Run(header, [(0, offset)])


def _count(data: bytes, header: bytes, most: int) -> tuple[int, int]:
    """How many frames like `header` are followed by another in `data`, up to `most`, and their size."""
    if len(header) < _HEADER_BYTES or header[0] != 0xFF:
        return 0, 0
    if header[1] & 0xF6 == 0xF0:
        return _count_aac(data, header, most)
    count = at = 0
    for step, frames in _mpeg_patterns(header[1], header[2] >> 2 & 3, header[2] >> 4):
        while count + step <= most and (found := frames.match(data, at)):
            count, at = count + step, found.end()
    return count, at


@lru_cache(16)
def _mpeg_patterns(kind: int, rate_index: int, likeliest: int) -> list[tuple[int, re.Pattern[bytes]]]:
    """Patterns that match so many frames. An hour has 138,000, and a loop in Python is too slow for them."""
    version, layer = kind >> 3 & 3, 4 - (kind >> 1 & 3)
    if version == 1 or rate_index == 3 or (version == 3, layer) not in _BIT_RATES:
        return []
    rate = (44_100, 48_000, 32_000)[rate_index] >> (2, 0, 1, 0)[version]
    samples = 576 if layer == 3 and version != 3 else 1152
    sizes = [
        b"[%b].{%d}" % (re.escape(bytes((byte, byte + 1))), samples * 125 * kilobits // rate + padding - 3)
        for index, kilobits in sorted(enumerate(_BIT_RATES[version == 3, layer]), key=lambda one: one[0] != likeliest)
        for padding in (0, 1)
        if kilobits and (byte := index << 4 | rate_index << 2 | padding << 1)
    ]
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
