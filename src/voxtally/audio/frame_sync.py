"""Find where a stream with no file header begins: MP3, MP2, AAC, AC-3 or a transport stream."""

import re
from bisect import bisect_left
from functools import cache
from typing import IO

from voxtally.audio.files import peek

HEADER_BYTES = 6
PACKET_BYTES = 188
PACKET_SPACINGS = (PACKET_BYTES, 192, 204)  # Blu-ray puts four more bytes before each, and some tuners 16 after.
FRAME_SYNC = rb"\xff[\xe2-\xfd]|\x0b\x77"  # MPEG audio and AAC, or AC-3.
_SYNC = re.compile(rb"(?=(%b|G))" % FRAME_SYNC)
_PADDING_STREAM = 0x1FFF
_TELLING_FRAMES, _TELLING_PACKETS = 5, 32  # So many in a row are no accident.
_PROBE_BYTES = 1 << 15
# In kbit/s, by whether it is MPEG-1 and by layer: ISO/IEC 11172-3 and 13818-3.
_MPEG_BIT_RATES = {
    (True, 2): (0, 32, 48, 56, 64, 80, 96, 112, 128, 160, 192, 224, 256, 320, 384, 0),
    (True, 3): (0, 32, 40, 48, 56, 64, 80, 96, 112, 128, 160, 192, 224, 256, 320, 0),
    (False, 2): (0, 8, 16, 24, 32, 40, 48, 56, 64, 80, 96, 112, 128, 144, 160, 0),
    (False, 3): (0, 8, 16, 24, 32, 40, 48, 56, 64, 80, 96, 112, 128, 144, 160, 0),
}
_AC3_BIT_RATES = (32, 40, 48, 56, 64, 80, 96, 112, 128, 160, 192, 224, 256, 320, 384, 448, 512, 576, 640)  # ATSC A/52.


def begins_with_frames(file: IO[bytes]) -> bool:
    data = peek(file, 0, _PROBE_BYTES)
    return bool((sync := _SYNC.match(data)) and _frames_follow(data, sync))


def find_stream(file: IO[bytes], first: int, last: int) -> int | None:
    """The offset, from `first` on, of a stream that goes on up to `last`. If there is none, little is read."""

    def start_before(end: int, count: int = _PROBE_BYTES) -> int | None:
        offset = max(end - count, first)
        data = peek(file, offset, max(min(end, last) - offset, 0))
        return next((offset + sync.start() for sync in _SYNC.finditer(data) if _frames_follow(data, sync)), None)

    if start_before(last) is None:
        return None
    ends = range(first, last, _PROBE_BYTES)
    probes = bisect_left(ends, True, key=lambda end: start_before(end) is not None)
    return start_before(first + probes * _PROBE_BYTES, 2 * _PROBE_BYTES)


@cache
def mpeg_frame_bytes(second: int, third: int) -> int:
    """Of an MP3 or MP2 frame with these bytes in its header, or 0 if there is no such frame."""
    version, layer, rate_index = second >> 3 & 3, 4 - (second >> 1 & 3), third >> 2 & 3
    if version == 1 or rate_index == 3 or (version == 3, layer) not in _MPEG_BIT_RATES:
        return 0
    rate = (44_100, 48_000, 32_000)[rate_index] >> (2, 0, 1, 0)[version]
    samples, kilobits = 576 if layer == 3 and version != 3 else 1152, _MPEG_BIT_RATES[version == 3, layer][third >> 4]
    return kilobits and samples * 125 * kilobits // rate + (third >> 1 & 1)


def _frames_follow(data: bytes, sync: re.Match[bytes]) -> bool:
    if sync[1] == b"G":
        return any(_repeats(data, sync, _TELLING_PACKETS, spacing) for spacing in PACKET_SPACINGS)
    return _repeats(data, sync, _TELLING_FRAMES)


def _repeats(data: bytes, sync: re.Match[bytes], count: int, spacing: int = 0) -> bool:
    """Without a `spacing`, each header tells where the next one is."""
    start = at = sync.start()
    for _ in range(count):
        size = spacing or _frame_bytes(data[at : at + HEADER_BYTES])
        if size <= HEADER_BYTES or not data.startswith(sync[1], at := at + size):
            return False
    if spacing > PACKET_BYTES and not _counts_up([data[one : one + 4] for one in range(start, at, spacing)]):
        return False  # A line-up tone repeats every 192 bytes too.
    # The samples of a test tone repeat too, but also within what would be a frame.
    return data.count(data[start : start + 3], start, at) <= count and data.count(sync[1], start, at) < 40 * count


def _counts_up(headers: list[bytes]) -> bool:
    """Whether half of the packets are padding, or take the next value of their stream's continuity counter."""
    expected, in_order = dict[int, int](), 0
    for header in headers:
        stream, counter = int.from_bytes(header[1:3]) & 0x1FFF, header[3] & 0xF
        in_order += expected.get(stream) == counter or (stream, header[3] >> 4) == (_PADDING_STREAM, 1)
        expected[stream] = (counter + 1) % 16
    return 2 * in_order >= len(headers)


def is_adts(header: bytes) -> bool:
    return header[0] == 0xFF and header[1] & 0xF6 == 0xF0


def _frame_bytes(header: bytes) -> int:
    if len(header) < HEADER_BYTES:
        return 0
    if is_adts(header):
        return int.from_bytes(header[3:]) >> 5 & 0x1FFF
    return mpeg_frame_bytes(header[1], header[2]) if header[0] == 0xFF else 2 * _ac3_words(header)


def _ac3_words(header: bytes) -> int:
    if header[5] >> 3 > 10:  # E-AC-3 states its size.
        return (int.from_bytes(header[2:4]) & 0x7FF) + 1
    rate_index, (index, is_padded) = header[4] >> 6, divmod(header[4] & 0x3F, 2)
    if rate_index == 3 or index >= len(_AC3_BIT_RATES):
        return 0
    return 96_000 * _AC3_BIT_RATES[index] // (48_000, 44_100, 32_000)[rate_index] + (is_padded and rate_index == 1)
