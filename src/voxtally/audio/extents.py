"""Where a file ends by its own account, and where another that was joined to it begins."""

import re
import struct
from dataclasses import dataclass
from itertools import takewhile
from typing import IO, NamedTuple

from voxtally.audio.files import peek, section
from voxtally.audio.frame_sync import begins_with_frames
from voxtally.audio.openings import OGG, find_opening, opens_a_file
from voxtally.audio.transport import end_of_programmes, is_transport_stream

OGG_PAGE = re.compile(rb"OggS\0[\0-\x07](.{8})(.{4})", re.DOTALL)  # With its clock and its stream's serial number.
OGG_PAGE_BYTES = 1 << 16  # At most.
_HEADER_BYTES = 1 << 13
_WAVE64_FORMAT = rb"riff\x2e\x91.{10}(.{8}).*?fmt \xf3\xac.{26}(.{4})"
_ASF_PROPERTIES = rb"\x30\x26\xb2\x75.*?\xa1\xdc\xab\x8c\x47\xa9.{34}(.{52})"
_FLV_SIZE = rb"FLV\x01.*?\0\x08filesize\0(.{8})"
# AU, CAF, Wave64 and AIFF files that were written to a pipe, up to where their sound begins.
_UNSIZED = rb"\.snd.{4}\xff{4}|caff.*?data\xff{8}|riff\x2e\x91.{10}\xff{8}|FORM(?:\0{4}|\x7f...)AIF[FC].*?SSND"
_MOST_CHUNKS = 10_000
_TAGS = (b"ID3", b"TAG", b"APETAGEX")
_SHORTEST_REST = 0.05  # Seconds. Less than this after a WAV file's stated end is padding.


@dataclass(slots=True)
class Link:
    """One of the files in a chain of joined ones. Most chains have one link."""

    file: IO[bytes]
    size: int  # A decoder shortens it when it meets the next link.
    origin: float  # Its time in the whole recording.
    has_stated_size: bool = False
    is_cut: bool = False  # It is shorter than it states.
    runs_on: bool = False  # A WAV file whose sound goes on past the length that it states.
    promised_seconds: float | None = None  # A stated length that is exact enough to show a loss.
    open_from: int | None = None  # Nothing tells where the sound ends, so another file may begin anywhere after this.


class _Extent(NamedTuple):
    end: int | None = None  # Past the real end if the file was cut off.
    runs_on: bool = False
    seconds: float | None = None
    open_from: int | None = None


def link_at(file: IO[bytes], offset: int, size: int, origin: float) -> Link:
    rest, rest_size = section(file, offset, size) if offset else file, size - offset
    end, runs_on, seconds, open_from = _extent_of(rest, rest_size)
    if end is None or end >= rest_size:
        return Link(rest, rest_size, origin, end is not None, (end or 0) > rest_size, runs_on, seconds, open_from)
    if _is_foreign(section(file, offset + end, size)):
        return Link(section(file, offset, offset + end), end, origin, has_stated_size=True)
    return Link(rest, rest_size, origin)  # The stated size may be the thing that is damaged.


def _extent_of(file: IO[bytes], size: int) -> _Extent:
    head = peek(file, 0, _HEADER_BYTES)
    if head[8:12] == b"WAVE" and head.startswith((b"RIFF", b"RF64")):
        return _of_wav(file, size)
    if head.startswith(b"RIFF") and head[8:12] == b"AVI " and head[4:8] not in (bytes(4), b"\xff" * 4):
        return _Extent(_end_of_chunks(file, 8 + int.from_bytes(head[4:8], "little"), size))
    if head.startswith(b".snd") and 0 < (end := int.from_bytes(head[4:8]) + int.from_bytes(head[8:12])) < size:
        return _Extent(end)
    if head[4:8] == b"ftyp":
        return _Extent(_end_of_boxes(file, size))
    if head.startswith(b"\x1aE\xdf\xa3"):
        return _Extent(_end_of_segment(head[:256]))
    if head.startswith(b"OggS"):
        return _Extent(_end_of_ogg(file, size))
    if is_transport_stream(file) and (end := end_of_programmes(file, size)) < size:
        return _Extent(end)
    if found := re.match(_UNSIZED, head, re.DOTALL):
        return _Extent(open_from=found.end())
    stated = _stated_in_header(head)
    return stated if size < (stated.end or 0) < 1 << 48 else _Extent()


def _stated_in_header(head: bytes) -> _Extent:
    """Of Wave64, Windows Media and Flash files, for which FFmpeg does not tell that they were cut off."""
    if found := re.match(_WAVE64_FORMAT, head, re.DOTALL):
        end, byte_rate = (int.from_bytes(field, "little") for field in found.groups())
        return _Extent(end, seconds=end / byte_rate if byte_rate else None)
    if found := re.match(_ASF_PROPERTIES, head, re.DOTALL):
        end, ticks, preroll_ms, is_live = struct.unpack("<Q16xQ8xQI", found[1])
        return _Extent() if is_live & 1 else _Extent(end, seconds=ticks / 1e7 - preroll_ms / 1e3)
    if (found := re.match(_FLV_SIZE, head, re.DOTALL)) and 0 < (stated := struct.unpack(">d", found[1])[0]) < 1 << 48:
        return _Extent(int(stated))
    return _Extent()


def _of_wav(file: IO[bytes], size: int) -> _Extent:
    at, byte_rate, long_length = 12, 0, None
    for _ in range(_MOST_CHUNKS):
        head = peek(file, at, 24)
        length = int.from_bytes(head[4:8], "little")
        if head.startswith(b"data") and byte_rate:
            return _of_wav_data(file, size, at + 8, length if long_length is None else long_length, byte_rate)
        if head.startswith(b"fmt "):
            byte_rate = int.from_bytes(head[16:20], "little")
        elif head.startswith(b"ds64"):
            long_length = int.from_bytes(head[16:24], "little")
        if (at := at + 8 + length + length % 2) >= size:
            break
    return _Extent()


def _of_wav_data(file: IO[bytes], size: int, start: int, length: int, byte_rate: int) -> _Extent:
    end = start + length
    if end > size:
        # A program that writes to a pipe states about the most that 31, 32 or 64 bits can hold.
        is_unknown = any(abs(length - (1 << bits)) <= 1 << 16 for bits in (31, 32)) or length >> 48
        return _Extent(open_from=start) if is_unknown else _Extent(end, seconds=length / byte_rate)
    if end == size:
        return _Extent(end)
    for first in dict.fromkeys((end + length % 2, end)):  # Not every program pads an odd length.
        at = _end_of_chunks(file, first, size)
        if first < at or size - at < _SHORTEST_REST * byte_rate or _is_foreign(section(file, at, size)):
            return _Extent(min(at, size))
    return _Extent(runs_on=True, open_from=end)


def _is_foreign(rest: IO[bytes]) -> bool:
    """Whether what follows a file is a tag or another file."""
    is_tag = peek(rest, 0, 8).startswith(_TAGS)
    return is_tag or opens_a_file(rest, 0) or is_transport_stream(rest) or begins_with_frames(rest)


def _end_of_chunks(file: IO[bytes], at: int, size: int) -> int:
    while re.fullmatch(rb"[\w ]{4}....", head := peek(file, at, 8), re.DOTALL) and not opens_a_file(file, at):
        length = int.from_bytes(head[4:], "little")
        if at + 8 + length > size:
            break
        at += 8 + length + length % 2
    return at


def _end_of_boxes(file: IO[bytes], size: int) -> int | None:
    """Of an MP4 file."""
    at = 0
    while at < size and re.match(rb"....[\w ]{4}", head := peek(file, at, 16), re.DOTALL):
        if at and head[4:8] == b"ftyp":
            break
        length = int.from_bytes(head[:4])
        if (length := int.from_bytes(head[8:]) if length == 1 else length) < 8:
            return None
        if at + length > size and head[4:8] not in (b"mdat", b"moof", b"moov"):
            break
        at += length
    return at or None


def _end_of_ogg(file: IO[bytes], size: int) -> int | None:
    """Where the second link begins, if the last page is not one of the first link's streams."""
    openers = list(takewhile(lambda page: page[0][5] == 2, OGG_PAGE.finditer(peek(file, 0, _HEADER_BYTES))))
    tail = OGG_PAGE.findall(peek(file, max(size - OGG_PAGE_BYTES, 0), OGG_PAGE_BYTES))
    if not (openers and tail) or tail[-1][1] in {page[2] for page in openers}:
        return None
    return find_opening(file, openers[-1].end(), size, (OGG,))


def _end_of_segment(head: bytes) -> int | None:
    """Of a Matroska or WebM file."""
    at = head.find(b"\x18\x53\x80\x67") + 4
    if not 4 <= at < len(head) or not head[at]:
        return None
    width = 9 - head[at].bit_length()
    unknown = (1 << 7 * width) - 1
    length = int.from_bytes(head[at : at + width]) & unknown
    return None if length in (0, unknown) else at + width + length
