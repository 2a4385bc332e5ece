"""Find where a file with a header begins, in the midst of other bytes."""

import re
from functools import cache
from typing import IO

import numpy as np

from voxtally.audio.files import peek

OGG, TAG = b"OggS", b"ID3"
# Each file's magic bytes, and enough of what follows them not to turn up by chance.
_PATTERNS = {
    b"RIFF": rb"....(?:WAVE|AVI )",
    b"RF64": rb"\xff{4}WAVE",
    b"riff": rb"\x2e\x91\xcf\x11",
    b"FORM": rb"....AIF[FC]",
    b".snd": rb"\0\0\0.{5}\0\0\0",
    b"caff": rb"\0\x01\0\0",
    b"fLaC": rb"[\0\x80]\0\0\x22",
    OGG: rb"\0\x02\0{8}",
    b"\x1aE\xdf\xa3": rb".{1,8}B[\x82\x86]",
    b"FLV\x01": rb".\0\0\0\x09",
    b"\x30\x26\xb2\x75": rb"\x8e\x66\xcf\x11",
    b"ftyp": rb"(?<=\0\0\0.ftyp)[ -~]{4}",  # Four bytes into the file.
    TAG: rb"[\x02-\x04]\0\0[\0-\x7f]{4}[A-Z]{2}",
}
FILES = tuple(magic for magic in _PATTERNS if magic != TAG)
FILES_AND_TAGS = tuple(_PATTERNS)
_LONGEST_OPENING = 16
_SCAN_BYTES = 1 << 17


def opens_a_file(file: IO[bytes], offset: int) -> bool:
    return find_opening(file, offset, offset + 1) is not None


def find_opening(file: IO[bytes], first: int, last: int, kinds: tuple[bytes, ...] = FILES) -> int | None:
    """The first offset from `first` up to `last` at which one of those kinds begins."""
    for offset in range(first, last, _SCAN_BYTES):
        count = min(_SCAN_BYTES, last - offset)
        data = peek(file, offset, count + _LONGEST_OPENING)
        for word in np.flatnonzero(_magic_words().take(np.frombuffer(data, "<u2", len(data) // 2))).tolist():
            for at in (2 * word - 1, 2 * word):
                if at >= 0 and (found := _pattern(kinds).match(data, at)):
                    at -= 4 * found[0].startswith(b"ftyp")
                    if at < count:
                        return offset + at
    return None


@cache
def _magic_words() -> np.ndarray:
    """Which 16-bit words a magic begins with, at an even or an odd offset. Only those places need the pattern."""
    is_magic = np.zeros(1 << 16, bool)
    is_magic[[int.from_bytes(magic[at : at + 2], "little") for magic in _PATTERNS for at in (0, 1)]] = True
    return is_magic


@cache
def _pattern(kinds: tuple[bytes, ...]) -> re.Pattern[bytes]:
    return re.compile(b"|".join(re.escape(magic) + _PATTERNS[magic] for magic in kinds), re.DOTALL)
